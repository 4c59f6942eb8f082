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


def still_unseen(flags: Flags, inherited: bytes | None) -> bytes:
    """Packed. Rows whose numbers are inherited stay unseen only if they were unseen there too."""
    return pack_flags(flags if inherited is None else flags & unpack_flags(inherited, flags.shape))


def with_unseen(
    variables: Iterable[Variable], unseen: Mapping[int, Flags], source: Network | None
) -> list[Variable]:
    """`source` supplied the numbers of the unseen rows, if anything did."""
    variables = list(variables)
    for at, flags in unseen.items():
        inherited = source.variables[at].provenance.unseen if source else None
        provenance = variables[at].provenance._replace(unseen=still_unseen(flags, inherited))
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
