// A biplot: an arrow for each stream and, if there is one, a cloud of instants.

const BIPLOT_HEIGHT = 290; // pixels
const BIPLOT_SIDE = BIPLOT_HEIGHT - 70; // without the legend and the axis
// Where a name is tried, in this order: ever further from its arrow's tip, and to either side.
const NAME_GAPS = [0.3, 1.3, 2.5, 4, 6]; // em
const NAME_ANGLES = [0, 0.7, -0.7, 1.4, -1.4]; // radians

// From the longest arrow down, each name takes the first position that is clear of the others.
function findLabelPositions(names, tips, limit) {
  const em = (2 * limit * 11) / BIPLOT_SIDE; // the 11-pixel font, in the axes' units
  const longestFirst = [...names.keys()].sort((a, b) => Math.hypot(...tips[b]) - Math.hypot(...tips[a]));
  const boxes = [];
  for (const stream of longestFirst) {
    const [x, y] = tips[stream];
    const halfSize = [(0.33 * shortenName(names[stream]).length + 0.2) * em, 0.65 * em]; // of its width and height
    const candidates = NAME_GAPS.flatMap((gap) => NAME_ANGLES.map((deviation) => {
      const angle = Math.atan2(y, x) + deviation;
      const position = [x + Math.cos(angle) * (halfSize[0] + gap * em), y + Math.sin(angle) * (halfSize[1] + gap * em)];
      return position.map((value, axis) => clamp(value, halfSize[axis] - limit, limit - halfSize[axis]));
    }));
    const isClear = (position) => boxes.every((other) => (
      position.some((value, axis) => Math.abs(value - other.position[axis]) > halfSize[axis] + other.halfSize[axis])));
    boxes.push({ stream, halfSize, position: candidates.find(isClear) ?? candidates[0] });
  }
  return boxes;
}

// The chart of a clicked point, which has no cloud. Python describes every other biplot.
function describeBiplot(tips, explained) {
  const limit = 1.35 * Math.max(...tips.flat().map(Math.abs)) || 1;
  const [xaxis, yaxis] = explained.map((fraction, n) => (
    { title: { text: `PC ${n + 1} (${Math.round(100 * fraction)}%)` }, range: [-limit, limit] }));
  return { data: [], layout: { xaxis, yaxis }, arrows: { tips, names: data.streams } };
}

function drawBiplot(target, { data: traces, layout: { xaxis, yaxis }, arrows: { tips, names } }) {
  const createTail = (ax, ay) => ({ ax, ay, axref: "x", ayref: "y" });
  const shafts = tips.map(([x, y]) => (
    { x, y, ...createTail(0, 0), text: "", arrowhead: 2, arrowwidth: 1.4, arrowcolor: colours.text }));
  const labels = findLabelPositions(names, tips, xaxis.range[1]).map(({ stream, position }) => ({
    x: tips[stream][0], y: tips[stream][1], ...createTail(...position), arrowhead: 0, arrowwidth: 0.5, arrowcolor: "#777",
    text: shortenName(names[stream]), font: { weight: 600 }, bgcolor: "rgba(255, 255, 255, 0.75)", borderpad: 0,
  }));
  const style = { zeroline: true, zerolinecolor: "#ddd", showgrid: false, nticks: 5, constrain: "domain", fixedrange: true };
  const layout = {
    height: BIPLOT_HEIGHT, xaxis: { ...xaxis, ...style }, yaxis: { ...yaxis, ...style, scaleanchor: "x" },
    annotations: [...shafts, ...labels], showlegend: true,
    legend: { orientation: "h", x: 0.5, xanchor: "center", y: 1, yanchor: "bottom", itemsizing: "constant" },
  };
  return drawChart(target, { data: traces, layout }, { staticPlot: true });
}
