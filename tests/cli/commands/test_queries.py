import gzip
import json
from math import log

import pytest

import beliefd
from beliefd_server.examples import BURGLARY, FLU, FOLDER, ROBOT
from beliefd_server.formats import parse_network, read_network
from tests.cli.running import run


def test_the_robot_is_where_its_sensors_say():
    answer = run("posterior", ROBOT, "X", "-e", "T=y", "-e", "B=n", "--json").json
    assert len(answer.pop("digest")) == 64
    assert answer == {
        "model": "robot",
        "version": 1,
        "posterior": {"X": pytest.approx({"t": 0.4275 / 0.43, "b": 0.0025 / 0.43})},
        "log_evidence": pytest.approx(log(0.43)),
        "exact": True,
    }


def test_posteriors_print_as_bars():
    assert run("posterior", ROBOT, "X", "-e", "X=t:3,b:1").out.splitlines() == [
        "X  t  0.750000  " + "█" * 18,
        "   b  0.250000  " + "█" * 6,
        "",
        "ln P(evidence) = 0.693147",
    ]


def test_do_tells_nothing_about_causes():
    answer = run("posterior", ROBOT, "X", "--do", "T=y", "--json").json
    assert answer["posterior"]["X"]["t"] == pytest.approx(0.5)


def test_a_rare_state_never_prints_as_impossible(save):
    network = beliefd.Network()
    network.add("Fraud", ["yes", "no"], table=[1e-9, 1 - 1e-9])
    words = run("posterior", save(network)).out.split()
    assert "1.00e-09" in words
    assert "1.000000" not in words


def test_names_are_text_in_the_terminal(with_states):
    model = with_states({"[bold]x[/bold]\x1b[2J": ["a\nb\x07", "温度"], "Y": ["\u202eb", "c"]})
    for command in ("posterior", "describe", "mpe"):
        out = run(command, model).out
        assert r"[bold]x[/bold]\x1b[2J" in out
        assert out.replace("\n", "").isprintable()


def test_wide_letters_keep_columns_aligned(with_states):
    lines = run("posterior", with_states({"X": ["温度", "abcd"]})).out.splitlines()
    assert [line[:-22] for line in lines[:2]] == ["X  温度  ", "   abcd  "]


def test_mpe():
    answer = run("mpe", ROBOT, "-e", "T=y", "--json").json
    assert answer["assignment"] == {"X": "t", "T": "y", "B": "n"}
    assert answer["log_joint"] == pytest.approx(log(0.4275))
    assert answer["probability"] == pytest.approx(0.4275 / 0.525)
    assert "0.814286" in run("mpe", ROBOT, "-e", "T=y").out


def test_mpe_says_whether_it_is_proved():
    answer = run("mpe", ROBOT, "-e", "T=y", "--method", "auto", "--json").json
    assert (answer["proved"], answer["log_upper_bound"]) == (True, answer["log_joint"])


def test_mpe_over_some_variables_with_runners_up():
    best = run("mpe", ROBOT, "--over", "T,B", "--top", 3, "--json").json
    ranked = [best, *best["runners_up"]]
    assert [each["probability"] for each in ranked] == pytest.approx([0.43, 0.43, 0.095])
    assert ranked[2]["assignment"] == {"T": "y", "B": "y"}


def test_independence_gives_its_reason():
    question = ("independence", BURGLARY, "Burglary", "Earthquake")
    assert run(*question).out == "Burglary and Earthquake are independent.\nBlocked at: Alarm\n"
    given = ("--given", "LeftCalls,RightCalls")
    assert "Open path: Burglary - Alarm - Earthquake" in run(*question, *given).out
    assert run(*question, *given, "--json").json["independent"] is False


def test_describe():
    description = run("describe", BURGLARY, "--json").json
    assert description["parents"]["Alarm"] == ["Burglary", "Earthquake"]
    assert (description["free_parameters"], description["full_joint_parameters"]) == (10, 31)
    assert "10 free parameters, where the full joint has 31" in run("describe", BURGLARY).out


def test_describe_a_joint_of_thousands_of_digits(with_states):
    model = with_states({f"V{number}": list("0123456789") for number in range(4_400)})
    assert "the full joint has 1.000e+4400" in run("describe", model).out
    assert run("describe", model, "--json").json["full_joint_parameters"] == "1.000e+4400"


@pytest.mark.parametrize("name", ["flu.json", "flu.BIF", "flu.bif.gz", "flu"])
def test_export_takes_its_format_from_the_name(tmp_path, name):
    assert run("export", FLU, "-o", tmp_path / name).code == 0
    data = (tmp_path / name).read_bytes()
    text = gzip.decompress(data) if name.endswith(".gz") else data
    assert text.startswith(b"network" if "bif" in name.lower() else b"{")
    assert parse_network(data).digest == read_network(FLU).digest


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    (output := tmp_path / "flu.docx").write_text("earlier")
    assert "the formats are" in run("export", FLU, "-o", output).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_file_whose_stem_is_no_id_still_answers(tmp_path):
    (path := tmp_path / "robot@home.bif").write_bytes(ROBOT.read_bytes())
    assert run("posterior", path, "--json").json["posterior"]["X"] == {"t": 0.5, "b": 0.5}


def test_examples():
    assert run("examples").out == f"{FOLDER}\n"
    assert run("examples", "flu").out == f"{FLU}\n"


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["posterior", FLU, "Flue"], 1, "did you mean 'Flu'"),
        (["posterior", FLU, "-e", "Fever=hot"], 1, "'none', 'mild', 'high'"),
        (["posterior", FLU, "-e", "Fever=mild,hot"], 1, "'none', 'mild', 'high'"),
        (["posterior", FLU, "-e", "Fever="], 1, "has no state ''"),
        (["posterior", FLU, "-e", "Flu=yes:-1,no:2"], 1, "likelihood"),
        (["posterior", FLU, "-e", "Flu=yes", "Cold=no"], 1, "each finding needs its own -e"),
        (["posterior", FLU, "-e", "Flu=\udcff"], 2, "UTF-8"),
        (["posterior", FLU, "--method", "guess"], 2, "'guess' is not one of"),
        (["posterior", "./absent.bif"], 1, "absent.bif: No such file"),
        (["posterior", FOLDER], 1, "Is a directory"),
        (["posterior", __file__], 1, "test_queries.py: the file starts with"),
        (["posterior", "flu", "--address", "http://localhost"], 2, "an address is host:port"),
        (["posterior", "flu", "--cert", FLU], 2, "--cert and --key"),
        (["independence", FLU, "Flu", "Flu"], 1, "must not overlap"),
        (["export", FLU, "-o", FLU / "flu.json"], 1, "flu.json: Not a directory"),
        (["examples", "asia"], 2, "burglary, flu, moving_robot, robot"),
        (["postrior"], 2, "posterior"),
    ],
)
def test_a_mistake_gets_a_message(arguments, code, message):
    outcome = run(*arguments)
    assert (outcome.code, outcome.out) == (code, "")
    assert message in outcome.err


def test_many_blockers_are_counted_rather_than_listed(tmp_path):
    half = [0.5, 0.5]
    causes = [{"name": name, "states": ["a", "b"], "table": half} for name in "XY"]
    effects = [
        {"name": f"E{at}", "states": ["a", "b"], "parents": ["X", "Y"], "table": half * 4}
        for at in range(25)
    ]
    (path := tmp_path / "wide.json").write_text(json.dumps({"variables": causes + effects}))
    assert run("independence", path, "X", "Y").out.endswith(" and 5 more (--json lists all)\n")
