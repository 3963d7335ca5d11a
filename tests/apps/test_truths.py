"""True masks as people paint them. A square appears, and each painting of it must give the same counts."""

from pathlib import Path

import numpy as np
import pytest
from conftest import refusal, rows, run, save
from PIL import Image

JOB = "segment frames --background empty.png --circuit binary --truth truth"
SQUARE, RIM, CORNER = np.zeros((3, 48, 64), bool)
SQUARE[16:32, 20:36] = RIM[14:34, 18:38] = CORNER[:12, :12] = True
RIM &= ~SQUARE
RED, GREEN, GREY, WHITE = (255, 0, 0), (0, 255, 0), (128, 128, 128), (255, 255, 255)


def paint(*layers, name="f1"):
    picture = np.zeros((48, 64, 3), np.uint8)
    for where, colour in layers:
        picture[where] = colour
    save("empty.png", 0 * SQUARE)
    save(f"frames/{name}.png", 200 * SQUARE)
    save(f"truth/{name}.png", picture)


def counts(flags=""):
    (row,) = rows(JOB, flags)
    return [int(row[f"truth_{name}"]) for name in ("tp", "fp", "fn", "tn")]


@pytest.mark.parametrize(
    ("layers", "n_unscored", "phrase"),
    [
        ([(SQUARE, 1)], 0, "1 is read as moving"),
        ([(SQUARE, 255), ((2, 2), 40), ((20, 21), 230)], 0, "such as 2 in truth/f1.png"),
        ([(SQUARE, 255), ((20, 21), RED)], 0, "stray pixels"),
        ([(SQUARE, 255), (RIM, 128)], 144, "uncertain rim"),
        ([(SQUARE, RED), ((slice(16, 20), slice(20, 36)), GREEN), (RIM, GREY)], 144, "every colour"),
        ([(SQUARE, (168, 0, 0))], 0, "every colour"),  # Its grey is 50.
        ([(SQUARE, 255), (RIM, 170), (CORNER, 50)], 144, ""),
    ],
)
def test_plain_paintings_are_read_and_described(layers, n_unscored, phrase):
    paint(*layers)
    assert counts() == [256, 0, 0, 48 * 64 - 256 - n_unscored]
    notes = run(JOB).stderr
    assert phrase in notes and bool(notes) == bool(phrase)


@pytest.mark.parametrize("level", [1, 255, 65535])
def test_a_deep_file_holds_labels(level):
    paint()
    Image.fromarray((level * SQUARE).astype(np.uint16)).save("truth/f1.png")
    assert counts()[:3] == [256, 0, 0]


@pytest.mark.parametrize(
    ("layers", "flags", "n_unscored"),
    [
        ([(SQUARE, 1), (CORNER, 2)], "--truth-moving 1", 0),
        ([(SQUARE, 3), (CORNER, 255)], "--truth-moving 1..9 --truth-unscored 255", 144),
        ([(~SQUARE, (68, 1, 84)), (SQUARE, (253, 231, 36))], "--truth-moving fde724", 0),
        ([(SQUARE, 128)], "--truth-moving 128", 0),
        ([(SQUARE, 255), (CORNER, 128)], "--truth-unscored 128", 144),
        ([(SQUARE, RED), (CORNER, WHITE)], "--truth-moving colours", 0),
        ([(SQUARE, WHITE), (CORNER, GREEN)], "--truth-moving 255+ff0000 --truth-unscored 00FF00", 144),
    ],
)
def test_a_painting_with_two_meanings_needs_a_flag(layers, flags, n_unscored):
    paint(*layers)
    message = refusal(JOB)
    assert "truth/f1.png" in message and "--truth-moving" in message
    assert counts(flags) == [256, 0, 0, 48 * 64 - 256 - n_unscored]


def test_white_in_a_sequence_of_colours_needs_a_flag():
    paint((SQUARE, WHITE))
    paint((SQUARE, RED), name="f2")
    assert "has white where other true masks have colours" in refusal(JOB)


@pytest.mark.parametrize("value", ["256", "9..3", "red", "1+", "ff00", "1" * 99])
def test_a_bad_list_of_paints_is_refused(value):
    paint()
    assert "--truth-moving must be" in refusal(JOB, "--truth-moving", value)


def test_a_sweep_does_not_resume_with_another_reading():
    paint((SQUARE, 1), (CORNER, 2))
    run("sweep", JOB, "--truth-moving 1 --csv out.csv")
    assert "other inputs" in refusal("sweep", JOB, "--truth-moving 2 --csv out.csv --resume")


def test_a_frame_is_never_its_own_truth():
    for index in range(3):
        save(f"clip/b{index:03}.bmp", 255 * np.roll(SQUARE, 4 * index, 1))
    save("clip/hand_002.bmp", 255 * (np.roll(SQUARE, 4, 1) ^ np.roll(SQUARE, 8, 1)))
    table = rows("segment --circuit binary --truth clip", *Path("clip").glob("b*"))
    assert [row["truth_f1"] for row in table] == ["", "1"]
    assert "hand_002.bmp is named unlike" in run("segment clip --length 1").stderr
    assert "not its own truth" in refusal("segment --truth clip/b002.bmp", *Path("clip").glob("b*"))


def test_truths_in_which_nothing_moves_get_a_note():
    paint((SQUARE, RED))
    assert counts("--truth-moving 1..255")[:3] == [256, 0, 0]
    assert "no pixel of the true masks" in run(JOB, "--truth-moving 255").stderr
