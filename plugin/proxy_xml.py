"""ParaView's proxy XML, generated from the filters' declarations."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

from ..algorithms.parameters import NO_CHOICE, Declaration, Setting
from .proxy_declarations import MAP_PORTS, PROXY_DECLARATIONS, VIEW_FILTERS, SavingSettings

_MENU = "Turbo Regimes"
_PROPERTY_TYPES = {bool: "Int", int: "Int", float: "Double", str: "String"}
_MAX_SLIDER_VALUE = 200  # A setting with a larger range gets a text box.
# The property groups that are a 3-D widget: its type, and its functions by our property names.
_WIDGETS = {
    "Place": ("InteractiveHandle", {"Place": "WorldPosition"}),
    "Plane": ("InteractivePlane", {"Origin": "Origin", "Normal": "Normal"}),
}

# A property is visible while all of its conditions hold. Any one alternative satisfies a condition.
_NO_MODEL = [{"property": "ModelFile", "value": ""}]
_HAS_FUEL = [
    {"property": "Fuel", "value": NO_CHOICE, "inverse": "1"},
    {"property": "RemainderIsFuel", "value": "1"},
]
_AUTOMATIC_COMPONENTS = [{"property": "NumberOfComponents", "value": "0"}]
_FIXED_BY_MODEL = (
    "ChooseNumberOfClusters Alpha PaperFigures SweepRange Seed MaximumIterations Scaling "
    "NumberOfComponents Sigma InitialLabels Window Step Band PolynomialDegree HistogramBins "
    "EntropyFloor EntropyCeiling FeatureLimits"
)
_VISIBILITY_CONDITIONS = {name: [_NO_MODEL] for name in _FIXED_BY_MODEL.split()} | {
    "NumberOfClusters": [[{"property": "ChooseNumberOfClusters", "value": "0"}], _NO_MODEL],
    "VarianceShare": [_NO_MODEL, _AUTOMATIC_COMPONENTS],
    "LocationShare": [_NO_MODEL, _AUTOMATIC_COMPONENTS],
    "Fuel": [[{"property": "RemainderIsFuel", "value": "0"}]],
    "Stoichiometric": [_HAS_FUEL],
    "RichAbove": [_HAS_FUEL],
    "RPM": [[{"property": "RPMColumn", "value": NO_CHOICE}]],
}

# RegimeChart starts with only the regime, which the features' magnitudes would flatten. TurboMarks
# is unlit geometry coloured by its array Ink. TurboFindings is small text in the upper left corner.
_REPRESENTATIONS = """
<ProxyGroup name="representations">
  <ChartRepresentationProxy class="vtkXYChartRepresentation" name="RegimeChart"
      post_creation="SetChartTypeToLine" base_proxygroup="representations"
      base_proxyname="XYChartRepresentation" processes="client|dataserver|renderserver">
    <StringVectorProperty name="SeriesVisibility" override="1" element_types="2 0"
        command="SetSeriesVisibility" clean_command="ClearSeriesVisibilities" repeat_command="1"
        number_of_elements="2" number_of_elements_per_command="2" default_values="Regime;1"
        default_values_delimiter=";">
      <ChartSeriesSelectionDomain name="array_list">
        <RequiredProperties>
          <Property function="Input" name="Input"/>
          <Property function="FieldDataSelection" name="AttributeType"/>
        </RequiredProperties>
      </ChartSeriesSelectionDomain>
      <Hints><NoDefault/></Hints>
    </StringVectorProperty>
  </ChartRepresentationProxy>
  <RepresentationProxy class="vtkGeometryRepresentation" name="TurboMarks"
      processes="client|dataserver|renderserver">
    <InputProperty name="Input" command="SetInputConnection"/>
    <IntVectorProperty name="Visibility" command="SetVisibility" default_values="1" {hidden}/>
    <IntVectorProperty name="MapScalars" command="SetMapScalars" default_values="0" {hidden}/>
    <IntVectorProperty name="Pickable" command="SetPickable" default_values="0" {hidden}/>
    <IntVectorProperty name="ForceUseCache" command="SetForceUseCache" default_values="0"
        is_internal="1" {hidden}/>
    <DoubleVectorProperty name="ForcedCacheKey" command="SetForcedCacheKey" default_values="none"
        is_internal="1" {hidden}/>
    <DoubleVectorProperty name="Ambient" command="SetAmbient" default_values="1" {hidden}/>
    <DoubleVectorProperty name="Diffuse" command="SetDiffuse" default_values="0" {hidden}/>
    <DoubleVectorProperty name="LineWidth" command="SetLineWidth" default_values="2"
        number_of_elements="1" panel_visibility="default"/>
    <StringVectorProperty name="InkArray" command="SetInputArrayToProcess" element_types="0 0 0 0 2"
        number_of_elements="5" default_values="0;0;0;0;Ink" default_values_delimiter=";"
        panel_visibility="never"/>
  </RepresentationProxy>
  <RepresentationProxy class="vtkTextSourceRepresentation" name="TurboFindings"
      processes="client|dataserver|renderserver" si_class="vtkSIProxy">
    <InputProperty name="Input" command="SetInputConnection"/>
    <IntVectorProperty name="Visibility" command="SetVisibility" default_values="1" {hidden}/>
    <SubProxy command="SetTextWidgetRepresentation">
      <Proxy name="TextWidgetRepresentation" proxygroup="representations"
          proxyname="TextWidgetRepresentation"/>
      <ExposedProperties>
        <Property name="Color"/>
        <Property name="FontSize" default_values="13"/>
        <Property name="LineSpacing" default_values="1.3"/>
        <Property name="Justification" default_values="0"/>
        <Property name="WindowLocation" default_values="4"/>
        <Property name="TextScaleMode" default_values="0"/>
        <Property name="Padding" default_values="6"/>
      </ExposedProperties>
    </SubProxy>
  </RepresentationProxy>
