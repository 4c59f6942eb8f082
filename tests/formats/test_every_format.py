"""What holds for all formats alike."""

import gzip
import random
import re

import pytest

from beliefd.errors import InvalidModelError
from beliefd_server import limits
from beliefd_server.formats import is_model_file, parse_network, read_network, write_network
from beliefd_server.network import Network
from tests.formats.samples import GARDEN, SAMPLES, edited, random_network, read

each_format = pytest.mark.parametrize("extension", SAMPLES)
each_named_format = pytest.mark.parametrize("extension", sorted(set(SAMPLES) - {"uai", "json"}))

SAVED_AGAIN = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "no last newline": bytes.rstrip,
    "padded lines": lambda data: re.sub(rb"(?<!\\)\n", b" \t\n\n", data),
    "gzip": gzip.compress,
}


def line_with(text, part):
    return text[: text.index(part)].count("\n") + 1


@each_format
def test_the_sample_is_the_garden(extension):
    network = read(SAMPLES[extension])

    assert network.parents == GARDEN.parents
    for found, expected in zip(network.variables, GARDEN.variables, strict=True):
        assert (found.distribution.probabilities == expected.distribution.probabilities).all()
    assert network.digest == GARDEN.digest or extension == "uai"
    assert network.notes == ()


@each_format
@pytest.mark.parametrize("how", SAVED_AGAIN)
def test_a_file_saved_again_is_the_same_network(extension, how):
    data = SAMPLES[extension].encode()

    assert parse_network(SAVED_AGAIN[how](data)).digest == parse_network(data).digest


@each_format
def test_the_content_outweighs_the_name(extension, tmp_path):
    path = tmp_path / "garden.BIF"
    path.write_text(SAMPLES[extension])

    assert read_network(path).digest == read(SAMPLES[extension]).digest


def test_the_name_decides_where_the_content_does_not():
    headless = SAMPLES["net"].partition("\n")[2]

    assert read(headless, "garden.NET.gz").digest == GARDEN.digest
    with pytest.raises(InvalidModelError, match="none of BIF"):
        read(headless, "garden.txt")


def test_model_files_are_told_by_their_extension():
    names = ["a.bif", "a.XDSL", "a.dnet.gz", "a.csv", "a.gz", "net", "README.md"]

    assert [is_model_file(name) for name in names] == [True] * 3 + [False] * 4


@each_format
def test_a_rounded_row_is_normalised_and_reported(extension):
    network = read(re.sub(r"0\.4(,?) 0\.6", r"0.4\1 0.591", SAMPLES[extension]))

    assert network.variables[2].distribution.probabilities[1, 1, 0] == pytest.approx(0.4 / 0.991)
    assert "1 row" in network.notes[0]
    assert "0.991" in network.notes[0]


@each_named_format
@pytest.mark.parametrize("number", ["-0.6", "nan", "inf"])
def test_a_bad_number_is_refused_with_line_variable_and_row(extension, number):
    text = edited(SAMPLES[extension], "0.6", number)

    where = rf"line {line_with(text, number)}: variable 'Wet': the row \(Rain=no, Hose=drip\)"
    with pytest.raises(InvalidModelError, match=where):
        read(text)


@pytest.mark.parametrize("extension", sorted(set(SAMPLES) - {"json"}))
def test_a_word_among_the_numbers_is_refused_with_its_line(extension):
    text = edited(SAMPLES[extension], "0.6", "0.6x")

    with pytest.raises(
        InvalidModelError, match=rf"line {line_with(text, '0.6x')}: .*'0.6x' is not"
    ):
        read(text)


@each_named_format
def test_a_repeated_state_is_refused(extension):
    with pytest.raises(InvalidModelError, match=r"line \d+: variable 'Hose': the state 'full' is"):
        read(edited(SAMPLES[extension], "drip", "full"))


@each_named_format
def test_a_repeated_variable_is_refused(extension):
    with pytest.raises(InvalidModelError, match=r"line \d+: variable 'Rain': it is declared twice"):
        read(SAMPLES[extension].replace("Hose", "Rain"))


@each_format
def test_a_missing_number_is_refused(extension):
    with pytest.raises(InvalidModelError):
        read(re.sub(r"0\.4,? 0\.6", "", SAMPLES[extension]))


@pytest.mark.parametrize(
    ("extension", "comment"), [("bif", b"// "), ("net", b"% "), ("uai", b"# ")]
)
def test_another_encoding_does_no_harm_in_a_comment(extension, comment):
    data = comment + "café\n".encode("latin-1") + SAMPLES[extension].encode()

    assert parse_network(data).digest == read(SAMPLES[extension]).digest


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_another_encoding_in_a_name_is_refused(encoding):
    with pytest.raises(InvalidModelError, match="not UTF-8"):
        parse_network(SAMPLES["bif"].replace("drip", "égal").encode(encoding), "garden.bif")


