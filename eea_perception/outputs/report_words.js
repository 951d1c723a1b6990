// How the report puts numbers, objects and events.
const MEANINGS = {
  lift: "It rose clear of what bore it",
  place: "It was set down",
  drop: "It fell freely",
  slide: "It moved along the level",
  slip: "It moved or turned in the gripper",
  compound: "Its parts moved as one",
  separate: "They touched, and then moved differently",
  joint: "One swung or slid on the other",
  change: "It turned, changed size or turned up elsewhere",
  appear: "Tracking started",
  lost: "Tracking failed",
  found: "Tracking resumed",
};

const sizeUnit = run.metric ? "mm" : "units";
// A thin part is not 0 mm thick.
const sizeText = (size) => !run.metric ? `${+size.toPrecision(3)}` : size < 0.001 ? `${+(1000 * size).toPrecision(1)}` : fixed(1000 * size, 0);

// Each of these rounds before it chooses its units, so that there is no "4 min 60.00 s" or "1000 g".
function clock(time) {
  const seconds = +fixed(time, 2), minutes = run.seconds < 120 ? 0 : Math.floor(Math.max(seconds, 0) / 60);
  return `${minutes ? `${minutes} min ` : ""}${fixed(seconds - 60 * minutes, 2)} s`;
}

function massText(mass) {
  const kilograms = +mass.toPrecision(2);
  return kilograms < 1 ? `${+(1000 * kilograms).toPrecision(2)} g` : `${kilograms} kg`;
}

const rgb = (colour, gain = 1) => `rgb(${colour.map((c) => Math.round(c * gain)).join(" ")})`;
const inkOf = (id) => rgb(run.colours[id] ?? [170, 170, 170]);
const nameOf = (id) => run.names[id] ? `${run.names[id]} (${id})` : `object ${id}`;
const badge = (id) => html("span", { class: "badge", style: `background: ${inkOf(id)}`, "aria-hidden": true }, id);
const wholeOf = (id) => run.departures[id]?.into ?? null;
const isRaised = (state) => state === "lifted" || state === "falling";
const eventText = (event) => event.parameter ? `${event.type} of ${event.parameter}` : event.reason ? `${event.type}: ${event.reason}` : event.type;

function liftText(lift) {
  const whole = wholeOf(lift.object) === null ? "" : `, part of ${nameOf(wholeOf(lift.object))},`;
  return `${nameOf(lift.object)}${whole} lifted at ${clock(lift.seconds)}, to ${heightText(lift.peak_height, run.metric)}, ` +
    `for ${clock(lift.duration)}, ${endingOf(lift)}`;
}

function fateText(thing) {
  const departure = run.departures[thing.id];
  if (departure) {
    const since = clock(departure.seconds);
    return {
      merged: `part of ${nameOf(departure.into)} from ${since}`,
      withdrawn: `no longer followed from ${since}`,
      reset: `followed until tracking started afresh at ${since}`,
    }[departure.cause];
  }
  const on = thing.on === null ? "" : thing.on === "ground" ? " on the ground" : ` on ${nameOf(thing.on)}`;
  const joints = run.joints.filter((joint) => joint[2] === thing.id)
    .map(([type, to]) => `, ${type === "revolute" ? "hinged to" : "free to slide on"} ${nameOf(to)}`);
  return (thing.state === "unknown" ? "on nothing known, perhaps held" : thing.state) + on + joints.join("");
}
