const EVENTS_LISTED = 200;

// Timeline is the interactive part of one run's report.
class Timeline {
  constructor(root, data) {
    Object.assign(this, { root, data, finding: null, frame: 0, theme: readTheme(root) });
    this.view = new View(data.end, () => this.redraw());
    this.panes = {};
    for (const scroller of root.querySelectorAll("[data-pane]")) {
      const pane = (this.panes[scroller.dataset.pane] = new Pane(scroller, this));
      watchPointer(pane, this.view, this.part("tooltip"));
    }
    watchControls(this);
    this.watchPage();
    this.part("group").append(...data.groups.map((group, i) => new Option(group.name, i)));
    const busiest = data.groups.reduce((a, b) => (b.rebalances.length > a.rebalances.length ? b : a));
    this.showGroup(data.groups[data.findings.find((f) => f.violation)?.group] ?? busiest);
    this.draw();
  }

  part(name) { return this.root.querySelector(`.${name}`); }

  watchPage() {
    this.part("group").addEventListener("change", (event) => this.showGroup(this.data.groups[event.target.value]));
    for (const name of ["topic", "member", "rows"]) this.part(name).addEventListener("change", () => this.layOut());
    this.part("events").addEventListener("toggle", () => this.redraw());
    this.root.addEventListener("click", (event) => {
      const { finding, rebalance, group, at } = event.target.closest("[data-finding], [data-rebalance], [data-at]")?.dataset ?? {};
      if (finding) this.select(this.data.findings[finding]);
      else if (rebalance) this.showRebalance(this.data.groups[group], +rebalance);
      else if (at) this.view.frame(+at, +at);
      else return;
      this.part("timeline").scrollIntoView({ block: "start" });
    });
    new ResizeObserver(() => this.redraw()).observe(this.part("panes"));
    document.addEventListener("themechange", () => {
      this.theme = readTheme(this.root);
      this.redraw();
    });
  }

  showGroup(group) {
    this.group = group;
    this.rebalance = null;
    this.part("group").value = this.data.groups.indexOf(group);
    const offer = (name, all, choices) => this.part(name).replaceChildren(new Option(all, -1), ...choices.map((text, i) => new Option(text, i)));
    offer("topic", "All topics", group.topics);
    offer("member", "All members", group.lanes.map((lane) => lane.name));
    this.layOut();
  }

  // layOut gives each pane the rows that pass the filters.
  layOut() {
    const { group, data, panes } = this;
    const [topic, member] = [+this.part("topic").value, +this.part("member").value];
    const isChosen = (lane) => member < 0 || lane === member;
    const finding = this.finding?.group === data.groups.indexOf(group) ? this.finding : null;
    const choose = (lane) => () => {
      this.part("member").value = member < 0 ? lane.index : -1;
      this.layOut();
    };
    const members = group.lanes.filter((lane) => isChosen(lane.index)).map((lane) => memberRow(lane, lane.client === finding?.client, choose(lane)));
    const shown = group.partitions.filter((p) => (topic < 0 || p.topic === topic) && (member < 0 || p.grants.some((g) => g.value === member)));
    const fit = (rows, room) => (this.part("rows").value === "tall" ? 20 : Math.min(Math.floor(room / rows.length) || room / rows.length, 20));
    // In order of name, thin rows are a blur. In order of owner they form bands, and what moved stands out.
    const crowded = fit(shown, 500) < 4;
    if (crowded) shown.sort((a, b) => a.mainOwner - b.mainOwner);
    this.part("order").hidden = !crowded;
    const partitions = shown.map((p) => partitionRow(p, group, { marked: p.name === finding?.partition, isChosen, crowded }));
    const rebalances = rebalanceRows(group, (r) => this.showRebalance(group, r.from));
    const notes = group.notes.length ? [markRow("Changes", group.notes)] : [];
    panes.axis.setRows([axisRow(), ...this.findingRows(), ...rebalances, ...notes], 20);
    panes.faults.setRows(data.faults.map(faultRow), 18, 108);
    panes.members.setRows(members, fit(members, 200), 200);
    panes.partitions.setRows(partitions, fit(partitions, 500), 500);
    panes.stopped.setRows(group.pauses.length ? [stoppedRow(group)] : [], 18);
    panes.lag.setRows([crowded && pausedRow(shown), group.lag.length && lagRow(group)].filter(Boolean), 60);
    for (const pane of Object.values(panes)) pane.scroller.parentElement.hidden = !pane.rows.length;
    this.redraw();
  }

