// Opening a model file, which registers it on the server.

import { linkTo } from "./address.js";
import { button, byId, fill, h, loading } from "./dom.js";
import { sentence } from "./format.js";
import { problem } from "./problems.js";
import { upload } from "./rpc.js";

const LONGEST_STEM = 100;
const [zone, input, status] = ["home", "file", "opening"].map(byId);

export function offerFiles() {
  fill(status);
  byId("choose-file").onclick = () => input.click();
  input.onchange = () => {
    open(input.files[0]);
    input.value = ""; // so that the same file can be chosen again, once it is mended
  };
  zone.ondragover = (event) => event.preventDefault();
  zone.ondrop = (event) => {
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  };
}

async function open(file, options = {}) {
  if (!file) return;
  fill(status, loading(`Reading ${file.name}…`));
  try {
    const { model, notes } = (await upload(file, { id: idFor(file), ...options })).registration;
    const link = linkTo(`${model.id}@${model.version}`);
    if (notes) fill(status, mended(notes, link));
    else location.hash = link;
  } catch (error) {
    const retry = (more) => open(file, { ...options, ...more });
    const heading = `${file.name} could not be read`;
    fill(status, problem(error, { heading, retry, actions: remedies(error, retry) }));
  }
}

/** Never the bare stem: a look at alarm.bif must not replace the `alarm` that a service asks. */
function idFor(file) {
  const stem = file.name.replace(/\.gz$/i, "").replace(/\.[^.]*$/, "");
  const safe = stem.replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, "_").replace(/^[.-]+/, "");
  return `${[...safe].slice(0, LONGEST_STEM).join("") || "model"}-opened`;
}

function mended(notes, href) {
  return h(
    "div.note",
    h("strong", "The file was read, with these notes"),
    notes.map((note) => h("p", sentence(note))),
    h("a", { href }, "Explore it"),
  );
}

/** The options that the server's message asks for. */
function remedies({ message }, retry) {
  if (/parent.order/.test(message)) {
    return [
      button("It is as pyAgrum saved it", () => retry({ parent_order: "reversed" })),
      button("It is in the standard order", () => retry({ parent_order: "standard" })),
    ];
  }
  if (!/encoding/.test(message)) return [];
  const name = h("input", { value: "cp1252", "aria-label": "Encoding", size: 10 });
  return [name, button("Read with this encoding", () => retry({ encoding: name.value }))];
}
