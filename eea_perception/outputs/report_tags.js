// What the drawings share. They are all in screen pixels, so that their lettering is the same size in any window.
const TAG_HEIGHT = 16;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "600 12px system-ui, sans-serif";

const widthOf = (text) => ruler.measureText(text).width;
const sizeOf = (drawing) => ["width", "height"].map((side) => drawing.getBoundingClientRect()[side]);
const extent = (values) => values.reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);
const roundStep = (least) => [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(least))).find((s) => s >= least);
const multiples = (step, from, to) =>
  Array.from({ length: Math.floor(to / step) - Math.ceil(from / step) + 1 }, (_, n) => (Math.ceil(from / step) + n) * step);
const boxOf = (points) => [0, 1].map((i) => extent(points.map((point) => point[i])));
const overlap = (a, b) => a.map(([least, most], i) => Math.max(Math.min(most, b[i][1]) - Math.max(least, b[i][0]), 0)).reduce((x, y) => x * y);

function tagAt(id, text, [[left, right], [top]]) {
  return svg("g", { class: "tag", "data-object": id },
    svg("rect", { x: left, y: top, width: right - left, height: TAG_HEIGHT, rx: 4, fill: inkOf(id) }),
    svg("text", { x: (left + right) / 2, y: top + 12 }, text));
}

// The room that a tag takes around a point, moved inside the drawing.
function roomFor(text, [x, y], [width, height]) {
  const length = widthOf(text) + 8;
  const left = clamped(x - length / 2, 0, width - length), top = clamped(y - TAG_HEIGHT / 2, 0, height - TAG_HEIGHT);
  return [[left, left + length], [top, top + TAG_HEIGHT]];
}

// The fullest that fits. Among several objects, only one in the air is told in full.
function tagText(id, shot, width) {
  const [state, height] = shot.states[id], told = heightText(height, run.metric);
  const texts = isRaised(state) ? [`${nameOf(id)}: ${state} ${told}`, `${id}: ${state} ${told}`, `${id}: ${told}`] :
    Object.keys(shot.states).length === 1 ? [`${nameOf(id)}: ${state}`, `${id}: ${state}`] : [];
  return texts.find((text) => widthOf(text) < 0.7 * width) ?? `${id}`;
}

// A tag beside each object's points, on the side where it covers least. One with no room is left out,
// unless its object is in the air or singled out.
function objectTags(pointsById, shot, size) {
  const boxes = [...pointsById].filter(([id, points]) => shot.states[id] && points.length).map(([id, points]) => [id, boxOf(points)]);
  const rank = ([id]) => 2 * (id === singled) + isRaised(shot.states[id][0]);
  const taken = [], tags = [];
  for (const [id, box] of boxes.sort((a, b) => rank(b) - rank(a))) {
    if (box.some(([least, most], i) => most < 0 || least > size[i])) continue;
    const [[left, right], [top, bottom]] = box, text = tagText(id, shot, size[0]);
    const x = (left + right) / 2, y = (top + bottom) / 2, across = widthOf(text) / 2 + 7, down = TAG_HEIGHT / 2 + 3;
    const rooms = [[x, top - down], [x, bottom + down], [right + across, y], [left - across, y]].map((at) => roomFor(text, at, size));
    const covered = (room, others) => others.reduce((sum, other) => sum + overlap(room, other), 0);
    const cost = (room) => 10 * covered(room, taken) + 2 * covered(room, boxes.map(([, other]) => other));
    const room = rooms.reduce((a, b) => cost(b) < cost(a) ? b : a);
    if (!rank([id]) && cost(room) > 6 * TAG_HEIGHT) continue;
    taken.push(room);
    tags.unshift(tagAt(id, text, room));
  }
  return tags;
}

// Each object's points, from all its parts.
function pointsOfObjects(parts, pointsOf) {
  const points = new Map();
  for (const part of parts) points.set(part.object, [...points.get(part.object) ?? [], ...pointsOf(part)]);
  return points;
}
