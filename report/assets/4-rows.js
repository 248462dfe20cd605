// What each kind of row draws, and what it says under the pointer.

const during = (s) => `${stamp(s.from)} to ${stamp(s.to)} (${duration(s.to - s.from)})`;
const PAUSES = ["Paused", "Paused by a rebalance"];
const STATES = ["joining", "syncing", "revoking", "away"];
const MARKS = {
  started: ["start", "ink"], stopped: ["stop", "ink"], lost: ["cross", "bad"],
  refused: ["dot", "bad"], note: ["dot", "ink"], fault: ["bolt", "ink"],
};

function axisRow() {
  return {
    label: "",
    draw(pen) {
      for (const tick of pen.view.ticks()) {
        const x = pen.view.x(tick.time);
        pen.text(tick.label, x, pen.theme.soft, x < pen.view.left + 24 ? "left" : x > pen.view.right - 24 ? "right" : "center");
      }
    },
  };
}

// labelled writes each item's label beside its start, as far as the next item.
function labelled(pen, items, offset, colour) {
  const starts = [];
  pen.each(items, (item, x) => starts.push([item, x]));
  starts.forEach(([item, x], i) => {
    const room = (starts[i + 1]?.[1] ?? pen.view.right) - x - offset - 6;
    const before = x - offset - (starts[i - 1]?.[1] ?? pen.view.left);
    const width = pen.ctx.measureText(item.label).width;
    if (width > room && !starts[i + 1] && before > width + (i ? 160 : 0)) pen.text(item.label, x - offset, colour, "right");
    else pen.text(pen.fit(item.label, room), x + offset, colour);
  });
}

// Triggers take turns over several rows, so that close ones can still be read.
function rebalanceRows(group, show) {
  const rows = clamp(Math.ceil(group.rebalances.length / 2), 1, 3);
  return Array.from({ length: rows }, (_, row) => {
    const mine = group.rebalances.filter((_, i) => i % rows === row);
    const near = (pointer) => under(mine, pointer)[0] ?? mine.findLast((r) => r.from <= pointer.time && pointer.time < r.from + 25 * pointer.slack);
    return {
      label: row ? "" : "Rebalances",
      draw(pen) {
        pen.each(mine, (_, x, width) => {
          pen.bar(x, width, pen.theme.rebalance, 0.85, 1);
          pen.bar(x, 2, pen.theme.rebalance);
        });
        labelled(pen, mine, 6, pen.theme.ink);
      },
      tip(pointer) {
        const r = near(pointer);
        return r ? [`Rebalance: ${r.label}`, during(r), ...r.details, "Click to zoom in"] : [];
      },
      click(pointer) {
        const r = near(pointer);
        if (r) show(r);
      },
    };
  });
}

function markRow(label, marks) {
  return {
    label,
    draw(pen) {
      drawMarks(pen, marks);
      labelled(pen, marks, 8, pen.theme.ink);
    },
    tip: (pointer) => markTips(marks, pointer),
  };
}

function drawMarks(pen, marks) {
  pen.each(marks, (mark, x) => pen.glyph(MARKS[mark.kind][0], x, pen.theme[MARKS[mark.kind][1]]));
}

const markTips = (marks, pointer) => under(marks, pointer).map((m) => `${stamp(m.from)} ${m.label}`);

function faultRow(fault) {
  return {
    label: fault.name,
    draw(pen) {
      pen.each(fault.windows, (_, x, width) => pen.bar(x, width, pen.theme.warn, 0.4, 0.6));
      pen.each(fault.hits, (_, x) => pen.glyph("bolt", x, pen.theme.ink));
    },
    tip: (pointer) => [
      `Fault ${fault.name}`, fault.description, fault.count ? `Fired ${plural(fault.count, "time")}` : "Never fired",
      ...under(fault.windows, pointer).map((w) => `In place ${during(w)}`),
      ...under(fault.hits, pointer).map((hit) => `Fired at ${stamp(hit.from)}`),
    ],
  };
}

function findingRow(label, shape, colour, findings, select) {
  const points = findings.map((f) => ({ from: f.at, to: f.at, label: f.label, finding: f })).sort((a, b) => a.from - b.from);
  return {
    label,
    draw(pen) {
      pen.each(points, (_, x) => pen.glyph(shape, x, pen.theme[colour]));
      labelled(pen, points, 10, pen.theme[colour]);
    },
    tip: (pointer) => under(points, pointer).flatMap((p) => [p.label, p.finding.message]),
    click: (pointer) => under(points, pointer).slice(0, 1).forEach((p) => select(p.finding)),
  };
}

function memberRow(lane, marked, toggle) {
  const [fill, ink] = ownerColours(lane.index);
  return {
    label: lane.name, swatch: fill, marked,
    draw(pen) {
      pen.each(lane.memberships, (_, x, width) => pen.bar(x, width, fill, 0.4, 0.6));
      pen.each(lane.owns, (_, x, width) => pen.bar(x, width, fill));
      pen.each(lane.captions, ({ value }, x, width) => pen.caption([`owns ${count(value)}`, count(value)], x + 5, width - 5, ink));
      pen.each(lane.states, ({ from, to, value }, x, width) => {
        pen.bar(x, width, pen.hatch);
        pen.caption([`${STATES[value]} ${duration(to - from)}`, STATES[value]], x + 5, width - 5, pen.theme.ink, pen.theme.paper);
      });
      drawMarks(pen, lane.marks);
    },
    tip: (pointer) => [
      lane.name,
      ...under(lane.memberships, pointer).map((m) => `Member ${m.label}, ${during(m)}`),
      ...under(lane.owns, pointer).map((o) => `Owns ${plural(o.value, "partition")}`),
      ...under(lane.states, pointer).map((s) => `Is ${STATES[s.value]}, ${during(s)}`),
      ...markTips(lane.marks, pointer),
    ],
    click: toggle,
  };
}

