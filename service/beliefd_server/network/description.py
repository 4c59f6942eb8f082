"""A network in summary: its graph, and how many numbers the graph saves."""

from collections import Counter
from dataclasses import dataclass, field
from math import prod

from beliefd.text.formatting import earlier
from beliefd_server.network.distributions.table import Table
from beliefd_server.network.network import Network
from beliefd_server.network.types import DIAGRAM
from beliefd_server.network.variable import Variable


@dataclass(frozen=True)
class Description:
    parents: dict[str, tuple[str, ...]]
    topological_order: list[str]
    factorisation: str
    """The joint as a product, parents first, such as "P(A) P(B | A)"."""
    free_parameters: int
    """How many of the model's probabilities can be chosen independently."""
    full_joint_parameters: int = field(repr=False)
    """The same for one table over the variables with states. It may be too long for `str`."""


def describe(network: Network) -> Description:
    """For a dynamic network, the factors are those of a later step and the joint is of one step."""
    ordered = [network.variables[index] for index in network.topological_order]
    sizes = Counter(len(variable.states) for variable in ordered if variable.states)
    return Description(
        parents={variable.name: variable.parents for variable in network.variables},
        topological_order=[variable.name for variable in ordered],
        factorisation=" ".join(
            _factor(each) for each in ordered if each.distribution.type not in DIAGRAM
        ),
        free_parameters=sum(map(_free_parameters, ordered)),
        full_joint_parameters=prod(size**count for size, count in sizes.items()) - 1,
    )


def _factor(variable: Variable) -> str:
    previous = variable.transition.previous if variable.transition else ()
    conditions = ", ".join([*map(earlier, previous), *variable.parents])
    return f"P({variable.name} | {conditions})" if conditions else f"P({variable.name})"


def _free_parameters(variable: Variable) -> int:
    count = variable.distribution.free_parameters()
    if variable.transition:
        count += Table(variable.transition.probabilities).free_parameters()
    return count
