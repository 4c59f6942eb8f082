"""What a model's structure alone tells."""

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.arguments import Names, names
from beliefd.results.graph import Description, Independence
from beliefd.v1 import graph_pb2


class GraphQueries(ModelCaller[Mode]):
    @operation
    async def describe(self, *, timeout: float | None = None) -> Description:
        """The graph, how many numbers define the model, and what inference on it costs."""
        request = graph_pb2.DescribeRequest(model=self.reference)
        return Description(await self._link.call(request, timeout))

    @operation
    async def independence(
        self,
        first: Names,
        second: Names,
        given: Names | None = None,
        *,
        timeout: float | None = None,
    ) -> Independence:
        """Whether the graph guarantees that two sets are independent given a third, and why."""
        request = graph_pb2.IndependenceRequest(
            model=self.reference, first=names(first), second=names(second), given=names(given)
        )
        return Independence(await self._link.call(request, timeout))

    @operation
    async def markov_blanket(self, variable: str, *, timeout: float | None = None) -> list[str]:
        """The variable's parents, its children, and their other parents."""
        request = graph_pb2.MarkovBlanketRequest(model=self.reference, variable=str(variable))
        return list((await self._link.call(request, timeout)).variables)

    @operation
    async def separator(
        self, first: Names, second: Names, *, timeout: float | None = None
    ) -> list[str] | None:
        """A smallest set that, once observed, makes two sets independent; None if there is none."""
        request = graph_pb2.SeparatorRequest(
            model=self.reference, first=names(first), second=names(second)
        )
        response = await self._link.call(request, timeout)
        return list(response.variables) if response.found else None
