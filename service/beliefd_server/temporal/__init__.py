"""Sequences: filtering, smoothing, paths, samples and Baum-Welch on dynamic networks."""


def warm_up() -> None:
    """Compile or load the loops over steps, by following a coin for two."""
    import numpy as np

    from beliefd_server.engine import Engine
    from beliefd_server.network import Network, Table, Transition, Variable
    from beliefd_server.resources.job import Job
    from beliefd_server.temporal.model import DynamicModel
    from beliefd_server.temporal.queries import BestPath
    from beliefd_server.temporal.reading import Timeline, read_steps

    stays = Transition(("A",), np.eye(2))
    network = Network([Variable("A", ("a", "b"), (), Table(np.full(2, 0.5)), transition=stays)])
    job, model = Job(), DynamicModel(Engine(network))
    list(BestPath(model, read_steps(network, {}, Timeline.single(2), job), [0], job))
