from pathlib import Path

import numpy as np
import pytest
from conftest import DEMO, grey, rows, run, save


def window(picture):
    padded, (height, width) = np.pad(picture, 1, "edge"), picture.shape
    return {(x - 1, y - 1): padded[y : y + height, x : x + width] for y in range(3) for x in range(3)}


def sobel(p):
    across = sum((2 - abs(k)) * (p[1, k] - p[-1, k]) for k in (-1, 0, 1))
    down = sum((2 - abs(k)) * (p[k, 1] - p[k, -1]) for k in (-1, 0, 1))
    return (abs(across) + abs(down)) / 8


MODELS = {
    "edges": lambda p: (abs(p[0, 0] - p[1, 1]) + abs(p[1, 0] - p[0, 1])) / 2,
    "median": lambda p: np.median(list(p.values()), axis=0),
    "contrast": lambda p: 256 * (p[0, 0] / 256 - 0.3) / 0.4,
    "gamma": lambda p: 256 * (p[0, 0] / 256) ** 0.45,
    "sobel": sobel,
    "blur": lambda p: sum((2 - abs(x)) * (2 - abs(y)) * level for (x, y), level in p.items()) / 16,
}


def uniform_picture(name):
    picture = np.random.default_rng(2).integers(0, 256, (18, 261))
    save("in.png", picture)
    return np.clip(np.floor(MODELS[name](window(picture)) + 0.5), 0, 255)


@pytest.mark.parametrize("name", ["edges", "median", "contrast", "gamma"])
def test_conventional_filters_and_both_exact_models_are_exact(name):
    wanted = uniform_picture(name)
    (row,) = rows(f"filter {name} in.png --circuit binary -o out")
    assert (grey("out/in.png") == wanted).all() and (row["mae"], row["psnr"]) == ("0", "Inf")
    for form in ("binary", "stochastic"):
        Path("copy.lua").write_text(run(f"show {name} --circuit {form}").stdout)
        own, built_in = (
            rows("filter copy.lua in.png --length 9"),
            rows(f"filter {name} in.png --circuit {form} --length 9"),
        )
        assert own[0]["sum_squared_error"] == built_in[0]["sum_squared_error"]


# The first three are a separate model's errors at 1024 bits. The others have the sampling error of
# a stream, 0.8 sqrt(p (1 - p) / 1024), which is at most 0.0125, or twice that if it is bipolar.
@pytest.mark.parametrize(
    ("name", "flags", "low", "high"),
    [
        ("edges", "", 0.028, 0.034),
        ("edges", "--circuit xor", 0.010, 0.012),
        ("median", "", 0.017, 0.021),
        ("contrast", "--length 400000", 0.002, 0.006),
        ("gamma", "", 0.009, 0.016),
        ("blur", "", 0.011, 0.0135),
        ("sobel", "", 0.02, 0.035),
    ],
)
def test_stochastic_filters_have_the_expected_error(name, flags, low, high):
    wanted = uniform_picture(name)
    (row,) = rows(f"filter {name} in.png -o out --length 1024", flags)
    error = (grey("out/in.png") - wanted) / 255
    assert low < abs(error).mean() < high
    assert float(row["mae"]) == pytest.approx(abs(error).mean())
    assert float(row["rmse"]) == pytest.approx(np.sqrt((error**2).mean()))
    assert float(row["psnr"]) == pytest.approx(-10 * np.log10((error**2).mean()))


def test_gamma_takes_any_exponent_and_pictures_of_any_sizes():
    save("a.png", [range(256)])
    save("b.png", [[128]])
    run("filter gamma a.png b.png -o out --set exponent=2.2 --length 100000")
    assert abs(grey("out/a.png") - 256 * (np.arange(256) / 256) ** 2.2).max() < 3


def test_truth_scores_against_the_clean_picture():
    (row,) = rows("filter median", DEMO / "noisy.png", "--truth", DEMO / "photo.png", "-o out --length 512")
    assert float(row["truth_mae"]) == pytest.approx(abs(grey("out/noisy.png") - grey(DEMO / "photo.png")).mean() / 255)
