"""sc.torch.convert: what is simulated, and that it gives the simulator's counts."""

import copy
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import stochsim as sc
import torch
from torch import nn
from torch.nn import functional

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def relative_error(found, exact):
    return float((found - exact).detach().norm() / exact.detach().norm())


class Conv1D(nn.Module):
    """Hugging Face's layer of this name keeps its weights transposed, and calls addmm."""

    def __init__(self):
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.randn(16, 5)), nn.Parameter(torch.randn(5))

    def forward(self, x):
        return torch.addmm(self.bias, x.view(-1, 16), self.weight).view(*x.shape[:-1], 5)


class Calls(nn.Module):
    def __init__(self, function, **children):
        super().__init__()
        self.function, self.parts = function, nn.ModuleDict(children)

    def forward(self, x):
        return self.function(x, **self.parts)


def attention(**keywords):
    return Calls(lambda x, own: own(x, x, x)[0], own=nn.MultiheadAttention(16, 2, bias=False, **keywords))


MODELS = {
    "linear": (lambda: nn.Linear(16, 5), (3, 4, 16), 1),
    "wide linear": (lambda: nn.Linear(300, 5), (3, 300), 1),
    "conv1d": (lambda: nn.Conv1d(4, 6, 3, 2, 1), (3, 4, 16), 1),
    "grouped conv2d": (lambda: nn.Conv2d(4, 6, (3, 2), (2, 1), (1, 0), 2, 2), (3, 4, 9, 8), 1),
    "reflected conv2d": (lambda: nn.Conv2d(4, 6, 3, padding="same", padding_mode="reflect"), (3, 4, 9, 8), 1),
    "Conv1D": (Conv1D, (3, 4, 16), 1),
    "operator": (lambda: Calls(lambda x: x @ x.transpose(1, 2)), (3, 4, 16), 1),
    "broadcast": (lambda: Calls(lambda x: torch.matmul(x, x[0, 0])), (3, 4, 16), 1),
    "einsum": (lambda: Calls(lambda x: torch.einsum("bik,bjk->bij", x, x)), (3, 4, 16), 1),
    "branch": (lambda: Calls(lambda x, own: own(x) if x.sum() != 0 else x, own=nn.Linear(16, 5)), (3, 16), 1),
    "attention": (attention, (4, 3, 16), 6),
    "attention, batch first": (lambda: attention(batch_first=True), (3, 4, 16), 6),
}
if hasattr(functional, "scaled_dot_product_attention"):
    MODELS["fused attention"] = (
        lambda: Calls(lambda x: functional.scaled_dot_product_attention(x, x, x, is_causal=True)),
        (3, 2, 4, 16),
        2,
    )


@pytest.mark.parametrize("is_calibrated", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_every_product_is_simulated_and_tends_to_floating_point(name, is_calibrated):
    make, shape, most_products = MODELS[name]
    plain, x = make().eval(), torch.randn(shape)
    exact, model = plain(x), sc.torch.convert(plain, length=16, calibrate=x if is_calibrated else None)
    short, table = relative_error(model(x), exact), sc.torch.summary(model, x)
    assert table.simulated.all() and 1 <= len(table) <= most_products
    sc.torch.configure(model, length=4096)
    assert relative_error(model(x), exact) < 0.03 < short
    assert torch.equal(plain(x), exact)


def test_an_encoder_layer_does_not_take_pytorchs_fused_path():
    plain, x = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True).eval(), torch.randn(3, 4, 16)
    model = sc.torch.convert(plain, length=8)
    with torch.no_grad():
        assert relative_error(model(x), plain(x)) > 0.03
    table = sc.torch.summary(model, x)
    # Four projections, two products of activations and two layers.
    assert table.simulated.all() and table.products.sum() == 12 * (4 * 16 * 16 + 2 * 4 * 16 + 2 * 16 * 32)


