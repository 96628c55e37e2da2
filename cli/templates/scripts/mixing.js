// The mixing report: the map, the table of regions and the panel beside the map follow each other.

const { mapSets: [mapSet], regions } = data;
const [regionLayer] = mapSet.layers;
const maps = new Maps([getElement("map")], [mapSet]);
const space = getElement("space") && new Space(getElement("space"), maps, data.surfaces);
// The one that the panel shows: at first, the first that has any locations.
let region = Math.max(regions.findIndex(({ typical }) => typical), 0);

// On a plane one coordinate is 0 but for rounding, and is written as 0.
function formatPosition(position) {
  const size = Math.max(...position.map(Math.abs));
  return `(${position.map((x) => formatNumber(Math.abs(x) > 1e-6 * size ? x : 0)).join(", ")})`;
}

function describeClickedPoint() {
  const location = maps.selectedPixel ? getLocation(maps.getPlane(), maps.selectedPixel) : -1;
  if (location < 0) return { title: "No point", text: "Click the map to choose one." };
  const shown = mapSet.layers.filter((layer) => !layer.group || layer === maps.getLayer()).slice(1);
  const plane = maps.getPlane();
  const coordinates = getPlanePosition(plane, maps.selectedPixel).map((x, n) => `${plane.axes[n]} = ${formatNumber(x)}`);
  const regionName = regionLayer.names[regionLayer.values[location]];
  return {
    title: `Point at ${coordinates.join(", ")}`,
    text: regionName ? `It lies in ${regionName.replace("R", "r")}.` : "It is left out: nothing fluctuates here, or a value is not finite.",
    metrics: shown.map((layer) => [layer.title, formatValue(layer, location)]),
    biplot: regionName && describeBiplot(
      data.streams.map((_, n) => [data.tips[2 * n][location], data.tips[2 * n + 1][location]]),
      data.explained.map((fractions) => fractions[location]),
    ),
  };
}

// The region's row of the table as [heading, text], without what its sentence already says.
function readRegionRow() {
  const table = getElement("regions");
  const { cells } = table.querySelector(`[data-row="${region}"]`);
  const pairs = [...table.tHead.rows[0].cells].map((heading, n) => [heading.textContent, cells[n].textContent]);
  return pairs.filter(([heading]) => !["Region", "Fuel carrier", "Leaned by"].includes(heading));
}

// What the panel beside the map shows. The menu's value is a word, or a picked point's number.
function describeSubject() {
  const kind = getElement("subject").value;
  const { typical, behaviour, biplot } = regions[region];
  const title = regionLayer.names[region];
  if (kind === "point") return describeClickedPoint();
  if (kind === "region" || (kind === "typical" && !typical)) return { title, text: `Here ${behaviour}.`, biplot, metrics: readRegionRow() };
  if (kind === "typical") return { title, text: `Its most typical point is at ${formatPosition(typical.position)}.`, ...typical };
  return { title: `Picked point ${kind}`, text: `It is at ${formatPosition(data.picked[kind].position)}.`, ...data.picked[kind] };
}

function drawSubject() {
  const { title, text, metrics = [], biplot } = describeSubject();
  getElement("subject-title").textContent = title;
  getElement("behaviour").textContent = text;
  getElement("metrics").replaceChildren(
    ...metrics.map(([name, value]) => createElement("div", createElement("dt", name), createElement("dd", value))),
  );
  getElement("biplot").hidden = !biplot;
  return biplot && drawBiplot(getElement("biplot"), biplot);
}

function drawRunning() {
  const picked = data.picked[getElement("subject").value];
  const chart = (picked ?? regions[region].typical)?.running;
  getElement("running-figure").hidden = !chart;
  getElement("running-point").textContent = picked ? "the picked point" : `the typical point of region ${region}`;
  return chart && drawChart(getElement("running"), chart);
}

function highlightRegion(number) {
  maps.highlighted = number;
  if (number >= 0) region = number;
  markRow("regions", number);
  maps.draw();
  drawSubject();
  drawRunning();
  space?.showSurface(region);
  space?.refresh();
}

// On the regions a click is about a region, and on any other layer about a point.
maps.onClick = (selectedPixel) => {
  const location = getLocation(maps.getPlane(), selectedPixel);
  const showsPickedPoint = getElement("subject").value in data.picked;
  if (maps.getLayer() !== regionLayer || showsPickedPoint) getElement("subject").value = "point";
  maps.selectedPixel = selectedPixel;
  highlightRegion(location < 0 ? -1 : regionLayer.values[location]);
};

maps.onChange = (control) => {
  if (control === "layer" && maps.getLayer() === regionLayer) getElement("subject").value = "region";
  else if (control === "layer" && maps.selectedPixel) getElement("subject").value = "point";
  drawSubject();
  space?.refresh();
};

const ARROW_KEYS = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }; // rows, columns
const KEY_STEPS = 40; // across the map's longer side

// The first key starts in the middle. Scattered points are one row, walked through in their order.
function movePixel([up, right]) {
  const { index, points } = maps.getPlane();
  const sizes = points ? [1, index.length] : [index.length, index[0].length];
  if (!maps.selectedPixel) return sizes.map((size) => Math.floor(size / 2));
  const stride = Math.ceil(Math.max(...sizes) / KEY_STEPS);
  const steps = points ? [0, up + right] : [up * stride, right * stride];
  return sizes.map((size, n) => clamp(maps.selectedPixel[n] + steps[n], 0, size - 1));
}

getElement("map").onkeydown = (event) => {
  if (event.key === "Escape") {
    maps.selectedPixel = null;
    highlightRegion(-1);
  } else if (event.key in ARROW_KEYS) {
    event.preventDefault();
    maps.onClick(movePixel(ARROW_KEYS[event.key]));
  }
};

addRowListener("regions", (number) => {
  getElement("subject").value = "region";
  maps.selectedPixel = null;
  // A region may be missing from this cut.
  const showsRegion = (plane) => plane.labelPositions[0].some(([shown]) => shown === number);
  if (!showsRegion(maps.getPlane()) && mapSet.planes.some(showsRegion)) {
    getElement("plane").value = mapSet.planes.findIndex(showsRegion);
    maps.zoomRanges = null;
  }
  highlightRegion(number === maps.highlighted ? -1 : number);
  getElement("map").scrollIntoView({ block: "nearest" });
});

getElement("subject").onchange = () => {
  drawSubject();
  drawRunning();
};

drawFunctions.set(getElement("map"), () => Promise.all([maps.draw(), drawSubject()]));
drawFunctions.set(getElement("running"), drawRunning);
space?.showSurface(region);
if (space) drawFunctions.set(space.target, () => (document.body.matches(".printing") ? space.freeze() : space.draw()));
