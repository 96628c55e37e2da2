"""Type stubs of the packages that load lazily, with every declared setting as a keyword."""

import ast
import importlib
import inspect
import subprocess
import sys
import textwrap
from typing import Any

from turboregimes.algorithms.parameters import Setting

HEADER = """\
# Written by `make generate`. Edit the declarations and docstrings, not this file.
from collections.abc import Callable, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike
from typing_extensions import Self
"""
_KNOWN = {"Callable", "Sequence", "Any", "ArrayLike"}


def render_stub(package_name: str) -> str:
    package = importlib.import_module(package_name)
    imports, definitions = [], []
    for name, module in package._EXPORTS.items():
        # The plugin's names take no settings, and only ParaView can import them.
        value = None if package_name.endswith("plugin") else getattr(package, name)
        if inspect.isfunction(value) and hasattr(value, "settings"):
            definitions.append(_render_function(value, imports))
        elif inspect.isclass(value) and (methods := _render_methods(value, imports)):
            imports.append(f"from {module} import {name} as _{name}")
            body = "\n".join([f'"""{inspect.getdoc(value)}\n"""', *methods])
            definitions.append(f"class {name}(_{name}):\n{textwrap.indent(body, '    ')}")
        else:
            imports.append(f"from {module} import {name} as {name}")
    needed = (line for line in imports if " as " in line or line.split()[-1] not in package.__all__)
    imports = list({line.split()[-1]: line for line in needed}.values())  # each name once
    text = "\n".join([HEADER, *imports, f"__all__ = {package.__all__}", *definitions])
    for ruff_arguments in (["check", "--fix-only", "--select=I,F401"], ["format"]):
        ruff = [
            sys.executable,
            "-m",
            "ruff",
            *ruff_arguments,
            "--quiet",
            "--stdin-filename=stub.pyi",
        ]
        text = subprocess.run(ruff, input=text, capture_output=True, text=True, check=True).stdout
    return text


def _render_function(function: Any, imports: list[str]) -> str:
    """Return the definition with its settings as keywords, and add its types to ``imports``."""
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    node.body, node.decorator_list, arguments = ast.parse("...").body, [], node.args
    for defaults in (arguments.defaults, arguments.kw_defaults):
        defaults[:] = [ast.Constant(...) if isinstance(d, ast.Lambda) else d for d in defaults]
    (keywords,) = ast.parse(f"def f(*, {_render_keywords(function.settings)}): ...").body
    for name in {child.id for child in ast.walk(node) if isinstance(child, ast.Name)} - _KNOWN:
        if name in function.__globals__:
            module = getattr(function.__globals__[name], "__module__", "")
            module = module if module.startswith("turboregimes") else function.__module__
            imports.append(f"from {module} import {name}")
    arguments.kwarg = None
    arguments.kwonlyargs += keywords.args.kwonlyargs
    arguments.kw_defaults += keywords.args.kw_defaults
    docstring = textwrap.indent(f'"""{function.__doc__}\n"""', "    ")
    return ast.unparse(ast.fix_missing_locations(node)).removesuffix("    ...") + docstring


def _render_methods(cls: Any, imports: list[str]) -> list[str]:
    """Return the definitions of the methods that depend on declared settings."""
    if hasattr(cls.__init__, "settings"):
        return [_render_function(cls.__init__, imports)]
    if not hasattr(cls, "declaration"):
        return []
    settings = cls.declaration.settings
    keywords = _render_keywords(settings, is_filter=True)
    methods = [
        f"def __init__(self, *, {keywords}) -> None: ...",
        f"def configure(  # type: ignore[override]\nself, *, {keywords}) -> Self: ...",
    ]
    for setting in settings:
        item, annotation = setting.kind.__name__, _render_annotation(setting, is_filter=True)
        parameter = f"*values: {item} | {annotation}" if setting.is_list else f"value: {annotation}"
        if setting.kind is bool:
            parameter += " | int"
        text = textwrap.indent(textwrap.fill(f'"""{setting.help}"""', 88), "    ")
        methods.append(f"def Set{setting.name}(self, {parameter}) -> None:\n{text}")
        stored = f"tuple[{item}, ...]" if setting.is_list else item
        methods.append(f"def Get{setting.name}(self) -> {stored}: ...")
        if setting.is_list:
            methods.append(f"def Add{setting.name}(self, value: {item}) -> None: ...")
            methods.append(f"def Clear{setting.name}(self) -> None: ...")
    return methods


def _render_keywords(settings: list[Setting], is_filter: bool = False) -> str:
    return ", ".join(
        f"{s.key}: {_render_annotation(s, is_filter)} = {s.default!r}" for s in settings
    )


def _render_annotation(setting: Setting, is_filter: bool) -> str:
    if setting.is_list:
        return "Sequence[str]" if setting.kind is str else "ArrayLike"
    if setting.choices:
        return f"Literal{list(setting.choices)}"
    sentinel = f" | Literal[{setting.sentinel!r}]" if setting.sentinel and not is_filter else ""
    return setting.kind.__name__ + sentinel
