// Times are microseconds since the run began. Users' text reaches the page only
// through textContent and the canvas, never as markup.

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const count = (n) => n.toLocaleString("en-US");
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const stamp = (t, digits = 3) => `${(t / 1e6).toFixed(digits)}s`;

// roundUp returns the next of 1, 2, 5, 10, 20 and so on.
function roundUp(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((n) => n * power >= rough);
}

function duration(t) {
  if (t < 1e3) return `${Math.round(t)}µs`;
  if (t < 999.5e3) return `${+(t / 1e3).toPrecision(3)}ms`;
  return `${+(t / 1e6).toFixed(2)}s`;
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// spans undoes track.MarshalJSON: triples of a step from the last start, a
// length and a value.
function spans(packed) {
  const all = [];
  for (let i = 0, from = 0; i < packed.length; i += 3) {
    from += packed[i];
    all.push({ from, to: from + packed[i + 1], value: packed[i + 2] });
  }
  return all;
}

// under returns the spans that the pointer is on, or close to.
function under(all, { time, slack }) {
  const exact = all.filter((s) => s.from <= time && time <= s.to);
  return exact.length ? exact : all.filter((s) => s.from - slack <= time && time <= s.to + slack).slice(0, 4);
}

// View is the stretch of time on show, and its place across the canvases.
class View {
  constructor(end, changed) {
    Object.assign(this, { end: Math.max(end, 1000), changed, from: 0, left: 0, right: 1 });
    this.to = this.end;
  }

  get length() { return this.to - this.from; }
  x(time) { return this.left + ((time - this.from) / this.length) * (this.right - this.left); }
  time(x) { return this.from + ((x - this.left) / (this.right - this.left)) * this.length; }

  show(from, to) {
    const length = clamp(to - from, 100, this.end);
    this.from = clamp(from, 0, this.end - length);
    this.to = this.from + length;
    this.changed();
  }

  // frame shows an interval with some of what came before and after.
  frame(from, to) {
    const margin = Math.max((to - from) * 0.35, Math.min(this.end / 20, 100e3));
    this.show(Math.max(0, from - margin), Math.min(this.end, to + margin));
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    factor = Math.max(factor, 100 / this.length);
    this.show(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  pan(by) { this.show(this.from + by, this.to + by); }

  ticks() {
    const step = roundUp((this.length * 90) / (this.right - this.left));
    const digits = Math.max(0, 6 - Math.floor(Math.log10(step)));
    const ticks = [];
    for (let t = Math.ceil(this.from / step) * step; t <= this.to; t += step) ticks.push({ time: t, label: stamp(t, digits) });
    return ticks;
  }
}