// A crowded row is too thin for its partition's name, and goes by its main owner's.
function partitionRow(partition, group, { marked, isChosen, crowded }) {
  const owner = (lane) => group.lanes[lane]?.name ?? "several owners";
  const drawPauses = (pen) => pen.each(partition.pauses, ({ value }, x, width) => {
    // Among so many rows, gaps that no rebalance caused would drown those that one did.
    pen.ctx.globalAlpha = crowded && !value ? 0.3 : 1;
    pen.bar(x, width, crowded && !value ? pen.theme.veil : pen.hatch);
    pen.ctx.globalAlpha = 1;
  });
  const drawDetail = (pen) => {
    pen.each(partition.claims, (claim, x, width) => pen.bar(x, width, ownerColours(claim.value)[0], 0, 0.2));
    pen.each(partition.overlaps, (grant, x, width) => pen.bar(x, width, ownerColours(grant.value)[0], 0, 0.5));
    if (!pen.roomy) return;
    pen.each(partition.commits, (_, x) => pen.bar(x, 1, "#000a", 0.82, 1));
    pen.each(partition.captions, ({ value }, x, width) => {
      pen.caption([owner(value)], x, width, isChosen(value) ? ownerColours(value)[1] : pen.theme.soft);
    });
    pen.each(partition.pauses, (pause, x, width) => {
      const length = duration(pause.to - pause.from);
      pen.caption([`paused ${length}`, length], x, width, pen.theme.ink, pen.theme.paper);
    });
    pen.each(partition.overlaps, (grant, x, width) => pen.caption([`also granted to ${owner(grant.value)}`, "two owners"], x, width, pen.theme.bad, pen.theme.paper));
    pen.each(partition.failed, (_, x) => pen.glyph("dot", x, pen.theme.bad));
  };
  const drawViolations = (pen) => pen.each(partition.violations, (_, x) => pen.glyph("diamond", x, pen.theme.bad, 1));
  return {
    label: crowded ? group.lanes[partition.mainOwner]?.name ?? "" : partition.name, marked,
    draw(pen) {
      pen.each(partition.grants, (grant, x, width) => {
        pen.ctx.globalAlpha = isChosen(grant.value) ? 1 : 0.2;
        pen.bar(x, width, ownerColours(grant.value)[0]);
      });
      pen.ctx.globalAlpha = 1;
    },
    layers: [drawPauses, drawDetail, drawViolations],
    tip(pointer) {
      const grants = under(partition.grants, pointer).map((g) => `Owned by ${owner(g.value)}, ${during(g)}`);
      const commit = partition.commits.findLast((c) => c.from <= pointer.time + pointer.slack);
      return [
        partition.name, ...(grants.length ? grants : ["No owner"]),
        ...under(partition.claims, pointer).map((c) => `${owner(c.value)} has lost it but not let go, ${during(c)}`),
        ...under(partition.pauses, pointer).map((p) => `${PAUSES[p.value]}, ${during(p)}`),
        ...under(partition.failed, pointer).map((c) => `Commit of ${c.value} at ${stamp(c.from)} did not succeed`),
        ...under(partition.violations, pointer).map((v) => v.finding.message),
        commit && `Offset ${commit.value} committed at ${stamp(commit.from)}`,
      ];
    },
  };
}

function stoppedRow(group) {
  return {
    label: "All paused",
    draw: (pen) => pen.each(group.pauses, (pause, x, width) => {
      pen.bar(x, width, pen.theme.ink, 0.1, 0.9);
      pen.caption([duration(pause.to - pause.from)], x, width, pen.theme.paper);
    }),
    tip: (pointer) => under(group.pauses, pointer).map((p) => `No partition is fetched, ${during(p)}`),
  };
}

// areaRow charts how many of something there are over time.
function areaRow(label, steps, colour, noun, meaning) {
  return {
    label,
    draw(pen) {
      let peak = 0;
      pen.each(steps, ({ value }) => (peak = Math.max(peak, value)));
      pen.each(steps, ({ value }, x, width) => value > 0 && pen.bar(x, width, pen.theme[colour], 1 - (0.75 * value) / peak, 1));
      pen.bar(pen.view.left, pen.view.right - pen.view.left, pen.theme.line, 1, 1);
      pen.height = 16;
      pen.text(`peak in view: ${plural(peak, noun)} ${meaning}`, pen.view.right, pen.theme.soft, "right");
    },
    tip: (pointer) => under(steps, pointer).map((s) => `${plural(s.value, noun)} ${meaning}`),
  };
}

const lagRow = (group) => areaRow("Lag", group.lag, "lag", "record", "not yet committed");
const pausedRow = (partitions) => areaRow("Paused", countPaused(partitions), "rebalance", "partition", "paused by a rebalance");
