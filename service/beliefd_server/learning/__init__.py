"""Learning networks from data: their tables, hidden variables and structure."""


def warm_up() -> None:
    """Compile or load the kernels, by learning from four rows."""
    import numpy as np

    from beliefd_server.data.columns import Column
    from beliefd_server.learning.dataset.dataset import Reading
    from beliefd_server.learning.knowledge import Knowledge
    from beliefd_server.learning.parameters.fitting import Fitting
    from beliefd_server.learning.progress import keep_quiet
    from beliefd_server.learning.structure.learner import learn_structure
    from beliefd_server.learning.structure.pc import Pc
    from beliefd_server.learning.structure.search import Search
    from beliefd_server.resources.job import Job

    data = [Column(name, ("a", "b"), np.array([0, 1, 2, 2], np.uint8)) for name in "XY"]
    for method in Search(), Pc():
        learn_structure(data, Reading(), method, Knowledge(), Fitting(), Job(), keep_quiet)
