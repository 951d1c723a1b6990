// Which frame is shown, and all the ways to choose another.
const NAMES_IN_LEGEND = 4; // more objects than this have only their numbers
let shown = null, playing = null;
let singled = null; // the object that the others are dimmed for

const nearest = (key, value) => run.shots.reduce((a, b) => Math.abs(b[key] - value) < Math.abs(a[key] - value) ? b : a);
const neighbour = (by) => run.shots[run.shots.indexOf(shown) + by];
const stops = new Set([...run.events, ...run.lifts].map((one) => one.shot));
const nextStop = (by) => run.shots.filter((shot) => stops.has(shot.number) && by * (shot.number - shown.number) > 0).at(by > 0 ? 0 : -1);

function show(shot) {
  shown = shot;
  drawFootage(shot);
  drawModels(shot);
  drawCursor(shot);
  for (const element of byId("player").querySelectorAll("svg [data-object]")) {
    element.classList.toggle("faint", singled !== null && +element.dataset.object !== singled);
  }
  byId("slider").ariaValueText = byId("now").textContent = `${clock(shot.time)} · frame ${shot.frame}`;
  for (const event of run.events) event.row.ariaCurrent = event.shot === shot.number ? "time" : null;
  const happening = new Set([...run.events.filter((event) => event.shot === shot.number).map((event) => event.type),
    ...run.lifts.filter((lift) => lift.shot === shot.number).map(() => "top of a lift")]);
  byId("happening").textContent = [...happening].join(", ");
}

function redraw() {
  drawChart();
  show(shown);
}

// Whatever the user chooses stays on show.
function jump(shot, time = shot?.time) {
  play(false);
  if (!shot) return;
  byId("slider").value = time;
  if (shot !== shown) show(shot);
}

// From a list, which may be far from the picture.
function visit(number) {
  jump(nearest("number", number));
  byId("footage").scrollIntoView({ block: "nearest" });
}

// In real time, but with no long wait between the sparse frames of a long run.
function play(on) {
  clearTimeout(playing);
  const next = on && neighbour(1);
  playing = next && setTimeout(() => { jump(next); play(true); }, Math.min(1000 * (next.time - shown.time), 250));
  byId("play").textContent = playing ? "Pause" : "Play";
}

function wireButtons() {
  const slider = byId("slider");
  slider.max = run.seconds;
  slider.oninput = () => jump(nearest("time", +slider.value), slider.value);
  byId("play").onclick = () => {
    const on = !playing;
    if (on && !neighbour(1)) jump(run.shots[0]);
    play(on);
  };
  byId("earlier").onclick = () => jump(nextStop(-1));
  byId("later").onclick = () => jump(nextStop(1));
  for (const layer of ["outlines", "queried"]) {
    byId(`show-${layer}`).onchange = (event) => byId("footage").classList.toggle(`no-${layer}`, !event.target.checked);
  }
}

// Wherever the focus is, unless the picture for picking a target has used the key.
function wireKeys() {
  document.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    jump(event.shiftKey ? nextStop(by) : neighbour(by));
  };
}

function wireChart() {
  const chart = byId("chart");
  const follow = (event) => {
    if (chart.hasPointerCapture(event.pointerId)) jump(nearest("time", plot.timeAt(event.clientX - chart.getBoundingClientRect().left)));
  };
  chart.onpointerdown = (event) => {
    if (event.button || !event.isPrimary) return;
    chart.setPointerCapture(event.pointerId);
    if (event.pointerType !== "touch") follow(event); // a finger may be about to scroll the page
  };
  chart.onpointermove = chart.onpointerup = follow;
}

function writeLegend() {
  byId("height-title").textContent = `Height above where it last rested (${run.metric ? "cm" : "units"})`;
  byId("legend").hidden = run.objects.length < 2;
  for (const { id } of run.objects) {
    const button = html("button", { type: "button", "aria-pressed": false, "aria-label": nameOf(id), title: `Single out ${nameOf(id)}` }, badge(id));
    if (run.objects.length <= NAMES_IN_LEGEND) button.append(html("span", {}, nameOf(id)));
    button.onclick = () => {
      singled = singled === id ? null : id;
      for (const other of byId("legend").children) other.ariaPressed = other === button && singled !== null;
      redraw();
    };
    byId("legend").append(button);
  }
}

// It opens at report.html#frame=N, or else at the top of the highest lift, or else at the first model.
function firstShot() {
  const linked = /frame=(\d+)/.exec(location.hash);
  if (linked) return nearest("frame", +linked[1]);
  return run.highest === null ? run.shots.find((shot) => shot.parts.length) ?? run.shots[0] : nearest("number", run.highest);
}

function startPlayer() {
  shown = firstShot();
  writeLegend();
  wireButtons();
  wireKeys();
  wireChart();
  window.onhashchange = () => jump(firstShot());
  byId("screen").style.setProperty("--aspect", shown.size[0] / shown.size[1]);
  (window.onresize = () => {
    byId("player").style.setProperty("--header", `${byId("player").offsetTop}px`);
    redraw();
  })();
  byId("slider").value = shown.time;
  // A scroll bar that comes or goes changes the room too.
  const watcher = new ResizeObserver(redraw);
  for (const id of ["chart", "screen"]) watcher.observe(byId(id));
}
