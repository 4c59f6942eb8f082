"""`beliefd describe`"""

from decimal import Decimal
from typing import TYPE_CHECKING

from beliefd.text.formatting import earlier
from beliefd_server.cli.common.options import JsonOption, ModelArgument
from beliefd_server.cli.common.output import print_answer, print_table, say
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import Description

_LARGEST_IN_FULL = 10**15
_LARGEST_IN_JSON = 10**300


@with_server
def describe(server: Server, model: ModelArgument, json: JsonOption = False) -> None:
    """Show a model's variables, graph and cost."""
    description = server.model(model).describe()
    if json:
        _print_json(description)
    else:
        _print_text(description)


def _print_json(description: "Description") -> None:
    full_joint = description.full_joint_parameters
    print_answer(
        description,
        variables=description.variables,
        parents=description.parents,
        previous=description.previous,
        blanks=description.blanks,
        undirected=description.undirected,
        hidden=description.hidden,
        types=description.types,
        titles=description.titles,
        comments=description.comments,
        positions=description.positions,
        roles=description.roles,
        faults=description.faults,
        costs=description.costs,
        topological_order=description.topological_order,
        factorisation=description.factorisation,
        free_parameters=description.free_parameters,
        # JSON readers refuse or mangle a number beyond a double's range.
        full_joint_parameters=full_joint if full_joint < _LARGEST_IN_JSON else _count(full_joint),
        cost=description.cost and description.cost._asdict(),
    )


def _print_text(description: "Description") -> None:
    from rich.filesize import decimal

    rows = [
        (name, ", ".join(description.variables[name]), ", ".join(_parents(description, name)))
        for name in description.topological_order
    ]
    print_table(rows, ("VARIABLE", "STATES", "PARENTS"))
    _print_annotations(description)
    arcs = sum(len(_parents(description, name)) for name in description.variables)
    say(
        "",
        description.factorisation,
        "",
        f"{description.model_id}@{description.version}: {len(rows):,} variables, {arcs:,} arcs",
        f"{_count(description.free_parameters)} free parameters, "
        f"where the full joint has {_count(description.full_joint_parameters)}",
    )
    if cost := description.cost:
        memory = decimal(int(cost.memory)) if cost.memory < 1e24 else f"{cost.memory:.2g} bytes"
        say(
            f"All marginals take {_count(cost.operations)} multiplications and {memory}; "
            f"the largest table has {_count(cost.largest_table)} entries"
        )
    if description.provenance:
        say("", *description.provenance)


def _print_annotations(description: "Description") -> None:
    columns = description.annotations
    rows = [
        [name, *(_in_one_line(column.get(name, "")) for column in columns.values())]
        for name in description.topological_order
        if any(name in column for column in columns.values())
    ]
    if rows:
        say("")
        print_table(rows, ["VARIABLE", *map(str.upper, columns)])


def _in_one_line(annotation: str | float) -> str:
    return " ".join(annotation.split()) if isinstance(annotation, str) else f"{annotation:g}"


def _parents(description: "Description", name: str) -> list[str]:
    previous = description.previous.get(name, ())
    return [*map(earlier, previous), *description.parents[name]]


def _count(number: float) -> str:
    return f"{round(number):,}" if number < _LARGEST_IN_FULL else f"{Decimal(number):.3e}"
