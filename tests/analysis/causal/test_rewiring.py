"""Editing a learned model must not hide what its data left open."""

import numpy as np
import pytest
from pytest import approx

from beliefd import NotIdentifiableError
from beliefd.display.picture import draw

EDGES = [("Severe", "Drug"), ("Severe", "Recover"), ("Drug", "Recover")]
OPEN = "left the effects of 'Drug' open"


def trial():
    random = np.random.default_rng(0)
    severe = random.random(20_000) < 0.5
    drug = random.random(20_000) < 0.2 + 0.6 * severe
    recover = random.random(20_000) < 0.7 - 0.4 * severe + 0.1 * drug
    return {"Severe": severe, "Drug": drug, "Recover": recover}


@pytest.fixture(params=["hidden", "undirected"])
def learned(request, local):
    rows = trial()
    if request.param == "undirected":
        return local.learn_structure("trial", rows).model
    del rows["Severe"]
    return local.learn_parameters("trial", rows, edges=EDGES, latent={"Severe": 2}).model


def with_decision(model):
    net = model.network().add_decision("Treat", [False, True])
    net.set_table("Drug", np.eye(2), parents=["Treat"])
    return net.add_utility("Health", ["Recover"], [0, 100])


def test_a_decision_in_place_of_its_causes_settles_nothing(local, learned):
    model = local.register("choice", with_decision(learned))
    for each in model, local.register("again", model.export("json")):
        with pytest.raises(NotIdentifiableError, match=OPEN):
            each.solve()


@pytest.mark.parametrize("kind", ["json", "bif"])
def test_nor_does_removing_the_confounder(local, learned, kind):
    edited = local.register("edited", learned.network().remove("Severe"))
    model = local.register("again", edited.export(kind))
    assert 0 < model.posterior("Recover", {"Drug": True})["Recover"][True] < 1
    with pytest.raises(NotIdentifiableError):
        model.posterior("Recover", do={"Drug": True})
    with pytest.raises(NotIdentifiableError):
        model.counterfactual("Recover", {"Drug": False, "Recover": False}, do={"Drug": True})


def test_only_edges_that_the_caller_gives_settle_it(local):
    rows = trial()
    del rows["Severe"]
    hidden = local.learn_parameters("trial", rows, edges=EDGES, latent={"Severe": 2}).model
    edited = local.register("edited", hidden.network().remove("Severe"))
    refitted = local.learn_parameters("refitted", rows, like=edited).model
    with pytest.raises(NotIdentifiableError, match=OPEN):
        refitted.posterior("Recover", do={"Drug": True})
    anew = local.learn_parameters("anew", rows, edges=EDGES[2:]).model
    assert anew.posterior("Recover", do={"Drug": True})["Recover"][True] == approx(0.48, abs=0.02)


def test_a_model_that_leaves_nothing_open_takes_a_decision(local):
    learned = local.learn_parameters("trial", trial(), edges=EDGES).model
    options = local.register("choice", with_decision(learned)).solve().options
    assert list(options.values()) == approx([50, 60], abs=2)


def test_a_front_door_still_determines_the_decision(local):
    rows, random = trial(), np.random.default_rng(1)
    rows["Level"] = random.random(20_000) < 0.1 + 0.8 * rows["Drug"]
    rows["Recover"] = random.random(20_000) < 0.7 - 0.4 * rows.pop("Severe") + 0.2 * rows["Level"]
    edges = [*EDGES[:2], ("Drug", "Level"), ("Level", "Recover")]
    learned = local.learn_parameters("door", rows, edges=edges, latent={"Severe": 2}).model
    options = local.register("choice", with_decision(learned)).solve().options
    assert list(options.values()) == approx([52, 68], abs=2)


def test_the_graph_alone_is_drawn_whatever_the_effect(learned):
    assert "Recover" in draw(learned, do={"Drug": True}, around="Recover", bars=False).variables