</ProxyGroup>
""".format(hidden='number_of_elements="1" panel_visibility="never"')


def build_plugin_xml() -> str:
    root = Element("ServerManagerConfiguration")
    sources, filters = (SubElement(root, "ProxyGroup", name=n) for n in ("sources", "filters"))
    for declaration in PROXY_DECLARATIONS:
        _add_proxy(filters if declaration.inputs else sources, declaration)
    root.append(fromstring(_REPRESENTATIONS))
    indent(root)
    return tostring(root, "unicode") + "\n"


def _add_proxy(group: Element, declaration: Declaration) -> None:
    name = declaration.name
    proxy = SubElement(group, "SourceProxy", {"class": f"turboregimes.plugin.proxies.{name}"})
    proxy.attrib.update(name=name, label=declaration.label, si_class="vtkSIPythonSourceProxy")
    SubElement(proxy, "Documentation", short_help=declaration.help).text = declaration.help
    for index in range(len(declaration.inputs)):
        _add_input(proxy, declaration, index)
    settings = _sort_for_panel(declaration.settings)
    names = {setting.name for setting in settings}
    for setting in settings:
        element = _add_property(proxy, setting)
        _add_domain(element, setting, has_input=bool(declaration.inputs))
        _add_visibility_conditions(element, setting.name, names)
    _add_information_property(proxy, "LastError")
    if SavingSettings in declaration.groups:
        button = SubElement(proxy, "Property", name="SaveResults", command="SaveResults")
        button.attrib.update(label="Save Results", panel_widget="command_button")
        _add_information_property(proxy, "SaveError")
        if MAP_PORTS[0] in declaration.outputs:
            _add_information_property(proxy, "Legend")
    _add_property_groups(proxy, settings)
    if declaration.has_times or "TimeRange" in names:
        times = SubElement(proxy, "DoubleVectorProperty", name="TimestepValues", repeatable="1")
        times.attrib.update(information_only="1", panel_visibility="never")
        if declaration.has_times:
            SubElement(times, "TimeStepsInformationHelper")
        else:
            times.set("command", "GetTimestepValues")
    _add_hints(SubElement(proxy, "Hints"), declaration)
    for index, port in enumerate(declaration.outputs):
        SubElement(proxy, "OutputPort", index=str(index), name=port.name)


def _sort_for_panel(settings: list[Setting]) -> list[Setting]:
    """Order by group, the basic groups first and Saving last; within one, the advanced last."""
    groups = list(dict.fromkeys(s.group for s in sorted(settings, key=lambda s: s.advanced)))
    groups.sort(key=lambda group: group == "Saving")
    return sorted(settings, key=lambda s: (groups.index(s.group), s.advanced, s.name == "Density"))


def _add_input(proxy: Element, declaration: Declaration, index: int) -> None:
    element = SubElement(proxy, "InputProperty", name=declaration.inputs[index])
    element.attrib.update(command="SetInputConnection", port_index=str(index))
    if declaration.has_repeatable_input:
        element.set("command", "AddInputConnection")
        element.attrib.update(clean_command="RemoveAllInputs", multiple_input="1")
    groups = SubElement(element, "ProxyGroupDomain", name="groups")
    groups.extend([Element("Group", name="sources"), Element("Group", name="filters")])
    data_types = SubElement(element, "DataTypeDomain", name="input_type")
    SubElement(data_types, "DataType", value="vtkDataObject")
    for name, attribute in (("array", "any-except-field"), ("column", "row")):
        SubElement(element, "InputArrayDomain", name=name, attribute_type=attribute, optional="1")
    if index:
        _add_hint(element, "Optional")


def _add_property(proxy: Element, setting: Setting) -> Element:
    name = setting.name
    element = SubElement(proxy, f"{_PROPERTY_TYPES[setting.kind]}VectorProperty", name=name)
    element.attrib.update(label=setting.label, command=f"Set{name}")
    element.set("panel_visibility", "advanced" if setting.advanced else "default")
    SubElement(element, "Documentation").text = setting.help
    if setting.is_list and len(setting.lengths) != 1:
        element.attrib.update(
            command=f"Add{name}", clean_command=f"Clear{name}", repeat_command="1"
        )
        element.attrib.update(number_of_elements_per_command="1", number_of_elements="0")
        return element
    default: Any = int(setting.default) if setting.kind is bool else setting.default
    values = (default or [0] * setting.lengths[0]) if setting.is_list else [default]
    element.set("number_of_elements", str(len(values)))
    element.set("default_values", " ".join(map(str, values)))
    return element


def _add_domain(element: Element, setting: Setting, has_input: bool) -> None:
    """Add the domain, which selects the widget: a list, file picker, check box or slider."""
    if setting.selector in ("array", "column") and has_input:
        domain = _add_input_domain(element, "ArrayListDomain", "array_list")
        domain.set("input_domain_name", setting.selector)
        if not setting.is_list:
            domain.set("none_string", NO_CHOICE)
            element.set("default_values", NO_CHOICE)
        _add_hint(element, "NoDefault")
    elif setting.selector in ("file", "directory"):
        SubElement(element, "FileListDomain", name="files")
        if setting.selector == "directory":
            _add_hint(element, "UseDirectoryName")
    elif element.get("repeat_command"):
        _add_hint(element, "ShowLabel")
    elif setting.choices:
        domain = SubElement(element, "StringListDomain", name="list")
        domain.extend([Element("String", value=choice) for choice in setting.choices])
    elif setting.kind is bool:
        SubElement(element, "BooleanDomain", name="bool")
    elif setting.name in ("Place", "Origin"):  # A widget's point starts at the input's centre.
        domain = _add_input_domain(element, "BoundsDomain", "range")
        domain.attrib.update(mode="normal", default_mode="mid")
    elif setting.limits and setting.limits[1] <= _MAX_SLIDER_VALUE and not setting.is_list:
        low, high = (str(setting.kind(limit)) for limit in setting.limits)
        tag = f"{_PROPERTY_TYPES[setting.kind]}RangeDomain"
        SubElement(element, tag, name="range", min=low, max=high)


def _add_input_domain(element: Element, tag: str, name: str) -> Element:
    domain = SubElement(element, tag, name=name)
    SubElement(SubElement(domain, "RequiredProperties"), "Property", name="Input", function="Input")
    return domain


def _add_visibility_conditions(element: Element, name: str, proxy_names: set[str]) -> None:
    """Hide the property ``name`` while it has no effect."""
    if name == "NumberOfClusters" and "Fuel" not in proxy_names:  # A stall model does not fix it.
        return
    for alternatives in _VISIBILITY_CONDITIONS.get(name, ()):
        if not {test["property"] for test in alternatives} <= proxy_names:
            continue
        generic = {"type": "GenericDecorator", "mode": "visibility", "inverse": "0"}
        if len(alternatives) == 1:
            _add_hint(element, "PropertyWidgetDecorator", **generic | alternatives[0])
        else:
            composite = _add_hint(element, "PropertyWidgetDecorator", type="CompositeDecorator")
            decorators = [Element(composite.tag, generic | test) for test in alternatives]
            SubElement(composite, "Expression", type="or").extend(decorators)


def _add_hint(element: Element, tag: str, **attributes: str) -> Element:
    hints = element.find("Hints")
    return SubElement(SubElement(element, "Hints") if hints is None else hints, tag, attributes)


def _add_information_property(proxy: Element, name: str) -> None:
    """Add a hidden string that the client can query from the filter."""
    element = SubElement(proxy, "StringVectorProperty", name=name, command=f"Get{name}")
    element.attrib.update(number_of_elements="1", information_only="1", panel_visibility="never")
    SubElement(element, "SimpleStringInformationHelper")


def _add_property_groups(proxy: Element, settings: list[Setting]) -> None:
    for label in dict.fromkeys(setting.group for setting in settings if setting.group):
        group = SubElement(proxy, "PropertyGroup", label=label)
        widget, functions = _WIDGETS.get(label, ("", {}))
        for name in (setting.name for setting in settings if setting.group == label):
            SubElement(group, "Property", name=name, function=functions.get(name, name))
        if widget:
            group.set("panel_widget", widget)
            SubElement(group, "Property", name="Input", function="Input")
        if label == "Saving":
            SubElement(group, "Property", name="SaveResults")


def _add_hints(hints: Element, declaration: Declaration) -> None:
    """Add the view and representation in which Apply shows each port, and the menu entries."""
    for index, port in enumerate(declaration.outputs):
        SubElement(hints, "View", port=str(index), type=port.view)
        if port.data_type != "vtkTable" and (port.view == "RenderView" or index == 0):
            SubElement(hints, "PipelineIcon", port=str(index), name="GEOMETRY")
        if representation := port.representation:
            view = "RenderView" if port.view == "None" else port.view
            SubElement(hints, "Representation", port=str(index), view=view, type=representation)
    if declaration in VIEW_FILTERS:  # They add to the view, so their input stays visible.
        SubElement(hints, "Visibility", replace_input="0")
    if declaration.extensions:
        factory = SubElement(hints, "ReaderFactory", extensions=declaration.extensions)
        factory.set("file_description", f"{_MENU} {declaration.label}")
        if declaration.path_patterns:
            factory.set("filename_patterns", declaration.path_patterns)
    SubElement(hints, "ShowInMenu", category=_MENU)
