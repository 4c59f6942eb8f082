"""The names that servers have sent, by the digest of the model that has them."""

from typing import Any

from beliefd.results.layout import Layout, layout_of

_MOST_VARIABLES = 250_000  # of all the models kept
_MOST_MODELS = 1_024

Known = tuple[str, Layout | None]
"""A digest and its layout."""

_UNKNOWN: Known = "", None


class Layouts:
    """The latest for each reference. A digest names its content, so one is never wrong.

    Threads need no lock: a call keeps what it was given, and a lost entry is only sent again.
    """

    def __init__(self) -> None:
        self._known: dict[str, Known] = {}
        self._variables = 0

    def known(self, reference: str) -> Known:
        return self._known.get(reference, _UNKNOWN)

    def of_answer(self, reference: str, response: Any, known: Layout | None) -> Layout | None:
        """For a response to a request that gave the digest of `known`."""
        if not response.domains:
            return known
        digest, layout = self.known(reference)
        if digest == response.model.digest:  # from a call that was under way at the same time
            return layout
        layout = layout_of(response.domains)
        self._variables += len(layout.states)
        if self._variables > _MOST_VARIABLES or len(self._known) >= _MOST_MODELS:
            self._known, self._variables = {}, len(layout.states)
        self._known[reference] = response.model.digest, layout
        return layout


LAYOUTS = Layouts()
