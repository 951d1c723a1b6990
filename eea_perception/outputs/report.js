const MOTION = ["lift", "place", "drop", "slide"];
const INKS = ["#2b7bd6", "#12a07c", "#b05cd1", "#d9536f", "#7f8c1f", "#1b9db8", "#c7701c", "#78808c"];
const UP_FROM = { parameter: "the up parameter", tf: "TF", surface: "the support surface", level: "a camera taken to be level" };
const CHART = { left: 70, right: 1082, top: 34, bottom: 166 };
const VIEW = { width: 420, height: 225 };

const unit = run.metric ? "mm" : "units";
const amount = (metres) => String(run.metric ? Math.round(1000 * metres) : +metres.toPrecision(3));
const length = (metres) => `${amount(metres)} ${unit}`;
const clock = (s) => run.seconds < 120 ? `${s.toFixed(2)} s` : `${Math.floor(s / 60)} min ${(s % 60).toFixed(1)} s`;
const rgb = (colour, gain = 1) => `rgb(${colour.map((c) => Math.round(255 * c * gain)).join(" ")})`;
const dot = (colour, kind = "") => html("span", { class: `dot ${kind}`, style: `background: ${colour}` });
const inkOf = (thing) => INKS[run.objects.indexOf(thing) % INKS.length];
const nameOf = (id) => {
  const name = run.objects.find((thing) => thing.id === id)?.name;
  return name ? `${name} (${id})` : `object ${id}`;
};
const extent = (values) => values.reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);
const roundStep = (least) => [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(least))).find((s) => s >= least);
const multiples = (step, from, to) =>
  Array.from({ length: Math.floor(to / step) - Math.ceil(from / step) + 1 }, (_, n) => (Math.ceil(from / step) + n) * step);

function writeHeader() {
  const deeds = ["lift", "drop", "slide"].filter((type) => type === "lift" || run.counts[type]);
  const headline = [(run.moreObjects ? "Over " : "") + counted(run.objects.length, "object"),
    ...deeds.map((type) => counted(run.counts[type], type))];
  const unmet = run.rejections.filter((one) => one.standing);
  if (unmet.length) headline.push(`${counted(new Set(unmet.map((one) => one.target)).size, "target")} not met`);
  byId("headline").textContent = run.objects.length ? headline.join(", ") : "Nothing was modelled";
  byId("title").textContent = document.title = `eea_perception · ${run.title}`;
  const facts = [`${counted(run.frames, "frame")} in ${clock(run.seconds)}`, `target ${run.target.join(" ")}`];
  if (run.frames) {
    facts.push(`tracked in ${Math.round(100 * run.tracked / run.frames)}% of frames`, `method ${run.method}`,
      `frame ${run.frameId}, up from ${UP_FROM[run.upSource]}`);
  }
  byId("facts").textContent = facts.join(" · ");
  const events = Object.values(run.counts).reduce((a, b) => a + b, 0);
  writeNotes([
    !run.objects.length && "With no object, this run says nothing about lifts.",
    ...unmet.map((one) => `The target ${one.target} is not met, so whatever happened to it is not known: ${one.reason}`),
    run.moreRejections && `${counted(run.moreRejections, "more rejection")} can be found in frames.jsonl.`,
    !run.metric && "One camera saw this, so lengths are right only up to scale.",
    run.moreObjects && `The first ${run.objects.length} objects are listed. All are in frames.jsonl.`,
    events > run.events.length && `${run.events.length} of ${events} events are shown. All are in events.jsonl.`,
  ]);
}

function partLine({ shape, size: [x, y, z], colour }) {
  const size = { box: [x, y, z].map(amount).join(" × "), sphere: `Ø ${amount(x)}` }[shape] ?? `Ø ${amount(x)} × ${amount(z)}`;
  return html("div", {}, dot(rgb(colour), "part"), `${shape} ${size}`);
}

