// watchPointer lets a pane be dragged, zoomed, clicked and hovered over. A plain
// turn of the wheel is left to scroll the page.
function watchPointer(pane, view, tooltip) {
  const { canvas } = pane;
  const pointerAt = (event) => ({ time: view.time(event.offsetX), slack: view.time(5) - view.time(0) });
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { x: event.clientX, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (drag && (drag.moved || Math.abs(event.clientX - drag.x) > 3)) {
      view.pan(view.time(drag.x) - view.time(event.clientX));
      drag = { x: event.clientX, moved: true };
      return showTooltip(tooltip, [], event);
    }
    const row = pane.rowAt(event.offsetY);
    showTooltip(tooltip, (event.offsetX < view.left - 6 ? [row?.label] : row?.tip?.(pointerAt(event))) ?? [], event);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) pane.rowAt(event.offsetY)?.click?.(pointerAt(event));
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerleave", (event) => showTooltip(tooltip, [], event));
  canvas.addEventListener("dblclick", (event) => view.zoom(event.shiftKey ? 2 : 0.5, view.time(event.offsetX)));
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) view.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), view.time(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.pan(view.time(event.deltaX) - view.time(0));
    else return;
    event.preventDefault();
  }, { passive: false });
}

function showTooltip(tooltip, lines, { clientX, clientY }) {
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => element("div", line)));
  tooltip.hidden = !tooltip.firstChild;
  const place = (at, size, limit) => `${Math.max(0, at + 14 + size < limit ? at + 14 : at - 14 - size)}px`;
  tooltip.style.left = place(clientX, tooltip.offsetWidth, innerWidth - 16);
  tooltip.style.top = place(clientY, tooltip.offsetHeight, innerHeight);
}

function watchControls(timeline) {
  const { view } = timeline;
  const actions = {
    in: () => view.zoom(0.5),
    out: () => view.zoom(2),
    all: () => view.show(0, view.end),
    earlier: () => view.pan(-view.length / 5),
    later: () => view.pan(view.length / 5),
    previous: () => timeline.stepRebalance(-1),
    next: () => timeline.stepRebalance(1),
  };
  const keys = { "+": "in", "=": "in", "-": "out", 0: "all", ArrowLeft: "earlier", ArrowRight: "later", p: "previous", n: "next" };
  for (const button of timeline.root.querySelectorAll("[data-action]")) button.addEventListener("click", actions[button.dataset.action]);
  timeline.part("panes").addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    actions[keys[event.key]]();
    event.preventDefault();
  });
}
