// What every report needs: its data, and drawing. The scripts are joined into one module.

const getElement = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function formatNumber(value, count = 3) {
  return Number.isFinite(value) ? String(Number(value.toPrecision(count))) : "–";
}

// To 20 characters. Names often differ only at their ends, so the middle goes.
function shortenName(name) {
  return name.length > 20 ? `${name.slice(0, 9)}…${name.slice(-10)}` : name;
}

function createElement(tag, text, ...children) {
  const element = document.createElement(tag);
  element.append(text, ...children);
  return element;
}

// The reverse of `_pack_data` in page.py. An array of two dimensions becomes a list of rows.
async function unpackData() {
  const text = atob(getElement("arrays").textContent);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const block = new Uint8Array(await new Response(stream).arrayBuffer());
  const types = { int8: Int8Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };

  // The block has every value's first byte, then every second byte, and so on.
  function decodeArray([type, offset, shape]) {
    const values = new types[type](shape.reduce((a, b) => a * b));
    const bytes = new Uint8Array(values.buffer);
    const size = values.BYTES_PER_ELEMENT;
    for (let byte = 0; byte < size; byte++) {
      for (let i = byte; i < bytes.length; i += size) bytes[i] = block[offset++];
    }
    if (shape.length === 1) return values;
    const [count, length] = shape;
    return Array.from({ length: count }, (_, row) => values.subarray(row * length, (row + 1) * length));
  }
  return JSON.parse(getElement("data").textContent, (_, item) => (item?.$array ? decodeArray(item.$array) : item));
}

const data = await unpackData();
const { colours } = data;

// Plotly reads its labels as HTML. `escapeLabels` escapes every one, so that no name can become markup.
const LABELS = new Set(["text", "name", "ticktext", "hovertext"]);
const NUMBERS = new Set(["x", "y", "z", "i", "j", "k", "intensity", "customdata"]); // long, and never labels

function escapeLabels(item, isLabel = false) {
  if (typeof item === "string") {
    return isLabel ? item.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`) : item;
  }
  if (Array.isArray(item)) return item.map((part) => escapeLabels(part, isLabel));
  if (item?.constructor !== Object) return item;
  const entries = Object.entries(item).filter(([, part]) => part !== undefined);
  return Object.fromEntries(
    entries.map(([key, part]) => [key, NUMBERS.has(key) ? part : escapeLabels(part, LABELS.has(key))]),
  );
}

const AXIS = {
  automargin: true, zeroline: false, showline: true, linecolor: "#888", gridcolor: "#eee",
  ticks: "outside", ticklen: 3, exponentformat: "power", minexponent: 4, minorloglabels: "none",
  title: { standoff: 6, font: { size: 12 } },
};
const CONFIG = {
  displaylogo: false, showTips: false, typesetMath: false, doubleClick: "reset",
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};
const isTouchScreen = matchMedia("(pointer: coarse)").matches;

function drawChart(target, chart, config = {}) {
  const { yaxis } = chart.layout;
  if (yaxis?.ticktext) yaxis.ticktext = yaxis.ticktext.map(shortenName);
  const layout = {
    template: { layout: { xaxis: { ...AXIS, minexponent: 7, separatethousands: true }, yaxis: AXIS } },
    width: target.clientWidth,
    height: 280,
    margin: { l: 10, r: 12, t: 12, b: 10 },
    font: { family: "system-ui, sans-serif", size: 11, color: colours.text },
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom" },
    dragmode: isTouchScreen ? false : "zoom", // A finger must be able to scroll the page.
    hovermode: "closest",
    ...chart.layout,
  };
  const isNarrow = innerWidth < 600;
  const legendCount = chart.data.filter(({ showlegend }) => showlegend).length;
  if (isNarrow && legendCount > 7) layout.height += 15 * legendCount; // The legend would squash the chart.
  const displayModeBar = isNarrow || isTouchScreen ? false : "hover";
  return Plotly.react(target, escapeLabels(chart.data), escapeLabels(layout), { ...CONFIG, displayModeBar, ...config });
}

// From each picture's element to a function that draws it at its present width.
const drawFunctions = new Map();
const charts = [...document.querySelectorAll("[data-chart]")];
// A chart's `customdata` are rows of the table of runs, whose names and links its points get.
const findRunCell = (row) => document.querySelector(`#runs [data-row="${row}"] td`);
for (const trace of Object.values(data.charts).flatMap((chart) => chart.data)) {
  if (trace.customdata) trace.hovertext = Array.from(trace.customdata, (row) => findRunCell(row).textContent);
}
for (const target of charts) drawFunctions.set(target, () => drawChart(target, data.charts[target.dataset.chart]));

// One by one from the top, so that the page is usable as soon as its first screen is drawn.
async function drawAll() {
  const getTop = (target) => target.getBoundingClientRect().top;
  for (const target of [...drawFunctions.keys()].sort((a, b) => getTop(a) - getTop(b))) {
    await drawFunctions.get(target)();
    document.body.dataset.usable ??= Math.round(performance.now());
    await new Promise((resume) => setTimeout(resume));
  }
  for (const target of charts) {
    target.on("plotly_click", ({ points }) => findRunCell(points[0].customdata)?.querySelector("a")?.click());
  }
  document.body.dataset.drawn = Math.round(performance.now());
}

function redraw() {
  for (const drawPicture of drawFunctions.values()) drawPicture();
}

let drawnWidth = innerWidth;
let resizeTimer;
addEventListener("resize", () => {
  if (innerWidth === drawnWidth) return;
  drawnWidth = innerWidth;
  clearTimeout(resizeTimer);
  resizeTimer = setTimeout(redraw, 150);
});

let openedDetails = []; // the sections that were opened only for printing
addEventListener("beforeprint", () => {
  openedDetails = [...document.querySelectorAll("details:not([open])")];
  for (const details of openedDetails) details.open = true;
  document.body.classList.add("printing");
  redraw();
});
addEventListener("afterprint", () => {
  for (const details of openedDetails) details.open = false;
  document.body.classList.remove("printing");
  redraw();
});
