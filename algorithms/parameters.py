"""Declarations of settings and filters, as data that needs neither NumPy nor VTK.

Validation, keyword signatures, VTK setters, the ParaView panel, command-line options and the
manual's tables are all generated from them.
"""

import dataclasses
import inspect
import math
import textwrap
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from .diagnostics import Diagnostic
from .errors import InputError
from .summary.phrases import SettingsCode

T = TypeVar("T")
S = TypeVar("S", bound="Settings")
F = TypeVar("F", bound=Callable[..., Any])

NO_CHOICE = "(none)"  # what ParaView shows and sends for an empty drop-down list


@dataclass(frozen=True)
class Setting:
    """One setting under its three names: Python ``key``, ParaView ``name`` and ``flag``."""

    label: str
    help: str
    default: Any
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    selector: Literal["array", "column", "file", "directory", ""] = ""  # the panel's widget
    group: str = ""
    advanced: bool = False
    flag: str = ""
    lengths: tuple[int, ...] = ()  # the allowed lengths of a list
    repeatable: bool = False  # whether its option may be given several times
    sentinel: str = ""  # a word that functions and commands accept in place of a number
    key: str = ""
    kind: type = str  # the type of the value, or of a list's items
    is_list: bool = False

    @property
    def name(self) -> str:
        return self.label.replace(" ", "")  # as pvpython derives it

    @property
    def title(self) -> str:
        """The name in messages, which users of every interface recognise."""
        return f"{self.label} ({self.key})"

    def validate(self, value: Any) -> Any:
        """Return ``value`` converted to this setting's type. A list may be text, as ``"a,b"``."""
        if value is None:
            return self.default
        if not self.is_list:
            return self._validate_item(value)
        if isinstance(value, Mapping):
            value = [f"{k}={v if isinstance(v, str) else '+'.join(v)}" for k, v in value.items()]
        if isinstance(value, str):
            value = (value if self.kind is str else value.replace(":", ",")).split(",")
        items = value if hasattr(value, "__iter__") else (value,)
        items = [item for item in items if item not in (None, "")]
        if len(items) in self.lengths and all(item == 0 for item in items):
            return ()  # A ParaView panel has no empty fields, so it sends zeros.
        converted = tuple(map(self._validate_item, items))
        if converted and self.lengths and len(converted) not in self.lengths:
            raise self._create_error(f"{' or '.join(map(str, self.lengths))} values", converted)
        return converted

    def _validate_item(self, value: Any) -> Any:
        if self.kind is bool:
            return bool(value)
        if self.kind is str:
            if self.choices and str(value).lower() not in self.choices:
                raise self._create_error(f"one of {', '.join(self.choices)}", value)
            return str(value).lower() if self.choices else str(value)
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise self._create_error("a number", value) from None
        if self.kind is int and not number.is_integer():
            raise self._create_error("a whole number", value)
        minimum, maximum = self.limits or (-math.inf, math.inf)
        if not minimum <= number <= maximum:
            raise self._create_error(f"between {minimum:g} and {maximum:g}", value)
        return self.kind(number)

    def _create_error(self, allowed: str, value: Any) -> InputError:
        return InputError(f"{self.title} must be {allowed}, got {value!r}.")


def declare_setting(default: T, label: str, help: str, **attributes: Any) -> T:
    """Declare a field of a `Settings` dataclass; ``attributes`` are those of `Setting`."""
    setting = Setting(label, help, default, **attributes)
    return dataclasses.field(default=default, metadata={"setting": setting})


def get_declarations(*groups: type) -> tuple[Setting, ...]:
    """Return the settings that these `Settings` classes declare, in order."""
    settings = []
    for field in (field for group in groups for field in dataclasses.fields(group)):
        is_list = typing.get_origin(field.type) is tuple
        setting = field.metadata["setting"]
        flag = setting.flag or "--" + field.name.replace("_", "-")
        kind = typing.get_args(field.type)[0] if is_list else field.type
        settings.append(
            dataclasses.replace(setting, key=field.name, kind=kind, is_list=is_list, flag=flag)
        )
    return tuple(settings)


