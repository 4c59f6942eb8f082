"""The one place that chooses an algorithm, and the costs by which it does.

Queries call the `for_*` functions through this package, so a test can put another choice there.
"""

from beliefd_server.engine.routing.batches import BatchRoute, for_batch, rows_sliced, rows_together
from beliefd_server.engine.routing.explanations import for_explanation
from beliefd_server.engine.routing.noisy import Purpose, for_lowering, keeps_every_chain
from beliefd_server.engine.routing.plans import plan_for
from beliefd_server.engine.routing.sequences import for_sequence
from beliefd_server.engine.routing.sums import for_marginals, for_sums

__all__ = [
    "BatchRoute",
    "Purpose",
    "for_batch",
    "for_explanation",
    "for_lowering",
    "for_marginals",
    "for_sequence",
    "for_sums",
    "keeps_every_chain",
    "plan_for",
    "rows_sliced",
    "rows_together",
]
