// The stall report: regimes, pressures, spectrogram and evidence over one time axis.

const PART_GAP = 14; // pixels
const MIN_COLOUR_BAR_WIDTH = 500; // pixels of width, below which there is no room for a colour bar

const { regimes, sensors, spectrograms, panels, inception, onset } = data.timeline;
const timeline = getElement("timeline");
const fullInterval = [clock.seconds[0], clock.seconds.at(-1)];
let view = fullInterval; // seconds

// Each of the four parts below gives its `traces`, its vertical `axis` and its `height` in pixels.

function createRegimeBand() {
  const traces = regimes.map(([name, colour, intervals], level) => {
    const x = intervals.flatMap(([start, end]) => [toSeconds(start), toSeconds(end), NaN]);
    const marker = { symbol: "line-ns", size: 9, line: { color: colour, width: 1 } };
    const style = { mode: "lines+markers", line: { color: colour, width: 12 }, marker };
    return { x, y: x.map(() => level), name, hoverinfo: "x+name", ...style };
  });
  const axis = { tickvals: [...regimes.keys()], ticktext: regimes.map(([name]) => name) };
  return { traces, axis: { ...axis, range: [-0.6, regimes.length - 0.4] }, height: 6 + 15 * regimes.length };
}

// One above the other, on one scale that suits what is in view.
function createPressures(span, width) {
  const { x, rows, isGrouped } = getVisibleRows(sensors.segments, span, width / 2);
  const ends = rows.map((row) => computeQuantiles(row, 0.02, 0.98));
  const spacing = Number(formatNumber(Math.max(...ends.map(([low, high]) => high - low)) || 1, 2));
  const isSingle = rows.length === 1;
  const level = (sensor) => sensors.order.indexOf(sensor) * spacing;
  const middle = (sensor) => (ends[sensor][0] + ends[sensor][1]) / 2;
  const shift = (sensor) => (isSingle ? sensors.levels[0] : level(sensor) - middle(sensor));
  const smooth = inception?.segments && coversSpan(inception.segments[0], span) && getVisibleRows(inception.segments, span, width);
  const traces = rows.map((row, sensor) => ({
    x, y: Array.from(row, (value) => value + shift(sensor)), name: sensors.names[sensor],
    customdata: Array.from(row, (value) => value + sensors.levels[sensor]),
    hovertemplate: "%{customdata:.6~r} at %{x:.6~r} s", mode: "lines",
    line: { color: smooth ? "#bbb" : "#444", width: isGrouped ? 1.2 : 0.8, simplify: !isGrouped },
  }));
  if (smooth) traces.push(...createLowPassTraces(smooth, span, shift));
  const stacked = {
    title: { text: `Pressure (${sensors.unit}), rows ${spacing} apart` },
    tickvals: rows.map((_, sensor) => level(sensor)), ticktext: sensors.names.map(shortenName),
    range: [-0.8 * spacing, (rows.length - 0.2) * spacing],
  };
  const axis = isSingle ? { title: { text: `${shortenName(sensors.names[0])} (${sensors.unit})` } } : stacked;
  return { traces, axis, height: Math.max(230, 16 * rows.length), isSmoothed: Boolean(smooth) };
}

// The inception's low-passed traces, each laid on the mean of its sensor's pressure.
function createLowPassTraces(smooth, span, shift) {
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const raw = getVisibleRows(sensors.segments, span, Infinity).rows;
  return Array.from(inception.sensors, (sensor, n) => {
    const offset = mean(raw[sensor].filter(Number.isFinite)) + shift(sensor) - mean(smooth.rows[n]);
    const y = Array.from(smooth.rows[n], (value) => value + offset);
    return { x: smooth.x, y, mode: "lines", hoverinfo: "skip", line: { color: colours.text, width: 1.5 } };
  });
}

function createSpectrogram(span, width) {
  const { segments, firstOrder, rowHeight, colourScale, limits: [zmin, zmax], colourBarTitle, sensor } =
    spectrograms[getElement("spectrogram").value];
  const { x, rows } = getVisibleRows(segments, span, width, true);
  const trace = {
    type: "heatmap", x, z: rows, y0: firstOrder, dy: rowHeight, zmin, zmax, colorscale: colourScale, name: sensor,
    hovertemplate: "%{z} dB at order %{y:.2f}, %{x:.5~r} s", showscale: width > MIN_COLOUR_BAR_WIDTH,
    colorbar: { title: { text: colourBarTitle, side: "right", font: { size: 11 } }, thickness: 10, outlinewidth: 0, ypad: 0, xpad: 4 },
  };
  const range = [0, firstOrder + rowHeight * (rows.length - 0.5)];
  return { traces: [trace], axis: { title: { text: `Engine order, ${shortenName(sensor)}` }, range }, height: 160 };
}

function createLowestPanel(span, width) {
  const { segments, data: styles, layout } = panels[getElement("panel").value];
  const { x, rows } = getVisibleRows(segments, span, width / 2);
  const traces = styles.map((style, n) => ({ ...style, x, y: rows[n] }));
  const shapes = layout.shapes.map((shape) => ({ ...shape, yref: "y4" }));
  return { traces, shapes, axis: layout.yaxis, height: 150 };
}

