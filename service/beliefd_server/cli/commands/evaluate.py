"""`beliefd evaluate`"""

from beliefd_server.cli.common.evaluation import (
    PositiveOption,
    TargetArgument,
    as_json,
    reporting_failures,
    show,
)
from beliefd_server.cli.common.learning import (
    BlanksOption,
    DataArgument,
    IgnoreOption,
    UnknownOption,
    WeightsOption,
    read_lists,
)
from beliefd_server.cli.common.options import EncodingOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import print_answer
from beliefd_server.cli.common.reports import ChartOption
from beliefd_server.cli.common.server import Server, with_server


@with_server
def evaluate(
    server: Server,
    model: ModelArgument,
    target: TargetArgument,
    data: DataArgument,
    unknown: UnknownOption = "error",
    positive: PositiveOption = None,
    blanks: BlanksOption = None,
    ignore: IgnoreOption = None,
    weights: WeightsOption = None,
    encoding: EncodingOption = None,
    chart: ChartOption = None,
    json: JsonOption = False,
) -> None:
    """Score a model's predictions of one column: accuracy, log loss, AUC and calibration."""
    with reporting_failures():
        found = server.model(model).evaluate(
            target,
            data,
            unknown=unknown,
            positive=positive,
            blanks=read_lists(blanks),
            ignore=read_lists(ignore),
            weights=weights,
            encoding=encoding,
        )
    show(found, chart, in_text=not json)
    if json:
        print_answer(found, **as_json(found))
