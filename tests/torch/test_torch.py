"""Models from PyTorch, directly and through its ONNX export."""

from pathlib import Path

import numpy as np
import pytest
import stochsim as sc
import torch
from stochsim.nn.ugemm_mnist import read_layers
from torch import nn
from torch.nn import functional


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1, bias=False), nn.BatchNorm2d(4), nn.ReLU6(inplace=True))
        self.branch = nn.Sequential(nn.BatchNorm2d(4), nn.Conv2d(4, 4, (3, 1), padding=(2, 0), dilation=2, groups=2))
        self.drop, self.head = nn.Dropout(), nn.Linear(4, 3)

    def forward(self, x):
        x = self.stem((x - 0.5) / 2)
        y = self.branch(x)
        y += x
        y = functional.adaptive_avg_pool2d(functional.max_pool2d(y.relu(), 3, 2, 1), (1, 1))
        return self.head(self.drop(y.view(y.size(0), -1)))


class Binary(nn.Module):
    def __init__(self, ending):
        super().__init__()
        self.conv, self.pool = nn.Conv1d(1, 3, 3), nn.AdaptiveAvgPool1d(1)
        self.head, self.ending = nn.Linear(3, 1), ending

    def forward(self, x):
        y = self.conv(x.unsqueeze(1))
        y.relu_()
        return self.ending(self.head(self.pool(y).flatten(1)).sigmoid())


MODELS = {
    "squeezed": (lambda: Binary(lambda y: y.squeeze(1)), (9,)),
    "viewed": (lambda: Binary(lambda y: y.view(-1)), (9,)),
    "padded average": (lambda: nn.Sequential(nn.Conv2d(1, 2, 2), nn.AvgPool2d(3, 2, 1)), (1, 7, 6)),
    "residual": (Residual, (3, 9, 8)),
    "signal": (
        lambda: nn.Sequential(
            nn.Conv1d(2, 3, 4, padding=1), nn.Tanh(), nn.AvgPool1d(2), nn.Flatten(), nn.Linear(15, 2)
        ),
        (2, 11),
    ),
    "perceptron": (lambda: nn.Sequential(nn.Linear(5, 4), nn.BatchNorm1d(4), nn.Hardtanh(), nn.Linear(4, 2)), (5,)),
    "one layer": (lambda: nn.Linear(5, 4), (5,)),
}


def trained(name):
    torch.manual_seed(0)
    model, x = MODELS[name][0](), torch.randn(6, *MODELS[name][1])
    model(3 * x + 1)
    return model.eval(), x


@pytest.mark.parametrize("name", MODELS)
def test_a_module_gives_torchs_values(name):
    model, x = trained(name)
    wanted = model(x).detach().numpy().reshape(len(x), -1)
    net = sc.nn.from_torch(model.train(), design=sc.nn.Hybrid(bits=12), calibrate=x)
    assert model.training and next(model.parameters()).dtype == torch.float32
    assert net.exact(x).reshape(len(x), -1) == pytest.approx(wanted, abs=1e-5)
    assert net.run(x, length=4096, source="sobol").value.reshape(len(x), -1) == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("opset", [11, 13])
def test_an_exported_module_gives_torchs_values(name, opset):
    model, x = trained(name)
    torch.onnx.export(model, x, "m.onnx", opset_version=opset, input_names=["x"], dynamic_axes={"x": {0: "batch"}})
    assert sc.nn.from_onnx("m.onnx").exact(x).ravel() == pytest.approx(model(x).detach().numpy().ravel(), abs=1e-5)


