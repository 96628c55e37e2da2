// One layer of a map set on one of its planes: a plane, a cut, or scattered points.

const MAX_SVG_DOTS = 3000; // With more, SVG is slow, and WebGL takes over.
const OVERLAY_PIXELS = 700; // at least, along its longer side, so that a border is a thin line
const OUTSIDE = -2; // in place of a region, for a pixel outside the mesh
// The overlay's colours, as 0xAABBGGRR.
const CLEAR = 0, BLACK = 0xff000000, WHITE = 0xffffffff, BORDER = 0x70000000, DIMMED = 0xa0ffffff;
const SHAPES = ["circle", "square", "diamond", "hexagon", "pentagon"];

// A trace's colours, for heatmaps, markers and meshes alike.
function getColouring(layer) {
  if (layer.names) {
    // A step of the scale for each category, from -1 for none.
    const count = layer.colours.length;
    const scale = layer.colours.flatMap((colour, i) => [[i / count, colour], [(i + 1) / count, colour]]);
    return { toColourValue: (value) => value, colorscale: scale, low: -1.5, high: count - 1.5 };
  }
  const toColourValue = layer.isLog ? (value) => Math.log10(Math.max(value, layer.limits[0])) : (value) => value;
  const [low, high] = layer.limits.map(toColourValue);
  const colorbar = { thickness: 12, outlinewidth: 0, xpad: 10, ypad: 0, exponentformat: "power" };
  if (layer.isLog) {
    colorbar.tickvals = [0, 1, 2, 3].map((step) => Math.ceil(low) + step);
    colorbar.ticktext = colorbar.tickvals.map((power) => formatNumber(10 ** power));
  }
  return { toColourValue, colorscale: layer.colourScale, low, high, colorbar };
}

// The middle of a pixel, or a scattered point, in the plane's coordinates.
function getPlanePosition(plane, [row, column]) {
  if (plane.points) return [plane.points[0][column], plane.points[1][column]];
  const [left, right, bottom, top] = plane.extent;
  return [
    left + ((column + 0.5) * (right - left)) / plane.index[0].length,
    bottom + ((row + 0.5) * (top - bottom)) / plane.index.length,
  ];
}

function toMeshCoordinates({ frame }, [x, y]) {
  return [0, 1, 2].map((axis) => x * frame[0][axis] + y * frame[1][axis] + frame[2][axis]);
}

function getLocation(plane, [row, column]) {
  return plane.points ? plane.index[column] : plane.index[row][column];
}

// A picture to lay over the pixels: the regions' borders, the edge of the reversed flow, and a
// dimming of all but the highlighted region.
function createOverlay(plane, regions, hasBorders, highlighted) {
  const zoom = Math.ceil(OVERLAY_PIXELS / Math.max(plane.index.length, plane.index[0].length));
  const height = zoom * plane.index.length;
  const width = zoom * plane.index[0].length;
  const labels = plane.index.map((row) => row.map((location) => (location < 0 ? OUTSIDE : regions[location])));
  const reversed = plane.isReversed;

  // From the regions of a pixel and of its four neighbours.
  function getRegionColour(region, right, above, left, below) {
    const isInside = region === right && region === above && region === left && region === below;
    if (highlighted >= 0 && !isInside) {
      if (region === highlighted) return BLACK;
      if ([right, above, left, below].includes(highlighted)) return hasBorders ? BLACK : WHITE;
    }
    if (!hasBorders) return CLEAR;
    if (region !== right || region !== above) return BORDER;
    return highlighted >= 0 && region !== highlighted ? DIMMED : CLEAR;
  }

  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const toPlaneIndex = (pixel, size) => Math.floor(clamp(pixel, 0, size - 1) / zoom);
  for (let y = 0; y < height; y++) {
    const row = toPlaneIndex(y, height), above = toPlaneIndex(y + 1, height), below = toPlaneIndex(y - 1, height);
    for (let x = 0; x < width; x++) {
      const column = toPlaneIndex(x, width), right = toPlaneIndex(x + 1, width), left = toPlaneIndex(x - 1, width);
      const region = labels[row][column];
      if (region === OUTSIDE) continue;
      const isFlowBoundary = reversed && (reversed[row][left] !== reversed[row][right]
        || reversed[above][column] !== reversed[below][column]);
      const dash = (x + y) % 8 < 4 ? WHITE : BLACK;
      pixels[(height - 1 - y) * width + x] = isFlowBoundary ? dash
        : getRegionColour(region, labels[row][right], labels[above][column], labels[row][left], labels[below][column]);
    }
  }
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  const [left, right, bottom, top] = plane.extent;
  const box = { x: left, y: top, sizex: right - left, sizey: top - bottom };
  return { source: canvas.toDataURL(), xref: "x", yref: "y", sizing: "stretch", ...box };
}

