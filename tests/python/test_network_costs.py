"""A binary design pays for the arithmetic between its layers."""

import numpy as np
import pytest
from stochsim import nn


@pytest.mark.parametrize("design", [nn.Hybrid, nn.SplitOr])
def test_binary_layers_are_hardware(design):
    first = nn.Conv(np.full((2, 1, 1, 1), 0.5))
    shape = {"input_shape": (1, 4, 4)}
    gates = nn.Network([first, nn.ReLU(), nn.MaxPool(2), nn.Tanh()], design(bits=8), **shape).cost().gates
    # A ReLU gates each of eight bits by the sign. Three comparisons pick the largest of four.
    assert gates[1] == 32 * 8
    assert gates[2] % (8 * 3) == 0 and gates[2] > 8 * 3 * 2 * 9
    assert gates[3] > 8 * 50
    # Only a layer that feeds another has to scale its counts.
    assert gates[0] > nn.Network([first], design(bits=8), **shape).cost().gates[0]
