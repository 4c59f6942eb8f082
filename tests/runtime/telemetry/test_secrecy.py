"""What callers observed, their tokens and Redis's password reach no log and no metric."""

import pytest

import beliefd
from beliefd_server import examples
from tests.redis_fixtures import DURABLE
from tests.servers import Server, wait_until

SECRET = "sesame"
TOKEN = f"{SECRET}-token"


def mistaken_calls(client, file):
    """Each fails with a message that quotes the secret."""
    flu, robot = client.model("flu"), client.model("moving")
    evidence, (moving, *_) = {"Fever": SECRET}, robot.variables
    steps = [{moving: SECRET}]
    return [
        lambda: flu.posterior(["Flu"], evidence, method="sampling"),
        lambda: flu.marginal_map(["Flu"], evidence),
        lambda: flu.sample(1, evidence),
        lambda: flu.value_of_information("Flu", evidence),
        lambda: flu.explain_evidence("Flu", evidence),
        lambda: flu.decide("Flu", {"treat": {SECRET: 1}}),
        lambda: flu.posterior_batch(["Flu"], file),
        lambda: client.learn_parameters("fitted", [evidence], like="flu"),
        lambda: client.learn_structure("found", file),
        lambda: robot.filter([moving], steps),
        lambda: robot.smooth([moving], steps),
        lambda: robot.most_likely_path(steps),
    ]


def test_no_error_of_a_call_or_of_the_store_gives_a_secret_away(start_redis, tmp_path):
    redis = start_redis(*DURABLE)
    redis.client.config_set("requirepass", SECRET)
    url = redis.url.replace("//", f"//:{SECRET}@")
    tokens, ragged = tmp_path / "tokens", tmp_path / "ragged.csv"
    tokens.write_text(f"admin {TOKEN}\n")
    ragged.write_text("Fever,Cough\n" + "high,yes\n" * 50 + f"{SECRET},yes,{SECRET}\n")
    flags = ("--redis-url", url, "--tokens-file", tokens, "--log-level", "debug")
    with Server(*flags) as server, server.client(token=TOKEN, retries=0) as client:
        client.register("flu", examples.FLU)
        client.register("moving", examples.MOVING_ROBOT)
        for call in mistaken_calls(client, ragged):
            with pytest.raises(beliefd.InvalidQueryError, match=SECRET):
                call()
        with server.client(token=SECRET) as stranger, pytest.raises(beliefd.AccessDeniedError):
            stranger.models()
        tokens.write_text(f"admin {TOKEN}\n{SECRET}\n")
        wait_until(lambda: "ignoring bad lines" in server.log)

        redis.kill()
        with pytest.raises(beliefd.UnavailableError) as outage:
            client.register("late", examples.FLU)
        assert "cannot reach" in server.log
        assert SECRET not in str(outage.value) + server.log + server.http("/metrics")[1]
