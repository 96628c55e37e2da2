"""Packages that import a module only when one of its names is first used."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any


def create_lazy_exports(
    package: str, exports: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return ``__getattr__``, ``__dir__`` and ``__all__``; ``exports`` maps names to modules."""

    def get_attribute(name: str) -> Any:
        if name not in exports:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(exports[name], package), name)

    return get_attribute, lambda: list(exports), list(exports)
