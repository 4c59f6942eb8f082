"""Reaching a model in a browser: versions, files, tokens and `beliefd explore`."""

import os
import re
import shutil
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from beliefd_server.examples import BURGLARY, FLU
from tests.explorer import models
from tests.servers import Server, free_port

pytestmark = pytest.mark.slow

EXPLORE = [sys.executable, "-m", "beliefd_server.cli", "explore"]


def test_a_link_names_its_version_and_another_version_keeps_the_case(explorer, client):
    client.register("lamps", models.lamp(), label="prod")
    client.register("lamps", models.lamp().set_table("Power", [0.5, 0.5]))
    explorer.open("model=lamps@prod&see.Lamp=dark")
    assert explorer.fragment == "model=lamps@1&see.Lamp=dark"
    explorer.page.get_by_label("Version").select_option("2")
    explorer.settle()
    assert explorer.probability("Power", "on") == pytest.approx(1 / 6)


def test_an_opened_file_replaces_no_model(explorer, client):
    def choose(content):
        file = {"name": "flu.bif", "mimeType": "text/plain", "buffer": content}
        explorer.page.get_by_label("Model file").set_input_files(file)
        explorer.settle()

    explorer.open()
    choose(b"network x { } variable")
    assert "flu.bif could not be read" in explorer.text("#opening")
    choose(BURGLARY.read_bytes())
    assert explorer.probability("Burglary", "yes") == pytest.approx(0.01)
    assert explorer.fragment == "model=flu-opened@1"
    assert client.model("flu").pinned().version == 1


def test_it_asks_for_a_token_and_keeps_it_to_itself(explorer, tmp_path):
    secret, address = "a-token-of-some-length", f"127.0.0.1:{free_port()}"
    (tokens := tmp_path / "tokens").write_text(f"query {secret}\nquery {secret}-2 models=other\n")
    page, explorer.url = explorer.page, f"http://{address}/"
    with Server(FLU, "--http-listen", address, "--tokens-file", tokens):
        page.goto(f"{explorer.url}#model=flu&see.Fever=high")
        page.locator("#token").fill("wrong")
        page.keyboard.press("Enter")
        page.get_by_text("The server refused that token.").wait_for()
        page.keyboard.press("Escape")
        page.get_by_text("Enter a token").wait_for()
        assert "BELIEFD_TOKEN" not in explorer.text("#waiting")
        for offer, token in ("Enter a token", f"{secret}-2"), ("Enter another token", secret):
            page.get_by_text(offer).click()
            page.locator("#token").fill(token)
            page.keyboard.press("Enter")
        page.locator("#workspace").wait_for()
        page.reload()
        explorer.settle()
        explorer.click("Share")
        assert "$BELIEFD_TOKEN" in explorer.text("#ways")
        assert secret not in page.url + page.content()
        explorer.press("Escape")
    explorer.click_state("Cough", "yes")
    assert "The server is not answering" in explorer.text("#notice")


def test_explore_serves_a_file_and_leaves_nothing_behind(explorer, tmp_path):
    file = shutil.copy(FLU, tmp_path / "my flu (2).bif")
    (scratch := tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([*EXPLORE, file], stdout=subprocess.PIPE, env=environment) as process:
        try:
            explorer.page.goto(re.search(r"http://\S+", process.stdout.readline().decode())[0])
            explorer.settle()
            assert explorer.probability("Season", "winter") == pytest.approx(0.5)
            assert list(scratch.glob("beliefd-explore-*"))
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert not list(scratch.iterdir())


def test_explore_names_the_fault_in_a_file(tmp_path):
    (file := tmp_path / "bad.bif").write_text("network x { } variable")
    outcome = subprocess.run([*EXPLORE, file], capture_output=True, text=True, timeout=240)
    assert (outcome.returncode, outcome.stdout) == (1, "")
    assert f"error: {file}: line 1" in outcome.stderr


def test_explore_names_its_own_option_for_a_port_in_use(site):
    command = [*EXPLORE, "--port", str(urlsplit(site.url).port)]
    outcome = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert "choose another with --port" in outcome.stderr
