"""`beliefd independence`"""

from typing import Annotated

import typer

from beliefd_server.cli.common.findings import read_names
from beliefd_server.cli.common.options import GivenOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import print_answer, say
from beliefd_server.cli.common.server import Server, with_server

_BLOCKERS_SHOWN = 20


@with_server
def independence(
    server: Server,
    model: ModelArgument,
    first: Annotated[str, typer.Argument(metavar="X", help="A variable, or several: A,B.")],
    second: Annotated[str, typer.Argument(metavar="Y", help="The same.")],
    given: GivenOption = None,
    json: JsonOption = False,
) -> None:
    """Tell whether X and Y are independent, and why."""
    handle = server.model(model)
    xs, ys, zs = (read_names(handle, words) for words in ([first], [second], given))
    answer = handle.independence(xs, ys, zs)
    if json:
        print_answer(
            answer,
            independent=answer.independent,
            open_path=answer.open_path,
            blockers=answer.blockers,
        )
        return
    sides = f"{', '.join(xs)} and {', '.join(ys)}"
    condition = f" given {', '.join(zs)}" if zs else ""
    if not answer.independent:
        say(f"{sides} may be dependent{condition}.", f"Open path: {' - '.join(answer.open_path)}")
    elif answer.blockers:
        shown = ", ".join(answer.blockers[:_BLOCKERS_SHOWN])
        if (hidden := len(answer.blockers) - _BLOCKERS_SHOWN) > 0:
            shown += f" and {hidden:,} more (--json lists all)"
        say(f"{sides} are independent{condition}.", f"Blocked at: {shown}")
    else:
        say(f"{sides} are independent{condition}.", "No path joins them.")
