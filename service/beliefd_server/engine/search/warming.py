"""Compiling or loading the kernels that only runners-up and hard explanations need."""

from beliefd_server.engine.engine import Engine
from beliefd_server.engine.planning.problem import MAXIMISED, NOTHING_KEPT, prune_and_slice
from beliefd_server.engine.search.and_or import bounded_attempts
from beliefd_server.engine.search.map_query import MapQuery
from beliefd_server.resources.job import Job


def warm_up_search(engine: Engine) -> None:
    """`engine` is that of any tiny network with an edge."""
    reader = engine.maximising
    model, roles = reader.model, reader.model.roles(slice(None), MAXIMISED)
    problem = prune_and_slice(model.graph, reader.blank.observed, roles, NOTHING_KEPT, 0)
    next(bounded_attempts(MapQuery(model, reader.blank, roles, 1, Job()), problem)).run()
    for over in (None, [engine.network.variables[0].name]):
        engine.explanations({}, over, top=2)
