"""Reading a benchmark's pickles without running what they name."""

import pickle
import warnings
from pathlib import Path
from typing import Any

DATA_TYPES = {
    "__builtin__.list",
    "builtins.list",
    "_codecs.encode",
    "collections.defaultdict",
    "numpy.dtype",
    "numpy.ndarray",
    "numpy.core.multiarray._reconstruct",
    "numpy._core.multiarray._reconstruct",
    "scipy.sparse.csr.csr_matrix",
    "scipy.sparse._csr.csr_matrix",
}


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in DATA_TYPES:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is not plain data")
        return super().find_class(module, name)


def read_plain_pickle(path: Path) -> Any:
    """Arrays, sparse matrices, lists and dicts. A damaged file can raise anything."""
    # Old files use names that NumPy and SciPy have deprecated.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        return _DataOnly(file, encoding="latin1").load()
