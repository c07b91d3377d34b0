// Outlines: finding the one under the pointer, and drawing them.

// Each status differs in its line as well as its colour.
export const STYLES = {
  counted: { colour: "#00f08a", dash: [] },
  excluded: { colour: "#ff3b4e", dash: [], crossed: true },
  "counted before": { colour: "#ffe14d", dash: [4, 3] },
  "not counted": { colour: "#ffffff", dash: [1, 3] },
};
export const QUERY_COLOUR = "#b3a7ff";
const SHORTEST_STEP = 2; // on the screen: finer detail is skipped
const THICK_BELOW = 500; // polygons in view; a canvas strokes one-pixel lines many times faster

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

export function drawOutlines(context, polygons, view, statusOf) {
  const thick = polygons.length < THICK_BELOW;
  context.lineJoin = "round";
  for (const [status, group] of Map.groupBy(polygons, ({ id }) => statusOf(id))) {
    const { colour, dash, crossed } = STYLES[status];
    context.lineWidth = crossed ? 2 * devicePixelRatio : thick ? 1.3 * devicePixelRatio : 1;
    // A broken line lies on a dark one, or it would be lost on pale glass.
    const strokes = [...(dash.length ? [["#0008", []]] : []), [colour, dash]];
    for (const { points, box } of group) {
      context.beginPath();
      trace(context, points, view);
      if (crossed) {
        const [left, top, right, bottom] = view.onScreen(...box);
        context.moveTo(left, top);
        context.lineTo(right, bottom);
        context.moveTo(right, top);
        context.lineTo(left, bottom);
      }
      for (const [style, lengths] of strokes) {
        context.strokeStyle = style;
        context.setLineDash(lengths.map((length) => length * devicePixelRatio));
        context.stroke();
      }
    }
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
