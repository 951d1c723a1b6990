// The model alone, from the side and from above.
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

// A ball goes over a rod that ends inside it.
const nearness = (part, towards) => scalar(part.position, towards) + (part.shape === "sphere" ? 2 : 0.5) * Math.min(...part.size);

// They hold the model at every moment.
const bounds = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map((axis, i) => extent(run.shots.flatMap((shot) =>
  shot.parts.flatMap((part) => [1, -1].map((sign) => farthest(part, axis.map((a) => a * sign))[i])))));

// Both views have one scale.
function drawModels(shot) {
  const size = sizeOf(byId("side")), spans = bounds.map(([least, most]) => most - least);
  const zoom = Math.min(0.9 * size[0] / spans[0], 0.76 * size[1] / Math.max(spans[1], spans[2])), step = roundStep(20 / zoom);
  for (const [id, vertical] of [["side", 2], ["above", 1]]) {
    byId(id).replaceChildren(...shot.parts.length && zoom ? modelFrom(vertical, shot, size, zoom, step) :
      [svg("text", { x: "50%", y: "50%", "text-anchor": "middle" }, "Nothing is modelled")]);
  }
}

function modelFrom(vertical, shot, [width, height], zoom, step) {
  const [upwards, towards] = vertical === 2 ? [[0, 0, 1], [0, -1, 0]] : [[0, 1, 0], [0, 0, 1]];
  const x = (at) => width / 2 + zoom * (at - (bounds[0][0] + bounds[0][1]) / 2);
  const y = (at) => 0.56 * height - zoom * (at - (bounds[vertical][0] + bounds[vertical][1]) / 2);
  const flat = (point) => [x(point[0]), y(point[vertical])];
  const reach = Math.max(width, height) / zoom, around = (i) => multiples(step, bounds[i][0] - reach, bounds[i][1] + reach);
  const lines = [...around(0).map((at) => `M${x(at)} 0v${height}`), ...around(vertical).map((at) => `M0 ${y(at)}h${width}`)];
  const floor = vertical === 2 && shot.floor !== null ? [svg("rect", { class: "floor", y: y(shot.floor), width, height })] : [];
  const solids = [...shot.parts].sort((a, b) => nearness(a, towards) - nearness(b, towards)).flatMap((part) =>
    facets(part, upwards, towards).map(([points, gain]) => svg("polygon", {
      class: `solid ${part.hidden ? "hidden" : ""}`, "data-object": part.object,
      fill: rgb(part.colour, 255 * gain), stroke: inkOf(part.object), points: points.map(flat),
    })));
  const points = pointsOfObjects(shot.parts, (part) => facets(part, upwards, towards).flatMap(([corners]) => corners.map(flat)));
  const scale = vertical === 2 ? [svg("text", { x: 3, y: height - 4 }, `grid ${sizeText(step)} ${sizeUnit}`)] : [];
  return [svg("path", { class: "grid", d: lines.join("") }), ...floor, ...solids, ...scale, ...objectTags(points, shot, [width, height])];
}
