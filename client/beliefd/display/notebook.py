"""A model in a notebook: a picture where that is cheap, and otherwise a table."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from beliefd.errors import BeliefdError
from beliefd.text.formatting import markup

if TYPE_CHECKING:
    from beliefd.display.picture import Drawable

_MAX_VARIABLES = 120
_MAX_OPERATIONS = 1e7  # bars need inference, and merely showing a model should be quick


def model_html(model: Drawable) -> str:
    try:
        description = model.describe()
        if len(description.variables) > _MAX_VARIABLES or not find_spec("fast_sugiyama"):
            return description._html()
        from beliefd.display.picture import draw  # needs the optional layout library

        cost = description.cost
        return draw(model, bars=bool(cost and cost.operations < _MAX_OPERATIONS)).svg
    except BeliefdError as error:
        return f"<p>{markup(model.reference)}: {markup(error)}</p>"
