"""The answers to `describe` and `independence`."""

from collections.abc import Container
from typing import Any, NamedTuple

from beliefd.results.base import Answer, Tabular
from beliefd.text import html
from beliefd.v1 import graph_pb2


class InferenceCost(NamedTuple):
    operations: float
    """Multiplications."""
    memory: float
    """Working memory, in bytes."""
    largest_table: float
    """Entries in the largest intermediate table."""


class _Titles(dict[str, str]):
    names: Container[str] = ()

    def __missing__(self, name: str) -> str:
        if name not in self.names:
            raise KeyError(name)
        return name


class Description(Tabular):
    def __init__(self, response: graph_pb2.DescribeResponse) -> None:
        super().__init__(response.model)
        families = response.families[:]  # a slice of a repeated field is faster than iterating it
        self.variables = {each.variable: tuple(each.states[:]) for each in families}
        self.parents = {each.variable: tuple(each.parents[:]) for each in families}
        self.previous = {each.variable: tuple(each.previous) for each in families if each.previous}
        """In a dynamic network, the parents in the step before."""
        self.blanks = {each.variable: tuple(each.blanks) for each in families if each.blanks}
        """In a learned model, the values that mean a blank."""
        self.undirected = [(end, each.variable) for each in families for end in each.undirected[:]]
        """The edges, each (parent, child), whose direction its data could not decide."""
        self.hidden = [each.variable for each in families if each.hidden]
        """The variables that no row of its data showed."""
        self.types = {each.variable: each.type for each in families if each.type}
        """Of the variables that are "continuous", a "decision" or a "utility"."""
        self.titles = _Titles({each.variable: each.title for each in families if each.title})
        """Names for people to read. A variable without a title is known by its name."""
        self.titles.names = self.variables
        self.comments = {each.variable: each.comment for each in families if each.comment}
        self.positions = {
            each.variable: (each.position.x, each.position.y)
            for each in families
            if each.HasField("position")
        }
        """Centres in the author's picture, with y downwards."""
        self.roles = {each.variable: each.role for each in families if each.role}
        """In a diagnosis: "fault", "observation" or "auxiliary"."""
        self.faults = {each.variable: tuple(each.faults) for each in families if each.faults}
        """The states in which something is wrong."""
        self.costs = {each.variable: each.cost for each in families if each.HasField("cost")}
        """Of observing a variable."""
        self.topological_order = response.topological_order[:]
        self.factorisation = response.factorisation
        """The joint as a product, such as "P(A) P(B | A)"."""
        self.free_parameters = response.free_parameters
        self.full_joint_parameters = int.from_bytes(response.full_joint_parameters)
        """What one table over all variables would need. It can have too many digits for `str`."""
        cost = response.cost
        self.cost = (
            InferenceCost(cost.operations, cost.memory, cost.largest_table)
            if response.HasField("cost")
            else None
        )
        """Of all marginals with no evidence; None for a dynamic network."""

    @property
    def annotations(self) -> dict[str, dict[str, Any]]:
        """Those kinds of annotation that the model has, but for positions, as columns."""
        titles = {name: title for name, title in self.titles.items() if title != name}
        roles = self.roles | {
            name: f"fault if {' or '.join(states)}" for name, states in self.faults.items()
        }
        columns: dict[str, dict[str, Any]] = {
            "title": titles,
            "role": roles,
            "cost": self.costs,
            "comment": self.comments,
        }
        return {heading: column for heading, column in columns.items() if column}

    @property
    def provenance(self) -> list[str]:
        """What the model remembers of how it was learned, in sentences."""
        parts = {
            "Edges that the data could not direct": [" - ".join(edge) for edge in self.undirected],
            "Hidden, as no row showed them": self.hidden,
            "Values that mean a blank": [
                f"{name} = {' or '.join(values)}" for name, values in self.blanks.items()
            ],
        }
        return [f"{heading}: {', '.join(items)}" for heading, items in parts.items() if items]

    def __repr__(self) -> str:
        return self._represent(
            f"{len(self.parents):,} variables",
            f"{sum(map(len, self.parents.values())):,} arcs",
            f"{self.free_parameters:,} free parameters",
        )

    def _html(self) -> str:
        written = self.annotations
        rows = (
            (
                name,
                ", ".join(states),
                ", ".join(self.parents[name]),
                *(column.get(name, "") for column in written.values()),
            )
            for name, states in self.variables.items()
        )
        summary = f"{len(self.variables):,} variables, {self.free_parameters:,} free parameters"
        summary = ". ".join([summary, *self.provenance])
        return html.table(("variable", "states", "parents", *written), rows) + self._caption(
            summary
        )

    def _columns(self) -> dict[str, Any]:
        return {
            "variable": list(self.variables),
            "states": list(map(list, self.variables.values())),
            "parents": list(map(list, self.parents.values())),
            **{
                heading: list(map(column.get, self.variables))
                for heading, column in self.annotations.items()
            },
        }


class Independence(Answer):
    """The result of a d-separation test. Its truth value is `independent`."""

    def __init__(self, response: graph_pb2.IndependenceResponse) -> None:
        super().__init__(response.model)
        self.independent = response.independent
        """False where the graph does not guarantee independence."""
        self.open_path = list(response.open_path)
        """If not independent, a path along which information flows."""
        self.blockers = list(response.blockers)
        """If independent, the given variables and unobserved colliders at which paths stop."""

    def __bool__(self) -> bool:
        return self.independent

    def __repr__(self) -> str:
        reason = f"blockers={self.blockers}" if self else f"open_path={self.open_path}"
        return self._represent(f"independent={self.independent}", reason)

    def _html(self) -> str:
        if not self.independent:
            verdict, reason = "May be dependent", f"open path {' - '.join(self.open_path)}"
        elif self.blockers:
            verdict, reason = "Independent", f"blocked at {', '.join(self.blockers)}"
        else:
            verdict, reason = "Independent", "no path joins them"
        return f"<b>{verdict}</b>{self._caption(reason)}"
