// The model's name and versions, the search field, and the way to share.

import { go } from "../address.js";
import { byId, fill, h } from "../dom.js";
import { day } from "../format.js";
import { picker } from "../picker.js";
import { visit } from "../picture/stage.js";
import { list } from "../rpc.js";
import { share } from "./share.js";

let shown = null;

export function showHeader(model) {
  if (shown === model) return;
  shown = model;
  fill(byId("model-name"), model.id);
  fill(byId("search"), picker(model, "Find a variable", visit));
  byId("share").onclick = () => share(model);
  // The case stays, so that the bars show what the other version makes of it.
  byId("version").onchange = (event) => go({ model: `${model.id}@${event.target.value}` });
  showVersions(model, [model]);
  list("ModelService/ListVersions", { id: model.id }, "versions").then(
    (versions) => shown === model && showVersions(model, versions),
    () => (shown = null), // the picture reports what is wrong, and the next change asks again
  );
}

export const focusSearch = () => byId("search").querySelector("input").focus();

function showVersions(model, versions) {
  const options = versions.toReversed().map(({ version, created, labels = [] }) => {
    const text = [`version ${version}`, ...labels, ...(created ? [day(created)] : [])].join(" · ");
    return h("option", { value: version, selected: version === model.version }, text);
  });
  fill(byId("version"), options);
}
