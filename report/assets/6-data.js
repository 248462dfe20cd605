// prepare turns the packed data into what the rows draw.
function prepare(data) {
  fillLists(data, "faults", "findings", "events");
  for (const fault of data.faults) for (const key of ["windows", "hits"]) fault[key] = spans(fault[key]);
  for (const group of data.groups) {
    fillLists(group, "topics", "lanes", "partitions", "rebalances", "notes");
    for (const key of ["pauses", "lag"]) group[key] = spans(group[key]);
    group.lanes.forEach((lane, index) => {
      fillLists(lane, "memberships", "marks");
      Object.assign(lane, { index, states: spans(lane.states), owns: spans(lane.owns) });
      lane.captions = captionRoom(lane.owns, lane.states);
    });
    for (const partition of group.partitions) {
      for (const key of ["grants", "claims", "overlaps", "pauses", "commits", "failed"]) partition[key] = spans(partition[key]);
      partition.captions = captionRoom(partition.grants, partition.pauses);
      Object.assign(partition, { mainOwner: mainOwner(partition.grants), violations: [] });
    }
  }
  for (const finding of data.findings.filter((f) => f.violation)) {
    const partition = data.groups[finding.group]?.partitions.find((p) => p.name === finding.partition);
    partition?.violations.push({ from: finding.at, to: finding.at, finding });
  }
  return data;
}

// mainOwner returns the lane with the longest grant. Nobody sorts last.
function mainOwner(grants) {
  const longest = grants.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a), grants[0]);
  return longest?.value >= 0 ? longest.value : Number.MAX_SAFE_INTEGER;
}

// countPaused returns how many of the partitions a rebalance has paused, over time.
function countPaused(partitions) {
  const edges = partitions.flatMap((p) => p.pauses.filter((pause) => pause.value).flatMap(({ from, to }) => [[from, 1], [to, -1]]));
  let value = 0;
  return edges.sort((a, b) => a[0] - b[0])
    .map(([from, change], i) => ({ from, to: edges[i + 1]?.[0] ?? from, value: (value += change) }))
    .filter((step) => step.to > step.from);
}

function fillLists(object, ...keys) {
  for (const key of keys) object[key] ??= [];
}

// withPauses widens a rebalance to take in the pauses that it overlaps.
function withPauses(group, rebalance) {
  let { from, to } = rebalance;
  for (const { pauses } of group.partitions) {
    for (const pause of pauses) {
      if (pause.from <= rebalance.to && pause.to >= rebalance.from) [from, to] = [Math.min(from, pause.from), Math.max(to, pause.to)];
    }
  }
  return [from, to];
}

// captionRoom finds where grants can be labelled: the stretches that no pause
// covers. A brief gap does not call for a new label.
function captionRoom(grants, pauses) {
  const free = [];
  const add = (from, to, value) => {
    const last = free.at(-1);
    if (last?.value === value && from - last.to < 50e3) last.to = to;
    else if (to > from) free.push({ from, to, value });
  };
  let next = 0;
  for (const grant of grants) {
    let from = grant.from;
    while (next < pauses.length && pauses[next].to <= from) next++;
    for (let i = next; i < pauses.length && pauses[i].from < grant.to; i++) {
      if (pauses[i].from > from) add(from, pauses[i].from, grant.value);
      from = pauses[i].to;
    }
    if (grant.to > from) add(from, grant.to, grant.value);
  }
  return free.sort((a, b) => a.from - b.from);
}
