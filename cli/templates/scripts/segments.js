// Rows of values along the record, cut down to what the screen can show.

// Linear interpolation in a table, like NumPy's `interp`. `from` must rise.
function interpolate(value, from, to) {
  let [low, high] = [0, from.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (from[middle] > value) high = middle;
    else low = middle;
  }
  return to[low] + ((value - from[low]) * (to[high] - to[low])) / (from[high] - from[low]);
}

const clock = { revolutions: data.timeline.clock[0], seconds: data.timeline.clock[1] };
const toSeconds = (revolutions) => interpolate(revolutions, clock.revolutions, clock.seconds);
const toRevolutions = (seconds) => interpolate(seconds, clock.seconds, clock.revolutions);

// Whether a segment holds a span of revolutions, or all but its very ends.
function coversSpan({ start, step, rows }, [first, last]) {
  const tolerance = 0.02 * (last - first);
  return start <= first + tolerance && start + step * rows[0].length >= last - tolerance;
}

// The finest of the `segments` over a span of revolutions, in `maxGroups` groups or fewer. A group is
// drawn by its minimum and maximum, or by its maximum alone.
function getVisibleRows(segments, span, maxGroups, isMaximaOnly = false) {
  const { start, step, rows } = segments.findLast((segment) => coversSpan(segment, span)) ?? segments[0];
  const first = clamp(Math.floor((span[0] - start) / step), 0, rows[0].length - 1);
  const last = clamp(Math.ceil((span[1] - start) / step) + 1, first + 1, rows[0].length);
  const inView = rows.map((row) => row.slice(first, last));
  const getSeconds = (index) => toSeconds(start + step * (first + index));
  const groupSize = Math.ceil((last - first) / maxGroups);
  const needsDecimation = groupSize > (isMaximaOnly ? 1 : 4);
  if (!needsDecimation) return { x: Array.from(inView[0], (_, i) => getSeconds(i)), rows: inView };
  const grouped = inView.map((row) => decimateRow(row, groupSize, isMaximaOnly));
  const spacing = isMaximaOnly ? groupSize : groupSize / 2; // values that each drawn one stands for
  const x = Array.from(grouped[0], (_, i) => getSeconds(i * spacing + (spacing - 1) / 2));
  return { x, rows: grouped, isGrouped: true };
}

function decimateRow(row, groupSize, isMaximaOnly) {
  const kept = [];
  for (let first = 0; first < row.length; first += groupSize) {
    let low = Infinity, high = -Infinity;
    for (let i = first, end = Math.min(first + groupSize, row.length); i < end; i++) {
      if (row[i] < low) low = row[i];
      if (row[i] > high) high = row[i];
    }
    if (low > high) low = high = NaN; // The group is all NaN.
    if (!isMaximaOnly) kept.push(low);
    kept.push(high);
  }
  return Float32Array.from(kept);
}

// Of a typed array, which sorts by value.
function computeQuantiles(values, ...fractions) {
  const sorted = values.filter(Number.isFinite).sort();
  return fractions.map((fraction) => sorted[Math.round(fraction * (sorted.length - 1))] ?? 0);
}

// The next of 1, 2, 5, 10 and so on.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= value);
}
