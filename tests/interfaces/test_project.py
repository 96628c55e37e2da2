"""The source layout, the generated files, and the examples that need no ParaView."""

import ast
import doctest
import graphlib
import importlib
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from launch import ROOT
from pipelines import make_snapshot

from turboregimes.formats.export import write_vtk

# For each layer, the other layers and the heavy libraries that it may import.
ALLOWED_IMPORTS = {
    "algorithms": set(),
    "formats": {"algorithms", "vtkmodules"},
    "filters": {"algorithms", "formats", "vtkmodules"},
    "plots": {"algorithms", "matplotlib"},
    "plugin": {"algorithms", "formats", "filters", "plots", "vtkmodules", "matplotlib", "paraview"},
    "cli": {"algorithms", "formats", "filters", "plots", "vtkmodules"},
}
RESTRICTED_IMPORTS = {*ALLOWED_IMPORTS, "vtkmodules", "matplotlib", "paraview"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for layer in ALLOWED_IMPORTS
    for path in sorted((ROOT / layer).rglob("*.py"))
}


def read_text(path):
    return path.read_text(encoding="utf-8")


def find_imports(path):
    """Return the modules that a file imports, also in functions and under TYPE_CHECKING."""
    names = set()
    for node in ast.walk(ast.parse(read_text(path))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
            parent = ".".join([*package, *filter(None, [node.module])])
            children = (f"{parent}.{alias.name}".lstrip(".") for alias in node.names)
            names |= {child if child in MODULES else parent for child in children}
    return {name.removeprefix("turboregimes.") for name in names}


@pytest.fixture(scope="module")
def import_graph():
    return {name: find_imports(path) for name, path in MODULES.items()}


def test_layers_import_only_lower_layers(import_graph):
    for module, imports in import_graph.items():
        layer = module.split(".")[0]
        packages = {name.split(".")[0] for name in imports} & RESTRICTED_IMPORTS
        assert packages <= {layer, *ALLOWED_IMPORTS[layer]}, module


def test_imports_have_no_cycle(import_graph):
    assert "algorithms.errors" in import_graph["filters.algorithm"]
    order = list(graphlib.TopologicalSorter(import_graph).static_order())  # raises CycleError
    assert set(MODULES) <= set(order)


def test_every_package_is_installed():
    listed = re.findall(r'(?m)^    "turboregimes\.(.+)",', read_text(ROOT / "pyproject.toml"))
    packages = [name for name, path in MODULES.items() if path.name == "__init__.py"]
    assert sorted(listed) == sorted(packages)


def test_contributing_names_only_existing_paths():
    paths = re.findall(r"`([\w/]+/[\w./]*)`", read_text(ROOT / "CONTRIBUTING.md"))
    paths = [path for path in paths if path.split("/")[0] in {*ALLOWED_IMPORTS, "tests"}]
    assert len(paths) > len(ALLOWED_IMPORTS)
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_generated_files_are_current():
    render_files = runpy.run_path(str(ROOT / "docs" / "generate.py"))["render_files"]
    for path, content in render_files().items():
        assert read_text(path) == content, "run: make generate"


def test_links_in_the_manual_resolve():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", read_text(page)):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", read_text(target).lower())
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page.name}: {name}#{anchor}"


@pytest.mark.parametrize("name", [n for n, path in MODULES.items() if ">>> " in read_text(path)])
def test_docstring_examples_pass(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"turboregimes.{name}"))
    assert attempted > failed == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("numpy_arrays", "Verdict: stall"),
        ("vtk_chain", "Verdict: stall"),
        ("closed_loop", "Without the controller, the compressor stalled.*With .* never stalled"),
    ],
)
def test_example_prints_expected_result(capsys, name, expected):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert re.search(expected, capsys.readouterr().out, re.DOTALL)


@pytest.mark.slow
def test_openfoam_script_writes_report(tmp_path, combustor, values):
    for step in range(1, 41):
        directory = tmp_path / "postProcessing" / "midplane" / f"{step / 100:g}"
        directory.mkdir(parents=True)
        write_vtk(make_snapshot(combustor, values[step]), directory / "plane.vtp")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = ROOT / "examples" / "openfoam" / "report.sh"
    subprocess.run(["sh", script, tmp_path, "0.11"], env=os.environ | path, check=True)
    assert "6 mixing regions, from 30 snapshots" in read_text(tmp_path / "mixing" / "report.html")
