"""Recording in a learned network what its data left open."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from beliefd_server.learning.knowledge import Edge
from beliefd_server.network import Network, Variable


def with_undirected(network: Network, edges: Iterable[Edge]) -> Network:
    """These of its edges, each (parent, child), have a direction that the data did not decide."""
    parents = defaultdict(list)
    for parent, child in edges:
        parents[network.variables[network.index[child]]].append(parent)
    marked = [
        replace(child, provenance=child.provenance._replace(undirected=tuple(own)))
        for child, own in parents.items()
    ]
    return network.replacing(marked) if marked else network


def remembering(
    variables: Iterable[Variable],
    unseen: Collection[int],
    template: Network | None = None,
    fixed: Collection[int] = (),
    is_prior: bool = False,
) -> list[Variable]:
    """The learned variables, of which no row showed those in `unseen`, with their provenance.

    More data directs none of a template's edges. A variable is hidden if any table that mentions
    it has numbers that were fitted without seeing it, now or in the template.
    """
    variables = list(variables)
    refitted: set[str] = set()
    kept: set[str] = set()
    for at, variable in enumerate(variables):
        previous = variable.transition.previous if variable.transition else ()
        family = (variable.name, *variable.parents, *previous)
        if at not in fixed:
            refitted.update(family)
        if at in fixed or is_prior:
            kept.update(family)
    for at, variable in enumerate(variables):
        before = template.variables[at] if template else variable
        old = before.provenance
        hidden = (at in unseen and variable.name in refitted) or (
            old.hidden and variable.name in kept
        )
        new = variable.provenance._replace(undirected=old.undirected, hidden=hidden)
        if new != variable.provenance or before.levels:
            variables[at] = replace(variable, provenance=new, levels=before.levels)
    return variables