function createMapTrace(plane, layer, regions, highlighted) {
  const { toColourValue, colorscale, low, high, colorbar } = getColouring(layer);
  const toColourValues = (row) => Array.from(row, (location) => (location < 0 ? NaN : toColourValue(layer.values[location])));
  const common = { colorscale, colorbar, showscale: !layer.names };
  if (!plane.points) {
    const [[x0, y0], [x1, y1]] = [getPlanePosition(plane, [0, 0]), getPlanePosition(plane, [1, 1])];
    const grid = { x0, y0, dx: x1 - x0, dy: y1 - y0, zmin: low, zmax: high };
    return { type: "heatmap", z: plane.index.map(toColourValues), hoverinfo: "none", ...grid, ...common };
  }
  const count = plane.index.length;
  const opacity = Array.from(plane.index, (location) => (highlighted < 0 || regions[location] === highlighted ? 1 : 0.3));
  const symbol = layer.names && Array.from(plane.index, (location) => SHAPES.at(layer.values[location] % SHAPES.length));
  const size = clamp(420 / Math.sqrt(count), 3, 26); // pixels, so that the dots about fill the map
  return {
    type: count > MAX_SVG_DOTS ? "scattergl" : "scatter",
    mode: "markers", x: plane.points[0], y: plane.points[1], hoverinfo: "none",
    marker: { color: toColourValues(plane.index), cmin: low, cmax: high, size, opacity, symbol, line: { width: 0 }, ...common },
  };
}

// The maps of one or more map sets, under one set of controls and one zoom.
class Maps {
  highlighted = -1; // a region, or -1
  selectedPixel = null; // [row, column] of the chosen pixel
  zoomRanges = null; // [[left, right], [bottom, top]], if zoomed
  onChange = () => {};
  onClick = () => {};

  constructor(targets, mapSets) {
    Object.assign(this, { targets, mapSets });
    const groups = new Map();
    for (const { title, group } of mapSets.at(-1).layers) {
      if (group && !groups.has(group)) {
        groups.set(group, Object.assign(createElement("optgroup", ""), { label: group }));
      }
      (groups.get(group) ?? getElement("layer")).append(new Option(title, title));
    }
    getElement("layer").append(...groups.values());
    const { planes, firstPlane } = mapSets[0];
    getElement("plane").append(...planes.map(({ title }, number) => new Option(title, number)));
    getElement("plane").value = firstPlane;
    getElement("plane").parentNode.hidden = !planes[0].title;
    getElement("layer").onchange = () => this.#update({}, "layer");
    getElement("plane").onchange = () => this.#update({ zoomRanges: null, selectedPixel: null }, "plane");
    getElement("zoom-in").onclick = () => this.#zoom(0.5);
    getElement("zoom-out").onclick = () => this.#zoom(2);
    getElement("zoom-whole").onclick = () => this.#update({ zoomRanges: null });
  }

  getPlane(mapSet = this.mapSets[0]) {
    return mapSet.planes[getElement("plane").value];
  }

  getLayer(mapSet = this.mapSets[0]) {
    return mapSet.layers.find(({ title }) => title === getElement("layer").value);
  }

