"""The network: variables in declared order, and the graph that their parents form."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from math import inf, prod

from beliefd.errors import InvalidModelError
from beliefd_server.network.digest import content_digest, structure_digest
from beliefd_server.network.distributions.noisy_max import NoisyMax
from beliefd_server.network.normalisation import normalise
from beliefd_server.network.quoting import NAMES_SHOWN, quote
from beliefd_server.network.types import DIAGRAM, VariableType
from beliefd_server.network.validation import (
    VariableError,
    check_variable_count,
)
from beliefd_server.network.variable import Variable


class Network:
    """An immutable Bayesian network. A variable's position in `variables` is its index.

    It holds its own copy of every table: read-only, C-contiguous, and with rows that sum to 1.
    Anything else than a valid network raises `InvalidModelError`.

    With `rows_are_weights`, a row may have any positive sum. `locate` gives the words that lead
    an error's message, such as "line 12: ".
    """

    variables: tuple[Variable, ...]
    parents: tuple[tuple[int, ...], ...]
    topological_order: tuple[int, ...]
    is_diagram: bool
    """Whether it has a decision or a utility. Then a row that nothing leads to may be all zero."""
    notes: tuple[str, ...]
    """Sentences on what was mended or left out, for whoever registers the network."""

    def __init__(
        self,
        variables: Iterable[Variable],
        *,
        rows_are_weights: bool = False,
        notes: Sequence[str] = (),
        locate: Callable[[VariableError], str] = lambda _: "",
    ) -> None:
        self.variables = given = tuple(variables)
        check_variable_count(len(given))
        self.index = {variable.name: index for index, variable in enumerate(given)}
        try:
            self._refuse_repeated_names()
            self._adopt(given, rows_are_weights)
        except VariableError as error:
            raise InvalidModelError(f"{locate(error)}{error}") from None
        self.notes = (*notes, *self.notes)

    def replacing(self, variables: Iterable[Variable]) -> "Network":
        """A network with these in place of their namesakes, sharing the other variables' tables.

        Each must keep its states.
        """
        network = Network.__new__(Network)
        network.variables, network.index = self.variables, self.index
        try:
            network._adopt(tuple(variables), rows_are_weights=False)
        except VariableError as error:
            raise InvalidModelError(str(error)) from None
        return network

    @cached_property
    def is_dynamic(self) -> bool:
        return any(variable.transition for variable in self.variables)

    @cached_property
    def other_types(self) -> dict[VariableType, str]:
        """The first variable of each type but discrete chance. Most networks have none."""
        first = {each.distribution.type: each.name for each in reversed(self.variables)}
        first.pop(VariableType.DISCRETE, None)
        return first

    @cached_property
    def is_noisy(self) -> bool:
        return any(isinstance(variable.distribution, NoisyMax) for variable in self.variables)

    @cached_property
    def smallest_noisy_table(self) -> float:
        """The entries that it would have, among the noisy variables with several causes."""
        sizes = (
            prod(noisy.stacked.sizes) * len(noisy.leak)
            for variable in self.variables
            if isinstance(noisy := variable.distribution, NoisyMax) and len(noisy.effects) > 1
        )
        return min(sizes, default=inf)

    @cached_property
    def digest(self) -> str:
        """Equal for networks with the same names, arcs and numbers, in the same order."""
        return content_digest(self.variables)

    @cached_property
    def structure_digest(self) -> str:
        """Equal for networks with the same graph, state counts and kinds of distribution."""
        return structure_digest(self.variables, self.index)

    def _refuse_repeated_names(self) -> None:
        for index, variable in enumerate(self.variables):
            if self.index[variable.name] != index:
                raise VariableError(variable.name, "it is declared twice")

    def _adopt(self, unchecked: Sequence[Variable], rows_are_weights: bool) -> None:
        states = {variable.name: variable.states for variable in self.variables}
        for variable in unchecked:
            variable.check(states)
        self.is_diagram = any(each.distribution.type in DIAGRAM for each in self.variables)
        if self.is_diagram:
            _check_diagram(unchecked)
        checked, self.notes = normalise(unchecked, states, rows_are_weights, self.is_diagram)
        variables = list(self.variables)
        for variable in checked:
            variables[self.index[variable.name]] = variable
        self.variables = tuple(variables)
        position = self.index.__getitem__
        self.parents = tuple(tuple(map(position, variable.parents)) for variable in variables)
        self.topological_order = self._sort_topologically()

    def _sort_topologically(self) -> tuple[int, ...]:
        if all(max(parents) < child for child, parents in enumerate(self.parents) if parents):
            return tuple(range(len(self.parents)))
        # Kahn's algorithm. Seeded samples depend on the order, so roots come as first mentioned.
        children: list[list[int]] = [[] for _ in self.parents]
        mentioned = []
        for child, parents in enumerate(self.parents):
            mentioned += [child, *parents]
            for parent in parents:
                children[parent].append(child)
        waiting = list(map(len, self.parents))
        order = [at for at in dict.fromkeys(mentioned) if not waiting[at]]
        for parent in order:
            for child in children[parent]:
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        if len(order) < len(waiting):
            self._refuse_cycle()
        return tuple(order)

    def _refuse_cycle(self) -> None:
        try:
            TopologicalSorter(dict(enumerate(self.parents))).prepare()
        except CycleError as error:
            names = [self.variables[index].name for index in error.args[1]]
            shown = [quote(name)[1:-1] for name in names]
            if len(shown) > NAMES_SHOWN:
                shown[NAMES_SHOWN - 1 : -1] = ["..."]
            raise VariableError(names[0], f"the arcs form a cycle: {' -> '.join(shown)}") from None


def _check_diagram(variables: Sequence[Variable]) -> None:
    """An influence diagram is discrete and static."""
    for variable in variables:
        if variable.is_continuous:
            raise VariableError(
                variable.name,
                "it is continuous, which a model with decisions or utilities cannot have; "
                "cut it into bins",
            )
        if variable.transition:
            raise VariableError(
                variable.name,
                "it has a transition, which a model with decisions or utilities cannot have; "
                "unroll the model in time",
            )
