"""Arrays and pictures as people have them, and mistakes as they make them."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import stochsim as sc
from conftest import grey, make_frames, run, save
from PIL import Image

MUL = sc.load("mul")
VALUES = np.array([[0, 0.25, 0.5], [0.75, 1, 0.125]])


class Tensor:
    """As PyTorch's with a gradient, it gives no array until it is detached."""

    def __init__(self, values, is_attached=True):
        self.values, self.is_attached, self.shape = values, is_attached, values.shape

    def detach(self):
        return Tensor(self.values, False)

    def is_floating_point(self):
        return self.values.dtype.kind == "f"

    def double(self):
        return self

    def __array__(self, *_, **__):
        assert not self.is_attached
        return self.values


def counts(a, **settings):
    return MUL.run({"a": a, "b": 0.5}, length=99, **settings)["y"].count


@pytest.mark.parametrize(
    "given",
    [
        VALUES.tolist(),
        VALUES.astype(">f4"),
        VALUES.astype(np.float16),
        VALUES.astype(np.longdouble),
        np.asfortranarray(VALUES),
        VALUES[::-1, ::-1].copy()[::-1, ::-1],
        np.frombuffer(b"." + VALUES.tobytes(), offset=1).reshape(2, 3),
        pd.DataFrame(VALUES),
        pd.DataFrame(VALUES).astype("Float64"),
        Tensor(VALUES),
    ],
    ids=lambda given: type(given).__name__,
)
def test_any_real_array_gives_the_same(given):
    assert np.array_equal(counts(given), counts(VALUES))


def test_scalars_whole_numbers_tables_and_empty_arrays():
    assert counts(1).shape == () and counts(1) == counts(np.array([True]))[0] == counts(np.uint8([1]))[0]
    table = pd.DataFrame({"note": ["x", "y"], "b": 0.5, "a": [0.25, 1]})
    assert np.array_equal(MUL.run(table, length=99)["y"].count, counts([0.25, 1]))
    y = MUL.run({"a": np.empty((0, 3)), "b": 1}, length=[4, 8], trials=2)["y"]
    assert (y.value.shape, y.exact.shape) == ((2, 2, 0, 3), (0, 3))
    assert MUL.streams({"a": [], "b": 1}, length=8)["y"].shape == (0, 8)
    assert sc.load("iir").signal({"x": []})["y"].exact.shape == sc.scc(np.empty((0, 4)), np.ones(4)).shape == (0,)
    assert np.array_equal(
        counts(VALUES, seed=np.int64(7), fault_rate=np.float32(0.1)), counts(VALUES, seed=7, fault_rate=0.1)
    )


@pytest.mark.parametrize(
    ("inputs", "phrase"),
    [
        ({"a": [[0, 0], [np.nan, 0]], "b": 1}, r"a\[1, 0\]: .* not NaN"),
        ({"a": 1, "b": [0, 1, 1.5]}, r"b\[2\]: .*0 to 1, not 1.5"),
        ({"a": np.ma.masked_equal([0, 1], 1), "b": 1}, r"a\[1\]"),
        ({"a": pd.array([0.5, None]), "b": 1}, r"a\[1\]"),
        ({"a": [0, 1], "b": [0, 1, 1]}, r"a has \(2,\), b has \(3,\)"),
        ({"a": 1j, "b": 1}, "a must be real"),
        ({"a": "0.5", "b": 1}, "a must be real"),
        ({"a": 1}, "input 'b'"),
        ({"a": 1, "b": 1, "c": 1}, "unknown input of mul 'c'"),
    ],
)
def test_a_bad_input_is_named_with_its_index(inputs, phrase):
    with pytest.raises(ValueError, match=phrase):
        MUL.run(inputs)


