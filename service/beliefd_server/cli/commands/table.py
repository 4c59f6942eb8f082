"""`beliefd table`"""

from typing import TYPE_CHECKING, Annotated

import typer

from beliefd_server.cli.common.options import JsonOption, ModelArgument
from beliefd_server.cli.common.output import print_answer
from beliefd_server.cli.common.reports import print_report
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import Table


@with_server
def table(
    server: Server,
    model: ModelArgument,
    variable: Annotated[str, typer.Argument(metavar="VARIABLE", help="Whose table to show.")],
    json: JsonOption = False,
) -> None:
    """Show a variable's table, or the strengths of a noisy one."""
    found = server.model(model).table(variable)
    if json:
        print_answer(found, **_as_json(found))
    else:
        print_report(found.report())


def _as_json(table: "Table") -> dict[str, object]:
    names = "variable", "title", "comment", "kind", "states", "parents", "parent_states", "columns"
    fields = {name: getattr(table, name) for name in (*names, "values")}
    if table.kind == "noisy":
        fields |= {"strengths": table.strengths, "leak": table.leak}
    if table.transition:
        fields["transition"] = _as_json(table.transition)
    return fields
