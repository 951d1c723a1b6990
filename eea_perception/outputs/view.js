// One frame with what was found and turned down, on which a target is picked. Places are in raw left pixels.
const LEAST_SIDE = 4; // of a box: target
const SLACK = { mouse: 4, pen: 8, touch: 12 }; // screen pixels by which a click may wander

function showView(view) {
  const [width, height] = view.size, picture = byId("picture");
  const canvas = svg("svg", { viewBox: `-0.5 -0.5 ${width} ${height}`, preserveAspectRatio: "none" });
  picture.style.aspectRatio = width / height;
  picture.style.maxWidth = `max(240px, ${62 * width / height}vh)`;
  picture.append(html("img", { src: `data:image/jpeg;base64,${view.jpeg}`, alt: "" }), canvas);
  const tag = (text, [x, y], kind) => picture.append(
    html("span", { class: kind, style: `left: ${100 * Math.max(x, 0) / width}%; top: ${100 * Math.max(y, 0) / height}%` }, text));

  canvas.append(svg("g", { class: "level" }, ...view.grid.map((points) => svg("polyline", { points })),
    svg("polyline", { class: "arrow", points: view.arrow })));
  if (view.arrow.length > 1) tag("up", view.arrow[1], "level");
  const entries = [...listRefused(view), ...listFound(view, tag)];
  canvas.append(...entries.map((entry) => entry.shape), svg("path", { id: "pick" }));
  wireEntries(entries, view, wirePicking(view));
  for (const layer of ["found", "refused", "level"]) {
    byId(`show-${layer}`).onchange = (event) => picture.classList.toggle(`no-${layer}`, !event.target.checked);
  }
  byId("up").textContent = view.up;
  byId("support").textContent = view.support;
  byId("view").hidden = false;
}

// An entry is a rectangle with its shape in the picture, its button in a list, and what to say of it.
function listFound(view, tag) {
  return view.found.map(({ id, name, parts, bbox, outlines }) => {
    const button = html("button", { type: "button" }, html("b", {}, name), ` ${parts.join(", ")}`);
    byId("found").append(button);
    if (bbox) tag(id, bbox, "found");
    const shape = svg("g", { class: "found" }, ...outlines.map((points) => svg("polygon", { points })));
    return { bbox, button, shape, text: `${name}: ${parts.join(", ")}`, isFound: true };
  });
}

// Reasons that differ only in a measured value share a group.
function listRefused(view) {
  const groups = new Map();
  for (const { bbox, reason } of view.rejections.filter((one) => one.bbox)) {
    const kind = reason.replace(/[-+.\d]+/g, ""), button = html("button", { type: "button", title: reason }, `box:${bbox}`);
    const entry = { bbox, button, shape: svg("path", { class: "refused", d: outlineOf(bbox) }), text: reason };
    groups.set(kind, [...groups.get(kind) ?? [], entry]);
  }
  for (const group of [...groups.values()].sort((a, b) => b.length - a.length)) {
    const heading = html("summary", {}, html("b", {}, group.length), ` because ${group[0].text}`);
    for (const entry of group) entry.heading = heading;
    byId("refused").append(html("details", {}, heading, ...group.map((entry) => entry.button)));
  }
  return [...groups.values()].flat();
}

const outlineOf = ([x, y, width, height]) => `M${x - 0.5} ${y - 0.5}h${width}v${height}h${-width}z`;

