"""Write what follows from the declared settings: the XML plugin, two pages and stubs."""

import ast
from pathlib import Path

from stubs import render_stub

from turboregimes.algorithms.parameters import Setting, get_declarations
from turboregimes.algorithms.stall.settings import AlarmSettings, TrainingSettings
from turboregimes.filters.declarations import RegionSettings, ViewSettings
from turboregimes.plugin.proxy_declarations import PROXY_DECLARATIONS, VIEW_FILTERS
from turboregimes.plugin.proxy_xml import build_plugin_xml

ROOT = Path(__file__).resolve().parents[1]
LAZY_PACKAGES = ("algorithms", "filters", "plots", "plugin")
PANEL_ONLY = ("Side By Side", "Moments File", "Results Folder")
INTRODUCTION = """\
# Settings

<!-- Written by `make generate`. Edit the declarations, not this page. -->

The first column is the ParaView property; plain VTK has `SetX` and `GetX` for it. The second is
the keyword in Python. A list is written `a,b` on the command line, and a range `from:to`.
"""
THRESHOLDS = """\
# The stall decision's thresholds

<!-- Written by `make generate`. Edit algorithms/stall/detect/criteria.py, not this page. -->

A size is a power, as a multiple of the healthy machine's noise at engine orders 0.4 to 8.
[The method](stall-method.md) shows where each threshold acts.

| Name | Value | Unit | Reason |
|---|---|---|---|"""


def render_table(title: str, text: str, settings: list[Setting], has_options: bool) -> str:
    lines = [
        f"\n## {title}\n\n{text}\n",
        "| Name | Python | Option | Default | Allowed | Meaning |",
        "|---|---|---|---|---|---|",
    ]
    for setting in settings:
        allowed = ", ".join(setting.choices)
        if setting.limits:
            low, high = setting.limits
            allowed = f"{low:g} or more" if high > 1e9 else f"{low:g} to {high:g}"
        default = ", ".join(map(str, setting.default)) if setting.is_list else setting.default
        in_panel_only = setting in get_declarations(ViewSettings) or setting.label in PANEL_ONLY
        flag = f"`{setting.flag}`" if has_options and not in_panel_only else ""
        meaning = setting.help.replace("<", "&lt;")
        lines.append(
            f"| `{setting.name}` | `{setting.key}` | {flag} | {default} | {allowed} | {meaning} |"
        )
    return "\n".join(lines) + "\n"


def render_thresholds() -> str:
    """Return a row for each constant of the criteria, from its docstring's unit and reason."""
    source = ROOT / "algorithms" / "stall" / "detect" / "criteria.py"
    body = ast.parse(source.read_text(encoding="utf-8")).body[1:]
    lines = [THRESHOLDS]
    for constant, text in zip(body[::2], body[1::2], strict=True):
        unit, reason = " ".join(text.value.value.split()).split(". ", 1)
        lines.append(
            f"| `{constant.targets[0].id}` | {constant.value.value:g} | {unit} | {reason} |"
        )
    return "\n".join(lines) + "\n"


def render_files() -> dict[Path, str]:
    tables, shared = [], PROXY_DECLARATIONS[0]
    for declaration in PROXY_DECLARATIONS:
        settings = [
            s for s in declaration.settings if declaration is shared or s not in shared.settings
        ]
        more = f" Its other settings are among those of {shared.label}." * (
            settings != declaration.settings
        )
        tables.append(
            render_table(
                declaration.label,
                declaration.help + more,
                settings,
                bool(declaration.inputs) and declaration not in VIEW_FILTERS,
            )
        )
    for title, text, group in (
        ("Region Of Interest", "`RegionOfInterest` and the mixing commands.", RegionSettings),
        ("Training", "`train_classifier` and `turboregimes train`.", TrainingSettings),
        (
            "Alarms",
            "`StallMonitor` and `turboregimes monitor`, which also take the machine's settings.",
            AlarmSettings,
        ),
    ):
        tables.append(render_table(title, text, list(get_declarations(group)), has_options=True))
    return {
        ROOT / "docs" / "settings.md": INTRODUCTION + "".join(tables),
        ROOT / "docs" / "stall-thresholds.md": render_thresholds(),
        ROOT / "plugin" / "TurboRegimesXML" / "TurboRegimes.xml": build_plugin_xml(),
        **{
            ROOT / name / "__init__.pyi": render_stub(f"turboregimes.{name}")
            for name in LAZY_PACKAGES
        },
    }


if __name__ == "__main__":
    for path, content in render_files().items():
        path.write_text(content, encoding="utf-8")
