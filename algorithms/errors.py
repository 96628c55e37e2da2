"""`InputError`, and helpers for its messages."""

import importlib
from collections.abc import Iterable
from types import ModuleType

_TRAIN_EXTRA = "the 'train' extra: pip install jax optax"
# By module name, where `pip install MODULE` is not sufficient.
_REQUIREMENTS = {
    "jax": _TRAIN_EXTRA,
    "optax": _TRAIN_EXTRA,
    "nptdms": "the 'tdms' extra: pip install npTDMS",
    "h5py": "h5py, which has wheels for Python 3.14 and older: pip install h5py",
}


class InputError(ValueError):
    """Bad data or settings. The message names the cause and the cure."""


def import_library(module: str, purpose: str) -> ModuleType:
    """Import ``module``, or raise an `InputError` that says how to install it for ``purpose``."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(describe_missing_library(module, purpose)) from None


def describe_missing_library(module: str, purpose: str) -> str:
    package = module.replace("_", "-")
    requirement = _REQUIREMENTS.get(module, f"{package}: pip install {package}")
    return f"{purpose} needs {requirement}"


def format_names(names: Iterable[str], limit: int = 24) -> str:
    """Join ``names`` with commas, truncating after ``limit`` of them."""
    names = list(names)
    return ", ".join(names[:limit]) + (", ..." if len(names) > limit else "") or "none"
