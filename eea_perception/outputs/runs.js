const AT_ONCE = 200; // rows, so that thousands of runs open and sort at once
const MOST_LIFTS = 5; // of a run
const STATES = ["lift", "unsure", "none", "failed", "pending"];
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const line = (...children) => html("p", {}, ...children);
const linked = (row, ...children) => row.report ? html("a", { href: row.report }, ...children) : html("b", {}, ...children);

function pictureOf(row) {
  const alt = `${row.name}: ${row.lifts.length ? "the top of the highest lift" : "the first frame"}`;
  return row.picture ? [linked(row, html("img", { loading: "lazy", src: row.picture, alt }))] : [];
}

function verdictOf(row) {
  const notes = [...row.reasons.slice(1), ...row.warnings];
  const more = html("details", {}, html("summary", {}, counted(notes.length, "note")), ...notes.map((note) => line(note)));
  return [line(html("b", { class: row.state }, row.state)), line(row.reasons[0]), ...(notes.length ? [more] : [])];
}

function liftsOf({ lifts }) {
  const told = lifts.slice(0, MOST_LIFTS).map((lift) => {
    const height = lift.metric ? `${heightText(lift.peak_height, true)}, ` : "";
    const span = `${fixed(lift.seconds, 1)} to ${fixed(lift.seconds + lift.duration, 1)} s`;
    return line(span, " ", html("small", {}, height + endingOf(lift)));
  });
  return lifts.length > MOST_LIFTS ? [...told, line(`and ${lifts.length - MOST_LIFTS} more`)] : told;
}

// By class: heading, cell, and what to sort by. Rows with nothing to sort by come last either way.
const COLUMNS = {
  picture: ["Peak", pictureOf],
  name: ["Episode", (row) => [line(linked(row, row.name)), html("small", {}, row.input)], (row) => row.name],
  verdict: ["Verdict", verdictOf, (row) => STATES.indexOf(row.state)],
  lifts: ["Lifts", liftsOf, (row) => row.lifts[0]?.seconds],
  tracked: ["Tracked", (row) => row.tracked == null ? [] : [shareText(row.tracked)], (row) => row.tracked],
  seconds: ["Length", (row) => row.seconds == null ? [] : [`${fixed(row.seconds, 1)} s`], (row) => row.seconds],
};
const rowOf = (row) => html("tr", {}, ...Object.entries(COLUMNS).map(([name, [, cell]]) => html("td", { class: name }, ...cell(row))));

let ordered = run.rows, fitting = [];

function showMore() {
  const shown = byId("runs").rows.length;
  byId("runs").append(...fitting.slice(shown, shown + AT_ONCE).map(rowOf));
  byId("count").textContent = `${byId("runs").rows.length} of ${fitting.length} shown`;
  byId("more").hidden = shown + AT_ONCE >= fitting.length;
}

function showAnew() {
  const text = byId("filter").value.trim().toLowerCase();
  // Many reasons hold the word "lift".
  const wordsOf = (row) => STATES.includes(text) ? [row.state] : [row.name, row.input, row.state, ...row.reasons, ...row.warnings];
  fitting = ordered.filter((row) => wordsOf(row).some((words) => words.toLowerCase().includes(text)));
  byId("runs").replaceChildren();
  showMore();
}

function sortBy(heading, key) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of byId("columns").cells) other.removeAttribute("aria-sort");
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = (a, b) => a == null || b == null ? (a == null) - (b == null) : sign * (typeof a === "string" ? byName(a, b) : a - b);
  ordered = [...run.rows].sort((one, other) => compare(key(one), key(other)));
  showAnew();
}

for (const [name, [title, , key]] of Object.entries(COLUMNS)) {
  const heading = html("th", { class: name, scope: "col" }, key ? html("button", { type: "button" }, title) : title);
  if (key) heading.onclick = () => sortBy(heading, key);
  byId("columns").append(heading);
}
const tally = Object.fromEntries(STATES.map((state) => [state, run.rows.filter((row) => row.state === state).length]));
const counts = STATES.filter((state) => tally[state]).map((state) => `${tally[state]} ${state}`);
byId("title").textContent = document.title = `eea_perception · ${run.title}`;
byId("headline").textContent = `${counted(run.rows.length, "episode")}: ${counts.join(", ")}`;
writeNotes([tally.pending && "This batch is under way, or was interrupted. To finish it, run the same command with --resume."]);
byId("filter").oninput = showAnew;
byId("more").onclick = showMore;
showAnew();
