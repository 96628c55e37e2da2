"""A command's output directory, in which only files listed in ``summary.json`` are replaced."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..algorithms.errors import InputError
from ..algorithms.files import (
    create_staging_directory,
    lock_for_writing,
    remove_file,
    replace_file,
    sync_staged_files,
    write_atomically,
)
from ..algorithms.version import __version__
from .console import show_progress, to_json

SUMMARY = "summary.json"
REPORT = "report.html"


class OutputDirectory:
    """An output directory. Its ``summary.json`` lists every file written, even during a commit."""

    def __init__(
        self, path: str | Path, input_paths: Sequence[str | Path | None], command: str
    ) -> None:
        self.path = Path(path)
        self._command = command
        self._input_paths = {Path(name).resolve() for name in input_paths if name}
        if self.path.is_dir():
            with lock_for_writing(self.path / SUMMARY):
                self._check_replaceable([SUMMARY, REPORT], read_previous_results(self.path))
        elif self.path.exists():
            raise InputError(f"{path} is a file. --out needs a directory.")

    @contextmanager
    def stage_results(self, summary: dict[str, Any]) -> Iterator[Path]:
        """Yield a staging directory whose files, with ``summary``, replace the previous results."""
        with create_staging_directory(self.path) as staging_directory:
            yield staging_directory
            staged_names = sync_staged_files(staging_directory)
            names = [SUMMARY, *staged_names]
            with lock_for_writing(self.path / SUMMARY):
                previous = read_previous_results(self.path)
                self._check_replaceable(names, previous)
                stale_names = sorted(previous.files - set(names))
                # Both summaries are serialised before the first change to the directory.
                final_summary = self._format_summary(summary, names)
                # Write-ahead record: after an interruption, a rerun may replace all these files.
                self._write_summary(self._format_summary({"incomplete": True}, names + stale_names))
                for name in staged_names:
                    replace_file(staging_directory / name, self.path / name)
                for name in stale_names:
                    self._remove_stale_file(name)
                self._write_summary(final_summary)

    def describe_output(self, has_report: bool) -> str:
        """Return the last line that a command prints: the path to open."""
        return f"Wrote {self.path / REPORT if has_report else self.path}"

    def _format_summary(self, summary: dict[str, Any], names: list[str]) -> str:
        header = {"program": "turboregimes", "version": __version__, "command": self._command}
        return to_json({**header, **summary, "files": names}, indent=2) + "\n"

    def _write_summary(self, text: str) -> None:
        with write_atomically(self.path / SUMMARY) as path:
            path.write_text(text, encoding="utf-8")

    def _remove_stale_file(self, name: str) -> None:
        """Remove a previous result, and the subdirectories that this leaves empty."""
        root, path = self.path.resolve(), (self.path / name).resolve()
        if path in self._input_paths or not path.is_relative_to(root):
            return
        remove_file(path)
        for subdirectory in path.relative_to(root).parents[:-1]:
            with suppress(OSError):  # It is not empty.
                (root / subdirectory).rmdir()

    def _check_replaceable(self, names: list[str], previous: "Manifest") -> None:
        if previous.command not in ("", self._command):
            raise InputError(
                f"{self.path} holds the results of 'turboregimes {previous.command}', which would "
                "be overwritten. Choose another --out."
            )
        for name in names:
            target = self.path / name
            if target.resolve() in self._input_paths:
                raise InputError(
                    f"{target} is an input and would be overwritten. Choose another --out."
                )
            if target.exists() and name not in previous.files:
                raise InputError(
                    f"{target} was not written by turboregimes and would be overwritten. "
                    "Choose another --out."
                )


class Manifest(NamedTuple):
    command: str  # empty if the directory holds no results
    files: set[str]  # POSIX paths relative to the directory


def read_previous_results(directory: Path) -> Manifest:
    """Read the manifest in ``summary.json``. It is empty unless turboregimes wrote that file."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads((directory / SUMMARY).read_bytes())
        if summary["program"] == "turboregimes":
            # Release 0.1 did not store the command.
            command = summary.get("command", "mixing" if "tracers" in summary else "stall")
            return Manifest(command, set(map(str, summary["files"])))
    return Manifest("", set())


def save_static_figures(result: Any, directory: Path, image_format: str | None) -> None:
    """Handle ``--figures``. Matplotlib is imported only if ``image_format`` is set."""
    if image_format:
        from ..plots.catalogue import save_figures

        with show_progress("Drawing") as on_progress:
            save_figures(result, directory / "figures", image_format, on_progress)