@sc.circuit
def scaled(weight=0.5):
    sc.output("y", sc.sng(sc.input("a")) & sc.sng(weight))


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        (lambda: counts(1, fault_rte=0.1), "did you mean 'fault_rate'"),
        (lambda: counts(1, params={"codng": "bipolar"}), "did you mean 'coding'"),
        (lambda: scaled.run({"a": 1}, params={"wieght": 1}), "did you mean 'weight'"),
        (lambda: sc.circuit(lambda: sc.stanh(1, state=4)).run(), "did you mean 'states'"),
        (lambda: sc.load("fms"), "did you mean 'fsm'"),
        (lambda: sc.stanhh, "did you mean 'stanh'"),
        (lambda: sc.load("fsm").streams({"current": 0, "previous": 0}, wires="margn"), "did you mean 'margin'"),
        (lambda: sc.filter("edges", [[0]], circuit="xr"), "xor"),
        (lambda: counts(1, source="sobel"), "sobol"),
        (lambda: counts(1, seed=[1, 2]), "sc.sweep takes lists"),
        (lambda: sc.sweep(MUL, length=[8, 16]), "takes a function, such as lambda"),
        (lambda: sc.sweep(lambda length: {"y": 1}, length=[8, 16]), "also given trial"),
        (lambda: sc.sweep(lambda trial: 0.5), "a dict, such as {'accuracy'"),
        (lambda: counts(1, between_runs="rest"), "unknown keyword"),
        (lambda: MUL.run(a=0.5, b=0.5), "inputs go in one dict"),
        (lambda: counts(1, coding="bipolar"), "parameters in params"),
        (lambda: sc.load("stanh", states=8), "parameters go to each run"),
        (lambda: MUL.cost(synthesize=True), "did you mean 'synthesise'"),
        (lambda: sc.segment([], backround=[[0]]), "did you mean 'background'"),
        (lambda: counts(1, seed=-1), "seed"),
        (lambda: counts(1, first_lane=4, trial=1), "total_lanes"),
        (lambda: MUL.run({"a": 1, "b": 1}, length=[8, 2**32 + 8]), "length"),
        (lambda: MUL.start(3).advance({"a": [1, 1], "b": 1}, 4), "the lanes have"),
        (lambda: MUL.start(3).advance({"a": 1}, 4), "input 'b'"),
        (lambda: sc.circuit(lambda: 1 if sc.sng(0.5) else 0).run(), "no value"),
        (lambda: sc.circuit(lambda: sc.sng(0.5) * 2).run(), "sc.mul"),
        (lambda: sc.sng(0.5), "@sc.circuit"),
    ],
)
def test_a_mistake_says_what_would_work(call, phrase):
    with pytest.raises((TypeError, ValueError, AttributeError, RuntimeError), match=phrase):
        call()


