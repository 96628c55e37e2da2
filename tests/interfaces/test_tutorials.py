"""The tutorials' commands and quotations, on stored runs of their simulations."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from launch import ROOT

STORED = {
    # The second design is not stored, so the first is compared with itself.
    "combustor": {
        "postProcessing/midplane": "les/midplane",
        "baseline": "les/coarse",
        "moved": "les/coarse",
    },
    "rotor": {"casing.csv": "pressure/rotor/casing.csv"},
}


@pytest.mark.parametrize("name", STORED)
def test_tutorial_commands_print_the_quoted_sentences(name, shared, tmp_path):
    page = (ROOT / "docs" / f"tutorial-{name}.md").read_text()
    for link, target in STORED[name].items():
        (tmp_path / link).parent.mkdir(exist_ok=True)
        (tmp_path / link).symlink_to(shared / target)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    output = subprocess.check_output(["sh", "-ec", commands], cwd=tmp_path, env=os.environ | path)
    quoted = " ".join(re.findall(r"(?m)^> (.*)", page.partition("## 5. Try it")[0]))
    sentences = re.split(r"(?<=\.) ", quoted)
    assert len(sentences) > 2
    assert [sentence for sentence in sentences if sentence.rstrip(".") not in output.decode()] == []
