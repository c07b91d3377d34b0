// Where the picture lies on the canvas. Screen lengths are in device pixels, so that zoom 1 is pixel for pixel.

const GREATEST_ZOOM = 32;

export class View {
  x = 0;
  y = 0;
  zoom = 1;
  fitted = true;
  screen = { width: 1, height: 1 };
  picture = { width: 1, height: 1 };

  get #fittingZoom() {
    return Math.min(this.screen.width / this.picture.width, this.screen.height / this.picture.height);
  }

  /** Left, top, right and bottom of the screen, in the picture's pixels. */
  get bounds() {
    return [...this.inPicture(0, 0), ...this.inPicture(this.screen.width, this.screen.height)];
  }

  inPicture(x, y) {
    return [(x - this.x) / this.zoom, (y - this.y) / this.zoom];
  }

  onScreen(...coordinates) {
    return coordinates.map((value, at) => Math.round((at % 2 ? this.y : this.x) + value * this.zoom));
  }

  /** On whole pixels, so that no seam shows between tiles. */
  paint(context, bitmap, ...box) {
    const [left, top, right, bottom] = this.onScreen(...box);
    context.drawImage(bitmap, left, top, right - left, bottom - top);
  }

  fit() {
    this.zoom = this.#fittingZoom;
    this.centreOn(this.picture.width / 2, this.picture.height / 2);
    this.fitted = true;
  }

  /** The point of the picture that is in the middle of the screen. */
  get centre() {
    return this.inPicture(this.screen.width / 2, this.screen.height / 2);
  }

  /** So that the box takes up that share of the screen. */
  closeIn([left, top, right, bottom], share) {
    const side = Math.min(this.screen.width, this.screen.height);
    this.zoomTo((share * side) / Math.max(right - left, bottom - top));
    this.centreOn((left + right) / 2, (top + bottom) / 2);
  }

  centreOn(x, y) {
    this.pan(this.screen.width / 2 - x * this.zoom - this.x, this.screen.height / 2 - y * this.zoom - this.y);
  }

  /** Some of the picture always stays on the screen. */
  pan(right, down) {
    const kept = (offset, screen, picture) =>
      Math.min(Math.max(offset, screen / 2 - picture * this.zoom), screen / 2);
    this.x = kept(this.x + right, this.screen.width, this.picture.width);
    this.y = kept(this.y + down, this.screen.height, this.picture.height);
    this.fitted = false;
  }

  /** The point (x, y) of the screen stays where it is. */
  zoomTo(zoom, x = this.screen.width / 2, y = this.screen.height / 2) {
    const [across, down] = this.inPicture(x, y);
    this.zoom = Math.min(Math.max(zoom, Math.min(this.#fittingZoom, 1)), GREATEST_ZOOM);
    this.pan(x - across * this.zoom - this.x, y - down * this.zoom - this.y);
  }
}
