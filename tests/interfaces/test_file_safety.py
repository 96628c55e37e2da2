"""Locks and commits under concurrency, termination and the file rules of other platforms."""

import itertools
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import pytest
from pipelines import write_series

from turboregimes.algorithms import files
from turboregimes.algorithms.files import lock_for_writing, stage_directory, write_atomically
from turboregimes.cli.output_directory import OutputDirectory
from turboregimes.formats.moments_file import load_moments

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="mocks other platforms on Linux")

WITHOUT_FLOCK = """
import errno, fcntl, os, sys, time
def reject_lock(*arguments):
    raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = fcntl.lockf = reject_lock
"""
IMPORTS = """
import os, signal, sys, time
from pathlib import Path
from turboregimes.algorithms import files
from turboregimes.cli.output_directory import OutputDirectory
"""


def start_python(script, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], **options)


def write_text(path, text):
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text)


def write_results(output_directory, names, text):
    with OutputDirectory(output_directory, [], "stall").stage_results(
        {"text": text}
    ) as staging_directory:
        for name in names:
            (staging_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (staging_directory / name).write_text(text)


def assert_only_results(output_directory, names, text):
    summary = json.loads((output_directory / "summary.json").read_text())
    assert (summary["text"], summary["files"]) == (text, ["summary.json", *sorted(names, key=Path)])
    expected = {path for name in summary["files"] for path in (Path(name), *Path(name).parents)}
    actual = {path.relative_to(output_directory) for path in output_directory.rglob("*")}
    assert actual == expected - {Path()}
    assert {(output_directory / name).read_text() for name in names} == {text}


@pytest.fixture
def windows_rules(monkeypatch):
    """Refuse to remove or replace a file that this process has open."""

    def reject_open_file(path, dir_fd=None):
        for descriptor in os.listdir("/proc/self/fd"):
            with suppress(FileNotFoundError):
                status = os.stat(f"/proc/self/fd/{descriptor}")
                if os.path.samestat(status, os.stat(path, dir_fd=dir_fd)):
                    raise PermissionError(13, "The file is being used by another process", path)

    def unlink(path, *, dir_fd=None, original=os.unlink):
        reject_open_file(path, dir_fd)
        original(path, dir_fd=dir_fd)

    def replace(source, target, original=os.replace):
        reject_open_file(target)
        original(source, target)

    monkeypatch.setattr(os, "unlink", unlink)
    monkeypatch.setattr(os, "replace", replace)


def test_lock_excludes_processes_without_flock(tmp_path):
    script = """
path = Path(sys.argv[1])
for _ in range(25):
    with files.lock_for_writing(path), files.write_atomically(path) as temporary_path:
        temporary_path.write_text(str(int(path.read_text()) + 1))
        time.sleep(0.005)
"""
    (path := tmp_path / "counter").write_text("0")
    processes = [start_python(WITHOUT_FLOCK + IMPORTS + script, path) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    assert (path.read_text(), os.listdir(tmp_path)) == ("100", ["counter"])


@pytest.mark.slow
def test_two_accumulators_keep_all_steps_without_flock(cli, tmp_path, combustor, values):
    script = """
from turboregimes.cli.main import main
os.fsync = lambda descriptor: time.sleep(2)
sys.exit(main(sys.argv[1:]))
"""
    series, path = write_series(tmp_path / "in", combustor, values[:30]), tmp_path / "moments.vtu"
    halves = {tmp_path / "first.vtu": "0:0.0072", tmp_path / "second.vtu": "0.0072:1"}
    for half, time_range in halves.items():
        cli("accumulate", series, "--out", half, "--time-range", time_range)
    processes = [
        start_python(WITHOUT_FLOCK + script, "accumulate", half, "--out", path) for half in halves
    ]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(load_moments(path).moments.times) == 30


@pytest.mark.parametrize("is_remote", [False, True])
def test_killed_lock_holder_does_not_block(tmp_path, monkeypatch, is_remote):
    script = """
with files.lock_for_writing(sys.argv[1]), files.write_atomically(sys.argv[1]):
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert start_python(IMPORTS + script, path := tmp_path / "data").wait() == -9
    assert len(os.listdir(tmp_path)) == 2
    if is_remote:
        monkeypatch.setattr(files.socket, "gethostname", lambda: "another-host")
        monkeypatch.setattr(files, "_LEASE_TIMEOUT_SECONDS", 0.5)
    start_time = time.monotonic()
    with lock_for_writing(path):
        write_text(path, "rerun")
    assert time.monotonic() - start_time < 30
    assert os.listdir(tmp_path) == ["data"]


@pytest.mark.parametrize(
    ("heartbeat_seconds", "expected_text"), [(0.05, "first second"), (1000, " second")]
)
def test_lock_is_revoked_only_without_heartbeat(
    tmp_path, monkeypatch, heartbeat_seconds, expected_text
):
    script = """
files._HEARTBEAT_SECONDS = float(sys.argv[2])
with files.lock_for_writing(sys.argv[1]):
    print(flush=True)
    sys.stdin.read()
    with files.write_atomically(sys.argv[1]) as temporary_path:
        temporary_path.write_text("first")
"""

    def append_text():
        with lock_for_writing(path):
            write_text(path, path.read_text() + " second")

    (path := tmp_path / "data").touch()
    monkeypatch.setattr(files, "_LEASE_TIMEOUT_SECONDS", 1)
    is_revoked = heartbeat_seconds > 1
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with (
        ThreadPoolExecutor(1) as pool,
        start_python(IMPORTS + script, path, heartbeat_seconds, **pipes) as holder,
    ):
        holder.stdout.readline()
        future = pool.submit(append_text)
        assert bool(wait([future], timeout=30 if is_revoked else 3).done) == is_revoked
        assert (b"Cannot commit" in holder.communicate()[1]) == is_revoked
        future.result()
    assert (path.read_text(), os.listdir(tmp_path)) == (expected_text, ["data"])


def test_only_expired_staging_directories_are_removed(tmp_path):
    with stage_directory(tmp_path) as active_directory:
        (expired_directory := tmp_path / ".turboregimes-0123456789ab").mkdir()
        (expired_file := expired_directory.with_suffix(".lock")).touch()
        for path in (active_directory, expired_directory, expired_file):
            os.utime(path, (0, 0))
        with stage_directory(tmp_path):
            assert active_directory.is_dir()
    assert not os.listdir(tmp_path)


def test_recreated_staging_directory_is_not_committed(tmp_path):
    output_directory = tmp_path / "out"
    with (
        pytest.raises(OSError, match="Cannot commit"),
        stage_directory(output_directory) as staging,
    ):
        staging.rename(tmp_path / "revoked")
        staging.mkdir()
        (staging / "partial.csv").touch()
    assert not os.listdir(output_directory)


def test_accumulate_waits_for_a_reader_on_windows(cli, tmp_path, combustor, values, windows_rules):
    series, path = write_series(tmp_path / "in", combustor, values[:12]), tmp_path / "moments.vtu"
    cli("accumulate", series, "--out", path)
    write_series(tmp_path / "in", combustor, values[:20])
    with path.open("rb") as reader:
        threading.Timer(2, reader.close).start()
        cli("accumulate", series, "--out", path)
    assert len(load_moments(path).moments.times) == 20
    assert sorted(os.listdir(tmp_path)) == ["in", "moments.vtu"]


@pytest.mark.parametrize("open_name", ["a.csv", "stale.csv", "summary.json"])
def test_rerun_succeeds_after_open_file_timeout(tmp_path, monkeypatch, windows_rules, open_name):
    monkeypatch.setattr(files, "_OPEN_FILE_TIMEOUT_SECONDS", 0.1)
    write_results(tmp_path, ["a.csv", "stale.csv"], "old")
    with (tmp_path / open_name).open(), pytest.raises(PermissionError, match=open_name):
        write_results(tmp_path, ["a.csv", "b.csv"], "new")
    write_results(tmp_path, ["a.csv"], "rerun")
    assert_only_results(tmp_path, ["a.csv"], "rerun")


@pytest.mark.slow
@pytest.mark.parametrize("has_previous_results", [False, True])
def test_rerun_succeeds_after_kill_at_every_operation(tmp_path, has_previous_results):
    script = """
import itertools
def write_until_killed(output_directory, kill_index):
    indices = itertools.count()
    def kill(event, arguments):
        is_mutation = event in ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")
        if is_mutation and next(indices) == kill_index:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(kill)
    with OutputDirectory(output_directory, [], "stall").stage_results({"text": "new"}) as staging:
        (staging / "runs/new").mkdir(parents=True)
        for name in ("a.csv", "report.html", "runs/new/b.csv"):
            (staging / name).write_text("new")

for line in sys.stdin:
    if not os.fork():
        write_until_killed(Path(sys.argv[1], line.strip()), int(line))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Forking needs a single thread.
    incomplete_count = 0
    with start_python(IMPORTS + script, tmp_path, env=environment, **options) as server:
        for kill_index in itertools.count():
            output_directory = tmp_path / str(kill_index)
            if has_previous_results:
                write_results(output_directory, ["a.csv", "runs/old/b.csv"], "old")
            print(kill_index, file=server.stdin, flush=True)
            exit_code = int(server.stdout.readline())
            with suppress(FileNotFoundError):
                summary = json.loads((output_directory / "summary.json").read_text())
                incomplete_count += summary.get("incomplete", False)
                for name in [] if summary.get("incomplete") else summary["files"][1:]:
                    assert (output_directory / name).read_text() == summary["text"]
            write_results(output_directory, ["a.csv", "report.html"], "rerun")
            assert_only_results(output_directory, ["a.csv", "report.html"], "rerun")
            if exit_code == 0:
                break
    assert incomplete_count >= 4


def test_concurrent_commits_leave_one_set_of_results(tmp_path, monkeypatch):
    def replace_slowly(source, target, original=os.replace):
        time.sleep(0.02)
        original(source, target)

    monkeypatch.setattr(os, "replace", replace_slowly)
    names = {text: ["table.csv", *(f"runs/{text}{i}/a.csv" for i in range(5))] for text in "abc"}
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda text: write_results(tmp_path, names[text], text), names))
    text = (tmp_path / "table.csv").read_text()
    assert_only_results(tmp_path, names[text], text)
