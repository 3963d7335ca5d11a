"""Models as people have them: torchvision's, and modules that were pruned or written by hand."""

import numpy as np
import pytest
import stochsim as sc
import torch
import torchvision
from torch import nn
from torch.nn import functional
from torch.nn.utils import prune

VISION = ["vgg11", "alexnet", "squeezenet1_1", "densenet121", "googlenet", "mobilenet_v3_small", "efficientnet_b0"]


def assert_imports(model, x, design=None, routes=("torch", "onnx")):
    with torch.no_grad():
        wanted = model.eval()(x).numpy()
    for route in routes:
        if route == "onnx":
            torch.onnx.export(model, (x,), "m.onnx")
        net = (
            sc.nn.from_onnx("m.onnx", design)
            if route == "onnx"
            else sc.nn.from_torch(model, design, input_shape=x.shape[1:])
        )
        assert net.exact(x) == pytest.approx(wanted, abs=1e-4 * abs(wanted).max()), route


@pytest.mark.parametrize("name", VISION)
def test_torchvisions_models_import_by_both_routes(name):
    torch.manual_seed(0)
    options = {"transform_input": True, "aux_logits": False, "init_weights": False} if name == "googlenet" else {}
    model, side = getattr(torchvision.models, name)(**options), 64
    if name in ("vgg11", "alexnet"):
        # The exporter needs an idle pool here, and their own size of picture would take minutes.
        pooled = model.features(torch.zeros(1, 3, side, side))
        model.avgpool, model.classifier[name == "alexnet"] = (
            nn.AdaptiveAvgPool2d(pooled.shape[2:]),
            nn.Linear(pooled.numel(), 4096),
        )
    # New models' values die away with depth, unless their normalisations have seen some.
    for part in model.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = 1
    with torch.no_grad():
        model(torch.randn(4, 3, side, side))
    assert_imports(model, torch.randn(1, 3, side, side))


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function, self.conv = function, nn.Conv2d(2, 4, 3)
        self.register_buffer("mean", torch.tensor([0.5, -1.0]).view(1, 2, 1, 1))

    def forward(self, x):
        return self.function(self, x)


@pytest.mark.parametrize(
    "function",
    [
        lambda m, x: m.conv(x.float()),
        lambda m, x: m.conv(1 - (x - m.mean)),
        lambda m, x: m.conv(functional.pad(x, (1, 0, 2, 1))),
        lambda m, x: functional.max_pool2d(functional.pad(m.conv(x), (0, 1)), 2),
        lambda m, x: functional.gelu(functional.silu(functional.elu(functional.leaky_relu(m.conv(x), 0.2), 2))),
        lambda m, x: torch.cat([x, x[:, 1:], x * x.mean((2, 3)).view(x.size(0), -1, 1, 1)], 1),
        lambda m, x: m.conv(x).permute(0, 2, 3, 1).reshape(x.shape[0], -1),
        lambda m, x: m.conv(x).transpose(1, 2),
    ],
)
def test_functions(function):
    assert_imports(Calling(function), torch.randn(3, 2, 7, 6))


@pytest.mark.parametrize("size", [(3, 4), (9, 2), (None, 3)])
@pytest.mark.parametrize("pool", [nn.AdaptiveAvgPool2d, nn.AdaptiveMaxPool2d])
def test_adaptive_pools(pool, size):
    assert_imports(nn.Sequential(pool(size), nn.PReLU(2)), torch.randn(3, 2, 7, 6), routes=["torch"])


def test_padding_and_an_idle_pool_suit_a_design_of_streams():
    model = nn.Sequential(
        nn.ZeroPad2d(1), nn.Conv2d(2, 2, 3), nn.AdaptiveAvgPool2d((7, 6)), nn.AdaptiveAvgPool2d((1, 3))
    )
    assert_imports(model, torch.randn(3, 2, 7, 6), sc.nn.UGemm(), routes=["torch"])


@pytest.mark.parametrize(
    "change",
    [
        lambda layer: prune.l1_unstructured(layer, "weight", 0.5),
        nn.utils.weight_norm,
        nn.utils.parametrizations.spectral_norm,
    ],
)
def test_weights_that_are_computed(change):
    layer = change(nn.Linear(5, 3))
    for model in (layer, nn.Sequential(layer, nn.ReLU())):
        assert_imports(model, torch.randn(9, 5), routes=["torch"])


def test_a_refusal_names_every_node_in_the_way():
    with pytest.raises(ValueError, match=r"^nodes '0', '2' \(Softsign\).*\nnode '3' \(LayerNorm\)"):
        sc.nn.from_torch(
            nn.Sequential(nn.Softsign(), nn.ReLU(), nn.Softsign(), nn.LayerNorm(3)), calibrate=np.ones((1, 3))
        )
