"""Noisy variables, whose effects are written and checked all at once."""

import numpy as np
import pytest

import beliefd


def causes():
    net = beliefd.Network()
    for name, size in ("A", 2), ("B", 9), ("C", 9), ("D", 3):
        net.add(name, range(size), table=np.full(size, 1 / size))
    return net


def test_causes_of_different_sizes_keep_their_own_rows(local):
    chances = {"D": {2: 0.5, 0: 0.25}, "B": {8: 0.75}, "C": {}, "A": {1: 0.125}}
    model = local.register("m", causes().add_noisy_or("E", ["no", "yes"], chances, leak=0.5))
    for parent, rows in model.table("E").strengths.items():
        assert rows[:, 1].tolist() == [chances[parent].get(at, 0) for at in range(len(rows))]
    absent = 0.5 * (1 - 0.75 / 3) * (1 - 0.75 / 9) * (1 - 0.125 / 2)
    assert model.posterior("E")["E"]["no"] == pytest.approx(absent)


def test_a_bad_row_is_named_by_its_cause(local):
    effects = {"A": {1: [0.5, 0.5]}, "B": {7: [0.5, 0.1]}, "D": {}}
    with pytest.raises(beliefd.InvalidModelError, match=r"B.*7.* sums to 0\.6"):
        local.register("m", causes().add_noisy_max("E", ["no", "yes"], effects))


@pytest.mark.parametrize("chance", [[0.2, 0.8], "high"])
def test_a_strength_is_one_number(chance):
    with pytest.raises(beliefd.InvalidModelError, match="strength of a cause"):
        causes().add_noisy_or("E", ["no", "yes"], {"A": {1: chance}})
