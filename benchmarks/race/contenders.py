"""Who takes part."""

import os
import sys
from dataclasses import dataclass
from typing import get_args

from benchmarks.peers.plain import Job

JOBS: tuple[Job, ...] = get_args(Job)


@dataclass(frozen=True)
class Contender:
    name: str
    library: str
    module: str
    """Has `build(network) -> model`, which a library's contenders and jobs share."""
    function: str
    """Names the module's `(model, network, job) -> Ask`."""
    jobs: tuple[Job, ...] = JOBS

    @property
    def python(self) -> str:
        """The interpreter: this one, unless a variable such as PGMPY_PYTHON names another."""
        return os.environ.get(f"{self.library.upper().replace('-', '_')}_PYTHON", sys.executable)


ENGINE = Contender("beliefd", "beliefd", "benchmarks.race.engine", "queries_of")
LOCAL = Contender("local_client", "beliefd", "benchmarks.race.local", "as_given")
LOCAL_READ_OUT = Contender("local_client, read", "beliefd", "benchmarks.race.local", "read_out")
PEERS = (
    # pyAgrum goes first: its times are reported even where it loses, so it is never cut short.
    Contender(
        "pyAgrum Shafer-Shenoy",
        "pyAgrum",
        "benchmarks.peers.agrum",
        "shafer_shenoy",
        jobs=("target", "marginals"),
    ),
    Contender("pyAgrum lazy", "pyAgrum", "benchmarks.peers.agrum", "lazy_propagation"),
    Contender("toulbar2", "toulbar2", "benchmarks.peers.toulbar", "branch_and_bound", ("mpe",)),
    Contender("compiled-knowledge", "compiled-knowledge", "benchmarks.peers.knowledge", "programs"),
    Contender("pgmpy", "pgmpy", "benchmarks.peers.pgm", "variable_elimination"),
)
