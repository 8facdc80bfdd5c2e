"""Maths that runs on NumPy, and that torch can trace for ONNX."""

from typing import Any

import numpy as np


def array_namespace(array: Any) -> Any:
    """NumPy is used as it is, since its wrapper takes longer to import than a model to answer."""
    if isinstance(array, np.ndarray):
        return np
    import array_api_compat

    return array_api_compat.array_namespace(array)