@dataclass(frozen=True)
class Settings:
    """Base of the frozen dataclasses that hold validated settings."""

    def __post_init__(self) -> None:
        for setting in get_declarations(type(self)):
            object.__setattr__(self, setting.key, setting.validate(getattr(self, setting.key)))

    def override(
        self: S, model_values: Mapping[str, Any], ignored: Sequence[str] = ()
    ) -> tuple[S, list[Diagnostic]]:
        """Apply ``model_values``, reset the ``ignored`` keys, and report what that changes.

        A setting that was left to be inferred, as 0 or an empty list, is not reported.
        """
        diagnostics, ignored_titles, values = [], [], dict(model_values)
        for setting in get_declarations(type(self)):
            requested = getattr(self, setting.key)
            used = model_values.get(setting.key, requested)
            if setting.key in ignored and requested != setting.default:
                ignored_titles.append(setting.title)
                values[setting.key] = setting.default
            elif used != requested and (requested or setting.default):
                diagnostics.append(
                    SettingsCode.OVERRIDDEN_BY_MODEL.create(
                        setting=setting.title, used=used, requested=requested
                    )
                )
        if ignored_titles:
            diagnostics.append(SettingsCode.IGNORED_WITH_MODEL.create(settings=ignored_titles))
        return dataclasses.replace(self, **values), diagnostics

    @classmethod
    def from_options(cls: type[S], options: Mapping[str, Any]) -> S:
        """Build from a user's keyword arguments, rejecting unknown keys."""
        keys = [field.name for field in dataclasses.fields(cls)]
        if unknown := [key for key in options if key not in keys]:
            raise InputError(f"Unknown setting {unknown[0]!r}. The settings are {', '.join(keys)}.")
        return cls(**options)

    @classmethod
    def from_mapping(cls: type[S], values: Mapping[str, Any]) -> S:
        """Build from the keys of ``values`` that this class declares, ignoring the others."""
        return cls.pop_from(dict(values))

    @classmethod
    def pop_from(cls: type[S], options: dict[str, Any]) -> S:
        """Build from the keys of ``options`` that this class declares, and remove them."""
        keys = [field.name for field in dataclasses.fields(cls) if field.name in options]
        return cls(**{key: options.pop(key) for key in keys})


def accept_settings(*groups: type[Settings]) -> Callable[[F], F]:
    """Replace ``**settings`` in a function's signature and docstring by the declared keywords."""

    def add_keywords(function: Any) -> Any:
        settings = list({setting.key: setting for setting in get_declarations(*groups)}.values())
        signature = inspect.signature(function)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters += [
            inspect.Parameter(setting.key, inspect.Parameter.KEYWORD_ONLY, default=setting.default)
            for setting in settings
        ]
        wrap = textwrap.TextWrapper(92, initial_indent=" " * 4, subsequent_indent=" " * 4).fill
        entries = (f"{s.key} : default {s.default!r}\n{wrap(s.help)}" for s in settings)
        summary = inspect.cleandoc(function.__doc__ or "Take the settings as keywords.")
        function.settings = settings
        function.__signature__ = signature.replace(parameters=parameters)
        function.__doc__ = "\n".join([summary, "", "Other Parameters", "-" * 16, *entries])
        return function

    return add_keywords


@dataclass(frozen=True)
class Port:
    """An output port of a filter."""

    name: str
    data_type: str
    view: str = "None"  # the type of ParaView view that Apply shows it in
    representation: str = ""  # a custom one, in place of ParaView's default

    @property
    def table_key(self) -> str:
        """The key of its table in a result's ``tables``, and the stem of its CSV file."""
        return self.name.lower().replace(" ", "_")


@dataclass(frozen=True)
class Declaration:
    """A filter's settings, inputs and output ports."""

    label: str
    help: str
    groups: tuple[type[Settings], ...]
    outputs: tuple[Port, ...]
    inputs: tuple[str, ...] = ()  # all but the first are optional
    has_repeatable_input: bool = False
    has_times: bool = False
    extensions: str = ""  # for which File > Open offers the reader
    path_patterns: str = ""  # the same; ParaView matches these anywhere in a path

    @property
    def name(self) -> str:
        return self.label.replace(" ", "")

    @property
    def settings(self) -> list[Setting]:
        return list(get_declarations(*self.groups))
