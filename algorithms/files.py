"""Atomic file replacement, and mutual exclusion between writers.

Staging directories and locks are both leases: uniquely named directories whose modification time
the owner renews. They need no ``flock``, which some cluster file systems lack, and no open file,
which Windows could not delete. Any writer revokes the leases of a dead or unresponsive process;
an owner whose lease was revoked raises instead of committing.
"""

import os
import random
import shutil
import socket
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FilePath = str | os.PathLike[str]

_MARKER_NAME = ".turboregimes"  # Absent from a revoked lease that mkdir(parents=True) recreated.
_LEASE_PREFIX = ".turboregimes-"
_STAGING_PREFIX = f"{_LEASE_PREFIX}tmp-"
_HEARTBEAT_SECONDS = 5.0
_LEASE_TIMEOUT_SECONDS = 120.0  # Long, as a VTK call that holds the GIL delays the heartbeat.
_OPEN_FILE_TIMEOUT_SECONDS = 60.0
_MAX_BACKOFF_SECONDS = 1.0
_lease_threads: dict[Path, int] = {}  # the owning thread of each lease of this process


@contextmanager
def stage_directory(output_directory: FilePath) -> Iterator[Path]:
    """Yield a directory whose files move into ``output_directory`` if the block succeeds."""
    with create_staging_directory(output_directory) as staging_directory:
        yield staging_directory
        for name in sync_staged_files(staging_directory):
            replace_file(staging_directory / name, Path(output_directory, name))


@contextmanager
def write_atomically(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path whose file replaces ``path`` if the block succeeds."""
    target = Path(os.path.realpath(path))
    with create_staging_directory(target.parent) as staging_directory:
        source = staging_directory / target.name
        yield source
        _sync_file(source)
        replace_file(source, target)


@contextmanager
def lock_for_writing(path: FilePath) -> Iterator[None]:
    """Hold the exclusive lock of ``path``, blocking until it is free. Not reentrant."""
    target = Path(os.path.realpath(path))
    prefix = f"{_LEASE_PREFIX}lock-{_hash_text(target.name.casefold())}-"
    for delay in _generate_backoff_delays():
        # Each contender creates its lease before listing, so at most one sees only its own.
        with _hold_lease(target.parent, prefix) as lease:
            if [lease] == _list_leases(target.parent, prefix):
                yield
                return
        time.sleep(delay)


@contextmanager
def create_staging_directory(parent: FilePath) -> Iterator[Path]:
    """Yield a temporary directory in ``parent``. After a kill, the next writer removes it."""
    with _hold_lease(Path(parent).absolute(), _STAGING_PREFIX) as lease:
        yield lease


def sync_staged_files(staging_directory: Path) -> list[str]:
    """Flush the staged files to disk, and return their sorted relative POSIX paths."""
    paths = sorted(path for path in staging_directory.rglob("*") if path.is_file())
    names = [path.relative_to(staging_directory).as_posix() for path in paths]
    names = [name for name in names if f"/{_MARKER_NAME}" not in f"/{name}"]
    _check_leases()
    for name in names:
        _sync_file(staging_directory / name)
    return names


def replace_file(source: Path, target: Path) -> None:
    """Move ``source`` to ``target`` atomically, keeping the target's mode and following a link."""
    if target.is_symlink():
        with write_atomically(target) as copy:  # The link may point to another file system.
            shutil.copyfile(source, copy)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_file():
        shutil.copymode(target, source)
    _commit_with_retry(lambda: os.replace(source, target))


def remove_file(path: Path) -> None:
    """Remove ``path`` if it exists."""
    _commit_with_retry(lambda: path.unlink(missing_ok=True))


def remove_temporary_files() -> None:
    """Release every lease, in a process that is about to exit without unwinding."""
    for lease in list(_lease_threads):
        shutil.rmtree(lease, ignore_errors=True)


def _sync_file(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _commit_with_retry(operation: Callable[[], None]) -> None:
    """Retry, as Windows refuses to replace or remove a file while a reader has it open."""
    deadline = time.monotonic() + _OPEN_FILE_TIMEOUT_SECONDS
    for delay in _generate_backoff_delays():
        _check_leases()
        try:
            operation()
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(delay)


def _generate_backoff_delays() -> Iterator[float]:
    """Yield exponentially growing delays in seconds, with jitter to separate contenders."""
    limit = _MAX_BACKOFF_SECONDS / 64
    while True:
        yield random.SystemRandom().uniform(0, limit)
        limit = min(2 * limit, _MAX_BACKOFF_SECONDS)


@contextmanager
def _hold_lease(parent: Path, prefix: str) -> Iterator[Path]:
    lease, released = _make_lease_path(parent, prefix), threading.Event()
    _lease_threads[lease] = threading.get_ident()
    try:
        lease.mkdir(parents=True)
        (lease / _MARKER_NAME).touch()
        threading.Thread(target=_renew_lease, args=(lease, released), daemon=True).start()
        _revoke_expired_leases(parent, now=lease.stat().st_mtime)  # the file server's clock
        yield lease
    finally:
        released.set()
        shutil.rmtree(lease, ignore_errors=True)
        del _lease_threads[lease]


def _renew_lease(lease: Path, released: threading.Event) -> None:
    while not released.wait(_HEARTBEAT_SECONDS):
        with suppress(OSError):  # `_check_leases` reports a revocation.
            os.utime(lease)


def _check_leases() -> None:
    for lease, thread_id in _lease_threads.copy().items():
        if thread_id == threading.get_ident() and not (lease / _MARKER_NAME).exists():
            raise OSError(
                f"Cannot commit to {lease.parent}: {lease.name} was removed, as another writer "
                f"does if this process is unresponsive for {_LEASE_TIMEOUT_SECONDS:g} s. "
                "Run the command again."
            )


def _revoke_expired_leases(parent: Path, now: float) -> None:
    for lease in _list_leases(parent, _LEASE_PREFIX):
        if lease in _lease_threads:
            continue
        with suppress(OSError):  # Its owner or another writer may remove it first.
            if _is_owner_dead(lease) or now - lease.stat().st_mtime > _LEASE_TIMEOUT_SECONDS:
                # Rename first: the owner must never see a partly removed lease.
                revoked = lease.rename(_make_lease_path(parent, _STAGING_PREFIX))
                shutil.rmtree(revoked) if revoked.is_dir() else revoked.unlink()


def _list_leases(parent: Path, prefix: str) -> list[Path]:
    return [parent / name for name in os.listdir(parent) if name.startswith(prefix)]


def _make_lease_path(parent: Path, prefix: str) -> Path:
    return parent / f"{prefix}{os.urandom(4).hex()}-{_get_host_id()}-{os.getpid()}"


def _is_owner_dead(lease: Path) -> bool:
    """Return whether the owner ran on this host and has exited. False if that is unknown."""
    *_, host_id, process_id = lease.name.split("-")
    if host_id != _get_host_id() or sys.platform == "win32":  # There, signal 0 is Ctrl-C.
        return False
    try:
        os.kill(int(process_id), 0)
    except (OSError, ValueError) as error:
        return isinstance(error, ProcessLookupError)
    return False


def _get_host_id() -> str:
    """Identify the scope of process IDs: containers can share a host name but not their IDs."""
    namespace = Path("/proc/self/ns/pid")
    return _hash_text(f"{socket.gethostname()} {namespace.exists() and namespace.stat().st_ino}")


def _hash_text(text: str) -> str:
    return f"{zlib.crc32(os.fsencode(text)):08x}"
