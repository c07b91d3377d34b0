// A picture with its outlines and its scale bar.

import { make } from "../dom.js";
import { Gestures } from "./gestures.js";
import { drawNames, drawOutlines, QUERY_COLOUR, strokeBoldly, trace } from "./shapes.js";
import { View } from "./view.js";

const REDRAWN_WHILE_MOVING = 400; // with more outlines in view, the last drawing is slid along instead
const SETTLED_MS = 150;
const SCALE_BAR = 110; // its greatest length, in CSS pixels
const GUIDE = 0.25; // of the stage's shorter side: half the square that Enter takes

/**
 * Shows a scene: {width, height, mpp, draw(context, view), shapes, nuclei, styleOf(id)},
 * which for a stored field also has its id as `field`, and {editable, region, chosen, queried}.
 * May call onHover(id, event, point), onClick(id, point), onRectangle(region or null), onSteer(before),
 * onResize(), and for a `movable` scene onSlide(from, to).
 */
export class Stage {
  view = new View();
  scene = null;
  showsOutlines = true;
  drawsRectangle = false;
  #layers = ["picture", "outlines", "marks"].map((name) => make(`canvas.${name}`).getContext("2d"));
  #scaleBar = make("div.scale-bar", make("span"), make("i"));
  #gestures;
  #outlinedAt = null; // the view that the outlines' canvas was drawn for
  #frame = 0;
  #settling = 0;
  #hovered = null;

  constructor(node, listeners) {
    Object.assign(this, { node, listeners });
    node.prepend(...this.#layers.map(({ canvas }) => canvas), this.#scaleBar);
    this.#gestures = new Gestures(this);
    new ResizeObserver(() => this.#resize()).observe(node);
  }

  show(scene) {
    const { view, scene: before } = this;
    this.scene = scene;
    if (scene && (scene.width !== view.picture.width || scene.height !== view.picture.height)) {
      view.picture = { width: scene.width, height: scene.height };
      view.fit();
    }
    if (scene?.shapes !== before?.shapes) this.hover(null);
    if (scene?.chosen !== before?.chosen) this.#reveal(scene?.shapes?.of(scene.chosen)[0]);
    if (scene?.shapes !== before?.shapes || scene?.styleOf !== before?.styleOf) this.#outlinedAt = null;
    this.redraw();
  }

  showOutlines(wanted) {
    if (wanted !== this.showsOutlines) this.#outlinedAt = null;
    this.showsOutlines = wanted;
    this.redraw();
  }

  steer(change) {
    const before = { zoom: this.view.zoom, centre: this.view.centre };
    change(this.view);
    this.hover(null);
    this.redraw();
    this.listeners.onSteer?.(before);
  }

  zoomBy(factor, ...point) {
    this.steer((view) => view.zoomTo(view.zoom * factor, ...point));
  }

  hover(id, ...pointer) {
    if (id !== this.#hovered) this.redraw();
    this.#hovered = id;
    this.listeners.onHover?.(id, ...pointer);
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  objectAt(point) {
    return this.scene?.shapes?.at(...this.view.inPicture(...point)) ?? null;
  }

  /** Between two points of the screen, as far as it is on the picture. */
  regionBetween(...points) {
    const { width, height } = this.view.picture;
    const [[left, right], [top, bottom]] = [width, height].map((limit, axis) =>
      points
        .map((point) => Math.round(Math.min(Math.max(this.view.inPicture(...point)[axis], 0), limit)))
        .sort((one, other) => one - other),
    );
    return { x: left, y: top, width: right - left, height: bottom - top };
  }

  /** The keyboard's way to draw a rectangle. False if none is being drawn. */
  takeGuide() {
    const wanted = this.drawsRectangle;
    if (wanted) this.listeners.onRectangle(this.#guide);
    return wanted;
  }

  get #guide() {
    const { width, height } = this.view.screen;
    const half = GUIDE * Math.min(width, height);
    return this.regionBetween(...[-half, half].map((by) => [width / 2 + by, height / 2 + by]));
  }

  #reveal(polygon) {
    if (polygon && !this.scene.shapes.within(this.view.bounds).includes(polygon)) {
      this.view.centreOn(polygon.box[0], polygon.box[1]);
    }
  }

  #resize() {
    const { view, node } = this;
    if (!node.clientWidth || !node.clientHeight) return;
    const [width, height] = [node.clientWidth, node.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    const { centre } = view;
    for (const layer of this.#layers) Object.assign(layer.canvas, { width, height });
    view.screen = { width, height };
    if (view.fitted) view.fit();
    else view.centreOn(...centre);
    this.#outlinedAt = null;
    this.listeners.onResize?.();
    this.#draw();
  }

  #draw() {
    const [picture, outlines, marks] = this.#layers;
    this.#frame = 0;
    picture.reset();
    marks.reset();
    this.#drawOutlines(outlines);
    this.#scaleBar.hidden = !this.scene;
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
    const inView = (shapes) => (this.showsOutlines && shapes?.within(view.bounds)) || [];
    const objects = inView(scene?.shapes);
    clearTimeout(this.#settling);
    if (earlier && objects.length > REDRAWN_WHILE_MOVING) {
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
    drawOutlines(context, [...objects, ...inView(scene?.nuclei)], view, scene?.styleOf);
    drawNames(context, objects, view, scene?.styleOf);
    this.#outlinedAt = { x: view.x, y: view.y, zoom: view.zoom };
  }

  #drawMarks(context) {
    const [{ scene, view }, { drag }] = [this, this.#gestures];
    const dragged = drag?.selects && drag.moved && this.regionBetween(drag.from, drag.to);
    const region = dragged || (this.drawsRectangle ? this.#guide : scene.region);
    if (region) {
      const { x, y, width, height } = region;
      const [left, top, right, bottom] = view.onScreen(x, y, x + width, y + height);
      if (dragged || !this.drawsRectangle) {
        context.fillStyle = "#12141b80";
        context.fillRect(0, 0, view.screen.width, view.screen.height);
        context.clearRect(left, top, right - left, bottom - top);
      }
      context.rect(left, top, right - left, bottom - top);
      strokeBoldly(context, "#8ab4ff", 1.5);
    }
    context.beginPath();
    for (const { points } of (this.showsOutlines && scene.shapes?.of(this.#hovered)) || [])
      trace(context, points, view);
    strokeBoldly(context, "#fff", 1.5);
    for (const [id, colour] of [
      [scene.queried, QUERY_COLOUR],
      [scene.chosen, "#fff"],
    ]) {
      for (const { box } of scene.shapes?.of(id) ?? []) {
        const [left, top, right, bottom] = view.onScreen(...box);
        const gap = 3 * devicePixelRatio;
        context.beginPath();
        context.roundRect(left - gap, top - gap, right - left + 2 * gap, bottom - top + 2 * gap, 2 * gap);
        strokeBoldly(context, colour, 2);
      }
    }
  }

  #drawScaleBar() {
    const perPixel = ((this.scene.mpp ?? 1) * devicePixelRatio) / this.view.zoom;
    const longest = SCALE_BAR * perPixel;
    const power = 10 ** Math.floor(Math.log10(longest));
    const length = [5, 2, 1].map((step) => step * power).find((each) => each <= longest) ?? power;
    const [text, bar] = this.#scaleBar.children;
    bar.style.width = `${length / perPixel}px`;
    text.textContent = `${+length.toPrecision(1)} ${this.scene.mpp ? "µm" : "px, scale unknown"}`;
  }
}
