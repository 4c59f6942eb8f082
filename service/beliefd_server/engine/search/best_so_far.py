"""What searches that gave up have learned: some explanations, and a bound on the best."""

import numpy as np

from beliefd_server.engine.search.map_query import MapQuery, Ranked
from beliefd_server.engine.search.ranking import TIE


class BestSoFar:
    def __init__(self, query: MapQuery) -> None:
        self._query = query
        self.found = query.nothing()
        self.log_bound = query.evidence.log_scale
        """No explanation's ln P(states, evidence) is above this."""

    @property
    def is_proved(self) -> bool:
        """A bound says nothing of runners-up."""
        log_joints = self.found.log_joints
        return self._query.top == len(log_joints) == 1 and log_joints[0] >= self.log_bound - TIE

    def add(self, ranked: Ranked) -> None:
        states = np.concatenate([self.found.states, ranked.states])
        log_joints = np.concatenate([self.found.log_joints, ranked.log_joints])
        explained = self._query.roles != 0
        distinct: dict[bytes, int] = {}
        for at in np.argsort(-log_joints, kind="stable").tolist():
            distinct.setdefault(states[at, explained].tobytes(), at)
        best = list(distinct.values())[: self._query.top]
        self.found = Ranked(states[best], log_joints[best])

    def bound(self, log_bound: float) -> None:
        self.log_bound = min(self.log_bound, log_bound)

    def answer(self) -> Ranked:
        if self.is_proved:
            return self.found
        return self.found._replace(log_bound=max(self.log_bound, float(self.found.log_joints[0])))
