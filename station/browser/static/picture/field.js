// The chosen field: its picture, its outlines and the record of each of its objects.

import { persist, read } from "../api.js";
import { chosen, corrected, isOpen, shown } from "../shown.js";
import { PLAIN_COLOUR, Shapes } from "./shapes.js";
import { storedTiles, Tiles } from "./tiles.js";

export const UNMEASURED = { status: "left out", colour: "#ffffff" };

export const shapesOf = ({ outlines, nuclei }) => ({
  shapes: new Shapes(outlines),
  nuclei: nuclei && new Shapes(nuclei),
});

export class Field {
  objects = new Map();
  #drawing = {};
  #asked = {}; // by path: {version, work}
  #failure = null;
  #style = {};

  constructor(stored) {
    this.id = stored.id;
    this.tiles = new Tiles(storedTiles(stored), shown.redraw);
  }

  close() {
    this.tiles.close();
    for (const { work } of Object.values(this.#asked)) work.abort();
  }

  get failure() {
    return this.tiles.failure ?? this.#failure;
  }

  /** Follows the case as it is now. */
  update(stored) {
    this.stored = stored;
    const generation = stored.state === "measured" ? `${stored.generation}` : null;
    if (generation !== this.#asked.drawing?.version) [this.#drawing, this.objects] = [{}, new Map()];
    this.#keep("drawing", generation, (drawing) => (this.#drawing = shapesOf(drawing)));
    this.#keep("objects", generation && `${generation} ${shown.record.case.assessed}`, (objects) => {
      this.objects = new Map(objects.map((each) => [each.id, each]));
    });
  }

  async #keep(path, version, take) {
    if (version === this.#asked[path]?.version) return;
    this.#asked[path]?.work.abort();
    const work = new AbortController();
    this.#asked[path] = { version, work };
    const onFailure = (error) => {
      this.#failure = `the outlines cannot be shown yet: ${error.message}`;
      shown.redraw();
    };
    this.#failure = null;
    const found =
      version && (await persist(() => read(path, { field: this.id }, work.signal), work.signal, onFailure));
    if (!found) return;
    this.#failure = null;
    take(found);
    shown.redraw();
  }

  object(id) {
    return this.objects.has(id) ? corrected(this.objects.get(id)) : null;
  }

  scene(showsGrounds) {
    const { id: field, width, height, mpp, region } = this.stored;
    const { queried } = shown.record.similar;
    return {
      ...{ field, width, height, mpp, region, editable: isOpen() },
      ...(this.objects.size || !this.stored.count ? this.#drawing : {}),
      draw: (context, view) => this.tiles.draw(context, view),
      styleOf: this.#styleOf(showsGrounds),
      chosen: chosen().id,
      queried: chosen().id === null && queried?.field === field ? queried.object : null,
    };
  }

  /** The same function for as long as it gives the same styles, which spares the stage a drawing. */
  #styleOf(showsGrounds) {
    const { colours, groups } = shown.record;
    const facts = [
      this.objects,
      showsGrounds,
      JSON.stringify(colours),
      groups.length > 0,
      ...shown.corrections,
    ];
    const { facts: before } = this.#style;
    if (facts.length === before?.length && facts.every((each, at) => each === before[at]))
      return this.#style.of;
    const of = (id) => {
      const object = this.object(id);
      if (!object) return UNMEASURED;
      const { status, type, grounds, review } = object;
      const name = groups.length > 0 && type && type + (review ? "?" : "");
      return { status, colour: colours[type] ?? PLAIN_COLOUR, filled: showsGrounds && grounds, name };
    };
    this.#style = { facts, of };
    return of;
  }
}