@pytest.mark.parametrize("data", [b"", b" \n", b"// nothing\n", gzip.compress(b"", mtime=0)])
def test_an_empty_file_is_refused(data):
    with pytest.raises(InvalidModelError, match="empty"):
        parse_network(data, "garden.bif")


def test_a_damaged_gzip_file_is_refused():
    with pytest.raises(InvalidModelError, match="gzip"):
        parse_network(gzip.compress(SAMPLES["bif"].encode())[:-9])


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_FILE_BYTES", 50, "bytes; the limit is 50"),
        ("MAX_DECOMPRESSED_BYTES", 50, "inflates to more than 50"),
        ("MAX_VARIABLES", 2, "3 variables; the limit is 2"),
        ("MAX_STATES", 2, "3 states; the limit is 2"),
        ("MAX_TABLE_ENTRIES", 11, "12 entries; the limit is 11"),
        ("MAX_TABLE_ENTRIES", 16, "more than 16 entries"),
    ],
)
@each_format
def test_limits_hold(extension, limit, value, message, monkeypatch):
    monkeypatch.setattr(limits, limit, value)

    with pytest.raises(InvalidModelError, match=message):
        parse_network(gzip.compress(SAMPLES[extension].encode()))


@pytest.mark.parametrize(
    "text",
    [
        "net {" + "a {" * 10**5,
        "bnet a {" + "a {" * 10**5,
        "<BIF>" + "<a>" * 10**5,
        edited(SAMPLES["net"], "( 0.2 0.8 )", "(" * 10**5 + "0.2 0.8" + ")" * 10**5),
        '{"variables": ' + "[" * 10**5,
    ],
    ids=["net", "dne", "xml", "table", "json"],
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(InvalidModelError, match=r"nesting|recursion"):
        read(text)


@pytest.mark.parametrize("declaration", ["variable a {", "node a\n{", "<VARIABLE>", "<cpt id='a'>"])
def test_too_many_variables_are_refused_before_parsing(declaration):
    with pytest.raises(InvalidModelError, match="200,001 variables"):
        read(declaration * 200_001, "bif")


def test_a_table_of_several_megabytes():
    parents = [f"P{number}" for number in range(17)]
    text = "".join(f'node {name} {{ states = ("a" "b"); }}' for name in ["Child", *parents])
    text += "".join(f"potential ({name}) {{ data = (1 1); }}" for name in parents)
    text += (
        f"potential (Child | {' '.join(parents)}) {{ data = ({'0.015625 0.984375 ' * 2**17}); }}"
    )

    table = read(text, "net").variables[0].distribution.probabilities

    assert (table == [0.015625, 0.984375]).all()


@pytest.mark.timeout(60)
@each_format
@pytest.mark.parametrize("run", [" ", "\n", '"\\', "/*", "(", "<!", "0", "a ", "[", "property "])
def test_long_runs_take_no_quadratic_time(extension, run):
    text = SAMPLES[extension]
    for cut in (0, text.index("2"), text.index("0.4"), text.index("0.4") - 2):
        assert_refused_or_valid((text[:cut] + run * 100_000 + text[cut:]).encode(), extension)


def assert_refused_or_valid(data, extension):
    try:
        network = parse_network(data, extension)
    except InvalidModelError as error:
        assert 0 < len(str(error).encode()) < 4_000
    else:
        assert Network(network.variables).digest == network.digest


@each_format
def test_a_truncated_file_is_refused_unless_only_white_space_is_lost(extension):
    text = SAMPLES[extension].rstrip().removesuffix(";")

    for length in range(len(text) - (extension == "uai") * 2):
        with pytest.raises(InvalidModelError):
            read(text[:length], extension)


@pytest.mark.filterwarnings("error")
@each_format
def test_a_mutated_file_is_refused_or_valid(extension):
    rng = random.Random(extension)
    texts = [SAMPLES[extension]]
    if extension in ("json", "bif", "net", "xdsl"):
        networks = (random_network(seed, dynamic=extension in ("json", "xdsl")) for seed in (1, 2))
        texts += [write_network(network, extension).decode() for network in networks]
    extras = [
        *'{}()[]<>;,|"\\%#=-\n\0é',
        "",
        "1e999",
        "1e308",
        "9" * 30,
        "/*",
        "0",
        "nan",
        "\ud800",
    ]
    for _ in range(500):
        words = re.findall(r"\w+|\W", rng.choice(texts))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(words))
            words[at : at + rng.randint(0, 2)] = [rng.choice(rng.choice([words, extras]))]
        assert_refused_or_valid("".join(words).encode(errors="surrogatepass"), extension)
