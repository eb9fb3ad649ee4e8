// The part of a drawing that its frame shows, with pan and zoom by pointer and by keyboard.

const PANS = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };
const ZOOMS = { "+": 1.6, "=": 1.6, "-": 0.625, 0: 0 };
const MAX_ZOOM = 200,
  MARGIN = 30;

export class Viewport {
  scale = 1; // 1 fits the whole drawing
  shift = [0, 0]; // in pixels, from the frame's centre

  // `extent` is the drawing's width and height in its own units.
  constructor(frame, extent, onChange) {
    Object.assign(this, { frame, extent, onChange });
    frame.classList.remove("zoomed");
    const at = (event) => {
      const { left, top, width, height } = frame.getBoundingClientRect();
      return [event.clientX - left - width / 2, event.clientY - top - height / 2];
    };
    frame.onkeydown = (event) => {
      if (
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        !(event.key in ZOOMS || (event.key in PANS && this.scale > 1))
      )
        return;
      event.preventDefault();
      if (event.key in PANS) this.pan(...PANS[event.key]);
      else this.zoom(ZOOMS[event.key]);
    };
    frame.ondblclick = (event) => this.zoom(2, at(event));
    frame.onwheel = (event) => {
      if (!event.ctrlKey) return; // a plain wheel scrolls the page, and a pinch on a touchpad comes with Ctrl
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, at(event));
    };
    let last;
    frame.onpointerdown = (event) => {
      last = at(event);
      if (this.scale > 1) frame.setPointerCapture(event.pointerId);
    };
    frame.onpointermove = (event) => {
      if (!frame.hasPointerCapture(event.pointerId) || !event.isPrimary || this.scale === 1) return;
      const [x, y] = at(event);
      this.pan(x - last[0], y - last[1]);
      last = [x, y];
    };
  }

  pan(dx, dy) {
    this.shift = [this.shift[0] + dx, this.shift[1] + dy];
    this.onChange();
  }

  // Zooms by a factor around a point. A factor of 0 fits the whole drawing.
  zoom(factor, around = [0, 0]) {
    const scale = Math.min(this.scale * factor, MAX_ZOOM),
      fits = scale < 1.01;
    this.shift = this.shift.map((shift, axis) =>
      fits ? 0 : around[axis] + ((shift - around[axis]) * scale) / this.scale,
    );
    this.scale = fits ? 1 : scale;
    this.frame.classList.toggle("zoomed", !fits);
    this.onChange();
  }

  // Converts the drawing's points, whose y points up, to pixels in the frame.
  project(points) {
    const {
      frame: { clientWidth, clientHeight },
      extent: [wide, high],
      shift,
    } = this;
    const unit =
      this.scale * Math.min((clientWidth - 2 * MARGIN) / (wide || 1e-9), (clientHeight - 2 * MARGIN) / (high || 1e-9));
    return points.map(([x, y]) => [
      clientWidth / 2 + shift[0] + unit * (x - wide / 2),
      clientHeight / 2 + shift[1] - unit * (y - high / 2),
    ]);
  }
}
