"""A model in a notebook: a picture where that is cheap, and otherwise a table."""

from __future__ import annotations

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from beliefd.drawing.svg import can_draw
from beliefd.errors import BeliefdError
from beliefd.results.graph import Description
from beliefd.text.formatting import markup
from beliefd.v1 import graph_pb2, network_pb2

if TYPE_CHECKING:
    from beliefd.display.picture import Drawable

_MAX_OPERATIONS = 1e7  # bars need inference, and merely showing a model should be quick
_TYPES = {"gaussian": "continuous", "decision": "decision", "utilities": "utility"}


def model_html(model: Drawable) -> str:
    from beliefd.display.picture import draw  # numpy is slow to import

    try:
        description = model.describe()
        if not can_draw(len(description.variables)):
            return description._html()
        cost = description.cost
        return draw(model, bars=bool(cost and cost.operations < _MAX_OPERATIONS)).html
    except BeliefdError as error:
        return f"<p>{markup(model.reference)}: {markup(error)}</p>"


def network_html(to_message: Callable[[], network_pb2.Network]) -> str:
    """Of a network under construction, which may be far from valid."""
    from beliefd.display.picture import draw_graph

    try:
        description = _describe(to_message())
        if can_draw(len(description.variables)):
            return draw_graph(description).html
        return f"<p>A network of {len(description.variables):,} variables</p>"
    except BeliefdError as error:
        return f"<p>{markup(error)}</p>"
    except CycleError as error:
        return f"<p>The edges form a cycle: {markup(' -> '.join(error.args[1]))}</p>"


def _describe(network: network_pb2.Network) -> Description:
    response, known = graph_pb2.DescribeResponse(), {each.name for each in network.variables}
    for variable in network.variables:
        fields = {field.name: value for field, value in variable.ListFields()}
        family = response.families.add(
            variable=variable.name,
            previous=variable.transition.previous,
            type=next((_TYPES[name] for name in fields if name in _TYPES), ""),
            **{
                name: fields[name]
                for name in graph_pb2.Family.DESCRIPTOR.fields_by_name
                if name in fields
            },
        )
        family.parents[:] = [parent for parent in variable.parents if parent in known]
    parents = {family.variable: family.parents for family in response.families}
    response.topological_order.extend(TopologicalSorter(parents).static_order())
    return Description(response)
