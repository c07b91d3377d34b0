// The picture with its outlines and scale bar, and what the pointer does on it.

import { $ } from "./dom.js";
import { drawOutlines, QUERY_COLOUR, strokeBoldly, trace } from "./shapes.js";
import { View } from "./view.js";

const DRAG_FROM = 4; // CSS pixels
const REDRAWN_WHILE_MOVING = 400; // with more outlines in view, the last drawing is slid along instead
const SETTLED_MS = 150;

/**
 * Shows a scene: {width, height, mpp, draw(context, view), shapes, nuclei, statusOf(id)},
 * which for a stored field also has its id as `field`, and {region, chosen, queried}.
 * Calls onHover(id, pointer), onClick(id) and onRectangle({x, y, width, height}).
 */
export class Stage {
  view = new View();
  scene = null;
  showsOutlines = true;
  drawsRectangle = false;
  #node = $("#stage");
  #layers = ["#picture", "#outlines", "#marks"].map((id) => $(id).getContext("2d"));
  #outlinedAt = null; // the view that the outlines' canvas was drawn for
  #frame = 0;
  #settling = 0;
  #drag = null;
  #hovered = null;

  constructor(listeners) {
    this.listeners = listeners;
    new ResizeObserver(() => this.#resize()).observe(this.#node);
    this.#node.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.#node.onpointerdown = (event) => this.#press(event);
    this.#node.onpointermove = (event) => this.#move(event);
    this.#node.onpointerup = () => this.#release();
    this.#node.onpointercancel = () => this.cancelDrag();
    this.#node.onpointerleave = () => this.#hover(null);
  }

  show(scene) {
    const { view, scene: before } = this;
    this.scene = scene;
    if (scene && (scene.width !== view.picture.width || scene.height !== view.picture.height)) {
      view.picture = { width: scene.width, height: scene.height };
      view.fit();
    }
    if (scene?.shapes !== before?.shapes) this.#hover(null);
    if (scene?.chosen !== before?.chosen) this.#reveal(scene?.shapes?.of(scene.chosen)[0]);
    if (scene?.shapes !== before?.shapes || scene?.statusOf !== before?.statusOf) this.#outlinedAt = null;
    this.redraw();
  }

  toggleOutlines() {
    this.showsOutlines = !this.showsOutlines;
    this.#outlinedAt = null;
    this.redraw();
  }

  steer(change) {
    change(this.view);
    this.#hover(null);
    this.redraw();
  }

  cancelDrag() {
    this.#drag = null;
    this.redraw();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #reveal(polygon) {
    if (polygon && !this.scene.shapes.within(this.view.bounds).includes(polygon)) {
      this.view.centreOn(polygon.box[0], polygon.box[1]);
    }
  }

  #resize() {
    const [width, height] = [this.#node.clientWidth, this.#node.clientHeight].map((side) =>
      Math.max(Math.round(side * devicePixelRatio), 1),
    );
    for (const layer of this.#layers) Object.assign(layer.canvas, { width, height });
    this.view.screen = { width, height };
    if (this.view.fitted) this.view.fit();
    this.#outlinedAt = null;
    this.#draw();
  }

  #draw() {
    const [picture, outlines, marks] = this.#layers;
    this.#frame = 0;
    picture.reset();
    marks.reset();
    this.#drawOutlines(outlines);
    $("#scale-bar").hidden = !this.scene;
    if (!this.scene) return;
    this.scene.draw(picture, this.view);
    this.#drawMarks(marks);
    this.#drawScaleBar();
  }

