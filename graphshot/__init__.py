"""Turn videos and images into classifiers for classes with few labels or none."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphshot.errors import GraphshotError as GraphshotError
from graphshot.version import __version__ as __version__

if TYPE_CHECKING:
    from graphshot.api.exchange import export_features as export_features
    from graphshot.api.exchange import import_features as import_features
    from graphshot.api.extract import extract as extract
    from graphshot.api.status import status as status
    from graphshot.api.stores import load_features as load_features
    from graphshot.api.worker import run_worker as run_worker

# Each name is imported on first use, since some of them bring in torch.
_MODULES = {
    "export_features": "api.exchange",
    "import_features": "api.exchange",
    "extract": "api.extract",
    "status": "api.status",
    "load_features": "api.stores",
    "run_worker": "api.worker",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'graphshot' has no attribute {name!r}")
    return getattr(import_module(f"graphshot.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULES, "GraphshotError", "__version__"])
