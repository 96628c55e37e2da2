// The planes where they stand in space, and a volume's regions as surfaces.

const TILES = 110; // along a plane's longer side; more would make turning slow
const REDRAW_DELAY = 600; // milliseconds

// A plane as square tiles of one colour each, two triangles a tile.
function createPlaneMesh(plane, layer) {
  const { toColourValue, colorscale, low, high } = getColouring(layer);
  const [rows, columns] = [plane.index.length, plane.index[0].length];
  const step = Math.ceil(Math.max(rows, columns) / TILES);
  const mesh = { x: [], y: [], z: [], i: [], j: [], k: [], intensity: [] };
  for (let row = 0; row < rows; row += step) {
    for (let column = 0; column < columns; column += step) {
      const value = toColourValue(layer.values[plane.index[row][column]]);
      if (!Number.isFinite(value)) continue;
      const first = mesh.x.length;
      for (const [rowOffset, columnOffset] of [[0, 0], [0, step], [step, step], [step, 0]]) {
        const corner = [Math.min(row + rowOffset, rows) - 0.5, Math.min(column + columnOffset, columns) - 0.5];
        toMeshCoordinates(plane, getPlanePosition(plane, corner)).forEach((position, axis) => mesh["xyz"[axis]].push(position));
        mesh.intensity.push(clamp(value, low, high));
      }
      mesh.i.push(first, first);
      mesh.j.push(first + 1, first + 2);
      mesh.k.push(first + 2, first + 3);
    }
  }
  // A little shading tells the planes apart, and more would falsify the colours.
  const lighting = { ambient: 0.85, diffuse: 0.2, specular: 0, facenormalsepsilon: 0, vertexnormalsepsilon: 0 };
  const style = { colorscale, cmin: low, cmax: high, showscale: false, lighting };
  return { type: "mesh3d", hoverinfo: "skip", ...mesh, ...style };
}

class Space {
  camera = { eye: { x: -1.2, y: -2, z: 0.8 }, center: { x: 0, y: 0, z: -0.2 } };

  constructor(target, maps, surfaces) {
    Object.assign(this, { target, maps, surfaces, regions: maps.mapSets[0].layers[0] });
    getElement("turn-left").onclick = () => this.#rotateCamera(0.5);
    getElement("turn-right").onclick = () => this.#rotateCamera(-0.5);
    if (!surfaces.length) return;
    getElement("surface").append(...this.regions.names.map((name, number) => new Option(name, number)));
    getElement("surface").onchange = getElement("with-cut").onchange = () => this.draw();
  }

  showSurface(region) {
    if (this.surfaces.length) getElement("surface").value = region;
  }

  // Drawing in space is slow, so it waits until the reader has stopped clicking.
  refresh() {
    clearTimeout(this.redrawTimer);
    this.redrawTimer = setTimeout(() => this.draw(), REDRAW_DELAY);
  }

  async draw() {
    clearTimeout(this.redrawTimer);
    const { planes } = this.maps.mapSets[0];
    let shown = planes; // several planes
    if (this.surfaces.length) shown = getElement("with-cut").checked ? [this.maps.getPlane()] : []; // a volume
    const traces = [...shown.map((plane) => createPlaneMesh(plane, this.maps.getLayer())), ...this.#createSurfaces()];
    const scene = this.#createScene(planes);
    const isNew = !this.target.on;
    const height = Math.min(500, this.target.clientWidth * 0.8);
    const layout = { scene, height, showlegend: false, margin: { l: 0, r: 0, t: 0, b: 0 } };
    await drawChart(this.target, { data: traces, layout }, { displayModeBar: false, scrollZoom: false });
    if (isNew) this.target.on("plotly_relayout", (change) => { this.camera = change["scene.camera"] ?? this.camera; });
  }

  // A printer gets nothing of WebGL, so it is given a copy of the picture as it stands.
  freeze() {
    const scene = this.target._fullLayout?.scene._scene.glplot; // Plotly.toImage would be too late.
    if (!scene) return;
    scene.redraw();
    const [source, still] = [scene.canvas, getElement("still")];
    Object.assign(still, { width: source.width, height: source.height });
    still.getContext("2d", { willReadFrequently: true }).drawImage(source, 0, 0);
  }

  // A box round all the planes, to scale, so that it stays put whichever are shown.
  #createScene(planes) {
    const corners = planes.flatMap(({ extent: [left, right, bottom, top], frame }) => (
      [[left, bottom], [right, top], [left, top], [right, bottom]].map((position) => toMeshCoordinates({ frame }, position))));
    const ranges = [0, 1, 2].map((axis) => {
      const values = corners.map((corner) => corner[axis]);
      return [Math.min(...values), Math.max(...values)];
    });
    const longest = Math.max(...ranges.map(([low, high]) => high - low));
    const margin = 0.01 * longest;
    const scene = { camera: this.camera, aspectmode: "manual", aspectratio: {}, dragmode: "turntable" };
    ranges.forEach(([low, high], axis) => {
      const name = "xyz"[axis];
      scene[`${name}axis`] = { range: [low - margin, high + margin], nticks: 5, showspikes: false };
      scene.aspectratio[name] = (1.5 * (high - low + 2 * margin)) / longest;
    });
    return scene;
  }

  #createSurfaces() {
    const selected = getElement("surface")?.value;
    return this.surfaces
      .filter(({ region }) => selected === "all" || +selected === region)
      .map(({ region, points: [x, y, z], triangles: [i, j, k] }) => ({
        type: "mesh3d", x, y, z, i, j, k, color: this.regions.colours[region + 1],
        name: this.regions.names[region], hoverinfo: "name",
        lighting: { ambient: 0.6, diffuse: 0.7, facenormalsepsilon: 0, vertexnormalsepsilon: 0 },
      }));
  }

  #rotateCamera(angle) {
    const { x, y, z } = this.camera.eye;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    this.camera = { ...this.camera, eye: { x: cos * x - sin * y, y: sin * x + cos * y, z } };
    this.draw();
  }
}
