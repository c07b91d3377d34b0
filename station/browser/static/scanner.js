// Telling a barcode scanner from a person. A character waits to see whether another follows it.

import { table } from "./api.js";

const SHORTEST_ID = 3;
const SLOW_MS = 150; // added to `scanner_gap_ms`, for a scanner that is slower than it says
const STALL_MS = 1000; // keys this soon after an unfinished scan may be its rest

export const patience = () => table.scanner_gap_ms + SLOW_MS;

export class Scanner {
  #keys = [];
  #first = null; // the action of the first key
  #timer = 0;
  #lastAt = -Infinity;
  #suspect = false;

  /** `actionFor(key)` gives {act, drop} or nothing. `onScan` is given the id, or null for a broken one. */
  constructor(actionFor, onScan) {
    Object.assign(this, { actionFor, onScan });
  }

  get busy() {
    return this.#keys.length > 0;
  }

  type({ key, timeStamp }) {
    if (timeStamp - this.#lastAt > STALL_MS) this.#suspect = false;
    this.#lastAt = timeStamp;
    if (!this.busy && !this.#suspect) this.#first = this.actionFor(key);
    this.#keys.push(key);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.release(), patience());
  }

  /** Enter or Tab. True if it ended a scan. */
  end({ timeStamp }) {
    if (!this.busy) return this.#suspect && timeStamp - this.#lastAt < STALL_MS;
    const [keys, first] = this.#take();
    first?.drop?.();
    this.onScan(keys.length >= SHORTEST_ID && !this.#suspect ? keys.join("") : null);
    this.#suspect = false;
    return true;
  }

  /** The wait is over, or a hand has shown itself. One key, however often it was tapped, is a person's. */
  release() {
    if (!this.busy) return;
    const [keys, first] = this.#take();
    if (this.#suspect || new Set(keys).size > 1) {
      first?.drop?.();
      this.#suspect = true;
      return this.onScan(null);
    }
    for (const _ of first?.repeats ? keys : [keys[0]]) first?.act();
  }

  #take() {
    const taken = [this.#keys.splice(0), this.#first];
    clearTimeout(this.#timer);
    this.#first = null;
    return taken;
  }
}
