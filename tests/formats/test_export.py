import numpy as np
import pytest

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server.formats import EXPORT_FORMATS, parse_network, read_network, write_network
from beliefd_server.formats.message import from_message, to_message
from beliefd_server.network import Network, NoisyMax, Table, Variable
from beliefd_server.network.tables import full_table
from tests.formats.samples import AWKWARD_NAMES, GARDEN, random_network

each_format = pytest.mark.parametrize("format", EXPORT_FORMATS)


def round_trip(network, format):
    return parse_network(write_network(network, format))


def assert_same_numbers(found, expected):
    for index, (a, b) in enumerate(zip(found.variables, expected.variables, strict=True)):
        assert (a.name, a.states, a.parents, a.edges) == (b.name, b.states, b.parents, b.edges)
        assert (full_table(found, index) == full_table(expected, index)).all()
        if a.transition or b.transition:
            assert a.transition.previous == b.transition.previous
            assert (a.transition.probabilities == b.transition.probabilities).all()


def coin(name, states):
    return Network([Variable(name, states, (), Table(np.array([0.5, 0.5])))])


@each_format
def test_a_round_trip_keeps_everything_or_names_what_it_cannot(format):
    kept = 0
    for seed in range(150):
        dynamic = format in ("json", "xdsl") and seed % 2
        network = random_network(seed, AWKWARD_NAMES, dynamic=dynamic)
        try:
            assert_same_numbers(round_trip(network, format), network)
            kept += 1
        except InvalidQueryError as error:
            assert "cannot hold the" in str(error)
    assert kept == 150 if format == "json" else kept > 60


@pytest.mark.parametrize("seed", range(20))
def test_json_and_the_message_keep_the_digest(seed):
    network = random_network(seed, AWKWARD_NAMES, dynamic=True)

    assert round_trip(network, "json").digest == network.digest
    assert from_message(to_message(network)).digest == network.digest


@each_format
def test_a_file_name_gives_the_format_and_the_compression(format):
    data = write_network(GARDEN, f"garden.{format.upper()}.gz")

    assert data.startswith(b"\x1f\x8b")
    assert parse_network(data).digest == GARDEN.digest


@pytest.mark.parametrize("strongest_first", [False, True])
def test_xdsl_holds_a_noisy_node_with_a_hundred_parents(strongest_first):
    order = slice(None, None, -1 if strongest_first else 1)
    causes = [coin(f"C{number}", ("no", "yes")).variables[0] for number in range(100)]
    effect, leak = np.array([[1, 0], [0.3, 0.7]])[:, order], np.array([0.9, 0.1])[order]
    noisy = NoisyMax((effect,) * 100, leak, strongest_first)
    fever = Variable("Fever", ("no", "yes")[order], tuple(each.name for each in causes), noisy)
    sweat = Variable("Sweat", ("no", "yes"), ("Fever",), Table(np.array([[0.6, 0.4], [0.1, 0.9]])))
    network = Network([sweat, fever, *causes])

    assert round_trip(network, "xdsl").digest == network.digest
    with pytest.raises(QueryTooLargeError, match="'Fever' has 100 parents"):
        write_network(network, "bif")


@pytest.mark.parametrize(
    ("format", "network", "message"),
    [
        ("bif", random_network(1, dynamic=True), "cannot hold a dynamic network"),
        ("net", random_network(1, dynamic=True), "cannot hold a dynamic network"),
        ("dne", GARDEN, "the formats are 'json', 'bif', 'net', 'xdsl'"),
    ],
)
def test_refusals(format, network, message):
    with pytest.raises(InvalidQueryError, match=message):
        write_network(network, format)


def plain_networks():
    """pyAgrum has no variables with one state."""
    networks = (random_network(seed, tables_only=True) for seed in range(30))
    plain = [each for each in networks if min(len(v.states) for v in each.variables) > 1]
    assert plain
    return plain


@pytest.mark.parametrize("format", ["bif", "net"])
def test_pyagrum_reads_the_export(format, tmp_path):
    gum = pytest.importorskip("pyagrum")
    for network in [GARDEN, *plain_networks()]:
        (path := tmp_path / f"model.{format}").write_bytes(write_network(network, format))

        model = gum.loadBN(str(path))

        for index, variable in enumerate(network.variables):
            assert model.variable(variable.name).labels() == variable.states
            table = model.cpt(variable.name).reorganize([variable.name, *variable.parents[::-1]])
            np.testing.assert_allclose(table.toarray(), full_table(network, index), atol=1e-6)


@pytest.mark.parametrize("format", ["bif", "bifxml", "net", "xdsl", "uai"])
def test_what_pyagrum_saves_is_the_model_that_it_held(format, tmp_path):
    gum = pytest.importorskip("pyagrum")
    gum.initRandom(1)
    model = gum.fastBN("a[3]->d[2];b[2]->d;c[2]->d")
    gum.saveBN(model, str(path := tmp_path / f"model.{format}"))

    network = read_network(path, parent_order="reversed" if format in ("xdsl", "uai") else "")

    names = {name: str(model.idFromName(name)) if format == "uai" else name for name in "abcd"}
    child = network.variables[network.index[names["d"]]]
    table = child.distribution.probabilities.transpose(
        *(child.parents.index(names[parent]) for parent in "abc"), -1
    )
    np.testing.assert_allclose(table, model.cpt("d").reorganize(list("dcba")).toarray(), atol=1e-5)


@pytest.mark.parametrize("format", ["bif", "xdsl"])
def test_pgmpy_reads_the_export(format, tmp_path):
    readwrite = pytest.importorskip("pgmpy.readwrite")
    reader = {"bif": readwrite.BIFReader, "xdsl": readwrite.XDSLReader}[format]
    for network in plain_networks()[:1]:
        (path := tmp_path / f"model.{format}").write_bytes(write_network(network, format))

        model = reader(str(path)).get_model()

        for index, variable in enumerate(network.variables):
            cpd = model.get_cpds(variable.name)
            assert cpd.variables == [variable.name, *variable.parents]
            assert tuple(cpd.state_names[variable.name]) == variable.states
            np.testing.assert_allclose(np.moveaxis(cpd.values, 0, -1), full_table(network, index))
