// The side panel: the case, and the sections of the chosen tab.
//
// A section is `{title, answer}`, where `answer({model, view, variable, signal})` gives its
// content. With `isOpen` it can be folded, and asks nothing of the server while it is. Where a kind
// of model or variable has no such answer, `unavailable` says so, and what to do instead.

import { byId, fill, h, loading } from "../dom.js";
import { currentSvg } from "../picture/stage.js";
import { problem } from "../problems.js";
import { belief } from "./belief.js";
import { showCase } from "./case.js";
import { decision } from "./decision.js";
import { dependence } from "./dependence.js";
import { explanation } from "./explanation.js";
import { nextTest } from "./next-test.js";
import { faults, guide, moves, nothingChosen } from "./overview.js";
import { reasons } from "./reasons.js";
import { sensitivity } from "./sensitivity.js";
import { table } from "./table.js";
import { chosenTab, showTabs } from "./tabs.js";

const TABS = {
  overview: [moves, faults, guide],
  variable: [nothingChosen, belief, reasons, nextTest, table, sensitivity, dependence],
  explanation: [explanation],
  decision: [decision],
};

const opened = new Map(); // by section, as the user left it
let slots = [];
let subject = "";
let context = null;

/** At once, before any answer. Old answers are dimmed, or dropped if they are about another thing. */
export function showPanel(model, view) {
  showCase(model, view);
  showTabs(model, view);
  const tab = chosenTab(model, view);
  context = { model, view, variable: model.variables.get(view.variable) };
  const about = JSON.stringify([model.exact, tab, view.variable]);
  if (about !== subject) {
    slots = TABS[tab].filter((section) => section.suits?.(context) ?? true).map(makeSlot);
    fill(
      byId("answers"),
      slots.map((slot) => slot.element),
    );
    byId("answers").closest("aside").scrollTop = 0;
    subject = about;
  }
  for (const slot of slots) slot.body.ariaBusy = slot.asked !== questionOf(slot);
}

export function showAnswers(signal) {
  context.signal = signal;
  return Promise.all(slots.map(update));
}

function makeSlot(section) {
  const body = h("div.answer", loading("Working it out…"));
  const slot = { section, body, asked: null };
  if (!section.isOpen) {
    slot.element = h("section", section.title && h("h3", section.title), body);
    return slot;
  }
  const open = opened.get(section) ?? (!section.unavailable?.(context) && section.isOpen(context));
  const summary = h("summary", h("h3", section.title));
  summary.onclick = () => opened.set(section, !slot.element.open);
  slot.element = h(
    "details",
    { open, ontoggle: () => context.signal && update(slot) },
    summary,
    body,
  );
  return slot;
}

/** All that a section's answer depends on, apart from the panel's subject. */
function questionOf({ section }) {
  const { findings, ...fields } = context.view;
  return JSON.stringify([[...findings], (section.reads ?? []).map((field) => fields[field])]);
}

async function update(slot) {
  const [asked, { signal }] = [questionOf(slot), context];
  const isUnderWay = slot.asking === signal;
  if (slot.element.open === false || slot.asked === asked || isUnderWay) return;
  [slot.asked, slot.asking] = [null, signal];
  let content;
  try {
    const excuse = slot.section.unavailable?.(context);
    content = excuse ? h("p.soft", excuse) : await slot.section.answer(context);
    if (signal.aborted) return;
    slot.asked = asked;
  } catch (error) {
    if (signal.aborted) return;
    content = failure(error);
  }
  fill(slot.body, content);
  slot.element.hidden = !content;
  slot.body.ariaBusy = false;
  // The last sections are below the fold, where an answer that was just asked for would be missed.
  if (slot.element.open && slot.element.contains(document.activeElement))
    slot.element.scrollIntoView({ block: "nearest" });
}

/** Briefly, where the notice on the picture has the reason. */
function failure(error) {
  if (error.isImpossible) return h("p.soft", "There is no answer while the evidence is impossible.");
  if (error.isUndetermined && !currentSvg())
    return h("p.soft", "The data leaves this open. The notice on the picture says why.");
  return problem(error);
}
