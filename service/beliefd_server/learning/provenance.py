"""Recording in a learned network what its data left open."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from beliefd.encoding.flags import Flags, pack_flags, unpack_flags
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


def with_unseen(
    variables: Iterable[Variable], unseen: Mapping[int, Flags], source: Network | None
) -> list[Variable]:
    """Where a `source` supplied their numbers, only those unseen in it too stay unseen."""
    variables = list(variables)
    for at, flags in unseen.items():
        inherited = (
            unpack_flags(source.variables[at].provenance.unseen, flags.shape) if source else True
        )
        provenance = variables[at].provenance._replace(unseen=pack_flags(flags & inherited))
        variables[at] = replace(variables[at], provenance=provenance)
    return variables


def remembering(
    variables: Iterable[Variable],
    columnless: Collection[int],
    template: Network | None = None,
    fixed: Collection[int] = (),
    is_prior: bool = False,
) -> list[Variable]:
    """The learned variables, of which no row showed those in `columnless`, with their provenance.

    More data directs none of a template's edges, and undoes no rewiring. A variable is hidden if
    any table that mentions it has numbers that were fitted without seeing it, now or earlier.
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
        hidden = (at in columnless and variable.name in refitted) or (
            old.hidden and variable.name in kept
        )
        unseen = old.unseen if at in fixed else variable.provenance.unseen
        new = variable.provenance._replace(
            undirected=old.undirected, hidden=hidden, unseen=unseen, rewired=old.rewired
        )
        if new != variable.provenance or before.levels:
            variables[at] = replace(variable, provenance=new, levels=before.levels)
    return variables
