// Making elements. A string always becomes a text node, so no name can become markup.

export const byId = (id) => document.getElementById(id);

/** `h("button.quiet", {onclick}, "Undo")`. Children that are false, null or "" are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...nodes(rest));
  return element;
}

export function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Replaces the children. The focus passes to the new element with the same `data-key`. */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...nodes(children));
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export const button = (label, onclick) => h("button", { onclick }, label);

export const loading = (words) => h("p.loading", words);

/** A select of `[value, label]` pairs. */
export function choice(label, options, chosen, onChoice) {
  const onchange = (event) => onChoice(event.target.value);
  return h(
    "select",
    { "aria-label": label, "data-key": label, onchange },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/** Whether a key that is pressed now is meant for a field or a dialog. */
export const isTyping = (event) =>
  Boolean(event.target.closest("input:not([type=radio], [type=range]), select, textarea, dialog"));

const nodes = (children) => children.flat(Infinity).filter(Boolean);
