"""The command line's process: streams, signals and exit codes. Commands are imported on use."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ..algorithms.errors import InputError
from ..algorithms.files import remove_temporary_files
from .console import format_error, silence_vtk

_EXIT_FAILED = 2  # as argparse exits on an invalid option
_EXIT_INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it
_EXIT_BROKEN_PIPE = 141  # 128 + SIGPIPE
_INTERRUPTED_MESSAGE = "turboregimes: stopped."
_ALLOCATIONS_PER_COLLECTION = 100_000  # Python's default collects often during imports.


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. Pass ``argv`` to call it from another program."""
    owns_process = argv is None
    _prepare_streams()
    if owns_process:
        # Scanning the imported libraries for garbage, also at exit, slows a short command.
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        atexit.register(gc.freeze)
    with _exit_on_interrupt(owns_process):
        from .parser import build_parser  # Slow enough to be interrupted, so after the handler.

        try:
            try:
                return _run_command(build_parser().parse_args(argv))
            finally:
                sys.stdout.flush()
        except OSError as error:  # A standard stream failed: `_run_command` reports the others.
            for stream in (sys.stdout, sys.stderr):  # They would fail again at exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            return _EXIT_BROKEN_PIPE if isinstance(error, BrokenPipeError) else _EXIT_FAILED


def _run_command(arguments: Namespace) -> int:
    module, function = arguments.handler.split(".")
    try:
        silence_vtk()
        getattr(importlib.import_module(f".{module}", __package__), function)(arguments)
    except BrokenPipeError:
        raise
    except (InputError, OSError, MemoryError) as error:
        print(f"turboregimes: {format_error(error)}", file=sys.stderr)
        return _EXIT_FAILED
    except KeyboardInterrupt:
        print(_INTERRUPTED_MESSAGE, file=sys.stderr)
        return _EXIT_INTERRUPTED
    return 0


def _prepare_streams() -> None:
    """Make the standard streams safe to print any text to.

    A closed one is opened on the null device, or the next file opened would get its descriptor.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A notebook replaces the streams.
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def _exit_on_interrupt(owns_process: bool) -> Iterator[None]:
    """Exit at once on SIGINT. Files are replaced atomically, and a rerun repairs a commit.

    KeyboardInterrupt is not usable: VTK's imports crash on it, and its callbacks swallow it.
    With ``owns_process``, SIGINT is ignored afterwards, while Python shuts down.
    """

    def exit_process(*_: Any) -> None:
        remove_temporary_files()
        with suppress(OSError):
            os.write(2, f"{_INTERRUPTED_MESSAGE}\n".encode())
        os._exit(_EXIT_INTERRUPTED)

    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, exit_process)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN if owns_process else signal.default_int_handler)