  findingRows() {
    const mine = this.data.findings.filter((f) => f.group < 0 || this.data.groups[f.group] === this.group);
    return [[true, "Violations", "diamond", "bad"], [false, "Hazards", "triangle", "warn"]].flatMap(([violation, ...look]) => {
      const findings = mine.filter((f) => f.violation === violation);
      return findings.length ? [findingRow(...look, findings, (f) => this.select(f))] : [];
    });
  }

  // select shows a finding's evidence, and brings its time and rows into view.
  select(finding) {
    this.finding = finding;
    const source = this.root.querySelector(`[data-evidence="${this.data.findings.indexOf(finding)}"]`);
    this.part("evidence").replaceChildren(...source.cloneNode(true).childNodes);
    this.part("evidence").hidden = false;
    this.part("rows").value = "tall";
    this.showGroup(this.data.groups[finding.group] ?? this.group);
    for (const pane of Object.values(this.panes)) pane.reveal(pane.rows.findIndex((row) => row.marked));
    this.view.frame(Math.min(finding.at, ...finding.evidence), Math.max(finding.at, ...finding.evidence));
  }

  showRebalance(group, from) {
    if (group !== this.group) this.showGroup(group);
    this.rebalance = group.rebalances.findLast((r) => r.from <= from);
    if (this.rebalance) this.view.frame(...withPauses(group, this.rebalance));
  }

  stepRebalance(step) {
    const all = this.group.rebalances;
    const current = all.indexOf(this.rebalance);
    const target = all.at(current < 0 ? Math.min(step, 0) : (current + step) % all.length);
    if (target) this.showRebalance(this.group, target.from);
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { view, group, panes } = this;
    const width = this.part("panes").clientWidth;
    // The right margin is for scroll bars, which only some panes have.
    Object.assign(view, { left: Math.round(clamp(width / 7, 90, 170)), right: Math.max(width - 22, 200) });
    this.frame = 0;
    for (const pane of Object.values(panes)) pane.draw();
    const digits = view.length < 20e3 ? 6 : 3;
    this.part("status").textContent = `${stamp(view.from, digits)} to ${stamp(view.to, digits)} of ${stamp(this.data.end)}` +
      ` · ${count(panes.members.rows.length)} of ${plural(group.lanes.length, "member")}` +
      ` · ${count(panes.partitions.rows.length)} of ${plural(group.partitions.length, "partition")}`;
    if (this.part("events").open) this.listEvents();
  }

  drawBehind(pen) {
    pen.ctx.fillStyle = pen.theme.band;
    pen.each(this.group.rebalances, (_, x, width) => pen.ctx.fillRect(x, 0, width, pen.height));
  }

  drawInFront(pen) {
    const rule = (x) => pen.ctx.fillRect(x, 0, 1, pen.height);
    pen.ctx.fillStyle = pen.theme.rebalance;
    let last = -Infinity;
    // Rules any closer than this would hide the rows.
    pen.each(this.group.rebalances, (r, x) => {
      if (r.from >= this.view.from && x - last > 8) rule(x);
      last = x;
    });
    pen.ctx.fillStyle = pen.theme.bad;
    for (const at of this.finding?.evidence ?? []) rule(Math.round(this.view.x(at)));
  }

  listEvents() {
    const { view, group } = this;
    const client = group.lanes[this.part("member").value]?.client;
    const inView = this.data.events.filter((e) => view.from <= e.at && e.at <= view.to &&
      (!e.group || e.group === group.name) && (!client || !e.client || e.client === client));
    const rows = inView.slice(0, EVENTS_LISTED).map((e) => {
      const row = element("tr", "", this.finding?.seqs.includes(e.seq) ? "cited" : "");
      row.append(...[stamp(e.at), `#${e.seq}`, e.text].map((text) => element("td", text)));
      return row;
    });
    this.part("events tbody").replaceChildren(...rows);
    this.part("events caption").textContent = inView.length > rows.length
      ? `The first ${rows.length} of ${count(inView.length)} events in view. Zoom in for the rest.`
      : `${plural(rows.length, "event")} in view.`;
  }
}
