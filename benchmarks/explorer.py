"""The explorer in chromium: from a click on a state to the frame with the new bars."""

import random
from collections.abc import Iterator
from statistics import median
from typing import Annotated

from typer import Argument

from benchmarks.harness import Table, corpus_network
from tests.browser import Explorer, chromium
from tests.servers import Server, free_port

_NETWORKS = ["asia", "alarm", "hepar2", "andes", "munin"]
_TARGETS = {"hepar2": "at most 100"}

# A task that is queued from an animation frame runs once that frame has been painted.
_TIME_A_CLICK = """(row) => new Promise((resolve) => {
    const start = performance.now();
    const afterPaint = () => setTimeout(() => resolve(performance.now() - start));
    const canvas = document.getElementById("canvas");
    new MutationObserver((_, observer) => {
        if (canvas.ariaBusy === "true") return;
        observer.disconnect();
        requestAnimationFrame(afterPaint);
    }).observe(canvas, { attributeFilter: ["aria-busy"] });
    row.dispatchEvent(new MouseEvent("click", { bubbles: true }));
})"""
_POSSIBLE = "[data-role=unobserved] [data-state]:not([data-probability='0.0'])"


def main(
    networks: Annotated[list[str] | None, Argument()] = None, clicks: int = 15
) -> Iterator[Table]:
    networks, address = networks or _NETWORKS, f"127.0.0.1:{free_port()}"
    with Server(*map(corpus_network, networks), "--http-listen", address), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        rows = [_measure(Explorer(page, f"http://{address}/"), name, clicks) for name in networks]
    notes = [f"Up to {clicks} clicks on possible states, each adding a finding. No GPU."]
    yield Table("explorer", "From a click to the new bars", rows, notes)


def _measure(explorer: Explorer, network: str, clicks: int) -> dict[str, str | float]:
    explorer.open(f"model={network}")
    page, choices, times = explorer.page, random.Random(0), []
    while len(times) < clicks and (count := page.locator(_POSSIBLE).count()):
        times.append(page.locator(_POSSIBLE).nth(choices.randrange(count)).evaluate(_TIME_A_CLICK))
        explorer.settle()
        page.wait_for_timeout(200)  # for the bars to stop sliding
    return {
        "network": network,
        "cards": page.locator("[data-variable]").count(),
        "median ms": median(times),
        "worst ms": max(times),
        "target": _TARGETS.get(network, ""),
    }