function writeTables() {
  const row = (cells, attributes) => html("tr", attributes, ...cells.map((cell) => html("td", {}, ...[cell].flat())));
  byId("parts-title").textContent = `Parts (${unit})`;
  for (const thing of run.objects) {
    const on = thing.on === null ? "" : thing.on === "ground" ? " on the ground" : ` on ${nameOf(thing.on)}`;
    const joints = run.joints.filter((joint) => joint[2] === thing.id).map(([type, to]) => `, ${type} joint to ${nameOf(to)}`);
    const mass = !run.metric || thing.mass === null ? "" :
      thing.mass < 1 ? `${+(1000 * thing.mass).toPrecision(2)} g` : `${+thing.mass.toPrecision(2)} kg`;
    byId("objects").append(row([[dot(inkOf(thing)), html("b", {}, nameOf(thing.id))], thing.parts.map(partLine),
      thing.rigid === "yes" ? "yes" : "not yet shown", [thing.state, on, ...joints], thing.lifts, thing.fit.toFixed(2), mass]));
  }
  for (const event of run.events) {
    const what = event.parameter ? `${event.type} of ${event.parameter}` : event.reason ? `${event.type}: ${event.reason}` : event.type;
    const cells = [what, event.objects.map(nameOf).join(" and "), clock(event.onset), clock(event.time), event.frame];
    const line = row(cells, { class: MOTION.includes(event.type) ? "motion" : "" });
    line.onclick = () => { seek(event.time); byId("views").scrollIntoView({ block: "nearest" }); };
    byId("events").append(line);
  }
  for (const { target, bbox, reason, first_frame: frame, count } of run.rejections) {
    byId("rejections").append(row([target, bbox ? `box:${bbox}` : "", reason, frame, count]));
  }
  for (const id of ["objects", "events", "rejections"]) byId(id).closest("section").hidden = !byId(id).children.length;
}

const timeX = (time) => CHART.left + (CHART.right - CHART.left) * time / (run.seconds || 1);

function drawChart() {
  const { left, right, top, bottom } = CHART, chart = byId("chart");
  // The scale is never so fine that noise would look like motion.
  const [, size] = extent([0.01, ...run.objects.flatMap((thing) => thing.parts.map((part) => Math.min(...part.size)))]);
  const [least, most] = extent([0, size / 2, ...run.objects.flatMap((thing) => thing.trace.flat().map((point) => point[1]))]);
  const y = (height) => bottom - 6 - (bottom - top - 12) * (height - least) / (most - least);
  for (const height of multiples(roundStep((most - least) / 5), least, most)) {
    chart.append(svg("line", { class: "grid", x1: left, x2: right, y1: y(height), y2: y(height) }),
      svg("text", { x: left - 10, y: y(height) + 4, "text-anchor": "end" }, amount(height)));
  }
  const [per, word] = run.seconds > 600 ? [60, "min"] : [1, "s"];
  for (const time of multiples(roundStep((run.seconds || 1) / per / 10), 0, run.seconds / per)) {
    chart.append(svg("text", { x: timeX(time * per), y: bottom + 16, "text-anchor": "middle" }, `${+time.toPrecision(6)} ${word}`));
  }
  drawEvents(chart);
  for (const thing of run.objects) {
    for (const line of thing.trace) {
      chart.append(svg("polyline", { class: "trace", stroke: inkOf(thing), points: [line[0], ...line].map(([t, h]) => [timeX(t), y(h)]) }));
    }
  }
  chart.append(svg("line", { id: "cursor", y1: top, y2: bottom }));
  byId("height-title").textContent = `Height above where it was first seen (${unit})`;
  byId("legend").append(...run.objects.slice(0, INKS.length).map((thing) => html("span", {}, dot(inkOf(thing)), nameOf(thing.id))));
}

// Events of motion are named in the upper row and the rest in the lower, where there is room.
function drawEvents(chart) {
  const taken = { motion: -Infinity, other: -Infinity };
  for (const event of run.events.slice().sort((a, b) => a.onset - b.onset)) {
    const kind = MOTION.includes(event.type) ? "motion" : "other", x = timeX(event.onset);
    const y = kind === "motion" ? 12 : 27, half = 3.8 * event.type.length;
    const told = svg("title", {}, `${event.type}: ${event.objects.map(nameOf).join(" and ")}, ${clock(event.onset)}`);
    chart.append(svg("line", { class: `mark ${kind}`, x1: x, x2: x, y1: CHART.top - 3, y2: CHART.bottom }, told));
    if (x - half > taken[kind]) {
      chart.append(svg("text", { class: kind, x, y, "text-anchor": "middle" }, event.type));
      taken[kind] = x + half + 4;
    }
  }
}

const scalar = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const placed = (part, local) => part.position.map((at, i) => at + scalar(local, part.axes.map((axis) => axis[i])));

