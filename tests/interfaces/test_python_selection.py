"""Which Python `make` creates its virtual environment with."""

import shutil
import subprocess

import pytest
from launch import ROOT

PREFERRED = "python" + (ROOT / ".python-version").read_text().strip()
# Like pyenv's shim, this fails in a directory whose .python-version names a missing version.
PYTHON3_SHIM = "test ! -e .python-version && echo /default/python"


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
@pytest.mark.parametrize(
    ("preferred_script", "expected"),
    [("echo /preferred/python", "/preferred/python"), ("exit 127", "/default/python")],
)
def test_make_prefers_python_version_file(tmp_path, monkeypatch, preferred_script, expected):
    for name, script in {PREFERRED: preferred_script, "python3": PYTHON3_SHIM}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for variable in ("PYTHON", "MAKEFLAGS"):
        monkeypatch.delenv(variable, raising=False)
    command = ["make", "--dry-run", "--always-make", ".venv/pyvenv.cfg"]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert f'"{expected}" -m venv .venv' in output
