# Written by `make generate`. Edit the declarations and docstrings, not this file.

from .catalogue import figures as figures

__all__ = ["figures"]
