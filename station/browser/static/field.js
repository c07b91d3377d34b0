// The chosen field: its picture, outlines and measurements.

import { parcel } from "./api.js";
import { capital, make, number, tell } from "./dom.js";
import { Shapes } from "./shapes.js";
import { Tiles } from "./tiles.js";

export class Field {
  #tiles;
  #generation = null; // of the objects that were asked for
  #objects = null;
  #tallied = "";

  constructor(stored, onChange) {
    this.id = stored.id;
    this.onChange = onChange;
    this.#tiles = new Tiles(stored, onChange);
  }

  close() {
    this.#tiles.close();
  }

  /** Follows the case as it is now. */
  update(shown, stored) {
    Object.assign(this, { shown, stored });
    const generation = stored.state === "measured" ? stored.generation : null;
    if (generation !== this.#generation) {
      this.#generation = generation;
      this.#objects = null;
      if (generation !== null) this.#load(generation);
    }
    const tallied = JSON.stringify(shown.tally);
    if (tallied === this.#tallied) return;
    this.#tallied = tallied;
    const [excluded, repeated] = [new Set(shown.tally.excluded), new Set(shown.tally.repeated)];
    this.statusOf = (id) => {
      if (excluded.has(id)) return "excluded";
      if (repeated.has(id)) return "counted before";
      return this.measures(id) && !shown.tally.left_out ? "counted" : "not counted";
    };
  }

  async #load(generation) {
    try {
      const { drawing, measured, columns, tail } = await parcel("objects", { field: this.id });
      if (generation !== this.#generation) return;
      this.#objects = {
        shapes: new Shapes(drawing.outlines),
        nuclei: drawing.nuclei && new Shapes(drawing.nuclei),
        rows: new Map(measured.map((id, row) => [id, row])),
        values: new Float32Array(tail),
        columns,
      };
      this.onChange();
    } catch (error) {
      if (generation === this.#generation) tell(`The outlines cannot be shown: ${error.message}`, true);
    }
  }

  get chosen() {
    return this.shown.query.field === this.id ? this.shown.query.object : null;
  }

  get scene() {
    const { width, height, mpp, region } = this.stored;
    const { shapes, nuclei } = this.#objects ?? {};
    const draw = (context, view) => this.#tiles.draw(context, view);
    const { id: field, statusOf, chosen } = this;
    const { assessment, updating } = this.shown;
    const queried = !updating && assessment.queried?.field === field ? assessment.queried.object : null;
    return { field, width, height, mpp, region, draw, shapes, nuclei, statusOf, chosen, queried };
  }

  measures(id) {
    return this.#objects?.rows.has(id) ?? false;
  }

  /** A heading and at most `limit` measurements of one object, sizes first. */
  describe(id, limit = Infinity) {
    const { shown } = this;
    const result = shown.objects.find((each) => each.object === id);
    const label = result && !shown.updating && result.label + (result.by_person ? ", by a person" : "");
    const facts = [label, this.statusOf(id)].filter(Boolean).join(" · ");
    const heading = make("h2", `${capital(shown.noun[0])} ${id}`, make("span", facts));
    if (!this.measures(id)) return [heading, make("p.soft", "Not measured: cut by an edge, or rejected.")];
    const { columns, rows, values } = this.#objects;
    const lines = columns
      .map(([name, unit], column) => ({ name, unit, value: values[rows.get(id) * columns.length + column] }))
      .sort((one, other) => !one.unit - !other.unit)
      .slice(0, limit)
      .map(({ name, unit, value }) => [make("dt", name), make("dd", `${number(value)} ${unit}`.trim())]);
    return [heading, make("dl", lines)];
  }
}