function createRevolutionTicks([first, last], width) {
  const step = roundUp((last - first) / (width / 110)); // a tick every 110 pixels or more
  const revolutions = [];
  for (let n = Math.ceil(first / step); n * step <= last; n++) revolutions.push(n * step);
  return { tickvals: revolutions.map(toSeconds), ticktext: revolutions.map((revolution) => formatNumber(revolution, 9)) };
}

// Give each part a vertical axis of its own in the layout, from the top down. Returns the traces.
function stackParts(parts, layout, height) {
  const traces = [{ x: [], y: [], xaxis: "x2", yaxis: "y4" }]; // An axis shows only with a trace.
  let top = height;
  parts.forEach((part, n) => {
    const suffix = n ? n + 1 : ""; // Plotly's axes are y, y2, y3 and y4.
    const domain = [Math.max(top - part.height, 0) / height, top / height];
    layout[`yaxis${suffix}`] = { ...part.axis, domain, anchor: "x", fixedrange: true };
    for (const trace of part.traces) {
      traces.push({ showlegend: false, ...trace, yaxis: `y${suffix}` });
      if (trace.colorbar) Object.assign(trace.colorbar, { y: domain[0], yanchor: "bottom", len: part.height / height });
    }
    top -= part.height + PART_GAP;
  });
  return traces;
}

async function drawTimeline() {
  const span = view.map(toRevolutions);
  const width = timeline.clientWidth;
  const parts = [createRegimeBand(), createPressures(span, width), createSpectrogram(span, width), createLowestPanel(span, width)];
  const height = parts.reduce((sum, part) => sum + part.height, 0) + PART_GAP * (parts.length - 1);
  const isWide = width > MIN_COLOUR_BAR_WIDTH;
  const margin = { l: 10, r: isWide ? 70 : 10, t: 42, b: isWide ? 72 : 100 };
  const layout = {
    height: height + margin.t + margin.b, margin,
    xaxis: { title: { text: "Time (s)" }, range: [...view], side: "top", anchor: "y" },
    xaxis2: {
      title: { text: "Rotor revolutions" }, range: [...view], overlaying: "x", anchor: "y4",
      fixedrange: true, showgrid: false, ...createRevolutionTicks(span, width),
    },
    legend: { orientation: "h", x: 0, y: -42 / height, yanchor: "top" },
    shapes: parts.flatMap((part) => part.shapes ?? []),
  };
  if (onset > view[0] && onset < view[1]) {
    const line = { color: colours.rich, width: 1.2, dash: "dash" };
    layout.shapes.push({ type: "line", x0: onset, x1: onset, yref: "paper", y0: 0, y1: 1, line });
  }
  const traces = stackParts(parts, layout, height);
  getElement("shown").textContent = [
    `Shown: ${view.map((seconds) => formatNumber(seconds, 6)).join(" to ")} s.`,
    onset === undefined ? "" : "The dashed vertical line is the stall's onset.",
    parts.some((part) => part.isSmoothed) ? "The black curves are the low-passed pressures." : "",
  ].join(" ");
  const isNew = !timeline.on;
  await drawChart(timeline, { data: traces, layout }, { displayModeBar: false, doubleClick: false });
  if (!isNew) return;
  timeline.on("plotly_relayout", () => showInterval(...timeline.layout.xaxis.range));
  timeline.on("plotly_doubleclick", () => showInterval(...fullInterval));
}

// Within the record, and no shorter than a fiftieth of a revolution.
function showInterval(start, end, episode = -1) {
  const length = clamp(end - start, toSeconds(0.02) - fullInterval[0], fullInterval[1] - fullInterval[0]);
  const first = clamp((start + end - length) / 2, fullInterval[0], fullInterval[1] - length);
  view = [first, first + length];
  markRow("episodes", episode);
  return drawTimeline();
}

// How far each button moves the view's start and end, as fractions of its length.
const MOVES = { "zoom-in": [0.25, -0.25], "zoom-out": [-0.5, 0.5], earlier: [-0.5, -0.5], later: [0.5, 0.5] };
for (const [id, fractions] of Object.entries(MOVES)) {
  getElement(id).onclick = () => showInterval(...view.map((end, n) => end + fractions[n] * (view[1] - view[0])));
}
getElement("zoom-whole").onclick = () => showInterval(...fullInterval);
if (inception) getElement("inception").onclick = () => showInterval(...Array.from(inception.span, toSeconds));

for (const [id, choices] of [["spectrogram", spectrograms], ["panel", panels]]) {
  getElement(id).append(...choices.map(({ title }, number) => new Option(title, number)));
  getElement(id).onchange = drawTimeline;
}

addRowListener("episodes", (number) => {
  const [start, end] = data.episodes[number];
  const margin = Math.max(0.1 * (end - start), toSeconds(5) - fullInterval[0]);
  showInterval(start - margin, end + margin, number);
  timeline.scrollIntoView({ block: "nearest" });
});

drawFunctions.set(timeline, drawTimeline);
