// One of the record's maps as a picture, whose pixels are those of its finest field.

import { table } from "../api.js";
import { Shapes } from "../picture/shapes.js";

export class Chart {
  constructor(map) {
    const [left, top, right, bottom] = map.bounds;
    const pitch = map.fields.reduce((least, { pose }) => Math.min(least, pose[2]), Infinity);
    Object.assign(this, {
      map,
      pitch,
      left,
      top,
      width: (right - left) / pitch,
      height: (bottom - top) / pitch,
    });
    this.fields = new Shapes({
      ids: map.fields.map(({ field }) => field),
      starts: Array.from({ length: map.fields.length + 1 }, (_, at) => 4 * at),
      points: map.fields.flatMap(({ corners }) => this.polygon(corners)),
    });
  }

  /** Corners on the map, as `trace` takes them. */
  polygon(corners) {
    return corners.flatMap(([x, y]) => [
      (x - this.left) / this.pitch - 0.5,
      (y - this.top) / this.pitch - 0.5,
    ]);
  }

  /** For `Tiles`. The grid is fixed to the map's origin, so that a growing map changes only the tiles it must. */
  tiles(view, level) {
    const span = table.tile_side * 2 ** level;
    const [x0, y0] = [this.left / this.pitch, this.top / this.pitch];
    const [left, top, right, bottom] = view.bounds;
    const tiles = [];
    for (
      let row = Math.floor((Math.max(top, 0) + y0) / span);
      row * span < Math.min(bottom, this.height) + y0;
      row++
    ) {
      for (
        let column = Math.floor((Math.max(left, 0) + x0) / span);
        column * span < Math.min(right, this.width) + x0;
        column++
      ) {
        const [x, y] = [column * span - x0, row * span - y0];
        const touching = this.fields.within([x + 2, y + 2, x + span - 2, y + span - 2]);
        if (!touching.length) continue;
        const places = touching.map(({ id, box }) => [
          id,
          ...[box[0] + x0, box[1] + y0].map((at) => Math.round(at / 2 ** level)),
        ]);
        const pitch = this.pitch * 2 ** level;
        tiles.push({
          key: `${pitch.toPrecision(4)}/${column}/${row}`,
          version: places.join(),
          box: [x, y, x + span, y + span],
          path: "map-tile",
          query: { map: this.map.id, left: column * span * this.pitch, top: row * span * this.pitch, pitch },
        });
      }
    }
    return tiles;
  }
}
