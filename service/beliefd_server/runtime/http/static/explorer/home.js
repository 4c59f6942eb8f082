// The first screen: the server's models.

import { linkTo } from "./address.js";
import { byId, fill, h, loading } from "./dom.js";
import { count, day } from "./format.js";
import { offerFiles } from "./opening.js";
import { problem } from "./problems.js";
import { list } from "./rpc.js";

const MOST_LISTED = 200;
const filter = byId("model-filter");

export async function showHome(signal) {
  offerFiles();
  fill(byId("models"), loading("Asking the server for its models…"));
  try {
    const models = await list("ModelService/ListModels", {}, "models", signal);
    filter.oninput = () => fill(byId("models"), matching(models));
    filter.onkeydown = (event) =>
      event.key === "Enter" && byId("models").querySelector("a")?.click();
    filter.oninput();
  } catch (error) {
    fill(byId("models"), problem(error));
  }
}

function matching(models) {
  if (!models.length) return h("p.soft", "This server has no models yet. Open a file below.");
  const wanted = filter.value.trim().toLowerCase();
  const found = models.filter((model) => model.id.toLowerCase().includes(wanted));
  if (!found.length) return h("p.soft", "No model has that in its name. Try fewer letters.");
  const hidden = found.length - MOST_LISTED;
  return [
    h("ul", found.slice(0, MOST_LISTED).map(entry)),
    hidden > 0 && h("p.soft", `Type to find one of the other ${count(hidden, "model")}.`),
  ];
}

function entry({ id, version, created, labels = [] }) {
  return h(
    "li",
    h(
      "a",
      { href: linkTo(`${id}@${version}`) },
      h("strong", id),
      labels.map((label) => h("span.label", label)),
      h("span.soft", `version ${version} · ${day(created)}`),
    ),
  );
}