// Pointing at either the picture or a list lights up both.
function wireEntries(entries, view, pick) {
  const picture = byId("picture");
  const light = (some) => entries.forEach((entry) =>
    [entry.shape, entry.button].forEach((element) => element.classList.toggle("lit", some.includes(entry))));
  const lightsUp = (element, some) => {
    element.onpointerenter = element.onfocus = () => light(some);
    element.onpointerleave = element.onblur = (event) => event.pointerType === "touch" || light([]);
  };
  for (const entry of entries) {
    lightsUp(entry.button, [entry]);
    if (entry.heading) lightsUp(entry.heading, entries.filter((other) => other.heading === entry.heading));
    const [x, y, width, height] = entry.bbox ?? [];
    if (entry.bbox) entry.button.onclick = () => pick([x, y], [x + width - 1, y + height - 1]);
  }
  const area = ({ bbox }) => bbox[2] * bbox[3];
  const lightUnder = (event) => {
    const pixel = pixelOf(event, view);
    const under = entries.filter(({ bbox, isFound }) => bbox && byId(isFound ? "show-found" : "show-refused").checked &&
      pixel.every((at, i) => at >= bbox[i] && at < bbox[i] + bbox[i + 2]));
    const [smallest] = under.sort((a, b) => area(a) - area(b));
    picture.title = smallest?.text ?? "";
    light([smallest]);
  };
  for (const type of ["pointerdown", "pointermove"]) picture.addEventListener(type, lightUnder);
  picture.onpointerleave = (event) => event.pointerType === "touch" || light([]);
}

const within = (pixel, view) => pixel.map((at, i) => Math.min(Math.max(Math.floor(at), 0), view.size[i] - 1));

function pixelOf(event, view) {
  const { left, top, width, height } = byId("picture").getBoundingClientRect();
  return within([view.size[0] * (event.clientX - left) / width, view.size[1] * (event.clientY - top) / height], view);
}

// Returns the function that picks a pixel, or the rectangle between two.
function wirePicking(view) {
  const picture = byId("picture"), command = byId("command"), copy = byId("copy");
  let anchor = within(view.size.map((side) => side / 2), view), end = anchor, press = null;
  function pick(from, to = from) {
    [anchor, end] = [within(from, view), within(to, view)];
    const sides = anchor.map((at, i) => Math.max(Math.abs(end[i] - at) + 1, LEAST_SIDE));
    const box = [...anchor.map((at, i) => Math.min(at, end[i], view.size[i] - sides[i])), ...sides];
    const isPoint = `${anchor}` === `${end}`, arm = Math.max(...view.size) / 60;
    filled(byId("pick"), { d: isPoint ? `M${anchor}m${-arm} 0h${2 * arm}m${-arm} ${-arm}v${2 * arm}` : outlineOf(box) }, []);
    command.replaceChildren(`${view.command} `, html("b", {}, `--target ${isPoint ? `point:${anchor}` : `box:${box}`}`));
    Object.assign(copy, { disabled: false, textContent: "Copy" });
  }
  command.textContent = "The command to track it will be here.";

  picture.onpointerdown = (event) => {
    // A second finger means a pinch.
    press = event.isPrimary && !event.button ? { event, pixel: pixelOf(event, view), isDrag: false } : null;
    if (press) picture.setPointerCapture(event.pointerId);
  };
  picture.onpointermove = (event) => {
    if (!press) return;
    const moved = Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY);
    press.isDrag ||= moved * visualViewport.scale > (SLACK[event.pointerType] ?? SLACK.mouse);
    if (press.isDrag) pick(press.pixel, pixelOf(event, view));
  };
  picture.onpointerup = (event) => {
    if (press) pick(press.pixel, press.isDrag ? pixelOf(event, view) : press.pixel);
    press = null;
  };
  picture.onpointercancel = () => { press = null; };
  picture.onkeydown = (event) => {
    if (event.key === "Enter") copy.click();
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!way || event.altKey) return;
    event.preventDefault();
    const stride = event.ctrlKey || event.metaKey ? 1 : Math.ceil(view.size[0] / 80);
    const next = end.map((at, i) => at + stride * way[i]);
    pick(event.shiftKey ? anchor : next, next);
  };
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(command.textContent);
      copy.textContent = "Copied";
    } catch { // a page that is served over plain HTTP has no clipboard
      getSelection().selectAllChildren(command);
      copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
    }
  };
  return pick;
}
