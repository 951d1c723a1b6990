// The report's words: its header and its tables.
const LIFTS_IN_SIGHT = 3;

function writeHeader() {
  const deeds = ["lift", "drop", "slide"].filter((type) => type === "lift" || run.counts[type]);
  const headline = [counted(run.objectCount, "object"),
    ...deeds.map((type) => counted(run.counts[type], type) + (type === "lift" && run.verdict === "unsure" ? " seen" : ""))];
  const unmet = run.rejections.filter((one) => one.standing);
  if (unmet.length) headline.push(`${counted(new Set(unmet.map((one) => one.target)).size, "target")} not met`);
  const told = run.objects.length ? headline.join(", ") : "Nothing was modelled";
  const ending = { failed: "Failed", interrupted: "Interrupted" }[run.status];
  byId("headline").textContent = ending ? `${ending} after ${counted(run.frames, "frame")}. Until then: ${told.toLowerCase()}` : told;
  byId("title").textContent = document.title = `eea_perception · ${run.title}`;
  const facts = [`${counted(run.frames, "frame")} in ${clock(run.seconds)}`, `target ${run.target.join(" ")}`];
  if (run.frames) {
    facts.push(`tracked in ${shareText(run.tracked / run.frames)} of frames`, `method ${run.method}`, `fixed frame ${run.frameId}, up ${run.up}`);
  }
  // The reasons for a verdict of lift are the lifts, which stand above it, so the facts can have their place.
  byId("verdict").append(html("b", { class: run.verdict }, `Verdict: ${run.verdict}`),
    run.lifts.length ? html("span", {}, facts.join(" · ")) : run.verdict_reasons.join("; "));
  if (!run.lifts.length) byId("facts").textContent = facts.join(" · ");
  const events = Object.values(run.counts).reduce((a, b) => a + b, 0);
  writeNotes([
    ...run.warnings,
    run.moreRejections && `${counted(run.moreRejections, "more rejection")} can be found in frames.jsonl.`,
    !run.metric && "One camera saw this, so lengths are right only up to scale.",
    run.moreObjects && `The first ${run.objects.length} objects are listed. All are in frames.jsonl.`,
    run.counts.lift > run.lifts.length && `${run.lifts.length} of ${run.counts.lift} lifts are shown. All are in lifts.csv.`,
    events > run.events.length && `${run.events.length} of ${events} events are shown. All are in events.jsonl.`,
  ]);
}

// So that a line breaks after a comma, and not between a number and its unit.
const unbroken = (text) => text.split(", ").flatMap((clause, n) => n ? [", ", html("span", {}, clause)] : [clause]);

// The first few and the highest are in sight, and the others one click away.
function writeLifts() {
  const lineOf = (lift) => Object.assign(
    html("button", { type: "button", class: "link", title: "Show its top" }, badge(lift.object), ...unbroken(liftText(lift))),
    { onclick: () => visit(lift.shot) });
  if (run.lifts.length <= LIFTS_IN_SIGHT + 1) return byId("lifts").append(...run.lifts.map(lineOf));
  const highest = run.lifts.reduce((a, b) => b.peak_height > a.peak_height ? b : a);
  const inSight = new Set([highest, ...run.lifts.filter((lift) => lift !== highest)].slice(0, LIFTS_IN_SIGHT));
  const [first, others] = [true, false].map((wanted) => run.lifts.filter((lift) => inSight.has(lift) === wanted));
  byId("lifts").append(...first.map(lineOf),
    html("details", {}, html("summary", {}, `${others.length} more lifts, none higher`), html("div", {}, ...others.map(lineOf))));
}

// Each cell knows its heading, for a narrow window to show beside it.
function addRow(table, cells, attributes = {}) {
  const headings = byId(table).parentNode.tHead.rows[0].cells;
  const cellOf = (cell, n) => html("td", { "data-heading": headings[n].textContent }, ...[cell].flat(2));
  return byId(table).appendChild(html("tr", attributes, ...cells.map(cellOf)));
}

function partLine({ shape, size: [x, y, z], colour }) {
  const size = { box: [x, y, z].map(sizeText).join(" × "), sphere: `Ø ${sizeText(x)}` }[shape] ?? `Ø ${sizeText(x)} × ${sizeText(z)}`;
  return html("div", {}, html("span", { class: "dot", style: `background: ${rgb(colour, 255)}` }), `${shape} ${size}`);
}

function writeObjects() {
  byId("parts-title").textContent = `Parts (${sizeUnit})`;
  for (const thing of run.objects.filter((thing) => wholeOf(thing.id) === null)) {
    const pieces = run.objects.filter((piece) => wholeOf(piece.id) === thing.id).map((piece) =>
      html("div", { class: "aside" }, badge(piece.id), `${nameOf(piece.id)} is ${fateText(piece)}`));
    addRow("objects", [
      [badge(thing.id), html("b", {}, nameOf(thing.id)), pieces], thing.parts.map(partLine), thing.rigid === "yes" ? "yes" : "not yet shown",
      fateText(thing), thing.lifts, fixed(thing.fit, 2), run.metric && thing.mass !== null ? massText(thing.mass) : "not known",
    ]);
  }
  byId("mass").textContent = !run.metric ? "One camera gives no scale, and so no mass." :
    `Nothing was weighed: each mass assumes a solid of ${run.density} kg/m³, which -p density:=N changes.`;
}

// All that appear in one frame share a row, or they would push the events that matter out of sight.
function writeEvents() {
  for (const event of run.events) {
    if (event.row) continue;
    const alike = event.type === "appear" ? run.events.filter((other) => other.type === "appear" && other.shot === event.shot) : [event];
    const ids = alike.flatMap((one) => one.objects), names = ids.map(nameOf).join(" and ");
    const objects = ids.length > 2 ? html("div", { class: "several", role: "img", "aria-label": names }, ...ids.map(badge)) :
      ids.map((id) => html("div", {}, badge(id), nameOf(id)));
    const button = html("button", { type: "button", class: "link" }, eventText(event));
    button.ariaLabel = `${eventText(event)}, ${ids.length > 2 ? counted(ids.length, "object") : names}, ${clock(event.onset)}`;
    const cells = [button, objects, MEANINGS[event.type], clock(event.onset), clock(event.time), event.frame];
    const row = addRow("events", cells, { class: event.isMotion ? "motion" : "" });
    row.onclick = () => visit(event.shot);
    for (const one of alike) one.row = row;
  }
}

function writeTables() {
  writeObjects();
  writeEvents();
  for (const { target, bbox, reason, first_frame: frame, count } of run.rejections) {
    addRow("rejections", [target, bbox ? `box:${bbox}` : "", reason, frame, count]);
  }
  for (const id of ["objects", "events", "rejections"]) byId(id).closest("section").hidden = !byId(id).children.length;
  byId("terms").hidden = !run.objects.length;
}