@pytest.mark.parametrize("ceil_mode", [False, True])
@pytest.mark.parametrize(("size", "stride", "padding"), [(2, 2, 0), (3, 2, 1), (3, 3, 1), (2, 3, 0), (2, 2, 1)])
def test_pools_have_torchs_edges(ceil_mode, size, stride, padding):
    pools = [nn.AvgPool2d(size, stride, padding, ceil_mode, counts) for counts in (False, True)]
    for pool in [*pools, nn.MaxPool2d(size, stride, padding, ceil_mode=ceil_mode)]:
        x = torch.randn(2, 2, 7, 6)
        assert sc.nn.from_torch(pool, calibrate=x).exact(x) == pytest.approx(pool(x).numpy(), abs=1e-6)
    torch.onnx.export(pool, x, "m.onnx")
    assert sc.nn.from_onnx("m.onnx").exact(x) == pytest.approx(pool(x).numpy(), abs=1e-6)


def test_a_last_softmax_is_left_out():
    model, x = trained("perceptron")
    net = sc.nn.from_torch(nn.Sequential(model, nn.LogSoftmax(dim=1), nn.Identity()))
    assert net.exact(x) == pytest.approx(model(x).detach().numpy(), abs=1e-5)


class ChangedInPlace(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 30)

    def forward(self, x):
        y = self.layer(x)
        y.view(-1, 30).clamp_(-3, 3)
        return y


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (nn.Sequential(nn.Linear(3, 3), nn.Softsign()), r"node '1' \(Softsign\): no design"),
        (nn.Sequential(nn.Linear(3, 3), nn.Softmax(1), nn.Linear(3, 3)), "node '2'.*softmax"),
        (nn.Conv1d(3, 3, 1, padding=1, padding_mode="reflect"), "zeros"),
        (ChangedInPlace(), "do not give this model's outputs"),
    ],
)
def test_what_cannot_be_kept_is_refused(model, words):
    with pytest.raises(ValueError, match=words):
        sc.nn.from_torch(model, calibrate=np.ones((2, 3)))


@pytest.mark.parametrize("limit", [200, 1e5])
@pytest.mark.parametrize("place", ["", "0"])
def test_a_hook_that_changes_a_calibration_samples_result_is_refused(limit, place):
    model, pixels = nn.Sequential(nn.Linear(2, 2, bias=False)), np.ones((1000, 2))
    nn.init.eye_(model[0].weight)
    pixels[777] = 1.275 * limit
    model.get_submodule(place).register_forward_hook(lambda _, __, y: y.clamp(max=limit))
    with pytest.raises(ValueError, match=f"calibration sample it gives {limit:g}.*hooks on {place or 'the model'}"):
        sc.nn.from_torch(model, calibrate=pixels)


def test_a_hook_that_only_watches_is_harmless_and_one_that_gives_nan_is_noticed():
    model = nn.Sequential(nn.Linear(2, 2))
    model[0].register_forward_hook(lambda *_: None)
    assert sc.nn.from_torch(model).exact([[0, 0]])[0] == pytest.approx(model[0].bias.tolist())
    model[0].register_forward_hook(lambda _, __, y: y * np.nan)
    with pytest.raises(ValueError, match="gives nan"):
        sc.nn.from_torch(model)


class AlwaysTraining(nn.Sequential):
    def train(self, mode=True):
        return self


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::torch.jit.TracerWarning")
def test_normalisation_that_stays_in_training_mode_is_refused():
    with pytest.raises(ValueError, match="training mode"):
        sc.nn.from_torch(AlwaysTraining(nn.Linear(3, 3), nn.BatchNorm1d(3)), calibrate=np.ones((1, 3)))
    model = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3))
    torch.onnx.export(
        model, torch.randn(4, 3), "m.onnx", training=torch.onnx.TrainingMode.TRAINING, do_constant_folding=False
    )
    with pytest.raises(ValueError, match="training mode"):
        sc.nn.from_onnx("m.onnx")


def test_the_example_reads_a_saved_state():
    model = nn.Sequential(nn.Linear(4, 3), nn.Hardtanh(), nn.ReLU(), nn.Linear(3, 2), nn.Hardtanh())
    torch.save(model.state_dict(), "state")
    x = 5 * torch.randn(9, 4)
    assert sc.nn.Network(read_layers(Path("state"))).exact(x) == pytest.approx(model(x).detach().numpy(), abs=1e-6)
