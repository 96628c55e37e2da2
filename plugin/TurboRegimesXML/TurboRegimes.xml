<ServerManagerConfiguration>
  <ProxyGroup name="sources">
    <SourceProxy class="turboregimes.plugin.proxies.DemoCombustor" name="DemoCombustor" label="Demo Combustor" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="A synthetic time series of seven tracers on a plane. TrueRegion holds the planted regions.">A synthetic time series of seven tracers on a plane. TrueRegion holds the planted regions.</Documentation>
      <IntVectorProperty name="NumberOfPoints" label="Number Of Points" command="SetNumberOfPoints" panel_visibility="default" number_of_elements="1" default_values="6000">
        <Documentation>Roughly how many points the plane has.</Documentation>
      </IntVectorProperty>
      <IntVectorProperty name="NumberOfSteps" label="Number Of Steps" command="SetNumberOfSteps" panel_visibility="default" number_of_elements="1" default_values="300">
        <Documentation>Time steps, 0.5 ms apart.</Documentation>
      </IntVectorProperty>
      <IntVectorProperty name="Seed" label="Seed" command="SetSeed" panel_visibility="default" number_of_elements="1" default_values="0">
        <Documentation>Seed of the fluctuations.</Documentation>
      </IntVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <DoubleVectorProperty name="TimestepValues" repeatable="1" information_only="1" panel_visibility="never">
        <TimeStepsInformationHelper />
      </DoubleVectorProperty>
      <Hints>
        <View port="0" type="RenderView" />
        <PipelineIcon port="0" name="GEOMETRY" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Plane" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.DemoFan" name="DemoFan" label="Demo Fan" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="Synthetic casing pressures of a fan throttled into stall. TrueRegime holds the answer.">Synthetic casing pressures of a fan throttled into stall. TrueRegime holds the answer.</Documentation>
      <DoubleVectorProperty name="RPM" label="RPM" command="SetRPM" panel_visibility="default" number_of_elements="1" default_values="3000.0">
        <Documentation>Speed of both rotors.</Documentation>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="SampleRate" label="Sample Rate" command="SetSampleRate" panel_visibility="default" number_of_elements="1" default_values="10000.0">
        <Documentation>Samples per second.</Documentation>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="Revolutions" label="Revolutions" command="SetRevolutions" panel_visibility="default" number_of_elements="1" default_values="1500.0">
        <Documentation>Length of the record.</Documentation>
      </DoubleVectorProperty>
      <IntVectorProperty name="NumberOfSensors" label="Number Of Sensors" command="SetNumberOfSensors" panel_visibility="default" number_of_elements="1" default_values="7">
        <Documentation>Evenly spaced round the casing.</Documentation>
        <IntRangeDomain name="range" min="1" max="64" />
      </IntVectorProperty>
      <DoubleVectorProperty name="TransitionAt" label="Transition At" command="SetTransitionAt" panel_visibility="default" number_of_elements="1" default_values="500.0">
        <Documentation>Revolution of the first disturbance. -1 for none.</Documentation>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="StallAt" label="Stall At" command="SetStallAt" panel_visibility="default" number_of_elements="1" default_values="950.0">
        <Documentation>Revolution at which the fan stalls. -1 for never.</Documentation>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="RecoveryAt" label="Recovery At" command="SetRecoveryAt" panel_visibility="default" number_of_elements="1" default_values="-1.0">
        <Documentation>Revolution at which the throttle opens again. -1 for never.</Documentation>
      </DoubleVectorProperty>
      <StringVectorProperty name="Inception" label="Inception" command="SetInception" panel_visibility="default" number_of_elements="1" default_values="spike">
        <Documentation>Short bursts of spikes, or a modal wave that grows.</Documentation>
        <StringListDomain name="list">
          <String value="spike" />
          <String value="modal" />
        </StringListDomain>
      </StringVectorProperty>
      <IntVectorProperty name="CellCount" label="Cell Count" command="SetCellCount" panel_visibility="default" number_of_elements="1" default_values="1">
        <Documentation>Number of stall cells.</Documentation>
        <IntRangeDomain name="range" min="1" max="6" />
      </IntVectorProperty>
      <DoubleVectorProperty name="CellSpeed" label="Cell Speed" command="SetCellSpeed" panel_visibility="default" number_of_elements="1" default_values="0.6">
        <Documentation>As a share of the rotor's.</Documentation>
        <DoubleRangeDomain name="range" min="0.1" max="0.95" />
      </DoubleVectorProperty>
      <DoubleVectorProperty name="Noise" label="Noise" command="SetNoise" panel_visibility="default" number_of_elements="1" default_values="10.0">
        <Documentation>Broadband noise in pascals, RMS.</Documentation>
      </DoubleVectorProperty>
      <IntVectorProperty name="Seed" label="Seed" command="SetSeed" panel_visibility="default" number_of_elements="1" default_values="0">
        <Documentation>Seed of the noise and bursts.</Documentation>
      </IntVectorProperty>
      <IntVectorProperty name="Harmonics" label="Harmonics" command="SetHarmonics" panel_visibility="advanced" number_of_elements="1" default_values="10">
        <Documentation>Harmonics in a cell's shape.</Documentation>
        <IntRangeDomain name="range" min="1" max="30" />
      </IntVectorProperty>
      <DoubleVectorProperty name="BladeTone" label="Blade Tone" command="SetBladeTone" panel_visibility="advanced" number_of_elements="1" default_values="60.0">
        <Documentation>Amplitude of the first rotor's blade passing, in pascals.</Documentation>
      </DoubleVectorProperty>
      <IntVectorProperty name="Blades" label="Blades" command="SetBlades" panel_visibility="advanced" number_of_elements="2" default_values="9 7">
        <Documentation>Blades of each rotor.</Documentation>
      </IntVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <Hints>
        <View port="0" type="XYChartView" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Table" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.ProbeReader" name="ProbeReader" label="Probe Reader" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="Reads the probes of OpenFOAM, Nek5000 and Code_Saturne, with their restarts.">Reads the probes of OpenFOAM, Nek5000 and Code_Saturne, with their restarts.</Documentation>
      <StringVectorProperty name="FileName" label="File Name" command="SetFileName" panel_visibility="default" number_of_elements="1" default_values="">
        <Documentation>A probe file, a time directory, or the probes directory.</Documentation>
        <FileListDomain name="files" />
      </StringVectorProperty>
      <IntVectorProperty name="WholeFolder" label="Whole Folder" command="SetWholeFolder" panel_visibility="default" number_of_elements="1" default_values="0">
        <Documentation>Given one file, also read the other fields and restarts around it.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <StringVectorProperty name="Encoding" label="Encoding" command="SetEncoding" panel_visibility="advanced" number_of_elements="1" default_values="">
        <Documentation>Of a text file that is not UTF-8, such as cp1252, utf-16 or shift_jis.</Documentation>
      </StringVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <DoubleVectorProperty name="TimestepValues" repeatable="1" information_only="1" panel_visibility="never">
        <TimeStepsInformationHelper />
      </DoubleVectorProperty>
      <Hints>
        <View port="0" type="RenderView" />
        <PipelineIcon port="0" name="GEOMETRY" />
        <View port="1" type="None" />
        <View port="2" type="None" />
        <ReaderFactory extensions="his" file_description="Turbo Regimes Probe Reader" filename_patterns="robes*/[-+.0-9e]+/[^./]+$" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Points" />
      <OutputPort index="1" name="Table" />
      <OutputPort index="2" name="Histories" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.SignalReader" name="SignalReader" label="Signal Reader" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="Reads pressures in time from delimited text, Excel, Fluent, STAR-CCM+, LabVIEW, TDMS, MATLAB, HDF5, WAV and NumPy files.">Reads pressures in time from delimited text, Excel, Fluent, STAR-CCM+, LabVIEW, TDMS, MATLAB, HDF5, WAV and NumPy files.</Documentation>
      <StringVectorProperty name="FileName" label="File Name" command="SetFileName" panel_visibility="default" number_of_elements="1" default_values="">
        <Documentation>The file of pressures in time.</Documentation>
        <FileListDomain name="files" />
      </StringVectorProperty>
      <DoubleVectorProperty name="SampleRate" label="Sample Rate" command="SetSampleRate" panel_visibility="default" number_of_elements="1" default_values="0.0">
        <Documentation>Samples per second. 0 takes the file's time.</Documentation>
      </DoubleVectorProperty>
      <StringVectorProperty name="Channels" label="Channels" command="AddChannels" panel_visibility="default" clean_command="ClearChannels" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>The channels to read, by name or by position from 1. With none chosen, all that are sampled with the pressures.</Documentation>
        <Hints>
          <ShowLabel />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="ExtraChannels" label="Extra Channels" command="AddExtraChannels" panel_visibility="advanced" clean_command="ClearExtraChannels" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>Channels to add, such as a speed, which are resampled if their rate is another.</Documentation>
        <Hints>
          <ShowLabel />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="TimeColumn" label="Time Column" command="SetTimeColumn" panel_visibility="advanced" number_of_elements="1" default_values="">
        <Documentation>The column of times, if it is not found by its name.</Documentation>
      </StringVectorProperty>
      <StringVectorProperty name="DecimalMark" label="Decimal Mark" command="SetDecimalMark" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>Needed only where a text file leaves it ambiguous, as in 1,234.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="point" />
          <String value="comma" />
        </StringListDomain>
      </StringVectorProperty>
      <StringVectorProperty name="Encoding" label="Encoding" command="SetEncoding" panel_visibility="advanced" number_of_elements="1" default_values="">
        <Documentation>Of a text file that is not UTF-8, such as cp1252, utf-16 or shift_jis.</Documentation>
      </StringVectorProperty>
      <IntVectorProperty name="RowsToSkip" label="Rows To Skip" command="SetRowsToSkip" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Lines at the top of a text file or sheet that are not to be looked at.</Documentation>
      </IntVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <Hints>
        <View port="0" type="XYChartView" />
        <ReaderFactory extensions="lvm out tdms mat wav npy npz xlsx" file_description="Turbo Regimes Signal Reader" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Table" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.PointTableReader" name="PointTableReader" label="Point Table Reader" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="Reads a series with a table of points for each time step, as STAR-CCM+, Fluent and OpenFOAM export planes and lines.">Reads a series with a table of points for each time step, as STAR-CCM+, Fluent and OpenFOAM export planes and lines.</Documentation>
      <StringVectorProperty name="FileName" label="File Name" command="SetFileName" panel_visibility="default" number_of_elements="1" default_values="">
        <Documentation>Any one step's table, their directory, or a pattern.</Documentation>
        <FileListDomain name="files" />
      </StringVectorProperty>
      <StringVectorProperty name="DecimalMark" label="Decimal Mark" command="SetDecimalMark" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>Needed only where a text file leaves it ambiguous, as in 1,234.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="point" />
          <String value="comma" />
        </StringListDomain>
      </StringVectorProperty>
      <StringVectorProperty name="Encoding" label="Encoding" command="SetEncoding" panel_visibility="advanced" number_of_elements="1" default_values="">
        <Documentation>Of a text file that is not UTF-8, such as cp1252, utf-16 or shift_jis.</Documentation>
      </StringVectorProperty>
      <IntVectorProperty name="RowsToSkip" label="Rows To Skip" command="SetRowsToSkip" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Lines at the top of a text file or sheet that are not to be looked at.</Documentation>
      </IntVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <DoubleVectorProperty name="TimestepValues" repeatable="1" information_only="1" panel_visibility="never">
        <TimeStepsInformationHelper />
      </DoubleVectorProperty>
      <Hints>
        <View port="0" type="RenderView" />
        <PipelineIcon port="0" name="GEOMETRY" />
        <ReaderFactory extensions="xy" file_description="Turbo Regimes Point Table Reader" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Points" />
    </SourceProxy>
  </ProxyGroup>
  <ProxyGroup name="filters">
    <SourceProxy class="turboregimes.plugin.proxies.MixingClusters" name="MixingClusters" label="Mixing Clusters" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="Finds the regions of a combustor that mix fuel and air alike, from a time series of inlet tracers, and explains each with a biplot.">Finds the regions of a combustor that mix fuel and air alike, from a time series of inlet tracers, and explains each with a biplot.</Documentation>
      <InputProperty name="Input" command="SetInputConnection" port_index="0">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
      </InputProperty>
      <InputProperty name="Mesh" command="SetInputConnection" port_index="1">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
        <Hints>
          <Optional />
        </Hints>
      </InputProperty>
      <StringVectorProperty name="Tracers" label="Tracers" command="AddTracers" panel_visibility="default" clean_command="ClearTracers" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>The arrays that tag the inlet streams. With none chosen, the one set of scalars that sums to 1 is used.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Fuel" label="Fuel" command="SetFuel" panel_visibility="default" number_of_elements="1" default_values="(none)">
        <Documentation>The fuel's array (the mixture fraction), or 'remainder' for 1 less the sum of the tracers. Empty omits the fuel's results.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="RemainderIsFuel" value="0" />
        </Hints>
      </StringVectorProperty>
      <DoubleVectorProperty name="Stoichiometric" label="Stoichiometric" command="SetStoichiometric" panel_visibility="default" number_of_elements="1" default_values="0.0">
        <Documentation>The fuel's stoichiometric value, against which clusters and instants are called rich or lean. It gives EquivalenceRatio and RichProbability; 0 gives neither.</Documentation>
        <DoubleRangeDomain name="range" min="0.0" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="CompositeDecorator">
            <Expression type="or">
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="1" property="Fuel" value="(none)" />
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="RemainderIsFuel" value="1" />
            </Expression>
          </PropertyWidgetDecorator>
        </Hints>
      </DoubleVectorProperty>
      <StringVectorProperty name="Density" label="Density" command="SetDensity" panel_visibility="default" number_of_elements="1" default_values="(none)">
        <Documentation>The density's array. It makes every mean and covariance a Favre one, and weights the regions' figures by mass.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="StreamGroups" label="Stream Groups" command="AddStreamGroups" panel_visibility="advanced" clean_command="ClearStreamGroups" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>Streams to add up and treat as one, each written PS=PS1+PS2.</Documentation>
        <Hints>
          <ShowLabel />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Variables" label="Variables" command="SetVariables" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>Whether the tracers tag inlet streams, which can carry the fuel, or are other variables such as species and temperature. With auto, their names and sizes decide.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="streams" />
          <String value="other" />
        </StringListDomain>
      </StringVectorProperty>
      <IntVectorProperty name="RemainderIsFuel" label="Remainder Is Fuel" command="SetRemainderIsFuel" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Take 1 less the sum of the tracers as the fuel, like the fuel 'remainder'.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <DoubleVectorProperty name="TimeRange" label="Time Range" command="SetTimeRange" panel_visibility="default" number_of_elements="2" default_values="0 0">
        <Documentation>First and last time to use. With zeros, a start-up transient is found and left out.</Documentation>
      </DoubleVectorProperty>
      <StringVectorProperty name="AveragedArrays" label="Averaged Arrays" command="AddAveragedArrays" panel_visibility="advanced" clean_command="ClearAveragedArrays" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>Other arrays to average in time, output as Mean_&lt;name&gt;. The velocity, which 'auto' finds, gives the flow's direction, the mass flux and the zero-axial-velocity line.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Association" label="Association" command="SetAssociation" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>Which to use where a name is both point and cell data. With auto, the cells, which hold the solver's own values; their results go to the points as well.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="points" />
          <String value="cells" />
        </StringListDomain>
      </StringVectorProperty>
      <IntVectorProperty name="Stride" label="Stride" command="SetStride" panel_visibility="advanced" number_of_elements="1" default_values="1">
        <Documentation>Use every n-th time step.</Documentation>
      </IntVectorProperty>
      <IntVectorProperty name="KeepAllSnapshots" label="Keep All Snapshots" command="SetKeepAllSnapshots" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Leave out neither a start-up transient nor bad snapshots.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <IntVectorProperty name="NumberOfClusters" label="Number Of Clusters" command="SetNumberOfClusters" panel_visibility="default" number_of_elements="1" default_values="16">
        <Documentation>K, the number of mixing regions.</Documentation>
        <IntRangeDomain name="range" min="1" max="200" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ChooseNumberOfClusters" value="0" />
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <IntVectorProperty name="ChooseNumberOfClusters" label="Choose Number Of Clusters" command="SetChooseNumberOfClusters" panel_visibility="default" number_of_elements="1" default_values="0">
        <Documentation>Use as many distinct clusters as both halves of the run show. In Python and on the command line, 'auto' as the number does the same.</Documentation>
        <BooleanDomain name="bool" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <DoubleVectorProperty name="Alpha" label="Alpha" command="SetAlpha" panel_visibility="default" number_of_elements="1" default_values="0.67">
        <Documentation>Weight of how the streams fluctuate together (1) against their mean composition (0).</Documentation>
        <DoubleRangeDomain name="range" min="0.0" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <StringVectorProperty name="RegionNames" label="Region Names" command="AddRegionNames" panel_visibility="advanced" clean_command="ClearRegionNames" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>Names for clusters, each written 3=recirculation. They are saved with the model.</Documentation>
        <Hints>
          <ShowLabel />
        </Hints>
      </StringVectorProperty>
      <IntVectorProperty name="PaperFigures" label="Paper Figures" command="SetPaperFigures" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Also cluster from a random start and with another alpha, and sweep J(K) on half of the locations: the paper's Fig. 13, 14 and 17.</Documentation>
        <BooleanDomain name="bool" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <IntVectorProperty name="SweepRange" label="Sweep Range" command="SetSweepRange" panel_visibility="advanced" number_of_elements="2" default_values="0 0">
        <Documentation>Smallest and largest K for the J(K) curve. Zeros sweep nothing, or 1 to 30 when the number is to be chosen. It does not limit that choice.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <IntVectorProperty name="Seed" label="Seed" command="SetSeed" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Seed of the search.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <IntVectorProperty name="MaximumIterations" label="Maximum Iterations" command="SetMaximumIterations" panel_visibility="advanced" number_of_elements="1" default_values="100">
        <Documentation>Most K-means iterations over all locations.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <StringVectorProperty name="Weighting" label="Weighting" command="SetWeighting" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>In clustering, count every location once, or by the size of its cells. With auto, by size only on a graded mesh.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="equal" />
          <String value="size" />
        </StringListDomain>
      </StringVectorProperty>
      <StringVectorProperty name="ModelFile" label="Model File" command="SetModelFile" panel_visibility="advanced" number_of_elements="1" default_values="">
        <Documentation>Another run's clusters.npz: label this run with its clusters, so that numbers and colours mean the same.</Documentation>
        <FileListDomain name="files" />
      </StringVectorProperty>
      <StringVectorProperty name="InitialLabels" label="Initial Labels" command="SetInitialLabels" panel_visibility="advanced" number_of_elements="1" default_values="(none)">
        <Documentation>An array of labels to start K-means from, in place of the search. It sets the number of clusters; negative means unknown.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Scaling" label="Scaling" command="SetScaling" panel_visibility="advanced" number_of_elements="1" default_values="suitable">
        <Documentation>Divide each tracer by the root of its standard deviation (pareto), by its standard deviation (auto), or by nothing. Suitable is pareto, or auto where the variables are in different units.</Documentation>
        <StringListDomain name="list">
          <String value="suitable" />
          <String value="pareto" />
          <String value="auto" />
          <String value="none" />
        </StringListDomain>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </StringVectorProperty>
      <IntVectorProperty name="NumberOfComponents" label="Number Of Components" command="SetNumberOfComponents" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Q, the principal components kept. 0 chooses it from the two shares below.</Documentation>
        <IntRangeDomain name="range" min="0" max="64" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <DoubleVectorProperty name="VarianceShare" label="Variance Share" command="SetVarianceShare" panel_visibility="advanced" number_of_elements="1" default_values="0.95">
        <Documentation>Share of a location's variance that Q components must explain.</Documentation>
        <DoubleRangeDomain name="range" min="0.01" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="NumberOfComponents" value="0" />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="LocationShare" label="Location Share" command="SetLocationShare" panel_visibility="advanced" number_of_elements="1" default_values="0.95">
        <Documentation>Share of the locations at which they must explain it.</Documentation>
        <DoubleRangeDomain name="range" min="0.01" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="NumberOfComponents" value="0" />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="Sigma" label="Sigma" command="SetSigma" panel_visibility="advanced" number_of_elements="1" default_values="1.0">
        <Documentation>Mahalanobis distance over which the similarity of means decays.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <StringVectorProperty name="FlowAxis" label="Flow Axis" command="SetFlowAxis" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>The direction from the inlets to the exit. With auto, that of the mean velocity, or else the longest side along which the unmixedness halves.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="x" />
          <String value="y" />
          <String value="z" />
          <String value="-x" />
          <String value="-y" />
          <String value="-z" />
        </StringListDomain>
      </StringVectorProperty>
      <StringVectorProperty name="ExitProfile" label="Exit Profile" command="SetExitProfile" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>The coordinate of the exit profile. The radius is from the coordinate axis along the flow. With auto, the exit's widest side.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="x" />
          <String value="y" />
          <String value="z" />
          <String value="radius" />
        </StringListDomain>
      </StringVectorProperty>
      <DoubleVectorProperty name="RichAbove" label="Rich Above" command="SetRichAbove" panel_visibility="advanced" number_of_elements="1" default_values="0.0">
        <Documentation>Colour a biplot's cloud by whether the fuel is above this value. 0 colours it by the fuel's fluctuation about each location's mean.</Documentation>
        <DoubleRangeDomain name="range" min="0.0" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="CompositeDecorator">
            <Expression type="or">
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="1" property="Fuel" value="(none)" />
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="RemainderIsFuel" value="1" />
            </Expression>
          </PropertyWidgetDecorator>
        </Hints>
      </DoubleVectorProperty>
      <IntVectorProperty name="PointHistories" label="Point Histories" command="SetPointHistories" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Give median and picked points their clouds and running correlations. A series under 1 GB is kept in a temporary file for this; a larger one is read twice.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <DoubleVectorProperty name="PickedPoints" label="Picked Points" command="AddPickedPoints" panel_visibility="advanced" clean_command="ClearPickedPoints" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>x, y, z of each place whose nearest location gets a biplot of its own.</Documentation>
        <Hints>
          <ShowLabel />
        </Hints>
      </DoubleVectorProperty>
      <StringVectorProperty name="BiplotOf" label="Biplot Of" command="SetBiplotOf" panel_visibility="advanced" number_of_elements="1" default_values="cluster">
        <Documentation>Where the full view's Pick Place starts: at a cluster's median point, or at one of the Picked Points.</Documentation>
        <StringListDomain name="list">
          <String value="cluster" />
          <String value="median point" />
          <String value="picked point" />
        </StringListDomain>
      </StringVectorProperty>
      <IntVectorProperty name="BiplotNumber" label="Biplot Number" command="SetBiplotNumber" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Which cluster, or which picked point.</Documentation>
      </IntVectorProperty>
      <DoubleVectorProperty name="ProbeDistance" label="Probe Distance" command="SetProbeDistance" panel_visibility="advanced" number_of_elements="1" default_values="0.0">
        <Documentation>With a Mesh input: how far a probe's results reach. 0 takes twice the probes' median spacing.</Documentation>
      </DoubleVectorProperty>
      <StringVectorProperty name="ResultsFolder" label="Results Folder" command="SetResultsFolder" panel_visibility="default" number_of_elements="1" default_values="">
        <Documentation>Where Save Results writes the tables, and any model and moments. Apply first. No file is overwritten.</Documentation>
        <FileListDomain name="files" />
        <Hints>
          <UseDirectoryName />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <Property name="SaveResults" command="SaveResults" label="Save Results" panel_widget="command_button" />
      <StringVectorProperty name="SaveError" command="GetSaveError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <StringVectorProperty name="Legend" command="GetLegend" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <PropertyGroup label="Streams">
        <Property name="Tracers" function="Tracers" />
        <Property name="Fuel" function="Fuel" />
        <Property name="Stoichiometric" function="Stoichiometric" />
        <Property name="Density" function="Density" />
        <Property name="StreamGroups" function="StreamGroups" />
        <Property name="Variables" function="Variables" />
        <Property name="RemainderIsFuel" function="RemainderIsFuel" />
      </PropertyGroup>
      <PropertyGroup label="Sampling">
        <Property name="TimeRange" function="TimeRange" />
        <Property name="AveragedArrays" function="AveragedArrays" />
        <Property name="Association" function="Association" />
        <Property name="Stride" function="Stride" />
        <Property name="KeepAllSnapshots" function="KeepAllSnapshots" />
      </PropertyGroup>
      <PropertyGroup label="Clustering">
        <Property name="NumberOfClusters" function="NumberOfClusters" />
        <Property name="ChooseNumberOfClusters" function="ChooseNumberOfClusters" />
        <Property name="Alpha" function="Alpha" />
        <Property name="RegionNames" function="RegionNames" />
        <Property name="PaperFigures" function="PaperFigures" />
        <Property name="SweepRange" function="SweepRange" />
        <Property name="Seed" function="Seed" />
        <Property name="MaximumIterations" function="MaximumIterations" />
        <Property name="Weighting" function="Weighting" />
        <Property name="ModelFile" function="ModelFile" />
        <Property name="InitialLabels" function="InitialLabels" />
      </PropertyGroup>
      <PropertyGroup label="Similarity">
        <Property name="Scaling" function="Scaling" />
        <Property name="NumberOfComponents" function="NumberOfComponents" />
        <Property name="VarianceShare" function="VarianceShare" />
        <Property name="LocationShare" function="LocationShare" />
        <Property name="Sigma" function="Sigma" />
      </PropertyGroup>
      <PropertyGroup label="Along The Flow">
        <Property name="FlowAxis" function="FlowAxis" />
        <Property name="ExitProfile" function="ExitProfile" />
      </PropertyGroup>
      <PropertyGroup label="Biplots">
        <Property name="RichAbove" function="RichAbove" />
        <Property name="PointHistories" function="PointHistories" />
        <Property name="PickedPoints" function="PickedPoints" />
        <Property name="BiplotOf" function="BiplotOf" />
        <Property name="BiplotNumber" function="BiplotNumber" />
      </PropertyGroup>
      <PropertyGroup label="Probes">
        <Property name="ProbeDistance" function="ProbeDistance" />
      </PropertyGroup>
      <PropertyGroup label="Saving">
        <Property name="ResultsFolder" function="ResultsFolder" />
        <Property name="SaveResults" />
      </PropertyGroup>
      <DoubleVectorProperty name="TimestepValues" repeatable="1" information_only="1" panel_visibility="never" command="GetTimestepValues" />
      <Hints>
        <View port="0" type="None" />
        <PipelineIcon port="0" name="GEOMETRY" />
        <View port="1" type="None" />
        <View port="2" type="None" />
        <View port="3" type="None" />
        <View port="4" type="RenderView" />
        <Representation port="4" view="RenderView" type="TurboFindings" />
        <View port="5" type="None" />
        <View port="6" type="None" />
        <View port="7" type="None" />
        <View port="8" type="RenderView" />
        <PipelineIcon port="8" name="GEOMETRY" />
        <View port="9" type="RenderView" />
        <PipelineIcon port="9" name="GEOMETRY" />
        <Representation port="9" view="RenderView" type="TurboMarks" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Mesh" />
      <OutputPort index="1" name="Clusters" />
      <OutputPort index="2" name="Biplots" />
      <OutputPort index="3" name="Convergence" />
      <OutputPort index="4" name="Headline" />
      <OutputPort index="5" name="Streams" />
      <OutputPort index="6" name="Axial" />
      <OutputPort index="7" name="Exit Profile" />
      <OutputPort index="8" name="Map" />
      <OutputPort index="9" name="Marks" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.CompareDesigns" name="CompareDesigns" label="Compare Designs" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="Ranks designs by their unmixedness, with clusters that they share, and says what each changes from the first. Select the baseline, then the variants.">Ranks designs by their unmixedness, with clusters that they share, and says what each changes from the first. Select the baseline, then the variants.</Documentation>
      <InputProperty name="Input" command="AddInputConnection" port_index="0" clean_command="RemoveAllInputs" multiple_input="1">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
      </InputProperty>
      <StringVectorProperty name="Tracers" label="Tracers" command="AddTracers" panel_visibility="default" clean_command="ClearTracers" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>The arrays that tag the inlet streams. With none chosen, the one set of scalars that sums to 1 is used.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Fuel" label="Fuel" command="SetFuel" panel_visibility="default" number_of_elements="1" default_values="(none)">
        <Documentation>The fuel's array (the mixture fraction), or 'remainder' for 1 less the sum of the tracers. Empty omits the fuel's results.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="RemainderIsFuel" value="0" />
        </Hints>
      </StringVectorProperty>
      <DoubleVectorProperty name="Stoichiometric" label="Stoichiometric" command="SetStoichiometric" panel_visibility="default" number_of_elements="1" default_values="0.0">
        <Documentation>The fuel's stoichiometric value, against which clusters and instants are called rich or lean. It gives EquivalenceRatio and RichProbability; 0 gives neither.</Documentation>
        <DoubleRangeDomain name="range" min="0.0" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="CompositeDecorator">
            <Expression type="or">
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="1" property="Fuel" value="(none)" />
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="RemainderIsFuel" value="1" />
            </Expression>
          </PropertyWidgetDecorator>
        </Hints>
      </DoubleVectorProperty>
      <StringVectorProperty name="Density" label="Density" command="SetDensity" panel_visibility="default" number_of_elements="1" default_values="(none)">
        <Documentation>The density's array. It makes every mean and covariance a Favre one, and weights the regions' figures by mass.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="StreamGroups" label="Stream Groups" command="AddStreamGroups" panel_visibility="advanced" clean_command="ClearStreamGroups" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>Streams to add up and treat as one, each written PS=PS1+PS2.</Documentation>
        <Hints>
          <ShowLabel />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Variables" label="Variables" command="SetVariables" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>Whether the tracers tag inlet streams, which can carry the fuel, or are other variables such as species and temperature. With auto, their names and sizes decide.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="streams" />
          <String value="other" />
        </StringListDomain>
      </StringVectorProperty>
      <IntVectorProperty name="RemainderIsFuel" label="Remainder Is Fuel" command="SetRemainderIsFuel" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Take 1 less the sum of the tracers as the fuel, like the fuel 'remainder'.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <DoubleVectorProperty name="TimeRange" label="Time Range" command="SetTimeRange" panel_visibility="default" number_of_elements="2" default_values="0 0">
        <Documentation>First and last time to use. With zeros, a start-up transient is found and left out.</Documentation>
      </DoubleVectorProperty>
      <StringVectorProperty name="AveragedArrays" label="Averaged Arrays" command="AddAveragedArrays" panel_visibility="advanced" clean_command="ClearAveragedArrays" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>Other arrays to average in time, output as Mean_&lt;name&gt;. The velocity, which 'auto' finds, gives the flow's direction, the mass flux and the zero-axial-velocity line.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Association" label="Association" command="SetAssociation" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>Which to use where a name is both point and cell data. With auto, the cells, which hold the solver's own values; their results go to the points as well.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="points" />
          <String value="cells" />
        </StringListDomain>
      </StringVectorProperty>
      <IntVectorProperty name="Stride" label="Stride" command="SetStride" panel_visibility="advanced" number_of_elements="1" default_values="1">
        <Documentation>Use every n-th time step.</Documentation>
      </IntVectorProperty>
      <IntVectorProperty name="KeepAllSnapshots" label="Keep All Snapshots" command="SetKeepAllSnapshots" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Leave out neither a start-up transient nor bad snapshots.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <IntVectorProperty name="NumberOfClusters" label="Number Of Clusters" command="SetNumberOfClusters" panel_visibility="default" number_of_elements="1" default_values="16">
        <Documentation>K, the number of mixing regions.</Documentation>
        <IntRangeDomain name="range" min="1" max="200" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ChooseNumberOfClusters" value="0" />
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <IntVectorProperty name="ChooseNumberOfClusters" label="Choose Number Of Clusters" command="SetChooseNumberOfClusters" panel_visibility="default" number_of_elements="1" default_values="0">
        <Documentation>Use as many distinct clusters as both halves of the run show. In Python and on the command line, 'auto' as the number does the same.</Documentation>
        <BooleanDomain name="bool" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <DoubleVectorProperty name="Alpha" label="Alpha" command="SetAlpha" panel_visibility="default" number_of_elements="1" default_values="0.67">
        <Documentation>Weight of how the streams fluctuate together (1) against their mean composition (0).</Documentation>
        <DoubleRangeDomain name="range" min="0.0" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <StringVectorProperty name="RegionNames" label="Region Names" command="AddRegionNames" panel_visibility="advanced" clean_command="ClearRegionNames" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>Names for clusters, each written 3=recirculation. They are saved with the model.</Documentation>
        <Hints>
          <ShowLabel />
        </Hints>
      </StringVectorProperty>
      <IntVectorProperty name="PaperFigures" label="Paper Figures" command="SetPaperFigures" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Also cluster from a random start and with another alpha, and sweep J(K) on half of the locations: the paper's Fig. 13, 14 and 17.</Documentation>
        <BooleanDomain name="bool" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <IntVectorProperty name="SweepRange" label="Sweep Range" command="SetSweepRange" panel_visibility="advanced" number_of_elements="2" default_values="0 0">
        <Documentation>Smallest and largest K for the J(K) curve. Zeros sweep nothing, or 1 to 30 when the number is to be chosen. It does not limit that choice.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <IntVectorProperty name="Seed" label="Seed" command="SetSeed" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Seed of the search.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <IntVectorProperty name="MaximumIterations" label="Maximum Iterations" command="SetMaximumIterations" panel_visibility="advanced" number_of_elements="1" default_values="100">
        <Documentation>Most K-means iterations over all locations.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <StringVectorProperty name="Weighting" label="Weighting" command="SetWeighting" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>In clustering, count every location once, or by the size of its cells. With auto, by size only on a graded mesh.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="equal" />
          <String value="size" />
        </StringListDomain>
      </StringVectorProperty>
      <StringVectorProperty name="ModelFile" label="Model File" command="SetModelFile" panel_visibility="advanced" number_of_elements="1" default_values="">
        <Documentation>Another run's clusters.npz: label this run with its clusters, so that numbers and colours mean the same.</Documentation>
        <FileListDomain name="files" />
      </StringVectorProperty>
      <StringVectorProperty name="DesignNames" label="Design Names" command="AddDesignNames" panel_visibility="default" clean_command="ClearDesignNames" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>One for each input, the baseline first.</Documentation>
        <Hints>
          <ShowLabel />
        </Hints>
      </StringVectorProperty>
      <IntVectorProperty name="SideBySide" label="Side By Side" command="SetSideBySide" panel_visibility="default" number_of_elements="1" default_values="1">
        <Documentation>Move the designs apart on the Meshes port, the baseline on top.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <StringVectorProperty name="Scaling" label="Scaling" command="SetScaling" panel_visibility="advanced" number_of_elements="1" default_values="suitable">
        <Documentation>Divide each tracer by the root of its standard deviation (pareto), by its standard deviation (auto), or by nothing. Suitable is pareto, or auto where the variables are in different units.</Documentation>
        <StringListDomain name="list">
          <String value="suitable" />
          <String value="pareto" />
          <String value="auto" />
          <String value="none" />
        </StringListDomain>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </StringVectorProperty>
      <IntVectorProperty name="NumberOfComponents" label="Number Of Components" command="SetNumberOfComponents" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Q, the principal components kept. 0 chooses it from the two shares below.</Documentation>
        <IntRangeDomain name="range" min="0" max="64" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <DoubleVectorProperty name="VarianceShare" label="Variance Share" command="SetVarianceShare" panel_visibility="advanced" number_of_elements="1" default_values="0.95">
        <Documentation>Share of a location's variance that Q components must explain.</Documentation>
        <DoubleRangeDomain name="range" min="0.01" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="NumberOfComponents" value="0" />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="LocationShare" label="Location Share" command="SetLocationShare" panel_visibility="advanced" number_of_elements="1" default_values="0.95">
        <Documentation>Share of the locations at which they must explain it.</Documentation>
        <DoubleRangeDomain name="range" min="0.01" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="NumberOfComponents" value="0" />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="Sigma" label="Sigma" command="SetSigma" panel_visibility="advanced" number_of_elements="1" default_values="1.0">
        <Documentation>Mahalanobis distance over which the similarity of means decays.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <StringVectorProperty name="FlowAxis" label="Flow Axis" command="SetFlowAxis" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>The direction from the inlets to the exit. With auto, that of the mean velocity, or else the longest side along which the unmixedness halves.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="x" />
          <String value="y" />
          <String value="z" />
          <String value="-x" />
          <String value="-y" />
          <String value="-z" />
        </StringListDomain>
      </StringVectorProperty>
      <StringVectorProperty name="ExitProfile" label="Exit Profile" command="SetExitProfile" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>The coordinate of the exit profile. The radius is from the coordinate axis along the flow. With auto, the exit's widest side.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="x" />
          <String value="y" />
          <String value="z" />
          <String value="radius" />
        </StringListDomain>
      </StringVectorProperty>
      <DoubleVectorProperty name="RichAbove" label="Rich Above" command="SetRichAbove" panel_visibility="advanced" number_of_elements="1" default_values="0.0">
        <Documentation>Colour a biplot's cloud by whether the fuel is above this value. 0 colours it by the fuel's fluctuation about each location's mean.</Documentation>
        <DoubleRangeDomain name="range" min="0.0" max="1.0" />
        <Hints>
          <PropertyWidgetDecorator type="CompositeDecorator">
            <Expression type="or">
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="1" property="Fuel" value="(none)" />
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="RemainderIsFuel" value="1" />
            </Expression>
          </PropertyWidgetDecorator>
        </Hints>
      </DoubleVectorProperty>
      <StringVectorProperty name="ResultsFolder" label="Results Folder" command="SetResultsFolder" panel_visibility="default" number_of_elements="1" default_values="">
        <Documentation>Where Save Results writes the tables, and any model and moments. Apply first. No file is overwritten.</Documentation>
        <FileListDomain name="files" />
        <Hints>
          <UseDirectoryName />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <Property name="SaveResults" command="SaveResults" label="Save Results" panel_widget="command_button" />
      <StringVectorProperty name="SaveError" command="GetSaveError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <StringVectorProperty name="Legend" command="GetLegend" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <PropertyGroup label="Streams">
        <Property name="Tracers" function="Tracers" />
        <Property name="Fuel" function="Fuel" />
        <Property name="Stoichiometric" function="Stoichiometric" />
        <Property name="Density" function="Density" />
        <Property name="StreamGroups" function="StreamGroups" />
        <Property name="Variables" function="Variables" />
        <Property name="RemainderIsFuel" function="RemainderIsFuel" />
      </PropertyGroup>
      <PropertyGroup label="Sampling">
        <Property name="TimeRange" function="TimeRange" />
        <Property name="AveragedArrays" function="AveragedArrays" />
        <Property name="Association" function="Association" />
        <Property name="Stride" function="Stride" />
        <Property name="KeepAllSnapshots" function="KeepAllSnapshots" />
      </PropertyGroup>
      <PropertyGroup label="Clustering">
        <Property name="NumberOfClusters" function="NumberOfClusters" />
        <Property name="ChooseNumberOfClusters" function="ChooseNumberOfClusters" />
        <Property name="Alpha" function="Alpha" />
        <Property name="RegionNames" function="RegionNames" />
        <Property name="PaperFigures" function="PaperFigures" />
        <Property name="SweepRange" function="SweepRange" />
        <Property name="Seed" function="Seed" />
        <Property name="MaximumIterations" function="MaximumIterations" />
        <Property name="Weighting" function="Weighting" />
        <Property name="ModelFile" function="ModelFile" />
      </PropertyGroup>
      <PropertyGroup label="Designs">
        <Property name="DesignNames" function="DesignNames" />
        <Property name="SideBySide" function="SideBySide" />
      </PropertyGroup>
      <PropertyGroup label="Similarity">
        <Property name="Scaling" function="Scaling" />
        <Property name="NumberOfComponents" function="NumberOfComponents" />
        <Property name="VarianceShare" function="VarianceShare" />
        <Property name="LocationShare" function="LocationShare" />
        <Property name="Sigma" function="Sigma" />
      </PropertyGroup>
      <PropertyGroup label="Along The Flow">
        <Property name="FlowAxis" function="FlowAxis" />
        <Property name="ExitProfile" function="ExitProfile" />
      </PropertyGroup>
      <PropertyGroup label="Biplots">
        <Property name="RichAbove" function="RichAbove" />
      </PropertyGroup>
      <PropertyGroup label="Saving">
        <Property name="ResultsFolder" function="ResultsFolder" />
        <Property name="SaveResults" />
      </PropertyGroup>
      <DoubleVectorProperty name="TimestepValues" repeatable="1" information_only="1" panel_visibility="never" command="GetTimestepValues" />
      <Hints>
        <View port="0" type="None" />
        <PipelineIcon port="0" name="GEOMETRY" />
        <View port="1" type="None" />
        <View port="2" type="None" />
        <View port="3" type="None" />
        <View port="4" type="None" />
        <View port="5" type="None" />
        <View port="6" type="None" />
        <View port="7" type="RenderView" />
        <Representation port="7" view="RenderView" type="TurboFindings" />
        <View port="8" type="RenderView" />
        <PipelineIcon port="8" name="GEOMETRY" />
        <View port="9" type="RenderView" />
        <PipelineIcon port="9" name="GEOMETRY" />
        <Representation port="9" view="RenderView" type="TurboMarks" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Meshes" />
      <OutputPort index="1" name="Designs" />
      <OutputPort index="2" name="Differences" />
      <OutputPort index="3" name="Clusters" />
      <OutputPort index="4" name="Streams" />
      <OutputPort index="5" name="Axial" />
      <OutputPort index="6" name="Exit Profile" />
      <OutputPort index="7" name="Headline" />
      <OutputPort index="8" name="Map" />
      <OutputPort index="9" name="Marks" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.SaveMixingMoments" name="SaveMixingMoments" label="Save Mixing Moments" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="Reads a time series of tracers once, and saves its moments in one file, from any number of ranks. Mixing Clusters and Compare Designs take that file in place of the series.">Reads a time series of tracers once, and saves its moments in one file, from any number of ranks. Mixing Clusters and Compare Designs take that file in place of the series.</Documentation>
      <InputProperty name="Input" command="SetInputConnection" port_index="0">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
      </InputProperty>
      <StringVectorProperty name="MomentsFile" label="Moments File" command="SetMomentsFile" panel_visibility="default" number_of_elements="1" default_values="">
        <Documentation>A .vtu file, new or to add to.</Documentation>
      </StringVectorProperty>
      <StringVectorProperty name="Tracers" label="Tracers" command="AddTracers" panel_visibility="default" clean_command="ClearTracers" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>The arrays that tag the inlet streams. With none chosen, the one set of scalars that sums to 1 is used.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Density" label="Density" command="SetDensity" panel_visibility="default" number_of_elements="1" default_values="(none)">
        <Documentation>The density's array. It makes every mean and covariance a Favre one, and weights the regions' figures by mass.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <DoubleVectorProperty name="TimeRange" label="Time Range" command="SetTimeRange" panel_visibility="default" number_of_elements="2" default_values="0 0">
        <Documentation>First and last time to use. With zeros, a start-up transient is found and left out.</Documentation>
      </DoubleVectorProperty>
      <StringVectorProperty name="AveragedArrays" label="Averaged Arrays" command="AddAveragedArrays" panel_visibility="advanced" clean_command="ClearAveragedArrays" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>Other arrays to average in time, output as Mean_&lt;name&gt;. The velocity, which 'auto' finds, gives the flow's direction, the mass flux and the zero-axial-velocity line.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="array">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Association" label="Association" command="SetAssociation" panel_visibility="advanced" number_of_elements="1" default_values="auto">
        <Documentation>Which to use where a name is both point and cell data. With auto, the cells, which hold the solver's own values; their results go to the points as well.</Documentation>
        <StringListDomain name="list">
          <String value="auto" />
          <String value="points" />
          <String value="cells" />
        </StringListDomain>
      </StringVectorProperty>
      <IntVectorProperty name="Stride" label="Stride" command="SetStride" panel_visibility="advanced" number_of_elements="1" default_values="1">
        <Documentation>Use every n-th time step.</Documentation>
      </IntVectorProperty>
      <IntVectorProperty name="KeepAllSnapshots" label="Keep All Snapshots" command="SetKeepAllSnapshots" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Leave out neither a start-up transient nor bad snapshots.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <PropertyGroup label="Streams">
        <Property name="Tracers" function="Tracers" />
        <Property name="Density" function="Density" />
      </PropertyGroup>
      <PropertyGroup label="Sampling">
        <Property name="TimeRange" function="TimeRange" />
        <Property name="AveragedArrays" function="AveragedArrays" />
        <Property name="Association" function="Association" />
        <Property name="Stride" function="Stride" />
        <Property name="KeepAllSnapshots" function="KeepAllSnapshots" />
      </PropertyGroup>
      <DoubleVectorProperty name="TimestepValues" repeatable="1" information_only="1" panel_visibility="never" command="GetTimestepValues" />
      <Hints>
        <View port="0" type="None" />
        <PipelineIcon port="0" name="GEOMETRY" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Mesh" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.StallRegimes" name="StallRegimes" label="Stall Regimes" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="Finds whether and when a fan went from normal running through transition into stall, from its casing pressure.">Finds whether and when a fan went from normal running through transition into stall, from its casing pressure.</Documentation>
      <InputProperty name="Input" command="SetInputConnection" port_index="0">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
      </InputProperty>
      <InputProperty name="Baseline" command="SetInputConnection" port_index="1">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
        <Hints>
          <Optional />
        </Hints>
      </InputProperty>
      <StringVectorProperty name="Pressure" label="Pressure" command="AddPressure" panel_visibility="default" clean_command="ClearPressure" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>The sensors' columns, by name or by position from 1. With none chosen, those named like pressures are used.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="column">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <DoubleVectorProperty name="RPM" label="RPM" command="SetRPM" panel_visibility="default" number_of_elements="1" default_values="0.0">
        <Documentation>The rotor's speed, in revolutions per minute.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="RPMColumn" value="(none)" />
        </Hints>
      </DoubleVectorProperty>
      <StringVectorProperty name="TimeColumn" label="Time Column" command="SetTimeColumn" panel_visibility="default" number_of_elements="1" default_values="(none)">
        <Documentation>The column of times, if it is not found by its name.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="column" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <DoubleVectorProperty name="SampleRate" label="Sample Rate" command="SetSampleRate" panel_visibility="default" number_of_elements="1" default_values="0.0">
        <Documentation>Samples per second. 0 takes it from the time column.</Documentation>
      </DoubleVectorProperty>
      <StringVectorProperty name="RPMColumn" label="RPM Column" command="SetRPMColumn" panel_visibility="advanced" number_of_elements="1" default_values="(none)">
        <Documentation>A column of rotor speeds, in place of RPM. The record is then resampled by shaft angle.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="column" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="Tachometer" label="Tachometer" command="SetTachometer" panel_visibility="advanced" number_of_elements="1" default_values="(none)">
        <Documentation>A column of once-per-revolution pulses, for the speed and the phase. With the number of blades it gives their signature.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="column" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="FlowColumn" label="Flow Column" command="SetFlowColumn" panel_visibility="advanced" number_of_elements="1" default_values="(none)">
        <Documentation>The flow or its coefficient, if it is not found by its name, for the stall point and the hysteresis.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="column" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="PressureRiseColumn" label="Pressure Rise Column" command="SetPressureRiseColumn" panel_visibility="advanced" number_of_elements="1" default_values="(none)">
        <Documentation>The pressure rise, ratio or coefficient, likewise.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="column" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <DoubleVectorProperty name="SensorAngles" label="Sensor Angles" command="AddSensorAngles" panel_visibility="default" clean_command="ClearSensorAngles" repeat_command="1" number_of_elements_per_command="1" number_of_elements="0">
        <Documentation>Each sensor's angle in degrees, in the direction of rotation. With them, stall is told from gusts and resonances, and its cells are counted.</Documentation>
        <Hints>
          <ShowLabel />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="SecondRPM" label="Second RPM" command="SetSecondRPM" panel_visibility="advanced" number_of_elements="1" default_values="0.0">
        <Documentation>Speed of a second rotor, whose tones are then known to be no stall. 0 for none.</Documentation>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="MainsFrequency" label="Mains Frequency" command="SetMainsFrequency" panel_visibility="advanced" number_of_elements="1" default_values="0.0">
        <Documentation>Mains hum in hertz that the record is known to hold. 0 for none.</Documentation>
      </DoubleVectorProperty>
      <IntVectorProperty name="NumberOfBlades" label="Number Of Blades" command="SetNumberOfBlades" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Of the rotor. Cells are looked for up to half of blade passing, or up to order 20 if this is 0.</Documentation>
      </IntVectorProperty>
      <StringVectorProperty name="Frame" label="Frame" command="SetFrame" panel_visibility="advanced" number_of_elements="1" default_values="casing">
        <Documentation>Whether the sensors stand in the casing or turn with the rotor. Cell speeds are given as the casing sees them.</Documentation>
        <StringListDomain name="list">
          <String value="casing" />
          <String value="rotor" />
        </StringListDomain>
      </StringVectorProperty>
      <DoubleVectorProperty name="Window" label="Window" command="SetWindow" panel_visibility="advanced" number_of_elements="1" default_values="5.0">
        <Documentation>Length of a window, in revolutions.</Documentation>
        <DoubleRangeDomain name="range" min="2.0" max="100.0" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="Step" label="Step" command="SetStep" panel_visibility="advanced" number_of_elements="1" default_values="0.5">
        <Documentation>Revolutions from one window to the next.</Documentation>
        <DoubleRangeDomain name="range" min="0.05" max="100.0" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="Band" label="Band" command="SetBand" panel_visibility="advanced" number_of_elements="2" default_values="1.0 8.0">
        <Documentation>Edges of the band-pass filter, in engine orders.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <IntVectorProperty name="PolynomialDegree" label="Polynomial Degree" command="SetPolynomialDegree" panel_visibility="advanced" number_of_elements="1" default_values="50">
        <Documentation>Degree of the fit behind PolynomialR2. It is held to a quarter of a window's samples.</Documentation>
        <IntRangeDomain name="range" min="1" max="200" />
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <IntVectorProperty name="HistogramBins" label="Histogram Bins" command="SetHistogramBins" panel_visibility="advanced" number_of_elements="1" default_values="5000">
        <Documentation>Bins behind HistogramEntropy.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <DoubleVectorProperty name="EntropyFloor" label="Entropy Floor" command="SetEntropyFloor" panel_visibility="advanced" number_of_elements="1" default_values="0.0">
        <Documentation>Smallest unnormalised Fourier amplitude that SpectralEntropy counts. 0 takes it from the quiet windows.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="EntropyCeiling" label="Entropy Ceiling" command="SetEntropyCeiling" panel_visibility="advanced" number_of_elements="1" default_values="0.0">
        <Documentation>Largest amplitude that it counts. 0 sets no ceiling.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="FeatureLimits" label="Feature Limits" command="SetFeatureLimits" panel_visibility="advanced" number_of_elements="8" default_values="0 0 0 0 0 0 0 0">
        <Documentation>Minimum and maximum of each of the four features in turn, for min-max scaling. Zeros take them from the record.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="BaselineRange" label="Baseline Range" command="SetBaselineRange" panel_visibility="advanced" number_of_elements="2" default_values="0 0">
        <Documentation>A healthy stretch, in seconds from the first sample, that sets the quiet level. Zeros find the quietest part.</Documentation>
      </DoubleVectorProperty>
      <IntVectorProperty name="NumberOfClusters" label="Number Of Clusters" command="SetNumberOfClusters" panel_visibility="advanced" number_of_elements="1" default_values="3">
        <Documentation>K of the paper's K-means, for the Cluster column. Regime does not depend on it.</Documentation>
        <IntRangeDomain name="range" min="2" max="10" />
      </IntVectorProperty>
      <IntVectorProperty name="SilhouetteStability" label="Silhouette Stability" command="SetSilhouetteStability" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Repeat K-means for K = 2 to 5 and report each run's silhouette.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <IntVectorProperty name="ClassicIndicators" label="Classic Indicators" command="SetClassicIndicators" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Add BandRMS and the once-per-revolution RevolutionCorrelation, for comparison.</Documentation>
        <BooleanDomain name="bool" />
      </IntVectorProperty>
      <IntVectorProperty name="Seed" label="Seed" command="SetSeed" panel_visibility="advanced" number_of_elements="1" default_values="0">
        <Documentation>Seed of K-means.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" inverse="0" property="ModelFile" value="" />
        </Hints>
      </IntVectorProperty>
      <StringVectorProperty name="ModelFile" label="Model File" command="SetModelFile" panel_visibility="advanced" number_of_elements="1" default_values="">
        <Documentation>A trained classifier that names the regimes. It brings its own feature settings.</Documentation>
        <FileListDomain name="files" />
      </StringVectorProperty>
      <StringVectorProperty name="Taper" label="Taper" command="SetTaper" panel_visibility="advanced" number_of_elements="1" default_values="rectangular">
        <Documentation>Window shape of the spectrogram.</Documentation>
        <StringListDomain name="list">
          <String value="rectangular" />
          <String value="hann" />
        </StringListDomain>
      </StringVectorProperty>
      <DoubleVectorProperty name="HighestOrder" label="Highest Order" command="SetHighestOrder" panel_visibility="advanced" number_of_elements="1" default_values="100.0">
        <Documentation>Top of the spectrogram, in engine orders. A long record gets a lower one, to bound its memory.</Documentation>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="AmplitudeRange" label="Amplitude Range" command="SetAmplitudeRange" panel_visibility="advanced" number_of_elements="2" default_values="0 0">
        <Documentation>Amplitudes outside this range read 0 in the spectrogram. Zeros mask nothing.</Documentation>
      </DoubleVectorProperty>
      <StringVectorProperty name="SpectrogramAxes" label="Spectrogram Axes" command="SetSpectrogramAxes" panel_visibility="advanced" number_of_elements="1" default_values="hertz">
        <Documentation>Seconds and hertz, or revolutions and engine orders. A varying speed always gives orders.</Documentation>
        <StringListDomain name="list">
          <String value="hertz" />
          <String value="orders" />
        </StringListDomain>
      </StringVectorProperty>
      <StringVectorProperty name="ResultsFolder" label="Results Folder" command="SetResultsFolder" panel_visibility="default" number_of_elements="1" default_values="">
        <Documentation>Where Save Results writes the tables, and any model and moments. Apply first. No file is overwritten.</Documentation>
        <FileListDomain name="files" />
        <Hints>
          <UseDirectoryName />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <Property name="SaveResults" command="SaveResults" label="Save Results" panel_widget="command_button" />
      <StringVectorProperty name="SaveError" command="GetSaveError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <PropertyGroup label="Record">
        <Property name="Pressure" function="Pressure" />
        <Property name="RPM" function="RPM" />
        <Property name="TimeColumn" function="TimeColumn" />
        <Property name="SampleRate" function="SampleRate" />
        <Property name="RPMColumn" function="RPMColumn" />
        <Property name="Tachometer" function="Tachometer" />
        <Property name="FlowColumn" function="FlowColumn" />
        <Property name="PressureRiseColumn" function="PressureRiseColumn" />
      </PropertyGroup>
      <PropertyGroup label="Machine">
        <Property name="SensorAngles" function="SensorAngles" />
        <Property name="SecondRPM" function="SecondRPM" />
        <Property name="MainsFrequency" function="MainsFrequency" />
        <Property name="NumberOfBlades" function="NumberOfBlades" />
        <Property name="Frame" function="Frame" />
      </PropertyGroup>
      <PropertyGroup label="Features">
        <Property name="Window" function="Window" />
        <Property name="Step" function="Step" />
        <Property name="Band" function="Band" />
        <Property name="PolynomialDegree" function="PolynomialDegree" />
        <Property name="HistogramBins" function="HistogramBins" />
        <Property name="EntropyFloor" function="EntropyFloor" />
        <Property name="EntropyCeiling" function="EntropyCeiling" />
        <Property name="FeatureLimits" function="FeatureLimits" />
      </PropertyGroup>
      <PropertyGroup label="Regimes">
        <Property name="BaselineRange" function="BaselineRange" />
        <Property name="NumberOfClusters" function="NumberOfClusters" />
        <Property name="SilhouetteStability" function="SilhouetteStability" />
        <Property name="ClassicIndicators" function="ClassicIndicators" />
        <Property name="Seed" function="Seed" />
        <Property name="ModelFile" function="ModelFile" />
      </PropertyGroup>
      <PropertyGroup label="Spectrogram">
        <Property name="Taper" function="Taper" />
        <Property name="HighestOrder" function="HighestOrder" />
        <Property name="AmplitudeRange" function="AmplitudeRange" />
        <Property name="SpectrogramAxes" function="SpectrogramAxes" />
      </PropertyGroup>
      <PropertyGroup label="Saving">
        <Property name="ResultsFolder" function="ResultsFolder" />
        <Property name="SaveResults" />
      </PropertyGroup>
      <Hints>
        <View port="0" type="XYChartView" />
        <Representation port="0" view="XYChartView" type="RegimeChart" />
        <View port="1" type="None" />
        <View port="2" type="None" />
        <View port="3" type="None" />
        <View port="4" type="None" />
        <View port="5" type="None" />
        <View port="6" type="None" />
        <View port="7" type="None" />
        <Representation port="7" view="RenderView" type="TurboFindings" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Regimes" />
      <OutputPort index="1" name="Spectrogram" />
      <OutputPort index="2" name="Signal" />
      <OutputPort index="3" name="Events" />
      <OutputPort index="4" name="Inception" />
      <OutputPort index="5" name="Spectra" />
      <OutputPort index="6" name="Signature" />
      <OutputPort index="7" name="Headline" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.PickPlace" name="PickPlace" label="Pick Place" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="After Mixing Clusters: marks a place, and gives its biplot and its region's to the full view.">After Mixing Clusters: marks a place, and gives its biplot and its region's to the full view.</Documentation>
      <InputProperty name="Input" command="SetInputConnection" port_index="0">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
      </InputProperty>
      <DoubleVectorProperty name="Place" label="Place" command="SetPlace" panel_visibility="default" number_of_elements="3" default_values="0 0 0">
        <Documentation>Point at the map, press P and Apply. The nearest location is used.</Documentation>
        <BoundsDomain name="range" mode="normal" default_mode="mid">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </BoundsDomain>
      </DoubleVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <PropertyGroup label="Place" panel_widget="InteractiveHandle">
        <Property name="Place" function="WorldPosition" />
        <Property name="Input" function="Input" />
      </PropertyGroup>
      <Hints>
        <View port="0" type="RenderView" />
        <PipelineIcon port="0" name="GEOMETRY" />
        <Representation port="0" view="RenderView" type="TurboMarks" />
        <View port="1" type="None" />
        <Visibility replace_input="0" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Marker" />
      <OutputPort index="1" name="Biplots" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.CutRegions" name="CutRegions" label="Cut Regions" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="After Mixing Clusters on a volume: the numbered map on a plane that you move.">After Mixing Clusters on a volume: the numbered map on a plane that you move.</Documentation>
      <InputProperty name="Input" command="SetInputConnection" port_index="0">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
      </InputProperty>
      <DoubleVectorProperty name="Origin" label="Origin" command="SetOrigin" panel_visibility="default" number_of_elements="3" default_values="0 0 0">
        <Documentation>A point in the cut.</Documentation>
        <BoundsDomain name="range" mode="normal" default_mode="mid">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </BoundsDomain>
      </DoubleVectorProperty>
      <DoubleVectorProperty name="Normal" label="Normal" command="SetNormal" panel_visibility="default" number_of_elements="3" default_values="0.0 1.0 0.0">
        <Documentation>The direction across the cut.</Documentation>
      </DoubleVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <PropertyGroup label="Plane" panel_widget="InteractivePlane">
        <Property name="Origin" function="Origin" />
        <Property name="Normal" function="Normal" />
        <Property name="Input" function="Input" />
      </PropertyGroup>
      <Hints>
        <View port="0" type="RenderView" />
        <PipelineIcon port="0" name="GEOMETRY" />
        <View port="1" type="RenderView" />
        <PipelineIcon port="1" name="GEOMETRY" />
        <Representation port="1" view="RenderView" type="TurboMarks" />
        <Visibility replace_input="0" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Map" />
      <OutputPort index="1" name="Marks" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.RegionSurfaces" name="RegionSurfaces" label="Region Surfaces" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="After Mixing Clusters on a volume: each region as a closed surface, in a block of its own.">After Mixing Clusters on a volume: each region as a closed surface, in a block of its own.</Documentation>
      <InputProperty name="Input" command="SetInputConnection" port_index="0">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
      </InputProperty>
      <StringVectorProperty name="Regions" label="Regions" command="SetRegions" panel_visibility="default" number_of_elements="1" default_values="">
        <Documentation>The clusters to show, such as 3 or 0, 4. Empty is all.</Documentation>
      </StringVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <Hints>
        <View port="0" type="RenderView" />
        <PipelineIcon port="0" name="GEOMETRY" />
        <Visibility replace_input="0" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Surfaces" />
    </SourceProxy>
    <SourceProxy class="turboregimes.plugin.proxies.StallCharts" name="StallCharts" label="Stall Charts" si_class="vtkSIPythonSourceProxy">
      <Documentation short_help="After the Signal port of Stall Regimes: what the full view's charts draw, for one sensor.">After the Signal port of Stall Regimes: what the full view's charts draw, for one sensor.</Documentation>
      <InputProperty name="Input" command="SetInputConnection" port_index="0">
        <ProxyGroupDomain name="groups">
          <Group name="sources" />
          <Group name="filters" />
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkDataObject" />
        </DataTypeDomain>
        <InputArrayDomain name="array" attribute_type="any-except-field" optional="1" />
        <InputArrayDomain name="column" attribute_type="row" optional="1" />
      </InputProperty>
      <StringVectorProperty name="Sensor" label="Sensor" command="SetSensor" panel_visibility="default" number_of_elements="1" default_values="(none)">
        <Documentation>Whose pressure and spectrogram are shown. By default, the first of those with the most usable windows.</Documentation>
        <ArrayListDomain name="array_list" input_domain_name="column" none_string="(none)">
          <RequiredProperties>
            <Property name="Input" function="Input" />
          </RequiredProperties>
        </ArrayListDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
      <StringVectorProperty name="LastError" command="GetLastError" number_of_elements="1" information_only="1" panel_visibility="never">
        <SimpleStringInformationHelper />
      </StringVectorProperty>
      <Hints>
        <View port="0" type="XYChartView" />
        <View port="1" type="None" />
        <View port="2" type="None" />
        <View port="3" type="None" />
        <Visibility replace_input="0" />
        <ShowInMenu category="Turbo Regimes" />
      </Hints>
      <OutputPort index="0" name="Trace" />
      <OutputPort index="1" name="Spectrogram" />
      <OutputPort index="2" name="Timeline" />
      <OutputPort index="3" name="Inception" />
    </SourceProxy>
  </ProxyGroup>
  <ProxyGroup name="representations">
    <ChartRepresentationProxy class="vtkXYChartRepresentation" name="RegimeChart" post_creation="SetChartTypeToLine" base_proxygroup="representations" base_proxyname="XYChartRepresentation" processes="client|dataserver|renderserver">
      <StringVectorProperty name="SeriesVisibility" override="1" element_types="2 0" command="SetSeriesVisibility" clean_command="ClearSeriesVisibilities" repeat_command="1" number_of_elements="2" number_of_elements_per_command="2" default_values="Regime;1" default_values_delimiter=";">
        <ChartSeriesSelectionDomain name="array_list">
          <RequiredProperties>
            <Property function="Input" name="Input" />
            <Property function="FieldDataSelection" name="AttributeType" />
          </RequiredProperties>
        </ChartSeriesSelectionDomain>
        <Hints>
          <NoDefault />
        </Hints>
      </StringVectorProperty>
    </ChartRepresentationProxy>
    <RepresentationProxy class="vtkGeometryRepresentation" name="TurboMarks" processes="client|dataserver|renderserver">
      <InputProperty name="Input" command="SetInputConnection" />
      <IntVectorProperty name="Visibility" command="SetVisibility" default_values="1" number_of_elements="1" panel_visibility="never" />
      <IntVectorProperty name="MapScalars" command="SetMapScalars" default_values="0" number_of_elements="1" panel_visibility="never" />
      <IntVectorProperty name="Pickable" command="SetPickable" default_values="0" number_of_elements="1" panel_visibility="never" />
      <IntVectorProperty name="ForceUseCache" command="SetForceUseCache" default_values="0" is_internal="1" number_of_elements="1" panel_visibility="never" />
      <DoubleVectorProperty name="ForcedCacheKey" command="SetForcedCacheKey" default_values="none" is_internal="1" number_of_elements="1" panel_visibility="never" />
      <DoubleVectorProperty name="Ambient" command="SetAmbient" default_values="1" number_of_elements="1" panel_visibility="never" />
      <DoubleVectorProperty name="Diffuse" command="SetDiffuse" default_values="0" number_of_elements="1" panel_visibility="never" />
      <DoubleVectorProperty name="LineWidth" command="SetLineWidth" default_values="2" number_of_elements="1" panel_visibility="default" />
      <StringVectorProperty name="InkArray" command="SetInputArrayToProcess" element_types="0 0 0 0 2" number_of_elements="5" default_values="0;0;0;0;Ink" default_values_delimiter=";" panel_visibility="never" />
    </RepresentationProxy>
    <RepresentationProxy class="vtkTextSourceRepresentation" name="TurboFindings" processes="client|dataserver|renderserver" si_class="vtkSIProxy">
      <InputProperty name="Input" command="SetInputConnection" />
      <IntVectorProperty name="Visibility" command="SetVisibility" default_values="1" number_of_elements="1" panel_visibility="never" />
      <SubProxy command="SetTextWidgetRepresentation">
        <Proxy name="TextWidgetRepresentation" proxygroup="representations" proxyname="TextWidgetRepresentation" />
        <ExposedProperties>
          <Property name="Color" />
          <Property name="FontSize" default_values="13" />
          <Property name="LineSpacing" default_values="1.3" />
          <Property name="Justification" default_values="0" />
          <Property name="WindowLocation" default_values="4" />
          <Property name="TextScaleMode" default_values="0" />
          <Property name="Padding" default_values="6" />
        </ExposedProperties>
      </SubProxy>
    </RepresentationProxy>
  </ProxyGroup>
</ServerManagerConfiguration>
