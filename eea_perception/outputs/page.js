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
