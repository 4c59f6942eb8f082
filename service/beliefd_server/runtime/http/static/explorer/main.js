// The explorer. Every change goes through the address, and the page follows the address.

import { adjust, currentView, onViewChange, undo } from "./address.js";
import { byId, fill, h, isTyping, loading } from "./dom.js";
import { respelt } from "./findings.js";
import { focusSearch, showHeader } from "./header/header.js";
import { showHome } from "./home.js";
import { loadModel } from "./model.js";
import { showAnswers, showPanel } from "./panel/panel.js";
import { showPicture } from "./picture/stage.js";
import { problem } from "./problems.js";
import { CallError } from "./rpc.js";

const OWN_FAULT = "The explorer has failed. Reload the page, and use a current browser.";

let running = null;
let shownReference = "";

async function show() {
  running?.abort();
  const { signal } = (running = new AbortController());
  const view = currentView();
  try {
    await (view.model ? showModel(view, signal) : showModels(signal));
  } catch (error) {
    if (signal.aborted) return;
    showScreen("waiting");
    if (!(error instanceof CallError)) reportError(error);
    const words = error instanceof CallError ? problem(error) : h("p.problem", OWN_FAULT);
    fill(byId("waiting"), words, h("p", h("a", { href: "#" }, "See all models")));
  }
}

async function showModels(signal) {
  document.title = "beliefd explorer";
  showScreen("home");
  await showHome(signal);
}

async function showModel(view, signal) {
  if (view.model !== shownReference) {
    showScreen("waiting");
    fill(byId("waiting"), loading(`Loading ${view.model}…`));
  }
  const model = await loadModel(view.model, signal);
  signal.throwIfAborted();
  // A label can move, and a link should show the same answers tomorrow.
  if (view.model !== model.reference) return adjust({ model: model.reference });
  const findings = respelt(model, view.findings);
  if (JSON.stringify([...findings]) !== JSON.stringify([...view.findings]))
    return adjust({ findings });
  document.title = `${model.reference} · beliefd`;
  showScreen("workspace", model.reference);
  showHeader(model);
  showPanel(model, view);
  await showPicture(model, view, signal);
  signal.throwIfAborted();
  await showAnswers(signal);
}

function showScreen(id, reference = "") {
  for (const screen of document.querySelectorAll("main")) screen.hidden = screen.id !== id;
  byId("model-bar").hidden = !reference;
  shownReference = reference;
}

addEventListener("keydown", (event) => {
  if (!shownReference || isTyping(event)) return;
  const isCommand = event.ctrlKey || event.metaKey;
  if (event.key === "/" && !isCommand) focusSearch();
  else if (event.key === "z" && isCommand) undo();
  else return;
  event.preventDefault();
});

onViewChange(show);
