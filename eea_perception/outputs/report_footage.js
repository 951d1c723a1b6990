// The camera's picture, under the outlines.
const DOT_SPACING = 8; // screen pixels

// Most pixels are read on the outlines, and all of them together would bury a small one.
function spacedOut(dots) {
  const kept = [];
  for (const [x, y] of dots) if (kept.every(([a, b]) => (x - a) ** 2 + (y - b) ** 2 >= DOT_SPACING ** 2)) kept.push([x, y]);
  return kept;
}

function drawFootage(shot) {
  shot.image ??= html("img", { src: `data:image/jpeg;base64,${shot.jpeg}`, alt: `Frame ${shot.frame}`, decoding: "sync" });
  byId("photo").replaceChildren(shot.image);
  byId("cost").textContent = `${shot.pixels.toLocaleString("en")} pixels read in ${+shot.ms.toPrecision(2)} ms`;
  byId("screen").style.setProperty("--aspect", shot.size[0] / shot.size[1]);
  const size = sizeOf(byId("overlay")), scale = size[0] / shot.size[0];
  const onScreen = (pixel) => pixel.map((at) => +(scale * (at + 0.5)).toFixed(1));
  const outlineOfPart = (part) => {
    const loops = part.outlines.map((loop) => loop.map(onScreen));
    const kind = `${isRaised(shot.states[part.object]?.[0]) ? "raised" : ""} ${part.hidden ? "hidden" : ""}`;
    // The path is a dark edge, so that an outline shows on a thing of its own colour.
    return svg("g", { class: kind, "data-object": part.object }, svg("path", { d: loops.map((loop) => `M${loop.join("L")}z`).join("") }),
      ...loops.map((points) => svg("polygon", { points, stroke: inkOf(part.object) })));
  };
  const rejected = shot.rejected.map((box) => box.map((at) => scale * at)).map(([x, y, width, height]) => svg("rect", { x, y, width, height }));
  byId("overlay").replaceChildren(
    svg("g", { id: "outlines" }, ...rejected, ...shot.parts.map(outlineOfPart)),
    svg("path", { id: "queried", d: spacedOut(shot.queried.map(onScreen)).map((dot) => `M${dot}h0`).join("") }),
    ...objectTags(pointsOfObjects(shot.parts, (part) => part.outlines.flat().map(onScreen)), shot, size));
}
