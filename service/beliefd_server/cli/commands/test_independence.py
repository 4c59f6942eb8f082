"""`beliefd test-independence`"""

from dataclasses import asdict
from typing import Annotated

import typer

import beliefd_server
from beliefd_server.cli.common.learning import (
    BinsOption,
    BlanksOption,
    ContinuousOption,
    DataArgument,
    IgnoreOption,
    StatesOption,
    TestOption,
    WeightsOption,
    read_bins,
    read_continuous,
    read_lists,
    read_states,
)
from beliefd_server.cli.common.options import EncodingOption, GivenOption, JsonOption
from beliefd_server.cli.common.output import complain, print_json, say


def test_independence(
    data: DataArgument,
    x: Annotated[str, typer.Argument(help="A column.")],
    y: Annotated[str, typer.Argument(help="Another column.")],
    given: GivenOption = None,
    test: TestOption = None,
    states: StatesOption = None,
    bins: BinsOption = None,
    continuous: ContinuousOption = None,
    blanks: BlanksOption = None,
    ignore: IgnoreOption = None,
    weights: WeightsOption = None,
    encoding: EncodingOption = None,
    json: JsonOption = False,
) -> None:
    """Test on data whether two columns are independent, given others. Needs no server."""
    with beliefd_server.local_client() as client:
        found = client.test_independence(
            data,
            x,
            y,
            given=read_lists(given),
            test=test or "g2",
            states=read_states(states),
            bins=read_bins(bins),
            continuous=read_continuous(continuous),
            blanks=read_lists(blanks),
            ignore=read_lists(ignore),
            weights=weights,
            encoding=encoding,
        )
    if json:
        print_json(asdict(found))
        return
    say(
        f"p = {found.p_value:.4g} (statistic {found.statistic:.2f}, "
        f"degrees of freedom {found.degrees_of_freedom:,}, rows {found.rows:,})"
    )
    if not found.reliable:
        complain("note: with too few rows for so many states, the p-value is from permutations")
