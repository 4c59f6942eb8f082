import os
import shutil
import subprocess
import sys

import pytest

from beliefd_server.examples import BURGLARY, FLU, ROBOT
from tests.cli.running import run
from tests.runtime.certificates import Identity
from tests.servers import Server

pytestmark = pytest.mark.usefixtures("on_server")


def listed_ids():
    return {model["id"] for model in run("models", "--json").json}


def test_a_models_life():
    assert run("register", ROBOT, "--id", "cli-life", "--label", "prod").code == 0
    assert run("register", FLU, "--id", "cli-life").out == "registered cli-life@2\n"
    versions = run("versions", "cli-life", "--json").json
    assert [(each["version"], each["labels"]) for each in versions] == [(1, ["prod"]), (2, [])]
    assert versions[1]["digest"][:12] in run("models").out
    assert list(run("posterior", "cli-life@prod", "--json").json["posterior"]) == ["X", "T", "B"]

    assert run("delete", "cli-life@1").code == 1
    assert run("label", "cli-life", "prod", 2, "--expect", 2).code == 1
    assert run("label", "cli-life", "prod", 2).out == "cli-life@prod is version 2 (was 1)\n"
    assert run("delete", "cli-life@1").code == 0
    assert run("label", "cli-life", "prod").code == 2
    assert run("label", "cli-life", "prod", "--remove", "--json").json["previous_version"] == 2
    assert run("delete", "cli-life").code == 0
    assert "cli-life" not in listed_ids()


def test_a_folder_registers_whole_or_not_at_all(tmp_path):
    shutil.copy(ROBOT, tmp_path / "cli-a.bif")
    for name in ("cli-b.bif", ".hidden.bif", "notes.txt"):
        (tmp_path / name).write_text("network {")
    assert "cli-b.bif: " in run("register", tmp_path).err
    assert "cli-a" not in listed_ids()

    shutil.copy(BURGLARY, tmp_path / "cli-b.bif")
    assert run("register", tmp_path, "--id", "both").code == 2
    assert [each["id"] for each in run("register", tmp_path, "--json").json] == ["cli-a", "cli-b"]


def test_a_bare_word_is_an_id_even_beside_a_file_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FLU, "cli-word")
    run("register", ROBOT, "--id", "cli-word")
    assert "X" in run("describe", "cli-word", "--json").json["variables"]
    assert "Flu" in run("describe", "./cli-word", "--json").json["variables"]


def test_a_missing_file_is_not_just_a_missing_model():
    assert "there is no file 'absent.bif' here" in run("posterior", "absent.bif").err
    run("register", ROBOT, "--id", "cli-dotted.net")
    assert run("posterior", "cli-dotted.net", "--json").json["model"] == "cli-dotted.net"


def test_tokens_and_mutual_tls(tmp_path):
    authority = Identity(tmp_path, "authority")
    own, friend = (Identity(tmp_path, name, authority) for name in ("server", "friend"))
    token = "a-token-that-only-queries"
    (tokens := tmp_path / "tokens").write_text(f"query {token}\n")
    tls = ("--tls-cert", own.cert, "--tls-key", own.key, "--tls-client-ca", authority.cert)
    with Server("--examples", "--tokens-file", tokens, *tls) as server:
        way = ["--address", server.address, "--ca", authority.cert]
        way += ["--cert", friend.cert, "--key", friend.key]
        assert "robot" in run("models", *way, "--token", token).out
        assert "token" in run("models", *way).err
        assert "admin" in run("delete", "robot", *way, "--token", token).err


def test_talking_to_a_server_imports_nothing_heavy():
    run("register", ROBOT, "--id", "cli-light")
    command = ["-X", "importtime", "-m", "beliefd_server.cli", "posterior", "cli-light"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "grpc" in imported
    assert not imported & {"numpy", "numba", "polars", "scipy", "redis"}


def test_a_terminal_without_unicode_still_gets_an_answer(with_states):
    run("register", with_states({"温度": ["a", "b"]}), "--id", "cli-ascii")
    out = subprocess.check_output(
        [sys.executable, "-m", "beliefd_server.cli", "posterior", "cli-ascii"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert out.startswith(rb"\u6e29\u5ea6  a  0.500000  ############")