def test_the_summary_names_what_stays_in_floating_point():
    def forward(x, first, second, recurrent, unused):
        return recurrent(second(first(x)))[0]

    layers = {name: nn.Linear(4, 4) for name in ("first", "second", "unused")}
    model = sc.torch.convert(Calls(forward, recurrent=nn.GRU(4, 4), **layers), skip="*.second", length={"*.first": 32})
    table = sc.torch.summary(model, torch.randn(3, 2, 4)).groupby("product").first()
    assert table.simulated["parts.first"] and table.length["parts.first"] == 32
    assert not table.simulated[["parts.second", "parts.recurrent"]].any()
    assert "skipped" in table.reason["parts.second"] and "no design" in table.reason["parts.recurrent"]
    assert "not reached" in table.reason["parts.unused"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"design": sc.nn.Apc()}, "Apc passes streams"),
        ({"design": sc.nn.UGemm()}, "UGemm passes streams"),
        ({"skip": "haed"}, "haed"),
        ({"length": {"haed": 8}}, "haed"),
        ({"length": 0}, "length"),
        ({"lenght": 8}, "lenght"),
    ],
)
def test_mistakes_are_refused_by_name(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sc.torch.convert(nn.Sequential(nn.Linear(4, 2)), **arguments)


def test_values_that_have_no_code_are_refused():
    with pytest.raises(ValueError, match="not all finite"):
        sc.torch.convert(nn.Linear(2, 2))(torch.tensor([[1, torch.nan]]))
    with pytest.raises(ValueError, match="no negative inputs"):
        sc.torch.convert(nn.Linear(2, 2), sc.nn.SplitOr())(torch.tensor([[0.5, -0.5]]))


@pytest.mark.parametrize(
    "design",
    [
        sc.nn.Hybrid(scales="channel", correction=False, shifts=False),
        sc.nn.Hybrid(scales="layer", correction=False, shifts=False),
        sc.nn.Hybrid(scales="row", correction=False),
        sc.nn.Scmp(),
        sc.nn.SplitOr(),
    ],
)
def test_a_network_made_of_a_trained_layer_gives_its_counts(design):
    x = torch.rand(20, 3, 6, 6, dtype=torch.float64)
    model = sc.torch.convert(nn.Conv2d(3, 4, 3, bias=False).double(), design, length=32, calibrate=x)
    optimiser = torch.optim.SGD(model.parameters(), 0.01)
    model(x).square().mean().backward()
    optimiser.step()
    found = model.eval()(x).detach().numpy()
    # One count is a 32nd of a scale, so this is far less.
    np.testing.assert_allclose(sc.nn.from_torch(model).run(x.numpy(), length=32).value, found, rtol=0, atol=1e-6)


def test_engines_and_batches_do_not_change_a_result():
    x, plain = torch.randn(6, 3, 8, 8), nn.Conv2d(3, 4, 3)
    for calibrate in (None, x):
        model = sc.torch.convert(plain, length=64, calibrate=calibrate, engine="single").eval()
        whole = model(x)
        assert torch.equal(torch.cat([model(x[:1]), model(x[1:])]), whole)
        sc.torch.configure(model, engine="openmp", threads=2)
        assert torch.equal(model(x), whole)


def test_copies_and_saved_models_give_the_same_result_and_are_their_own():
    x, plain = torch.rand(5, 8), nn.Sequential(nn.Linear(8, 6), nn.ReLU(), nn.Linear(6, 2))
    model = sc.torch.convert(plain, length=16, calibrate=x).eval()
    expected, twin, stored = model(x), copy.deepcopy(model), io.BytesIO()
    torch.save(model, stored)
    other = sc.torch.convert(plain, length=16, calibrate=3 * x).eval()
    other.load_state_dict(model.state_dict())
    model[2].weight.data.neg_()
    assert not torch.equal(model(x), expected)
    for own in (twin, other, torch.load(io.BytesIO(stored.getvalue()), weights_only=False)):
        assert torch.equal(own(x), expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_precisions(dtype):
    x, plain = torch.randn(5, 32), nn.Linear(32, 6)
    found = sc.torch.convert(plain, length=1024, calibrate=x).eval().to(dtype)(x.to(dtype))
    assert found.dtype == dtype and relative_error(found.float(), plain(x)) < 0.03


def test_importing_stochsim_does_not_import_torch():
    subprocess.run([sys.executable, "-c", "import stochsim, sys; assert 'torch' not in sys.modules"], check=True)


def test_the_manuals_example_prints_what_it_shows(capsys):
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/torch.md").read_text(), re.S | re.M))
    exec(blocks["python"], {})
    assert capsys.readouterr().out == blocks["pycon"]


def test_threads_that_share_the_heads_give_one_threads_result():
    a, b = torch.randn(3, 5, 7, 20), torch.randn(3, 5, 20, 6)
    for settings in ({}, {"source": "random", "step": 3}, {"fault_rate": 0.01}):
        one, four, chosen = (sc.torch.matmul(a, b, length=32, threads=n, **settings) for n in (1, 4, "auto"))
        assert torch.equal(one, four) and torch.equal(one, chosen)
