// The cards of the server's picture as controls: a heading chooses, and a state observes or sets.

import { adjust, currentView, go } from "../address.js";
import { byId } from "../dom.js";
import { toggleState } from "../findings.js";
import { percentage } from "../format.js";
import { focusMeasurement } from "../panel/belief.js";
import { neighbourOf } from "./arrows.js";
import { morphChildren } from "./morph.js";
import { reveal, wasDragged } from "./viewport.js";

const [picture, camera] = ["picture", "camera"].map(byId);

/** By variable, in the picture's order. Its own attributes have names only as they are printed. */
export let cards = new Map();
/** What each control stands for: `{name, state}`, with no state for a heading. */
let meanings = new Map();
let tabStop = null;

export const cardOf = (name) => cards.get(name);

/** `drawn` is the server's group of arcs and cards, or null for none. */
export function putCards(drawn, variables, model, view, isSameLayout) {
  const hadFocus = picture.contains(document.activeElement);
  const last = meanings.get(tabStop);
  if (isSameLayout) morphChildren(camera, drawn);
  else camera.replaceChildren(...(drawn?.childNodes ?? []));
  const elements = camera.querySelectorAll("[data-variable]");
  cards = new Map(variables.map((name, at) => [name, elements[at]]));
  meanings = new Map();
  for (const [name, card] of cards) {
    const { title, states } = model.variables.get(name);
    makeControl(card.querySelector("[data-part=heading]"), { name }, title);
    for (const row of model.isDynamic ? [] : card.querySelectorAll("[data-index]")) {
      const state = states[row.dataset.index];
      const chance = row.dataset.probability && percentage(Number(row.dataset.probability));
      makeControl(row, { name, state }, [`${title} = ${state}`, chance].filter(Boolean).join(", "));
      row.ariaPressed = view.findings.get(name)?.states?.includes(state) ?? false;
    }
  }
  const [same] =
    [...meanings].find(([, m]) => m.name === last?.name && m.state === last.state) ?? [];
  setTabStop(same ?? headingOf(last?.name) ?? meanings.keys().next().value);
  if (hadFocus) tabStop?.focus({ preventScroll: true });
}

/** Marks the chosen variable's card and its arcs. */
export function markChosen(name) {
  const position = String([...cards.keys()].indexOf(name));
  for (const [each, card] of cards) card.classList.toggle("chosen", each === name);
  for (const arc of camera.querySelectorAll("[data-arc]")) {
    arc.classList.toggle("chosen", arc.dataset.arc.split(" ").includes(position));
  }
  if (!picture.contains(document.activeElement) && cards.has(name)) setTabStop(headingOf(name));
}

/** Marks the cards whose findings cannot hold together. */
export function markClash(names) {
  for (const [name, card] of cards) card.classList.toggle("clashing", names.includes(name));
}

export function focusCard(name) {
  setTabStop(headingOf(name));
  tabStop.focus({ preventScroll: true });
  revealTabStop();
}

const headingOf = (name) => cardOf(name)?.querySelector("[data-part=heading]");

function makeControl(element, meaning, label) {
  meanings.set(element, meaning);
  element.role ??= "button";
  element.ariaLabel = label;
}

/** The whole picture is one stop for the Tab key, and the arrow keys move within it. */
function setTabStop(control) {
  if (control === tabStop) return;
  tabStop?.removeAttribute("tabindex");
  tabStop = control;
  tabStop?.setAttribute("tabindex", 0);
}

const revealTabStop = () => reveal(tabStop.closest("[data-variable]"));

function meaningAt(target) {
  const card = target.closest("[data-variable]");
  return meanings.get(target.closest("[role=button]") ?? card?.querySelector("[role=button]"));
}

function activate({ target, altKey, shiftKey }) {
  const { name, state } = meaningAt(target) ?? {};
  if (state !== undefined) {
    const isAction = altKey || byId("mode").querySelector(":checked").value === "intervene";
    toggleState(name, state, { isAction, isAdded: shiftKey });
  } else if (name !== undefined) {
    const others = name === currentView().variable ? {} : { state: "", other: "" };
    adjust({ variable: name, tab: "variable", ...others });
    if (cardOf(name).querySelector("[data-part=curve]")) focusMeasurement();
  }
}

picture.addEventListener("click", (event) => wasDragged() || activate(event));

picture.addEventListener("dblclick", ({ target }) => {
  const meaning = meaningAt(target);
  if (meaning && meaning.state === undefined) go({ around: meaning.name });
});

picture.addEventListener("keydown", (event) => {
  const isArrow = event.key.startsWith("Arrow") && !event.altKey && !event.metaKey;
  if (!meanings.has(event.target) || !(isArrow || ["Enter", " "].includes(event.key))) return;
  event.preventDefault();
  if (!isArrow) return activate(event);
  setTabStop(neighbourOf(event.target, event.key, [...cards.values()]));
  tabStop.focus({ preventScroll: true });
  revealTabStop();
});

picture.addEventListener("keyup", ({ key }) => key === "Tab" && revealTabStop());
