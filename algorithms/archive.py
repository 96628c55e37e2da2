"""Model files: an ``.npz`` of plain arrays with a JSON header. Nothing is ever unpickled."""

import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .arrays import Array
from .errors import InputError
from .files import FilePath, write_atomically

T = TypeVar("T")

_MAX_UNPACKED_BYTES = 64 << 20


def save_archive(
    path: FilePath, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    """Write ``header`` and ``arrays`` atomically, tagged with the model's kind and version."""
    text = json.dumps({"format": f"turboregimes {kind}", "version": version, **header})
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, header=np.array(text), **arrays)


def load_archive(
    path: FilePath, kind: str, version: int, build: Callable[[dict[str, Any], dict[str, Array]], T]
) -> T:
    """Return ``build(header, arrays)``. An exception in either step is reported as damage."""
    if not Path(path).is_file():
        raise InputError(f"The {kind} {path} does not exist.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {_MAX_UNPACKED_BYTES >> 20} MB")
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(str(arrays.pop("header")))
        if header["format"] != f"turboregimes {kind}":
            raise ValueError(f"it is a {header['format']}")
        if header["version"] <= version:
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise ValueError("it holds numbers that are not finite")
            return build(header, arrays)
    except Exception as error:
        raise InputError(f"{path} is damaged or is no {kind} ({error}). Save it again.") from None
    raise InputError(
        f"{path} has format version {header['version']}, and this release reads up to {version}. "
        "Upgrade turboregimes."
    )
