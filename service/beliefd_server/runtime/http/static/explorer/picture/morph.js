// Turning one drawing into another in place. The browser then lays out only what has changed.

const OUR_OWN = /^(role|class|tabindex|aria-.*)$/;

/** Gives `live` the children of `drawn`, which is used up. */
export function morphChildren(live, drawn) {
  if (live.childNodes.length !== drawn.childNodes.length) {
    return live.replaceChildren(...drawn.childNodes);
  }
  let [old, fresh] = [live.firstChild, drawn.firstChild];
  while (old) {
    const next = [old.nextSibling, fresh.nextSibling];
    if (!old.isEqualNode(fresh)) morph(old, fresh);
    [old, fresh] = next;
  }
}

function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) return old.replaceData(0, old.length, fresh.data);
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !OUR_OWN.test(name)) old.removeAttribute(name);
  }
  for (const name of fresh.getAttributeNames()) {
    const value = fresh.getAttribute(name);
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}
