# Written by `make generate`. Edit the declarations and docstrings, not this file.

from .full_view import show_full_view as show_full_view
from .full_view import show_mixing as show_mixing
from .full_view import show_stall as show_stall
from .scripting import load_plugin as load_plugin
from .scripting import save_results as save_results
from .scripting import update as update

__all__ = ["load_plugin", "update", "save_results", "show_mixing", "show_stall", "show_full_view"]
