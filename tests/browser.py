"""The explorer in a real browser, for tests and benchmarks: the chromium on PATH, by Playwright."""

import shutil
from contextlib import closing, contextmanager
from importlib.util import find_spec

CHROMIUM = shutil.which("chromium")
HAS_BROWSER = bool(CHROMIUM and find_spec("playwright"))

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
_IS_SETTLED = """() => document.querySelector("main:not([hidden]) > :not(noscript)")
    && ![...document.querySelectorAll("[aria-busy=true], .loading")]
        .some((each) => each.checkVisibility())"""


@contextmanager
def chromium():
    """While it is open, this thread has a running event loop, and `asyncio.run` fails."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        with closing(browser):
            yield browser


class Explorer:
    """A tab. Each action returns once the page has nothing left to ask."""

    def __init__(self, page, url):
        self.page, self.url = page, url

    def open(self, fragment=""):
        self.page.goto(f"{self.url}#{fragment}")
        self.settle()

    def settle(self):
        self.page.evaluate("() => new Promise(requestAnimationFrame)")
        self.page.wait_for_function(_IS_SETTLED)

    def click(self, name, role="button", within="body", **options):
        """By the name that a screen reader would give. A state's is "Fever = high, 5.3%"."""
        target = self.page.locator(within).get_by_role(role, name=name, exact=role == "button")
        target.click(**options)
        self.settle()

    def click_state(self, variable, state, **options):
        self.row(variable, state).click(**options)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def unfold(self, title):
        """The text of a section of the side panel."""
        section = self.page.locator("details").filter(has_text=title)
        if section.get_attribute("open") is None:
            section.locator("summary").click()
            self.settle()
        return section.inner_text()

    def row(self, variable, state):
        return self.page.locator(f'[data-variable="{variable}"] [data-state="{state}"]')

    def probability(self, variable, state):
        return float(self.row(variable, state).get_attribute("data-probability"))

    def text(self, selector):
        return " ".join(self.page.inner_text(selector).split())

    @property
    def fragment(self):
        return self.page.evaluate("() => location.hash.slice(1)")
