// The camera's view. Each frame is asked for once the last is drawn, and asking is what holds the lease.

import { ask, bitmapOf, pause } from "../api.js";
import { PLAIN_COLOUR, Shapes } from "./shapes.js";

const RETRY_MS = 1000;
const styleOf = () => ({ status: "counted", colour: PLAIN_COLOUR });

export class Live {
  frame = null; // null while none comes: an old picture must not pass for the view
  #wanted = false;
  #running = false;

  constructor(onChange) {
    this.onChange = onChange;
  }

  set wanted(wanted) {
    this.#wanted = wanted;
    if (wanted && !this.#running) this.#run();
  }

  async #run() {
    this.#running = true;
    for (let after = 0, misses = 0; this.#wanted;) {
      try {
        const next = await frameAfter(after);
        misses = next ? 0 : misses + 1;
        if (next) this.#replace(next);
        else if (misses > 2) this.#replace(null);
        after = next?.taken ?? after;
      } catch {
        this.#replace(null);
        await pause(RETRY_MS);
      }
      await new Promise(requestAnimationFrame);
    }
    this.#running = false;
    this.#replace(null);
  }

  #replace(frame) {
    const before = this.frame;
    this.frame = frame;
    this.onChange();
    before?.bitmap.close();
  }
}

async function frameAfter(after) {
  const response = await ask("live", { after });
  if (response.status === 204) return null;
  const bytes = await response.arrayBuffer();
  const end = 4 + new DataView(bytes).getUint32(0, true);
  const { outlines, ...facts } = JSON.parse(new TextDecoder().decode(bytes.slice(4, end)));
  const bitmap = await bitmapOf(bytes.slice(end));
  const draw = (context, view) => view.paint(context, bitmap, 0, 0, facts.width, facts.height);
  return { ...facts, bitmap, draw, shapes: outlines && new Shapes(outlines), styleOf };
}
