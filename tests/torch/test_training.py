"""Training through the bits: gradients, the numbers of each step, and faults."""

import pytest
import stochsim as sc
import torch
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def gradients(model, x):
    x = x.clone().requires_grad_()
    y = model(x)
    return torch.autograd.grad((y * torch.arange(y.numel()).view(y.shape).cos()).sum(), [x, model.weight, model.bias])


@pytest.mark.parametrize("design", [sc.nn.Hybrid(scales="row"), sc.nn.Hybrid(scales="channel"), sc.nn.Scmp()])
def test_an_exact_sum_has_floating_points_gradients(design):
    plain, x = nn.Conv2d(4, 6, 3, 2, 1, groups=2).eval(), torch.randn(3, 4, 7, 7)
    model = sc.torch.convert(plain, design, length=16, calibrate=1.1 * x)
    # The largest weight sits on its scale, where a rounding could clip it.
    if hasattr(model, "log_weight_scale"):
        model.log_weight_scale.data += 0.01
    for found, exact in zip(gradients(model, x), gradients(plain, x), strict=True):
        torch.testing.assert_close(found, exact, atol=1e-4, rtol=1e-4)


def test_or_gates_have_the_gradient_of_their_curve():
    model, x = sc.torch.Linear(12, 3, design=sc.nn.SplitOr(), length=32), torch.rand(5, 12)

    def smooth(x):
        positive, negative = (x @ (sign * model.weight).clamp(min=0).T for sign in (1, -1))
        return (-negative).exp() - (-positive).exp() + model.bias

    smooth.weight, smooth.bias = model.weight, model.bias
    for found, exact in zip(gradients(model, x), gradients(smooth, x), strict=True):
        torch.testing.assert_close(found, exact, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("settings", [{"source": "random"}, {"fault_rate": 0.05}])
def test_each_step_has_its_own_numbers_from_the_seed_and_evaluation_repeats(settings):
    plain, x = nn.Linear(32, 8), torch.rand(4, 32)

    def two_passes(is_training, seed):
        model = sc.torch.convert(plain, length=32, seed=seed, **settings).train(is_training)
        return torch.stack([model(x), model(x)])

    steps = two_passes(True, 1)
    assert not torch.equal(*steps)
    assert torch.equal(steps, two_passes(True, 1)) and not torch.equal(steps, two_passes(True, 2))
    assert torch.equal(*two_passes(False, 1))


def test_faults_in_memory_spare_a_product_of_activations():
    a, b, faults = torch.randn(4, 32), torch.randn(32, 5), {"fault_rate": 0.1, "fault_sites": "memory"}

    class Square(nn.Module):
        def forward(self, x):
            return x @ x.T

    for plain, is_struck in [(Square(), False), (nn.Linear(32, 5), True)]:
        sound, struck = (sc.torch.convert(plain, **own).eval()(a) for own in ({}, faults))
        assert torch.equal(sound, struck) != is_struck
    assert (sc.torch.matmul(a, b, length=4096) - a @ b).norm() < 0.02 * (a @ b).norm()


@pytest.mark.parametrize("design, length", [(sc.nn.Hybrid(), 8), (sc.nn.SplitOr(), 32)])
def test_a_model_learns_on_short_streams_with_its_scales(design, length):
    centres, labels = torch.rand(4, 32), torch.arange(256) % 4
    x = (centres[labels] + 0.2 * torch.randn(256, 32)).clamp(0, 1)
    plain = nn.Sequential(nn.Linear(32, 16), nn.ReLU(), nn.Linear(16, 4))
    model = sc.torch.convert(plain, design, length=length, calibrate=x)
    optimiser = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(100):
        optimiser.zero_grad()
        functional.cross_entropy(model(x[:128]), labels[:128]).backward()
        optimiser.step()
    assert (model.eval()(x[128:]).argmax(1) == labels[128:]).float().mean() > 0.95
    assert model[0].log_weight_scale.abs().min() > 0


def test_a_checkpoint_computes_the_same_step_again():
    plain, x = nn.Sequential(nn.Linear(16, 8), nn.Tanh(), nn.Linear(8, 2)), torch.rand(4, 16, requires_grad=True)
    direct, saving = (sc.torch.convert(plain, length=16, source="random") for _ in range(2))
    direct(x).square().sum().backward()
    checkpoint(saving, x, use_reentrant=True).square().sum().backward()
    assert torch.equal(direct[2].weight.grad, saving[2].weight.grad)


@pytest.mark.parametrize("scales", ["channel", "layer"])
def test_a_first_layers_gradients_are_those_of_any_other(scales):
    x = torch.randn(3, 4, 7, 7)
    model = sc.torch.convert(nn.Conv2d(4, 6, 3, groups=2).eval(), sc.nn.Hybrid(scales=scales), calibrate=0.6 * x)
    first, later = (
        torch.autograd.grad(model(own).square().sum(), list(model.parameters()))
        for own in (x, x.clone().requires_grad_())
    )
    torch.testing.assert_close(first, later, atol=1e-3, rtol=1e-4)