  async draw() {
    const lines = [
      this.getLayer(this.mapSets.at(-1)).note,
      this.getLayer(this.mapSets.at(-1)).isClipped ? "Values beyond the scale take its end colours." : "",
      this.getPlane().isReversed ? "Within the dashed line the mean flow runs backwards." : "",
      this.getPlane().points ? "The points are seen from one side, so one may hide another." : "",
      this.getPlane().crossings.length ? "Straight lines are where the other planes cut this one." : "",
    ];
    getElement("layer-note").textContent = lines.join(" ");
    this.targets.forEach((target, n) => {
      target.parentNode.hidden = !(this.getLayer(this.mapSets[n]) && this.getPlane(this.mapSets[n]));
    });
    await Promise.all(this.targets.map((target, n) => this.#drawMap(target, this.mapSets[n])));
  }

  async #drawMap(target, mapSet) {
    if (target.parentNode.hidden) return;
    const plane = this.getPlane(mapSet);
    const layer = this.getLayer(mapSet);
    const regions = mapSet.layers[0].values;
    target.parentNode.querySelector(".cut")?.replaceChildren(plane.title); // Meshes may differ.
    const hasBorders = layer === mapSet.layers[0];
    const highlighted = hasBorders || !this.selectedPixel ? this.highlighted : -1;
    const [xRange, yRange] = this.zoomRanges ?? this.#getFullRanges(plane);
    const aspect = (plane.extent[3] - plane.extent[2]) / (plane.extent[1] - plane.extent[0]) || 0;
    const axis = (n, range) => ({
      title: { text: `${plane.axes[n]} (mesh units)` }, range: [...range], constrain: "domain", showgrid: false,
    });
    const layout = {
      height: clamp(70 + aspect * (target.clientWidth - 110), 200, 440),
      xaxis: axis(0, xRange),
      yaxis: { ...axis(1, yRange), scaleanchor: "x" },
      images: plane.points ? [] : [createOverlay(plane, regions, hasBorders, highlighted)],
      annotations: this.#createLabels(plane, layer, mapSet.layers.indexOf(layer)),
      shapes: plane.crossings.map(([[x0, y0], [x1, y1]]) => (
        { type: "line", x0, y0, x1, y1, line: { color: colours.text, width: 1 } })),
    };
    const isNew = !target.on; // Plotly adds this method when it first draws.
    const trace = createMapTrace(plane, layer, regions, highlighted);
    await drawChart(target, { data: [trace], layout }, { displayModeBar: false, doubleClick: false });
    if (isNew) this.#addListeners(target, mapSet);
  }

  #createLabels(plane, layer, index) {
    const labels = plane.labelPositions[index].map(([number, x, y]) => ({
      x, y, text: shortenName(layer.labels[number]), showarrow: false,
      bgcolor: "rgba(255, 255, 255, 0.85)", borderpad: 0, font: { size: 11, weight: 600 },
    }));
    if (!this.selectedPixel) return labels;
    const [x, y] = getPlanePosition(plane, this.selectedPixel);
    const pin = { ax: 16, ay: -22, arrowhead: 2, bgcolor: "white", bordercolor: colours.text };
    return [...labels, { x, y, text: "here", arrowcolor: colours.text, ...pin }];
  }

  #addListeners(target, mapSet) {
    const getPixel = ({ points: [{ pointIndex }] }) => (Array.isArray(pointIndex) ? pointIndex : [0, pointIndex]);
    target.on("plotly_click", (event) => this.onClick(getPixel(event)));
    target.on("plotly_hover", (event) => {
      const location = getLocation(this.getPlane(mapSet), getPixel(event));
      target.title = location < 0 ? "" : formatValue(this.getLayer(mapSet), location);
    });
    target.on("plotly_doubleclick", () => this.#update({ zoomRanges: null }));
    target.on("plotly_relayout", () => {
      this.#update({ zoomRanges: [target.layout.xaxis.range, target.layout.yaxis.range] });
    });
  }

  #getFullRanges({ extent: [left, right, bottom, top], points }) {
    const margin = points ? 0.05 * Math.max(right - left, top - bottom) || 1 : 0;
    return [[left - margin, right + margin], [bottom - margin, top + margin]];
  }

  // About the chosen pixel, or else the middle.
  #zoom(factor) {
    const fullRanges = this.#getFullRanges(this.getPlane());
    const centre = this.selectedPixel && getPlanePosition(this.getPlane(), this.selectedPixel);
    const zoomRanges = (this.zoomRanges ?? fullRanges).map(([low, high], n) => {
      const half = Math.min(factor * (high - low), fullRanges[n][1] - fullRanges[n][0]) / 2;
      const middle = clamp(centre?.[n] ?? (low + high) / 2, fullRanges[n][0] + half, fullRanges[n][1] - half);
      return [middle - half, middle + half];
    });
    this.#update({ zoomRanges });
  }

  #update(state, control) {
    Object.assign(this, state);
    if (control) this.onChange(control);
    this.draw();
  }
}

function formatValue(layer, location) {
  const value = layer.values[location];
  if (layer.names) return layer.names[value] ?? "none";
  // A variable far from zero, like an absolute pressure, needs more digits to show its variation.
  const [low, high] = layer.limits;
  const extraDigits = clamp(Math.floor(Math.log10(Math.abs(high) / (high - low))), 0, 3);
  return formatNumber(value, 3 + extraDigits);
}