def test_the_librarys_warnings_are_pythons_and_point_at_the_caller():
    for _ in range(2):
        with pytest.warns(sc.StochsimWarning, match="lfsr:steps=16") as found:
            sc.load("square").run({"x": 0.5}, source="lfsr")
        assert found[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        sc.load("square").run({"x": 0.5}, source="lfsr:steps=16")
    with pytest.warns(sc.StochsimWarning, match="every mask is empty"):
        sc.segment(np.zeros((2, 3, 3), np.uint8), "binary")


def test_a_pillow_image_of_several_pages_is_a_sequence():
    pages = [Image.fromarray(frame.astype(np.uint8)) for frame in make_frames()]
    for name in ("stack.tif", "film.gif"):
        pages[0].save(name, save_all=True, append_images=pages[1:])
        with Image.open(name) as opened:
            assert len(sc.segment(opened, length=8).masks) == len(pages) - 1


def test_a_folder_of_truths_is_paired_by_number_with_files_and_in_order_with_arrays():
    frames = make_frames()
    for index in range(len(frames)):
        save(f"truth/t{index + 1}.png", np.full((13, 21), 255 * (index == 1)))
    for given, position in [("frames", 2), (frames, 1)]:
        table = sc.segment(given, "binary", truth="truth").table
        assert list(table["position"][table["truth_tp"] > 0]) == [position]
    with pytest.raises(FileNotFoundError):
        sc.segment("frame")


def masks(frames, **settings):
    return sc.segment(frames, length=40, **settings).masks


def test_frames_in_any_form_give_the_same_masks():
    frames = make_frames().astype(np.uint8)
    wanted, paths = masks(frames), sorted(Path("frames").iterdir())
    pages = [Image.fromarray(frame) for frame in frames]
    pages[0].save("stack.tif", save_all=True, append_images=pages[1:])
    forms = [
        "frames", paths, iter(paths), pages, Image.open("stack.tif"), (frame for frame in frames), frames.tolist(),
        frames.astype(np.int64), frames / 255, (frames * np.uint16(257)).astype(">u2"), frames[..., None].repeat(4, -1),
        frames[:, ::-1].copy()[:, ::-1], [Tensor(frame) for frame in frames], Tensor(frames),
        [Image.fromarray(frame * np.uint16(257)) for frame in frames], [page.convert("P") for page in pages],
    ]  # fmt: skip
    assert wanted.shape == (3, 13, 21) and all(np.array_equal(masks(form), wanted) for form in forms)
    assert np.array_equal(masks(16 * frames.astype(np.uint16) + 100, black_level=100, white_level=4180), wanted)
    many = sc.segment(frames, length=[40, 8], trials=2, background=frames[0])
    assert many.masks.shape == (2, 2, 4, 13, 21) and np.array_equal(many.masks[0, 0, 1], wanted[0])
    assert np.array_equal(many.masks[1, 1], sc.segment(frames, length=8, trial=1, background=paths[0]).masks)


def test_colour_is_read_and_filtered_as_in_a_file():
    photo = np.dstack(make_frames(n_frames=3)).astype(np.uint8)
    save("photo.png", photo)
    for colour in (False, True):
        run("filter median photo.png --length 30 -o out", "--colour" * colour)
        for given in (photo, Image.open("photo.png"), "photo.png", [photo]):
            assert np.array_equal(
                sc.filter("median", given, length=30, colour=colour).pictures, [grey("out/photo.png")]
            )
    found = sc.filter("gamma", [photo[..., 0], photo[:4, :5, 0]], circuit="binary", params={"exponent": 1}).pictures
    assert np.array_equal(found[0], photo[..., 0]) and np.array_equal(found[1], photo[:4, :5, 0])


def test_a_python_circuit_segments_against_its_own_model_and_a_truth():
    @sc.circuit
    def brighter():
        sc.output("y", sc.binary_less(sc.bits(sc.pixel(age=1)), sc.bits(sc.input("current"))), above=0.5)
        sc.exact(lambda current, previous: current > previous)

    frames = make_frames()
    wanted = frames[1:] > frames[:-1]
    result = sc.segment(frames, brighter, length=1, truth=[None, *wanted])
    assert np.array_equal(result.masks, wanted) and result.totals[["f1", "truth_f1"]].values.tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("frames", "phrase"),
    [
        (np.full((2, 3, 3), 100.0), r"frames\[0\]\[0, 0\] must be from 0 to 1"),
        ([[[0, 0]], [[0, 300]]], r"frames\[1\]\[0, 1\] must be from 0 to 255"),
        ([np.zeros((2, 2)), np.zeros((2, 3))], "3 x 2"),
        (np.zeros((2, 0, 3)), "shape"),
        (np.zeros((0, 3, 3)), "at least 2 frames"),
        (["missing.png"] * 2, "missing.png"),
    ],
)
def test_bad_frames_are_named(frames, phrase):
    with pytest.raises(ValueError, match=phrase):
        sc.segment(frames)


def test_a_poor_fit_of_coefficients_states_its_error():
    with pytest.warns(sc.StochsimWarning, match=r"0\.5"):
        sc.bernstein(lambda x: abs(2 * x - 1), 1)
