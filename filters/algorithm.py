"""The base class of our VTK algorithms: generated setters, ports, progress and error reporting."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonCore import vtkOutputWindow
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkAlgorithm

from .. import filters
from ..algorithms.diagnostics import Diagnostic, collect_diagnostics, format_diagnostics
from ..algorithms.errors import InputError
from ..algorithms.parameters import NO_CHOICE, Declaration, Setting, Settings
from .mpi import get_communicator

A = TypeVar("A", bound="Algorithm")
S = TypeVar("S", bound=Settings)

_PROGRESS_DECAY = 0.99  # the fraction of the remaining progress that an indeterminate step leaves


class AbortedError(InputError):
    """The user aborted the filter."""

    def __init__(self, message: str = "Stopped before it finished.") -> None:
        super().__init__(message)


class Algorithm(VTKPythonAlgorithmBase):
    """An algorithm with ``SetX`` and ``GetX`` for each declared setting.

    Subclasses implement `_execute`, and `_update_information` if they announce times or extents.
    What `_execute` emits becomes `diagnostics`. An exception empties the outputs and gives one
    message, which `GetLastError` returns and `run` raises.
    """

    declaration: ClassVar[Declaration]

    def __init_subclass__(cls) -> None:
        if "declaration" in vars(cls):
            for setting in cls.declaration.settings:
                for name, method in _create_accessors(setting).items():
                    method.__doc__ = setting.help
                    setattr(cls, name, method)

    def __init__(self, **settings: Any) -> None:
        inputs, outputs = self.declaration.inputs, self.declaration.outputs
        super().__init__(nInputPorts=len(inputs), nOutputPorts=len(outputs))
        self._values = {setting.key: setting.default for setting in self.declaration.settings}
        self._error: BaseException | None = None
        self._diagnostics: list[Diagnostic] = []
        self._progress_callback: Callable[[float], None] | None = None
        self._ranks = get_communicator()
        self.SetProgressText(self.declaration.label)
        self.configure(**settings)

    def configure(self: A, **settings: Any) -> A:
        """Change settings by their Python names."""
        for key, value in settings.items():
            if key not in self._values:
                raise InputError(f"Unknown setting {key!r}. Use one of {', '.join(self._values)}.")
            if hasattr(value, "tolist"):
                value = value.tolist()
            value = tuple(value) if isinstance(value, list | range) else value
            if value != self._values[key]:
                self._values[key] = value
                self.Modified()
        return self

    def connect(self: A, *sources: Any) -> A:
        """Set the inputs: paths, PyVista readers, data sets, algorithms, or (algorithm, port)."""
        self.RemoveAllInputConnections(0)
        self._sources = []  # VTK does not keep their Python objects alive.
        for source in sources:
            if isinstance(source, vtkDataObject):
                self.AddInputDataObject(0, source)
                continue
            if isinstance(source, vtkAlgorithm):
                source = (source, 0)
            elif not isinstance(source, tuple):
                source = filters.open_series(source)
            self.AddInputConnection(0, source[0].GetOutputPort(source[1]))
            self._sources.append(source)
        return self

    def SetInputConnection(self, *arguments: Any) -> None:
        """Connect as in VTK, or to a PyVista reader, which has no output port."""
        if len(arguments) == 1 and hasattr(arguments[0], "read"):
            self.connect(arguments[0])
        else:
            super().SetInputConnection(*arguments)

    def run(self: A, progress: Callable[[float], None] | None = None) -> A:
        """Update, and raise `InputError` where `Update` would only print it."""
        self._progress_callback = progress
        succeeded = self.GetExecutive().Update()
        self._progress_callback = None
        if self._error:
            raise self._error
        if not succeeded:
            raise InputError(f"The input of {self.declaration.label} could not be read.")
        return self

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting's validated value, by its Python name."""
        return {s.key: s.validate(self._values[s.key]) for s in self.declaration.settings}

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The diagnostics of the last update: this filter's, then those of our readers upstream."""
        pipeline = [self, *iterate_upstream(self)] if self.declaration.inputs else [self]
        return [d for stage in pipeline if isinstance(stage, Algorithm) for d in stage._diagnostics]

    @property
    def notices(self) -> list[str]:
        """The sentences of `diagnostics`."""
        return list(format_diagnostics(self.diagnostics))

    def GetLastError(self) -> str:
        return (str(self._error) or repr(self._error)) if self._error else ""

    def FillInputPortInformation(self, port: int, info: Any) -> int:
        info.Set(vtkAlgorithm.INPUT_REQUIRED_DATA_TYPE(), "vtkDataObject")
        info.Set(vtkAlgorithm.INPUT_IS_OPTIONAL(), int(port > 0))
        info.Set(vtkAlgorithm.INPUT_IS_REPEATABLE(), int(self.declaration.has_repeatable_input))
        return 1

    def FillOutputPortInformation(self, port: int, info: Any) -> int:
        info.Set(vtkDataObject.DATA_TYPE_NAME(), self.declaration.outputs[port].data_type)
        return 1

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        # RequestData meets the same errors and diagnostics again, and reports them.
        with self._catch_errors(report=False), collect_diagnostics():
            self._update_information(_list_information(outputs))
        return 1

    def RequestData(self, request: Any, inputs: Any, outputs: Any) -> int:
        data = [vtkDataObject.GetData(info) for info in _list_information(outputs)]
        previous, self._error = self._diagnostics, None
        with self._catch_errors(report=True), collect_diagnostics() as self._diagnostics:
            self._execute(data)
        if self._error:
            for output in data:
                output.Initialize()
        elif self._diagnostics not in ([], previous) and self._ranks.rank == 0:
            text = "".join(f"{self.declaration.label}: {item}\n" for item in self._diagnostics)
            vtkOutputWindow.GetInstance().DisplayText(text)
        return 1

    def _update_information(self, outputs: list[Any]) -> None:
        """Set the time steps and extents on the outputs' information objects."""

    def _execute(self, outputs: list[Any]) -> None:
        """Fill the output data objects."""
        raise NotImplementedError

    def _get_settings(self, group: type[S]) -> S:
        return group.from_mapping(self._values)

    def _get_input(self, port: int = 0, connection: int = 0) -> Any:
        """Return the data on an input port or None, re-raising the error of a filter upstream."""
        if not self.GetNumberOfInputConnections(port):
            return None
        for algorithm in iterate_upstream(self, port):
            if isinstance(algorithm, Algorithm) and algorithm._error:
                raise algorithm._error
        return self.GetInputDataObject(port, connection)

    def _set_progress(self, fraction: float, stage: str = "") -> None:
        """Report progress from 0 to 1, and raise `AbortedError` if the user has aborted."""
        label = self.declaration.label
        self.SetProgressText(f"{label}: {stage}" if stage else label)
        self.UpdateProgress(fraction)
        if self._progress_callback:
            self._progress_callback(fraction)
        if self.GetAbortExecute():
            raise AbortedError

    def _advance_indeterminate_progress(self, start: float, stage: str) -> None:
        """Advance from ``start`` towards 1 during work of unknown length. Collective under MPI."""
        with self._ranks.share_errors():
            self._set_progress(1 - _PROGRESS_DECAY * (1 - max(self.GetProgress(), start)), stage)

    @contextmanager
    def _catch_errors(self, report: bool) -> Iterator[None]:
        """Keep exceptions from reaching VTK, which would print them and report success."""
        try:
            yield
        except BaseException as error:
            if not report:
                return
            self._error = error
            if isinstance(error, AbortedError):
                self.SetAbortExecute(False)
                self.SetAbortOutput(True)  # The next update must execute again.
            if self._ranks.rank == 0 and not getattr(error, "reported", False):
                is_expected = isinstance(error, InputError | OSError | KeyboardInterrupt)
                text = self.GetLastError() if is_expected else traceback.format_exc()
                vtkOutputWindow.GetInstance().DisplayErrorText(
                    f"{self.declaration.label}: {text}\n"
                )
            error.reported = True  # type: ignore[attr-defined]


