// The case as a link, as code, and as a picture.

import { currentView } from "../address.js";
import { button, byId, fill, h } from "../dom.js";
import { currentSvg } from "../picture/stage.js";
import { asCurl, asPython } from "./snippets.js";

export function share(model) {
  const view = currentView();
  const svg = currentSvg();
  const save = h("button", { disabled: !svg, onclick: () => download(model, svg) }, "Save as SVG");
  fill(
    byId("ways"),
    copyable("Link", location.href),
    !model.isDynamic && copyable("Python", asPython(model, view)),
    !model.isDynamic && copyable("curl", asCurl(model, view)),
    h("div.title-row", h("h3", "Picture"), save),
  );
  byId("share-dialog").showModal();
}

function copyable(title, text) {
  const code = h("pre", { tabIndex: 0, "aria-label": title }, text);
  const copy = button(`Copy ${title === "Link" ? "link" : title}`, async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected: press Ctrl+C"; // beyond loopback, only HTTPS has a clipboard
    }
  });
  copy.ariaLive = "polite";
  return [h("div.title-row", h("h3", title), copy), code];
}

function download(model, svg) {
  const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  h("a", { href, download: `${model.id}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
