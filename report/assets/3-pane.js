// Pane is a list of rows on one canvas, which is only as tall as the part on
// show. A row is {label, draw(pen)}, and may have swatch, tip(pointer),
// click(pointer), marked, and layers: more to draw, each over every row, so that
// rows that share a pixel hide nothing of note.
class Pane {
  constructor(scroller, timeline) {
    Object.assign(this, { scroller, timeline, rows: [], rowHeight: 20, height: 0 });
    this.canvas = scroller.querySelector("canvas");
    this.spacer = scroller.appendChild(element("div", ""));
    scroller.addEventListener("scroll", () => timeline.redraw());
  }

  setRows(rows, rowHeight, maxHeight = Infinity) {
    Object.assign(this, { rows, rowHeight, height: Math.min(Math.round(rows.length * rowHeight), maxHeight) });
    this.scroller.style.height = this.canvas.style.height = `${this.height}px`;
    this.spacer.style.height = `${Math.round(rows.length * rowHeight) - this.height}px`;
  }

  reveal(index) {
    if (index >= 0) this.scroller.scrollTop = (index + 0.5) * this.rowHeight - this.height / 2;
  }

  rowAt(y) { return this.rows[Math.floor((y + this.scroller.scrollTop) / this.rowHeight)]; }

  draw() {
    const { canvas, height, timeline: { view, theme } } = this;
    const width = this.scroller.clientWidth;
    if (!width || !height) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const ctx = canvas.getContext("2d");
    ctx.scale(devicePixelRatio, devicePixelRatio);
    const pen = new Pen(ctx, view, theme);
    this.drawLabels(pen);
    ctx.beginPath();
    ctx.rect(view.left - 6, 0, view.right - view.left + 12, height);
    ctx.clip();
    this.timeline.drawBehind(Object.assign(pen, { y: 0, height }));
    this.eachVisible(pen, (row) => row.draw(pen));
    for (let i = 0; i < (this.rows[0].layers?.length ?? 0); i++) this.eachVisible(pen, (row) => row.layers[i](pen));
    if (this !== this.timeline.panes.axis) this.timeline.drawInFront(Object.assign(pen, { y: 0, height }));
  }

  eachVisible(pen, visit) {
    const top = Math.round(this.scroller.scrollTop);
    const last = Math.min(this.rows.length, Math.ceil((top + this.height) / this.rowHeight));
    for (let i = Math.floor(top / this.rowHeight); i < last; i++) {
      Object.assign(pen, { y: Math.floor(i * this.rowHeight) - top, height: this.rowHeight });
      visit(this.rows[i], i);
    }
  }

  // Thin rows share their labels: one in every few has its own.
  drawLabels(pen) {
    const { view, theme } = pen;
    const every = roundUp(Math.max(13 / this.rowHeight, 1));
    this.eachVisible(pen, (row, i) => {
      if (row.swatch) pen.bar(view.left - 14, 6, row.swatch);
      if (row.marked) pen.bar(0, 3, theme.bad);
      if (i % every) return;
      pen.height = Math.max(pen.height, 13);
      if (pen.y + pen.height > this.height && every > 1) return;
      pen.text(pen.fit(row.label, view.left - 26, 6), view.left - 19, row.marked ? theme.bad : theme.ink, "right");
    });
  }
}