// The point of a part that is farthest in a direction.
function farthest(part, direction) {
  const d = part.axes.map((axis) => scalar(axis, direction)), [radius, , half] = part.size.map((s) => s / 2);
  if (part.shape === "box") return placed(part, d.map((along, i) => Math.sign(along) * part.size[i] / 2));
  const across = Math.hypot(d[0], d[1]) || 1, end = Math.sign(d[2]);
  if (part.shape === "cylinder") return placed(part, [radius * d[0] / across, radius * d[1] / across, end * half]);
  return placed(part, [radius * d[0], radius * d[1], radius * d[2] + end * (half - radius)]);
}

// Polygons of points in space, each with its brightness, as seen from far along `towards`.
function facets(part, upwards, towards) {
  if (part.shape !== "box") {
    const angles = Array.from({ length: 64 }, (_, n) => (n + 0.01) * Math.PI / 32);
    return [[angles.map((a) => farthest(part, [Math.cos(a), upwards[1] * Math.sin(a), upwards[2] * Math.sin(a)])), 1]];
  }
  return part.axes.map((axis, i) => {
    const facing = scalar(axis, towards), corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
    const local = (corner) => [0, 1, 2].map((j) => [Math.sign(facing) || 1, ...corner][(j - i + 3) % 3] * part.size[j] / 2);
    return [corners.map((corner) => placed(part, local(corner))), 0.72 + 0.33 * Math.abs(facing)];
  });
}

// One scale for both views, which holds the model at every moment.
const bounds = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map((axis, i) => extent(run.shots.flatMap((shot) =>
  shot.parts.flatMap((part) => [1, -1].map((sign) => farthest(part, axis.map((a) => a * sign))[i])))));
const spans = bounds.map(([least, most]) => most - least);
const zoom = Math.min(0.84 * VIEW.width / spans[0], 0.7 * VIEW.height / Math.max(spans[1], spans[2]));

function drawModel(view, shot, vertical) {
  const [upwards, towards] = vertical === 2 ? [[0, 0, 1], [0, -1, 0]] : [[0, 1, 0], [0, 0, 1]];
  const x = (at) => VIEW.width / 2 + zoom * (at - (bounds[0][0] + bounds[0][1]) / 2);
  const y = (at) => VIEW.height / 2 + 4 - zoom * (at - (bounds[vertical][0] + bounds[vertical][1]) / 2);
  const flat = (point) => [x(point[0]), y(point[vertical])];
  view.replaceChildren();
  if (!shot.parts.length) return view.append(svg("text", { x: VIEW.width / 2, y: VIEW.height / 2, "text-anchor": "middle" }, "Nothing is modelled"));
  const step = roundStep(24 / zoom), around = (i) => multiples(step, bounds[i][0] - VIEW.width / zoom, bounds[i][1] + VIEW.width / zoom);
  view.append(svg("path", { class: "grid",
    d: [...around(0).map((at) => `M${x(at)} 0v${VIEW.height}`), ...around(vertical).map((at) => `M0 ${y(at)}h${VIEW.width}`)].join("") }));
  if (vertical === 2 && shot.floor !== null) view.append(svg("rect", { class: "floor", y: y(shot.floor), width: "100%", height: "100%" }));
  for (const part of shot.parts.slice().sort((a, b) => nearness(a, towards) - nearness(b, towards))) {
    for (const [points, gain] of facets(part, upwards, towards)) {
      view.append(svg("polygon", { class: `solid ${part.hidden ? "hidden" : ""}`, fill: rgb(part.colour, gain), points: points.map(flat) }));
    }
  }
  for (const [id, [state, height]] of Object.entries(shot.states)) {
    const parts = shot.parts.filter((part) => part.object === +id), raised = ["lifted", "falling"].includes(state);
    if (!parts.length) continue;
    const middle = [0, 1, 2].map((i) => extent(parts.map((part) => part.position[i]))).map(([a, b]) => (a + b) / 2);
    const [, top] = extent(parts.map((part) => farthest(part, upwards)[vertical]));
    // Where there are several, only a raised one is told in full.
    view.append(raised || Object.keys(shot.states).length === 1 ?
      svg("text", { class: "name", x: x(middle[0]), y: y(top) - 7 }, `${nameOf(+id)}: ${state}${raised ? ` ${length(height)}` : ""}`) :
      svg("text", { class: "name", x: x(middle[0]), y: y(middle[vertical]) + 4 }, id));
  }
  view.append(svg("text", { x: 6, y: VIEW.height - 6 }, `grid ${length(step)}`));
}