def iterate_upstream(algorithm: Any, port: int = 0) -> Iterator[Any]:
    """Yield every algorithm that feeds one input port, nearest first."""
    for index in range(algorithm.GetNumberOfInputConnections(port)):
        yield from iterate_pipeline(algorithm.GetInputAlgorithm(port, index))


def iterate_pipeline(algorithm: Any) -> Iterator[Any]:
    """Yield an algorithm, and then every algorithm that feeds it."""
    yield algorithm
    for port in range(algorithm.GetNumberOfInputPorts()):
        yield from iterate_upstream(algorithm, port)


def _list_information(vector: Any) -> list[Any]:
    return [vector.GetInformationObject(i) for i in range(vector.GetNumberOfInformationObjects())]


def _create_accessors(setting: Setting) -> dict[str, Callable[..., Any]]:
    key, name = setting.key, setting.name

    def set_value(self: Algorithm, *values: Any) -> None:
        value = values[0] if len(values) == 1 else values
        self.configure(**{key: "" if setting.selector and value == NO_CHOICE else value})

    def get_value(self: Algorithm) -> Any:
        return self._values[key]

    def add_value(self: Algorithm, value: Any) -> None:
        set_value(self, (*self._values[key], value))

    def clear_values(self: Algorithm) -> None:
        set_value(self, ())

    methods: dict[str, Callable[..., Any]] = {f"Set{name}": set_value, f"Get{name}": get_value}
    if setting.is_list:
        methods |= {f"Add{name}": add_value, f"Clear{name}": clear_values}
    return methods
