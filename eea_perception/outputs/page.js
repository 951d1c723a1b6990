"use strict";
const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);

// Text only ever enters the page as text nodes.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const SVG = "http://www.w3.org/2000/svg";
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);

const counted = (n, noun) => `${n || "no"} ${noun}${n === 1 ? "" : "s"}`;
const writeNotes = (notes) => byId("notes").append(...notes.filter(Boolean).map((note) => html("p", {}, note)));

// As Python rounds, so that the terminal says the same: an exact tie goes to the even digit. There is no "-0.0".
function fixed(value, digits) {
  const isTie = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  const settled = isTie ? 2 * Math.round(value * 10 ** digits / 2) / 10 ** digits : value;
  return (+settled.toFixed(digits) || 0).toFixed(digits);
}
const clamped = (value, least, most) => Math.max(Math.min(value, most), least);
// Only none is 0%, and only all is 100%.
const shareText = (share) => `${share % 1 ? clamped(+fixed(100 * share, 0), 1, 99) : 100 * share}%`;
const heightText = (height, metric) => metric ? `${fixed(100 * height, 1)} cm` : `${+height.toPrecision(3)} units`;
const endingOf = (lift) => lift.ended_by === "end" ? "still up at the end" : `then ${lift.ended_by}`;
