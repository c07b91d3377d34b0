// What a mouse or fingers do on a stage: zoom, pan, choose and draw a rectangle.

const DRAG_FROM = 6; // CSS pixels
const LEAST_RECTANGLE = 16; // CSS pixels a side: anything smaller is a slip

export class Gestures {
  drag = null;
  #pointers = new Map();

  constructor(stage) {
    const { node } = (this.stage = stage);
    node.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    node.onpointerdown = (event) => this.#press(event);
    node.onpointermove = (event) => this.#move(event);
    node.onpointerup = (event) => this.#release(event);
    node.onpointercancel = (event) => this.#lift(event);
    node.onpointerleave = () => stage.hover(null);
  }

  #pointOf(event) {
    const { left, top } = this.stage.node.getBoundingClientRect();
    return [(event.clientX - left) * devicePixelRatio, (event.clientY - top) * devicePixelRatio];
  }

  #wheel(event) {
    event.preventDefault();
    this.stage.zoomBy(2 ** (-event.deltaY * (event.deltaMode ? 0.12 : 0.003)), ...this.#pointOf(event));
  }

  #press(event) {
    const [{ stage }, point] = [this, this.#pointOf(event)];
    if (event.button || !stage.scene || event.target.closest("nav")) return;
    this.#pointers.set(event.pointerId, point);
    const selects = stage.scene.editable && (stage.drawsRectangle || event.shiftKey);
    this.drag =
      this.#pointers.size > 1 ? null : { from: point, to: point, selects, field: stage.scene.field };
    stage.node.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const [{ stage, drag }, point] = [this, this.#pointOf(event)];
    if (!this.#pointers.has(event.pointerId)) return stage.hover(stage.objectAt(point), event, point);
    if (this.#pointers.size === 2) this.#pinch(event.pointerId, point);
    this.#pointers.set(event.pointerId, point);
    if (!drag) return;
    drag.moved ||= distance(point, drag.from) > DRAG_FROM * devicePixelRatio;
    if (!drag.moved) return;
    stage.steer((view) => drag.selects || view.pan(point[0] - drag.to[0], point[1] - drag.to[1]));
    drag.to = point;
  }

  /** The picture stays under the finger that is still. */
  #pinch(moved, point) {
    const [, still] = [...this.#pointers].find(([id]) => id !== moved);
    const factor = distance(point, still) / distance(this.#pointers.get(moved), still);
    if (Number.isFinite(factor) && factor) this.stage.zoomBy(factor, ...still);
  }

  #release(event) {
    const { stage, drag } = this;
    this.#lift(event);
    if (drag?.moved && stage.scene?.movable) return stage.listeners.onSlide(drag.from, drag.to);
    if (!drag?.field || drag.field !== stage.scene?.field) return; // another field came up meanwhile
    if (!drag.moved) return stage.listeners.onClick(stage.objectAt(drag.from), drag.from);
    if (!drag.selects) return;
    const region = stage.regionBetween(drag.from, drag.to);
    const side = (Math.min(region.width, region.height) * stage.view.zoom) / devicePixelRatio;
    stage.listeners.onRectangle(side < LEAST_RECTANGLE ? null : region);
  }

  #lift(event) {
    this.#pointers.delete(event.pointerId);
    this.drag = null;
    this.stage.redraw();
  }
}

const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
