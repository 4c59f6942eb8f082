"""Building a network in Python."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import product
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from beliefd.builder import converters
from beliefd.builder.definitions import in_order, numbers_of
from beliefd.builder.editable import Editable
from beliefd.builder.gaussian import fill_gaussian
from beliefd.builder.labels import labels_of
from beliefd.builder.noisy import causes_of, fill_noisy
from beliefd.display.notebook import network_html
from beliefd.encoding.arguments import Names
from beliefd.encoding.arrays import put_doubles
from beliefd.encoding.evidence import state_name
from beliefd.errors import InvalidModelError
from beliefd.text.html import Displayed
from beliefd.v1 import network_pb2

_MAX_OUTCOMES = 2**26  # the server's limit, checked here before calling `outcomes` that often


class Network(Editable, Displayed):
    """Variables in any order: a parent may follow its child. Registering checks the numbers."""

    @classmethod
    def from_pgmpy(cls, model: Any) -> Self:
        """From a pgmpy DiscreteBayesianNetwork."""
        return cls()._add_all(converters.pgmpy_variables(model))

    @classmethod
    def from_pyagrum(cls, bn: Any) -> Self:
        """From a pyAgrum BayesNet. A discretised variable keeps its intervals."""
        return cls()._add_all(converters.pyagrum_variables(bn))

    def __repr__(self) -> str:
        return f"<Network of {len(self):,} variables>"

    def add(
        self,
        name: str,
        states: Iterable[Any],
        parents: Names | None = None,
        table: ArrayLike | None = None,
        *,
        edges: Iterable[float] | None = None,
    ) -> Self:
        """A variable whose `table` is P(variable | parents), with axes (*parents, variable).

        `edges` are the bounds of states that are intervals; a number as evidence then selects one.
        """
        if table is None:
            raise InvalidModelError(f"variable {name!r} needs a table")
        numbers, labels = numbers_of(name, "table", table), labels_of(table)

        def fill(variable: network_pb2.Variable) -> None:
            axes = [*variable.parents, variable.name]
            self._check_table(variable.name, "table", numbers, labels, axes)
            put_doubles(variable, "table", numbers)

        return self._declare(name, states, in_order(name, parents), edges, fill)

    def add_deterministic(
        self,
        name: str,
        states: Iterable[Any],
        parents: Names,
        outcomes: Callable[..., Any] | ArrayLike,
        *,
        edges: Iterable[float] | None = None,
    ) -> Self:
        """A variable whose state is a function of its parents' states.

        `outcomes` names its state: as an array with axes (*parents), or as a function that takes
        the name of each parent's state.
        """
        listed = None if callable(outcomes) else np.array(outcomes, object)

        def fill(variable: network_pb2.Variable) -> None:
            if listed is not None:
                self._check_shape(variable.name, "outcomes", listed, variable.parents)
                variable.outcomes.extend(map(state_name, listed.flat))
            elif callable(outcomes):
                axes = [self._states_of(parent, name) for parent in variable.parents]
                if (count := prod(map(len, axes))) > _MAX_OUTCOMES:
                    raise InvalidModelError(
                        f"variable {name!r}: its parents have {count:,} joint states; "
                        f"the limit is {_MAX_OUTCOMES:,}"
                    )
                variable.outcomes.extend(state_name(outcomes(*case)) for case in product(*axes))

        return self._declare(name, states, in_order(name, parents), edges, fill)

    def add_noisy_or(
        self,
        name: str,
        states: Iterable[Any],
        causes: Mapping[str, Mapping[Any, float]],
        leak: float = 0.0,
    ) -> Self:
        """A variable with states (absent, present), which each cause brings about independently.

        `causes[parent][state]` is the chance that this alone does so, and `leak` the chance that
        something outside the model does. A state that is not listed has no effect.
        """
        if len(states := list(states)) != 2:
            raise InvalidModelError(
                f"variable {name!r}: a noisy-OR has two states, absent and present; "
                "for more, use add_noisy_max"
            )
        acting = causes_of(name, causes)
        chances = numbers_of(name, "strength of a cause", [*acting.effects, leak])
        if chances.ndim != 1:
            raise InvalidModelError(f"variable {name!r}: the strength of a cause is one number")
        rows = np.column_stack([1 - chances, chances])
        fill = partial(fill_noisy, self._states_of, acting._replace(effects=rows[:-1]), rows[-1])
        return self._declare(name, states, acting.parents, None, fill)

    def add_noisy_max(
        self,
        name: str,
        states: Iterable[Any],
        causes: Mapping[str, Mapping[Any, ArrayLike]],
        leak: ArrayLike | None = None,
        *,
        edges: Iterable[float] | None = None,
    ) -> Self:
        """A variable with states from absent to strongest, in which the strongest effect wins.

        `causes[parent][state]` is the variable's distribution under this alone, and `leak` its
        distribution under no cause. A state that is not listed has no effect.
        """
        acting = causes_of(name, causes)
        acting = acting._replace(
            effects=[numbers_of(name, "effect", row) for row in acting.effects]
        )
        leaking = numbers_of(name, "leak", [] if leak is None else leak)
        fill = partial(fill_noisy, self._states_of, acting, leaking)
        return self._declare(name, states, acting.parents, edges, fill)

    def add_gaussian(
        self,
        name: str,
        parents: Names | None = None,
        intercept: ArrayLike = 0.0,
        weights: ArrayLike = (),
        variance: ArrayLike | None = None,
    ) -> Self:
        """A continuous variable: normal, with mean `intercept + weights . continuous parents`.

        The discrete parents are the axes of `intercept` and `variance`, and `weights` has one more,
        for the continuous parents. Without those axes, a parameter is the same in every case.
        """
        if variance is None:
            raise InvalidModelError(f"variable {name!r} needs a variance")
        given = {"intercept": intercept, "weights": weights, "variance": variance}
        parameters = {part: numbers_of(name, part, numbers) for part, numbers in given.items()}

        def fill(variable: network_pb2.Variable) -> None:
            sizes = {parent: len(self._states_of(parent, name)) for parent in variable.parents}
            fill_gaussian(variable, sizes, parameters)

        return self._declare(name, (), in_order(name, parents), None, fill)

    def add_decision(
        self,
        name: str,
        options: Iterable[Any],
        parents: Names | None = None,
        *,
        edges: Iterable[float] | None = None,
    ) -> Self:
        """A choice among `options`. Its `parents` are known by then, and nothing is forgotten."""

        def fill(variable: network_pb2.Variable) -> None:
            variable.decision = True

        return self._declare(name, options, in_order(name, parents), edges, fill)

    def add_utility(
        self, name: str, parents: Names | None = None, table: ArrayLike | None = None
    ) -> Self:
        """What each case is worth, with axes (*parents). A network's utilities add up.

        Minus infinity forbids a case: no strategy may risk it.
        """
        if table is None:
            raise InvalidModelError(f"variable {name!r} needs a table")
        numbers, labels = numbers_of(name, "table", table), labels_of(table)

        def fill(variable: network_pb2.Variable) -> None:
            self._check_table(variable.name, "table", numbers, labels, variable.parents)
            put_doubles(variable, "utilities", numbers)

        return self._declare(name, (), in_order(name, parents), None, fill)

    def add_transition(self, name: str, previous: Names, table: ArrayLike) -> Self:
        """How a variable is distributed after step 0, with axes (*previous, *parents, variable).

        `previous` are its parents in the step before. At step 0 it keeps its own table.
        """
        kept = self._variables.get(str(name))
        if str(name) in self._transitions or (kept and kept.HasField("transition")):
            raise InvalidModelError(f"variable {name!r} has a transition already")
        self._transitions[str(name)] = (
            in_order(name, previous),
            numbers_of(name, "transition", table),
            labels_of(table),
        )
        return self

    def _html(self) -> str:
        return network_html(self.to_message)

    def _add_all(self, variables: Iterable[converters.Converted]) -> Self:
        for name, states, parents, table, edges in variables:
            self.add(name, states, parents, table, edges=edges)
        return self
