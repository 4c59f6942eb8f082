"""Compiling or loading the samplers' kernels before a caller has to wait for them."""

import numpy as np

from beliefd_server.engine.engine import Engine
from beliefd_server.engine.sampling.importance import FEWEST_SAMPLES, estimate
from beliefd_server.engine.sampling.mixture import Mixture
from beliefd_server.engine.sampling.plans import parents_first
from beliefd_server.engine.sampling.proposals import by_propagation
from beliefd_server.network import Network, Table, Variable
from beliefd_server.resources.job import Job


def warm_up_sampling() -> None:
    coin = Variable("Coin", ("heads", "tails"), (), Table(np.full(2, 0.5)))
    reader, job = Engine(Network([coin])).summing, Job()
    model = reader.model
    estimate(reader, [0], {}, FEWEST_SAMPLES, 0, job)
    guesses = by_propagation(model, reader.blank, model.whole_problem(), parents_first(reader), job)
    Mixture(guesses, model.graph, job).tally(np.array([0]), FEWEST_SAMPLES, 0, np.empty(0))
