// A stored picture, fetched in tiles at the size it is seen at.

import { ask, persist, table } from "../api.js";

const SIDE = table.tile_side;
const SPARE_TILES = 64; // kept beyond those on screen
const FETCHES_AT_ONCE = 3; // leaves the browser connections for commands

export class Tiles {
  #bitmaps = new Map(); // least recently drawn first
  #asked = new Set();
  #fetching = 0;
  #life = new AbortController();
  failure = null; // why a tile is being asked for again

  /** `field` is {id, width, height}, with `reference` if it is the library's. */
  constructor(field, onLoad) {
    this.field = field;
    this.onLoad = onLoad;
    this.coarsest = Math.max(0, Math.ceil(Math.log2(Math.max(field.width, field.height) / SIDE)));
  }

  /** Draws the tiles in view, over the coarsest level wherever some are still on their way. */
  draw(context, view) {
    const level = Math.min(Math.max(Math.floor(-Math.log2(view.zoom)), 0), this.coarsest);
    const tiles = this.#within(view, level);
    const whole = tiles.every((tile) => this.#bitmaps.has(tile.key));
    for (const tile of whole ? tiles : [...this.#within(view, this.coarsest), ...tiles]) {
      const bitmap = this.#bitmaps.get(tile.key);
      if (bitmap) {
        this.#bitmaps.delete(tile.key);
        this.#bitmaps.set(tile.key, bitmap);
        view.paint(context, bitmap, ...tile.box);
      } else if (!this.#asked.has(tile.key) && this.#fetching < FETCHES_AT_ONCE) {
        this.#fetch(tile);
      }
    }
    this.#keepOnly(tiles.length + SPARE_TILES);
  }

  close() {
    this.#life.abort();
    this.#keepOnly(0);
  }

  #within(view, level) {
    const { width, height } = this.field;
    const span = SIDE * 2 ** level;
    const [left, top, right, bottom] = view.bounds;
    // A last sliver, thinner than one pixel of this level, may have no tile.
    const last = (edge, extent) => Math.floor(Math.min(edge, Math.max(extent - 2 ** level, 0)) / span);
    const tiles = [];
    for (let row = Math.floor(Math.max(top, 0) / span); row <= last(bottom, height); row++) {
      for (let column = Math.floor(Math.max(left, 0) / span); column <= last(right, width); column++) {
        const [x, y] = [column * span, row * span];
        const box = [x, y, Math.min(x + span, width), Math.min(y + span, height)];
        tiles.push({ key: `${level}/${column}/${row}`, place: { level, column, row }, box });
      }
    }
    return tiles;
  }

  async #fetch({ key, place }) {
    this.#asked.add(key);
    this.#fetching++;
    const [{ id, reference }, { signal }] = [this.field, this.#life];
    const attempt = async () =>
      createImageBitmap(await (await ask("tile", { field: id, reference, ...place }, { signal })).blob());
    const bitmap = await persist(attempt, signal, (error) => {
      this.failure = `the picture cannot be shown yet: ${error.message}`;
      this.onLoad();
    });
    if (!bitmap) return;
    this.#bitmaps.set(key, bitmap);
    this.#fetching--;
    this.failure = null;
    this.onLoad();
  }

  #keepOnly(count) {
    for (const [key, bitmap] of this.#bitmaps) {
      if (this.#bitmaps.size <= count) break;
      bitmap.close();
      this.#bitmaps.delete(key);
      this.#asked.delete(key);
    }
  }
}
