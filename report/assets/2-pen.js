// Okabe and Ito's colours, then some of Paul Tol's: both sets stay apart under
// the common kinds of colour blindness. Red is left for violations. Colours
// repeat in a large group, so bars carry names too.
const OWNERS = [
  ["#0072b2", "#fff"], ["#e69f00", "#000"], ["#009e73", "#000"], ["#cc79a7", "#000"], ["#56b4e9", "#000"],
  ["#f0e442", "#000"], ["#5b4bb7", "#fff"], ["#999933", "#000"], ["#882255", "#fff"], ["#99ddcc", "#000"],
];
const SEVERAL_OWNERS = ["#8a8f98", "#000"];
const ownerColours = (lane) => (lane < 0 ? SEVERAL_OWNERS : OWNERS[lane % OWNERS.length]);

// readTheme resolves the style sheet's colours for the canvas.
function readTheme(root) {
  const probe = root.appendChild(element("span", ""));
  const theme = {};
  for (const name of ["paper", "ink", "soft", "line", "band", "rebalance", "bad", "warn", "veil", "lag"]) {
    probe.style.color = `var(--${name})`;
    theme[name] = getComputedStyle(probe).color;
  }
  theme.font = getComputedStyle(probe).fontFamily;
  probe.remove();
  theme.hatch = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const ctx = theme.hatch.getContext("2d");
  ctx.fillStyle = theme.veil;
  ctx.fillRect(0, 0, 6, 6);
  ctx.fillStyle = theme.soft;
  ctx.globalAlpha = 0.6;
  for (let i = 0; i < 6; i++) ctx.fillRect(5 - i, i, 1, 1);
  return theme;
}

// Pen draws one row at a time: y and height are the row's.
class Pen {
  constructor(ctx, view, theme) {
    Object.assign(this, { ctx, view, theme, y: 0, height: 0, hatch: ctx.createPattern(theme.hatch, "repeat") });
    ctx.font = `11px ${theme.font}`;
    ctx.textBaseline = "middle";
  }

  get roomy() { return this.height >= 13; }

  // each calls draw(span, x, width) for the spans in view, which are ordered by
  // their start, leaving out slivers that fall on a pixel already drawn.
  each(all, draw) {
    const { view } = this;
    let lastSliver = -1;
    for (const span of all) {
      if (span.from > view.to) break;
      if (span.to < view.from) continue;
      const x = Math.round(Math.max(view.left, view.x(span.from)));
      const width = Math.round(Math.min(view.right, view.x(span.to))) - x;
      if (width < 1 && x === lastSliver) continue;
      if (width < 1) lastSliver = x;
      draw(span, x, Math.max(width, 1));
    }
  }

  // bar fills the part of the row between two fractions of its height.
  bar(x, width, fill, top = 0, bottom = 1) {
    const inset = this.roomy ? 1 : 0;
    const inner = this.height - 2 * inset - (!this.roomy && this.height > 4 ? 1 : 0);
    this.ctx.fillStyle = fill;
    this.ctx.fillRect(x, this.y + inset + Math.round(inner * top), width, Math.max(1, Math.round(inner * (bottom - top))));
  }

  // fit shortens text to a width, or to nothing if too little would be left.
  fit(text, width, keepEnd = 0) {
    if (width < 12) return "";
    const full = this.ctx.measureText(text).width;
    if (full <= width) return text;
    const letters = [...text];
    const room = Math.floor((letters.length * width) / full) - 2;
    if (room < keepEnd + 2) return "";
    return letters.slice(0, room - keepEnd).join("") + "…" + letters.slice(letters.length - keepEnd).join("");
  }

  text(text, x, colour, align = "left") {
    this.ctx.fillStyle = colour;
    this.ctx.textAlign = align;
    this.ctx.fillText(text, x, this.y + this.height / 2 + 0.5);
  }

  // caption writes the first of the texts that fits whole inside a bar.
  caption(texts, x, width, colour, backing) {
    if (!this.roomy || width < 14) return;
    const text = texts.find((t) => this.ctx.measureText(t).width <= width - 8);
    if (!text) return;
    if (backing) this.bar(x + 2, this.ctx.measureText(text).width + 4, backing, 0.15, 0.85);
    this.text(text, x + 4, colour);
  }

  // glyph draws one of SHAPES, edged so that it shows on any bar.
  glyph(shape, x, colour, size = clamp(this.height / 20, 0.5, 1)) {
    const { ctx } = this;
    ctx.save();
    ctx.translate(x, this.y + this.height / 2);
    ctx.scale(size, size);
    Object.assign(ctx, { lineWidth: 3, lineJoin: "round", strokeStyle: this.theme.paper, fillStyle: colour });
    ctx.stroke(SHAPES[shape]);
    ctx.fill(SHAPES[shape]);
    ctx.restore();
  }
}

const SHAPES = {
  start: new Path2D("M-3-5 5 0-3 5z"),
  stop: new Path2D("M-4-4h8v8h-8z"),
  cross: new Path2D("M-5-3-3-5 0-2 3-5 5-3 2 0 5 3 3 5 0 2-3 5-5 3-2 0z"),
  dot: new Path2D("M-2.5 0a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0"),
  bolt: new Path2D("M2-7-4 1h3l-1 6 6-8h-3z"),
  diamond: new Path2D("M0-6 6 0 0 6-6 0z"),
  triangle: new Path2D("M0-5 5 4h-10z"),
};
