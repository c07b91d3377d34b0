// A large picture, fetched in tiles at the size it is seen at.

import { ask, pause, table } from "../api.js";

const SIDE = table.tile_side;
const RETRY_MS = 2000;
const SPARE_TILES = 64; // kept beyond those on screen
const FETCHES_AT_ONCE = 3; // leaves the browser connections for commands

export class Tiles {
  #held = new Map(); // {bitmap, version}, the least recently drawn first
  #asked = new Set();
  #life = new AbortController();
  failure = null; // why a tile is being asked for again

  /**
   * `within(view, level)` gives the tiles in view as {key, box, path, query}. One that has a `version`
   * is fetched again when that changes, and shown as it was until then.
   */
  constructor(within, onLoad) {
    Object.assign(this, { within, onLoad });
  }

  /** Draws the tiles in view, over the coarsest level wherever some are still on their way. */
  draw(context, view) {
    const coarsest = Math.max(
      0,
      Math.ceil(Math.log2(Math.max(view.picture.width, view.picture.height) / SIDE)),
    );
    const tiles = this.within(view, Math.min(Math.max(Math.floor(-Math.log2(view.zoom)), 0), coarsest));
    const whole = tiles.every((tile) => this.#held.has(tile.key));
    for (const tile of whole ? tiles : [...this.within(view, coarsest), ...tiles]) {
      const held = this.#held.get(tile.key);
      if (held) {
        this.#held.delete(tile.key);
        this.#held.set(tile.key, held);
        view.paint(context, held.bitmap, ...tile.box);
      }
      const wanted = !held || held.version !== tile.version;
      if (wanted && !this.#asked.has(tile.key) && this.#asked.size < FETCHES_AT_ONCE) this.#fetch(tile);
    }
    this.#keepOnly(tiles.length + SPARE_TILES);
  }

  close() {
    this.#life.abort();
    this.#keepOnly(0);
  }

  async #fetch({ key, version, path, query }) {
    const { signal } = this.#life;
    this.#asked.add(key);
    try {
      const bitmap = await createImageBitmap(await (await ask(path, query, { signal })).blob());
      this.#held.get(key)?.bitmap.close();
      this.#held.set(key, { bitmap, version });
      this.failure = null;
    } catch (error) {
      if (signal.aborted) return;
      this.failure = `the picture cannot be shown yet: ${error.message}`;
      this.onLoad();
      await pause(RETRY_MS); // the next drawing asks again, if the tile is still wanted
    }
    this.#asked.delete(key);
    if (!signal.aborted) this.onLoad();
  }

  #keepOnly(count) {
    for (const [key, { bitmap }] of this.#held) {
      if (this.#held.size <= count) break;
      bitmap.close();
      this.#held.delete(key);
    }
  }
}

/** For `Tiles`: those of a stored field, or with `reference` of a picture of the library's. */
export const storedTiles =
  ({ id, width, height, reference }) =>
  (view, level) => {
    const span = SIDE * 2 ** level;
    const [left, top, right, bottom] = view.bounds;
    // A last sliver, thinner than one pixel of this level, may have no tile.
    const last = (edge, extent) => Math.floor(Math.min(edge, Math.max(extent - 2 ** level, 0)) / span);
    const tiles = [];
    for (let row = Math.floor(Math.max(top, 0) / span); row <= last(bottom, height); row++) {
      for (let column = Math.floor(Math.max(left, 0) / span); column <= last(right, width); column++) {
        const [x, y] = [column * span, row * span];
        const box = [x, y, Math.min(x + span, width), Math.min(y + span, height)];
        const query = { field: id, reference, level, column, row };
        tiles.push({ key: `${level}/${column}/${row}`, box, path: "tile", query });
      }
    }
    return tiles;
  };
