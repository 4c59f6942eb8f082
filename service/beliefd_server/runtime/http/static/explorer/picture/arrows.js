// Where an arrow key leads: up and down through a card's rows, and then to the nearest card.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const COST_OF_ASIDE = 2.5;

export function neighbourOf(control, key, cards) {
  const [right, down] = DIRECTIONS[key];
  const card = control.closest("[data-variable]");
  const own = controlsOf(card);
  const within = down && own[own.indexOf(control) + down];
  if (within) return within;
  const from = cornerOf(card);
  let [nearest, least] = [null, Infinity];
  for (const other of cards) {
    const to = cornerOf(other);
    const [x, y] = [to.x - from.x, to.y - from.y];
    const ahead = x * right + y * down;
    const distance = ahead + COST_OF_ASIDE * Math.abs(x * down + y * right);
    if (ahead > 1 && distance < least) [nearest, least] = [other, distance];
  }
  return nearest ? controlsOf(nearest).at(down < 0 ? -1 : 0) : control;
}

const controlsOf = (card) => [...card.querySelectorAll("[role=button]")];

function cornerOf(card) {
  const { e: x, f: y } = card.transform.baseVal.getItem(0).matrix;
  return { x, y };
}
