// Where the image lies on the stage. Lengths are CSS pixels, or image pixels where named so.

const MARGIN = 20;
const MOST_ZOOM = 48;

export class Viewport {
  scale = 1;
  x = 0;
  y = 0;
  fitted = true;

  /** Keeps the view across images of one size, so that they can be compared spot for spot. */
  resize(width, height, image) {
    this.fitted ||= image.width !== this.image.width || image.height !== this.image.height;
    Object.assign(this, { width, height, image });
    if (this.fitted) this.fit();
    else this.pan(0, 0);
  }

  get fittingScale() {
    const margin = this.width < 600 ? 0 : 2 * MARGIN;
    const [across, down] = [this.width - margin, this.height - margin];
    return Math.min(across / this.image.width, down / this.image.height);
  }

  fit() {
    this.scale = this.fittingScale;
    this.fitted = true;
    this.pan(0, 0);
  }

  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const least = this.fittingScale;
    const scale = Math.min(Math.max(this.scale * factor, least), Math.max(MOST_ZOOM, least));
    const growth = scale / this.scale;
    this.scale = scale;
    this.fitted = scale === least;
    this.pan((x - this.x) * (1 - growth), (y - this.y) * (1 - growth));
  }

  pan(dx, dy) {
    const within = (start, slack) =>
      slack >= 0 ? slack / 2 : Math.min(Math.max(start, slack - MARGIN), MARGIN);
    this.x = within(this.x + dx, this.width - this.image.width * this.scale);
    this.y = within(this.y + dy, this.height - this.image.height * this.scale);
  }

  toImage(x, y) {
    return [(x - this.x) / this.scale, (y - this.y) / this.scale];
  }

  toStage(x, y) {
    return [this.x + x * this.scale, this.y + y * this.scale];
  }

  /** The image pixels in sight. */
  get visible() {
    const [left, top] = this.toImage(0, 0);
    const [right, bottom] = this.toImage(this.width, this.height);
    return {
      left: Math.max(0, Math.floor(left)),
      top: Math.max(0, Math.floor(top)),
      right: Math.min(this.image.width, Math.ceil(right)),
      bottom: Math.min(this.image.height, Math.ceil(bottom)),
    };
  }
}
