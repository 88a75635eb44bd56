// A chart with axes. Many lines go on a canvas, and all else into an SVG above it. Text is only ever set as text.
const MARGIN = { left: 58, right: 14, top: 10, bottom: 42 };

export function extent(values, padding = 0) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (value != null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  if (low > high) return [0, 1];
  const room = (high - low) * padding || (high === low ? Math.abs(low) * 0.05 || 1 : 0);
  return [low - room, high + room];
}

export const short = (value) => String(Number(value.toPrecision(4)));

function ticks([first, last], most) {
  const [low, high] = [Math.min(first, last), Math.max(first, last)];
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= most + 1e-9);
  const numbers = Array.from({ length: most + 1 }, (_, number) => (Math.ceil(low / step) + number) * step);
  return numbers.filter((at) => at <= high).map((at) => [at, String(Number(at.toPrecision(10)))]);
}

export function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

export class Chart {
  constructor(box, { x, y, xLabel = "", yLabel = "", xTicks }) {
    const { clientWidth: width, clientHeight: height } = box;
    Object.assign(this, { left: MARGIN.left, right: width - MARGIN.right, top: MARGIN.top, bottom: height - MARGIN.bottom });
    const { left, right, top, bottom } = this;
    this.x = (at) => left + ((at - x[0]) / (x[1] - x[0])) * (right - left);
    this.y = (at) => bottom - ((at - y[0]) / (y[1] - y[0])) * (bottom - top);
    this.valueAt = (pixel) => x[0] + ((pixel - left) / (right - left)) * (x[1] - x[0]);

    box.replaceChildren();
    const axes = add(box, "svg", { width, height });
    const canvas = box.appendChild(document.createElement("canvas"));
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.svg = add(box, "svg", { width, height });

    for (const [at, text] of ticks(y, 6)) {
      add(axes, "line", { class: "grid", x1: left, x2: right, y1: this.y(at), y2: this.y(at) });
      add(axes, "text", { x: left - 8, y: this.y(at) + 4, "text-anchor": "end" }, text);
    }
    let taken = -Infinity;
    for (const [at, text] of (xTicks ?? ticks(x, Math.floor(width / 70))).sort((a, b) => this.x(a[0]) - this.x(b[0]))) {
      const reach = 3.6 * text.length + 3;
      if (this.x(at) - reach < taken || this.x(at) + reach > width + 3) continue;
      taken = this.x(at) + reach;
      add(axes, "line", { class: "axis", x1: this.x(at), x2: this.x(at), y1: bottom, y2: bottom + 4 });
      add(axes, "text", { x: this.x(at), y: bottom + 18, "text-anchor": "middle" }, text);
    }
    add(axes, "line", { class: "axis", x1: left, x2: right, y1: bottom, y2: bottom });
    add(axes, "text", { class: "label", x: (left + right) / 2, y: height - 5 }, xLabel);
    add(axes, "text", { class: "label", transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` }, yLabel);
  }

  // A line through the points, broken where a value is null.
  trace(xs, ys, colour, { opacity = 1, width = 1 } = {}) {
    Object.assign(this.pen, { strokeStyle: colour, globalAlpha: opacity, lineWidth: width, lineJoin: "round" });
    this.pen.beginPath();
    ys.forEach((value, n) => value == null || this.pen[ys[n - 1] == null ? "moveTo" : "lineTo"](this.x(xs[n]), this.y(value)));
    this.pen.stroke();
  }

  // A strip of the whole height between two pixels.
  strip(parent, first, last, kind) {
    const x = Math.min(first, last);
    return add(parent, "rect", { class: kind, x, width: Math.abs(last - first), y: this.top, height: this.bottom - this.top });
  }

  pointer(event) {
    const { left, top } = this.svg.getBoundingClientRect();
    return [Math.min(Math.max(event.clientX - left, this.left), this.right), event.clientY - top];
  }
}
