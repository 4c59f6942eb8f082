"""pgmpy, hmmlearn and R's bnlearn on continuous variables. Each task gives seconds and answers."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.harness import best_seconds, timed

_REPEATS = 3
_TRIAL_STEPS = 2_000
_HILL_CLIMBING = """
library(bnlearn)
data <- read.csv(commandArgs(TRUE)[1], check.names = FALSE, colClasses = "numeric")
seconds <- system.time(graph <- hc(data, score = "bic-g"))[["elapsed"]]
cat(seconds, "\\n")
write.table(arcs(graph), sep = "\\t", quote = FALSE, row.names = FALSE, col.names = FALSE)
"""


class GaussianChain(NamedTuple):
    start: np.ndarray
    transition: np.ndarray
    means: np.ndarray
    """(states, readings), like the variances."""
    variances: np.ndarray


def _pgmpy_model(nodes: list[dict]):
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.models import LinearGaussianBayesianNetwork

    model = LinearGaussianBayesianNetwork()
    model.add_nodes_from(node["name"] for node in nodes)
    for node in nodes:
        name, parents = node["name"], node["continuous_parents"]
        model.add_edges_from((parent, name) for parent in parents)
        beta = [*node["intercept"], *node["weights"][0]]
        model.add_cpds(LinearGaussianCPD(name, beta, node["variance"][0] ** 0.5, parents))
    return model


def time_pgmpy(nodes: list[dict], frames: list[pd.DataFrame]) -> tuple[list[float], dict]:
    """The seconds for each frame, and the moments in the last frame's last row."""
    model = _pgmpy_model(nodes)
    names, means, covariance = model.predict_probability(frames[-1])
    seconds = [
        best_seconds(lambda each=each: model.predict_probability(each), 2) for each in frames
    ]
    return seconds, dict(
        zip(names, zip(means[-1], covariance.diagonal(), strict=True), strict=True)
    )


def has_bnlearn() -> bool:
    command = ["Rscript", "-e", "library(bnlearn)"]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(command, capture_output=True).returncode
    )


def time_bnlearn(data: pd.DataFrame, seconds: float) -> tuple[float, list[tuple[str, ...]]]:
    """Of the search alone, without R's start or its reading of the data."""
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(table := Path(folder, "data.csv"), index=False)
        (script := Path(folder, "search.R")).write_text(_HILL_CLIMBING)
        printed = subprocess.check_output(["Rscript", script, table], text=True, timeout=seconds)
    taken, *edges = printed.splitlines()
    return float(taken), [tuple(edge.split("\t")) for edge in edges]


def _hmmlearn_model(chain: GaussianChain, mode: str):
    from hmmlearn.hmm import GaussianHMM

    model = GaussianHMM(len(chain.start), "diag", implementation=mode, init_params="")
    model.startprob_, model.transmat_, model.means_, model.covars_ = map(np.copy, chain)
    return model


def time_hmmlearn(chain: GaussianChain, readings: np.ndarray, job: str) -> tuple[float, float]:
    """In the faster of its two modes. Also the log density, or that of the best path."""
    models = [_hmmlearn_model(chain, mode) for mode in ("scaling", "log")]
    askers = [model.score_samples if job == "smooth" else model.decode for model in models]
    ask = min(askers, key=lambda each: best_seconds(lambda: each(readings[:_TRIAL_STEPS])))
    return min(
        (seconds, answer[0])
        for seconds, answer in (timed(lambda: ask(readings)) for _ in range(_REPEATS))
    )


def time_baum_welch(chain: GaussianChain, readings: np.ndarray, iterations: int) -> float:
    """For one iteration."""

    def fit():
        _hmmlearn_model(chain, "scaling").set_params(n_iter=iterations, tol=-np.inf).fit(readings)

    return best_seconds(fit, 2) / iterations
