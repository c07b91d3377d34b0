// Outlines: finding the one under the pointer, and drawing them.

// The colour is the class's, and the line tells the status.
export const LINES = {
  counted: { dash: [] },
  excluded: { dash: [], crossed: true },
  "counted before": { dash: [5, 3] },
  "left out": { dash: [1, 3] },
};
export const PLAIN_COLOUR = "#00f08a"; // of an object without a class
export const QUERY_COLOUR = "#b3a7ff";
const SHORTEST_STEP = 2; // on the screen: finer detail is skipped
const THICK_BELOW = 1500; // polygons in view; a canvas strokes one-pixel lines many times faster
const LARGE_FROM = 9; // CSS pixels of an object's width: a thick line would cover a smaller one
const NAMED_FROM = 30;

export class Shapes {
  /** As station.imaging.outlines.Outlines, with `points` flat. */
  constructor({ ids, starts, points }) {
    this.polygons = ids.map((id, index) => {
      const own = points.slice(2 * starts[index], 2 * starts[index + 1]);
      const box = [Infinity, Infinity, 0, 0];
      own.forEach((value, at) => {
        box[at % 2] = Math.min(box[at % 2], value);
        box[2 + (at % 2)] = Math.max(box[2 + (at % 2)], value + 1);
      });
      return { id, points: own, box };
    });
  }

  of(id) {
    return this.polygons.filter((polygon) => polygon.id === id);
  }

  within([left, top, right, bottom]) {
    return this.polygons.filter(
      ({ box }) => box[0] <= right && box[2] >= left && box[1] <= bottom && box[3] >= top,
    );
  }

  /** The id of the object that holds the point, or else of one whose box does. */
  at(x, y) {
    const near = this.within([x, y, x, y]);
    return (near.find(({ points }) => encloses(points, x - 0.5, y - 0.5)) ?? near[0])?.id ?? null;
  }
}

function encloses(points, x, y) {
  let inside = false;
  for (let at = 0, before = points.length - 2; at < points.length; before = at, at += 2) {
    const [x0, y0, x1, y1] = [points[before], points[before + 1], points[at], points[at + 1]];
    if (y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) inside = !inside;
  }
  return inside;
}

/** Adds a polygon through pixel centres to the context's path. */
export function trace(context, points, { x, y, zoom }) {
  let lastX = -Infinity;
  let lastY = -Infinity;
  for (let at = 0; at < points.length; at += 2) {
    const nextX = x + (points[at] + 0.5) * zoom;
    const nextY = y + (points[at + 1] + 0.5) * zoom;
    if (Math.abs(nextX - lastX) + Math.abs(nextY - lastY) < SHORTEST_STEP) continue;
    if (at) context.lineTo(nextX, nextY);
    else context.moveTo(nextX, nextY);
    lastX = nextX;
    lastY = nextY;
  }
  context.closePath();
}

/** `styleOf(id)` gives {status, colour, filled, name}. */
export function drawOutlines(context, polygons, view, styleOf) {
  const [thick, unit] = [polygons.length < THICK_BELOW, devicePixelRatio];
  context.lineJoin = "round";
  for (const { id, points, box } of polygons) {
    const { status, colour, filled } = styleOf(id);
    const { dash, crossed } = LINES[status];
    context.beginPath();
    trace(context, points, view);
    if (filled) Object.assign(context, { fillStyle: `${colour}aa` }).fill();
    if (crossed) {
      const [left, top, right, bottom] = view.onScreen(...box);
      context.moveTo(left, top);
      context.lineTo(right, bottom);
      context.moveTo(right, top);
      context.lineTo(left, bottom);
    }
    const large = thick && (box[2] - box[0]) * view.zoom > LARGE_FROM * unit;
    const width = (large || crossed ? 1.6 : 1) * unit;
    if (dash.length) context.setLineDash(dash.map((length) => length * unit));
    // A dark line lies under it, or a pale colour would be lost on glass.
    if (large) Object.assign(context, { strokeStyle: "#0004", lineWidth: width + 1.5 * unit }).stroke();
    Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke();
    if (dash.length) context.setLineDash([]);
  }
}

/** Under each object that is large enough, so that no class is told by its colour alone. */
export function drawNames(context, polygons, view, styleOf) {
  const unit = devicePixelRatio;
  Object.assign(context, { font: `${11 * unit}px sans-serif`, textAlign: "center" });
  for (const { id, box } of polygons) {
    const [left, , right, bottom] = view.onScreen(...box);
    const name = right - left >= NAMED_FROM * unit && styleOf(id).name;
    if (!name) continue;
    const [middle, width] = [(left + right) / 2, context.measureText(name).width + 8 * unit];
    context.fillStyle = "#0d0f14c0";
    context.fillRect(middle - width / 2, bottom + 3 * unit, width, 15 * unit);
    context.fillStyle = "#fff";
    context.fillText(name, middle, bottom + 14 * unit);
  }
}

/** The current path in `colour`, edged in black so that it shows on any stain. */
export function strokeBoldly(context, colour, width) {
  context.lineJoin = "round";
  for (const [style, extra] of [
    ["#000a", 2],
    [colour, 0],
  ]) {
    context.strokeStyle = style;
    context.lineWidth = (width + extra) * devicePixelRatio;
    context.stroke();
  }
}
