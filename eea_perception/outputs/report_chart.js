// Each object's height against time, under the events.
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
let plot = null; // where the chart lies in its drawing

// Thinning may have left out the heights of the frames that can be shown, and a curve must pass through those.
const curves = run.objects.flatMap(({ id, trace }) => trace.map((line) => {
  const shots = run.shots.filter((shot) => shot.states[id] && shot.time > line[0][0] && shot.time < line.at(-1)[0]);
  return { id, points: [...line, ...shots.map((shot) => [shot.time, shot.states[id][1]])].sort((a, b) => a[0] - b[0]) };
}));

function drawChart() {
  const chart = byId("chart"), [width, height] = sizeOf(chart);
  // The scale is never so fine that noise would look like motion.
  const [, size] = extent([0.01, ...run.objects.flatMap((thing) => thing.parts.map((part) => Math.min(...part.size)))]);
  const [least, most] = extent([0, size / 2, ...run.lifts.map((lift) => lift.peak_height),
    ...curves.flatMap((curve) => extent(curve.points.map((point) => point[1])))]);
  const top = TAG_HEIGHT + 16, bottom = height - 24, right = width - 6;
  const levels = multiples(roundStep((most - least) * 24 / Math.max(bottom - top, 48)), least, most)
    .map((level) => [level, `${+(level * (run.metric ? 100 : 1)).toPrecision(6)}`]);
  const left = 10 + Math.max(...levels.map(([, text]) => widthOf(text)));
  plot = {
    bottom,
    x: (time) => left + (right - left) * clamped(time / (run.seconds || 1), 0, 1),
    y: (level) => bottom - (bottom - top) * (level - least) / (most - least),
    timeAt: (x) => run.seconds * (x - left) / (right - left),
  };
  chart.replaceChildren(
    ...levels.flatMap(([level, text]) => [svg("line", { class: "grid", x1: left, x2: right, y1: plot.y(level), y2: plot.y(level) }),
      svg("text", { x: left - 6, y: plot.y(level) + 4, "text-anchor": "end" }, text)]),
    ...timeLabels(width, height), ...eventMarks([width, height]), ...traces(), svg("g", { id: "cursor" }));
}

function timeLabels(width, height) {
  const least = (run.seconds || 1) * 70 / Math.max(width, 70);
  const step = least <= 1 ? roundStep(least) : TICK_SECONDS.find((one) => one >= least) ?? 3600 * roundStep(least / 3600);
  return multiples(step, 0, run.seconds).map((time) => {
    const text = step < 60 ? `${+time.toPrecision(6)} s` : `${time / 60} min`, half = widthOf(text) / 2;
    return svg("text", { x: clamped(plot.x(time), half, width - half), y: height - 5, "text-anchor": "middle" }, text);
  });
}

// Those that were lifted lie over those that only rested.
function traces() {
  const wasLifted = ({ id }) => run.lifts.some((lift) => lift.object === id || wholeOf(lift.object) === id);
  return [...curves].sort((a, b) => wasLifted(a) - wasLifted(b)).map(({ id, points }) => svg("polyline", {
    class: `trace ${wasLifted({ id }) ? "" : "unlifted"}`, "data-object": id, stroke: inkOf(id),
    points: [points[0], ...points].map(([time, level]) => [plot.x(time), plot.y(level)]),
  }));
}

// A tick for each, and its name where there is room: lifts first, then other motion.
function eventMarks(size) {
  const rank = (event) => (event.type === "lift") + event.isMotion + 3 * event.objects.includes(singled);
  const taken = [], marks = [];
  for (const event of [...run.events].sort((a, b) => rank(b) - rank(a))) {
    const id = event.objects.at(-1), x = plot.x(event.onset), text = run.objects.length > 1 ? `${id}: ${event.type}` : event.type;
    const told = svg("title", {}, `${eventText(event)}: ${event.objects.map(nameOf).join(" and ")}, ${clock(event.onset)}`);
    const reach = { x1: x, x2: x, y1: TAG_HEIGHT + 1, y2: TAG_HEIGHT + (event.isMotion ? 11 : 6) };
    marks.unshift(svg("line", { class: "mark", "data-object": id, stroke: inkOf(id), ...reach }, told));
    const room = roomFor(text, [x, 0], size), [left, right] = room[0];
    // Many appear at once, and to name one of them would mislead.
    if ((event.type === "appear" && run.objects.length > 1) || taken.some(([from, to]) => left < to + 3 && right > from - 3)) continue;
    taken.push(room[0]);
    marks.push(tagAt(id, text, room));
  }
  return marks;
}

function drawCursor(shot) {
  const x = plot.x(shot.time), raised = Object.entries(shot.states).filter(([, [state]]) => isRaised(state));
  byId("cursor").replaceChildren(svg("line", { x1: x, x2: x, y1: TAG_HEIGHT + 2, y2: plot.bottom + 4 }),
    ...raised.map(([id, [, level]]) => svg("circle", { "data-object": id, cx: x, cy: plot.y(level), r: 4.5, fill: inkOf(id) })));
}