// A ball goes over a rod that ends inside it.
const nearness = (part, towards) => scalar(part.position, towards) + (part.shape === "sphere" ? 2 : 0.5) * Math.min(...part.size);

function drawFootage(shot) {
  const overlay = byId("overlay"), [width, height] = shot.size;
  byId("photo").replaceChildren(shot.image);
  overlay.setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
  const loops = shot.parts.flatMap((part) => part.outlines.map((points) =>
    svg("polygon", { points, class: `${shot.states[part.object]?.[0] ?? ""} ${part.hidden ? "hidden" : ""}` })));
  const rejected = shot.rejected.map(([x, y, width, height]) => svg("rect", { x, y, width, height }));
  overlay.replaceChildren(svg("g", { id: "outlines" }, ...loops, ...rejected),
    svg("path", { id: "queried", d: shot.queried.map((pixel) => `M${pixel}h0`).join("") }));
  byId("cost").textContent = `${shot.pixels.toLocaleString("en")} pixels read in ${+shot.ms.toPrecision(2)} ms`;
}

let shown = null, playing = false;

const nearest = (key, value) => run.shots.reduce((a, b) => Math.abs(b[key] - value) < Math.abs(a[key] - value) ? b : a);

function seek(time) {
  const shot = nearest("time", time);
  byId("slider").value = time;
  if (shot === shown) return;
  shown = shot;
  drawFootage(shot);
  drawModel(byId("side"), shot, 2);
  drawModel(byId("above"), shot, 1);
  filled(byId("cursor"), { x1: timeX(shot.time), x2: timeX(shot.time) }, []);
  byId("now").textContent = `${clock(shot.time)} · frame ${shot.frame}`;
}

const step = (by) => seek((run.shots[run.shots.indexOf(shown) + by] ?? shown).time);

// In real time, but with no long wait between the sparse frames of a long run.
function play(on) {
  clearTimeout(playing);
  const next = run.shots[run.shots.indexOf(shown) + 1];
  playing = on && next && setTimeout(() => { step(1); play(true); }, Math.min(1000 * (next.time - shown.time), 250));
  byId("play").textContent = playing ? "Pause" : "Play";
}

function wireControls() {
  const slider = byId("slider"), chart = byId("chart");
  slider.max = run.seconds;
  slider.oninput = () => { play(false); seek(+slider.value); };
  slider.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by) { event.preventDefault(); play(false); step(by); }
  };
  byId("play").onclick = () => { if (shown === run.shots.at(-1)) seek(0); play(!playing); };
  chart.onpointerdown = chart.onpointermove = (event) => {
    const { x } = new DOMPoint(event.clientX, 0).matrixTransform(chart.getScreenCTM().inverse());
    if (event.buttons) { play(false); seek(run.seconds * (x - CHART.left) / (CHART.right - CHART.left)); }
  };
  for (const layer of ["outlines", "queried"]) {
    byId(`show-${layer}`).onchange = (event) => byId("footage").classList.toggle(`no-${layer}`, !event.target.checked);
  }
}

// It opens at report.html#frame=N, or else at the height of the highest lift.
function firstShot() {
  const linked = /frame=(\d+)/.exec(location.hash);
  const raised = (shot) => Math.max(shot.parts.length ? 0 : -1,
    ...Object.values(shot.states).filter(([state]) => state === "lifted").map(([, height]) => height));
  return linked ? nearest("frame", +linked[1]) : run.shots.reduce((a, b) => raised(b) > raised(a) ? b : a);
}

writeHeader();
writeTables();
if (run.shots.length) {
  for (const shot of run.shots) shot.image = html("img", { src: `data:image/jpeg;base64,${shot.jpeg}`, alt: `Frame ${shot.frame}` });
  drawChart();
  wireControls();
  (window.onhashchange = () => seek(firstShot().time))();
}
if (run.view) showView(run.view);
byId("views").hidden = run.shots.length < (run.view ? 2 : 1);
byId("views").classList.toggle("unmodelled", !run.objects.length);
byId("timeline").hidden = run.shots.length < 2;