  #drawOutlines(context) {
    const { scene, view } = this;
    const earlier = this.#outlinedAt;
    if (earlier && earlier.x === view.x && earlier.y === view.y && earlier.zoom === view.zoom) {
      context.canvas.style.transform = "";
      return;
    }
    const layers = this.showsOutlines ? [scene?.shapes, scene?.nuclei].filter(Boolean) : [];
    const polygons = layers.flatMap((shapes) => shapes.within(view.bounds));
    clearTimeout(this.#settling);
    if (earlier && polygons.length > REDRAWN_WHILE_MOVING) {
      const scale = view.zoom / earlier.zoom;
      const [right, down] = [view.x - earlier.x * scale, view.y - earlier.y * scale].map(
        (by) => by / devicePixelRatio,
      );
      context.canvas.style.transform = `translate(${right}px, ${down}px) scale(${scale})`;
      this.#settling = setTimeout(() => {
        this.#outlinedAt = null;
        this.redraw();
      }, SETTLED_MS);
      return;
    }
    context.reset();
    context.canvas.style.transform = "";
    drawOutlines(context, polygons, view, scene?.statusOf);
    this.#outlinedAt = { x: view.x, y: view.y, zoom: view.zoom };
  }

  #drawMarks(context) {
    const { scene, view } = this;
    const region = this.#rectangle ?? scene.region;
    if (region) {
      const { x, y, width, height } = region;
      const [left, top, right, bottom] = view.onScreen(x, y, x + width, y + height);
      context.fillStyle = "#12141b80";
      context.fillRect(0, 0, view.screen.width, view.screen.height);
      context.clearRect(left, top, right - left, bottom - top);
      context.rect(left, top, right - left, bottom - top);
      strokeBoldly(context, "#8ab4ff", 1.5);
    }
    for (const [id, colour, width] of [
      [this.#hovered, "#fff", 1.5],
      [scene.chosen, "#39e1ff", 3],
    ]) {
      context.beginPath();
      for (const { points } of (this.showsOutlines && scene.shapes?.of(id)) || [])
        trace(context, points, view);
      strokeBoldly(context, colour, width);
    }
    for (const { box } of scene.shapes?.of(scene.queried) ?? []) {
      const [left, top, right, bottom] = view.onScreen(...box);
      const gap = 7 * devicePixelRatio;
      context.beginPath();
      context.roundRect(left - gap, top - gap, right - left + 2 * gap, bottom - top + 2 * gap, gap);
      strokeBoldly(context, QUERY_COLOUR, 2);
    }
  }

  #drawScaleBar() {
    const perPixel = ((this.scene.mpp ?? 1) * devicePixelRatio) / this.view.zoom;
    const power = 10 ** Math.floor(Math.log10(140 * perPixel));
    const length = [5, 2, 1].map((step) => step * power).find((each) => each <= 140 * perPixel) ?? power;
    $("#scale-bar i").style.width = `${length / perPixel}px`;
    $("#scale-bar span").textContent =
      `${+length.toPrecision(1)} ${this.scene.mpp ? "µm" : "px, scale unknown"}`;
  }

  /** The rectangle being dragged, as far as it is on the picture. */
  get #rectangle() {
    if (!this.#drag?.selects || !this.#drag.moved) return null;
    const { width, height } = this.view.picture;
    const [[left, right], [top, bottom]] = [width, height].map((limit, axis) =>
      [this.#drag.from, this.#drag.to]
        .map((point) => Math.round(Math.min(Math.max(this.view.inPicture(...point)[axis], 0), limit)))
        .sort((one, other) => one - other),
    );
    return { x: left, y: top, width: right - left, height: bottom - top };
  }

  #pointOf(event) {
    const { left, top } = this.#node.getBoundingClientRect();
    return [(event.clientX - left) * devicePixelRatio, (event.clientY - top) * devicePixelRatio];
  }

  #objectAt(point) {
    return this.scene?.shapes?.at(...this.view.inPicture(...point)) ?? null;
  }

  #wheel(event) {
    event.preventDefault();
    const factor = 2 ** (-event.deltaY * (event.deltaMode ? 0.12 : 0.003));
    this.steer((view) => view.zoomTo(view.zoom * factor, ...this.#pointOf(event)));
  }

  #press(event) {
    if (event.button || !this.scene) return;
    const point = this.#pointOf(event);
    const selects = this.scene.field && (this.drawsRectangle || event.shiftKey);
    this.#drag = { from: point, to: point, selects, field: this.scene.field };
    this.#node.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const [point, drag] = [this.#pointOf(event), this.#drag];
    if (!drag) return this.#hover(this.#objectAt(point), event);
    drag.moved ||=
      Math.hypot(point[0] - drag.from[0], point[1] - drag.from[1]) > DRAG_FROM * devicePixelRatio;
    if (!drag.moved) return;
    this.steer((view) => drag.selects || view.pan(point[0] - drag.to[0], point[1] - drag.to[1]));
    drag.to = point;
  }

  #release() {
    const [drag, rectangle] = [this.#drag, this.#rectangle];
    this.cancelDrag();
    if (!drag?.field || drag.field !== this.scene?.field) return; // another field came up meanwhile
    if (rectangle) this.listeners.onRectangle(rectangle);
    else if (!drag.moved) this.listeners.onClick(this.#objectAt(drag.from));
  }

  #hover(id, pointer) {
    if (id !== this.#hovered) this.redraw();
    this.#hovered = id;
    this.listeners.onHover(id, pointer);
  }
}
