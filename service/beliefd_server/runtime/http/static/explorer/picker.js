// A search field for a model's variables: a combobox, as WAI-ARIA describes it.

import { fill, h } from "./dom.js";

const MOST_LISTED = 50;
let made = 0;

export function picker(model, label, onPick) {
  const id = `picker-${made++}`;
  const options = h("ul", { id, role: "listbox", hidden: true, tabIndex: -1, "aria-label": label });
  const input = h("input", {
    type: "search",
    role: "combobox",
    placeholder: label,
    autocomplete: "off",
    "aria-label": label,
    "aria-controls": id,
    "aria-expanded": false,
    "data-key": label,
  });
  let found = [];
  let active = 0;

  function search() {
    found = matches(model, input.value).slice(0, MOST_LISTED);
    const nothing = h("li.soft", "No variable has that in its name or title.");
    fill(options, found.length ? found.map(option) : nothing);
    setOpen(true);
    activate(0);
  }

  function option({ name, title }, at) {
    const properties = { id: `${id}-${at}`, role: "option", onclick: () => pick(at) };
    return h("li", properties, title, title !== name && h("small.soft", name));
  }

  function activate(at) {
    if (!found.length) return;
    active = (at + found.length) % found.length;
    for (const [each, item] of [...options.children].entries()) item.ariaSelected = each === active;
    input.setAttribute("aria-activedescendant", `${id}-${active}`);
    options.children[active].scrollIntoView({ block: "nearest" });
  }

  function pick(at) {
    input.value = "";
    setOpen(false);
    onPick(found[at].name);
  }

  function setOpen(isOpen) {
    options.hidden = !isOpen;
    input.ariaExpanded = isOpen;
  }

  input.oninput = input.onclick = search;
  input.onblur = () => setOpen(false);
  options.onmousedown = (event) => event.preventDefault(); // or the blur would come first
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && options.hidden) search();
    else if (step) activate(active + step);
    else if (event.key === "Enter" && !options.hidden && found.length) pick(active);
    else if (event.key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  };
  return h("div.picker", input, options);
}

/** Those that have every word: a whole name first, and then those that begin with the text. */
function matches(model, text) {
  const wanted = simplified(text);
  const words = wanted.split(" ");
  const ranks = [[], [], []];
  for (const variable of model.variables.values()) {
    const names = [variable.name, variable.title].map(simplified);
    if (names.includes(wanted)) ranks[0].push(variable);
    else if (names.some((name) => name.startsWith(wanted))) ranks[1].push(variable);
    else if (words.every((word) => names.join(" ").includes(word))) ranks[2].push(variable);
  }
  return ranks.flat();
}

const simplified = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[\s_]+/g, " ")
    .trim()
    .toLowerCase();
