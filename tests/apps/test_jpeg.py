"""JPEG as cameras write it. Each odd file holds the coefficients of a plain one, so it must give the same levels."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from conftest import DEMO, SHARED, grey, needs_shared, refusal, run, shell
from PIL import Image

COPY = "filter gamma --circuit binary --set exponent=1 -o out"
END = b"\xff\xd9"


def jpeg(size=(75, 52), mode="RGB", **options):
    photo = np.asarray(Image.open(DEMO / "photo.png").convert("L").resize(size))
    file = io.BytesIO()
    planes = [photo, photo[::-1], 255 - photo, photo[:, ::-1] // 2][: len(mode)]
    Image.merge(mode, [Image.fromarray(plane) for plane in planes]).save(file, "JPEG", **options)
    return file.getvalue()


def read(data):
    Path("a.jpg").write_bytes(data)
    run(COPY, "a.jpg")
    return grey("out/a.png")


def assert_read_as_by_pillow(data):
    """Pillow's grey has weights of 16 bits, so it rounds some exact halves the other way."""
    found = read(data)
    colours = np.asarray(Image.open("a.jpg").convert("RGB")).astype(int)
    thousandths = colours @ [299, 587, 114]
    assert np.array_equal(found, (thousandths + 500) // 1000)
    is_clear = abs(thousandths % 1000 - 500) > 2
    assert (found == np.asarray(Image.open("a.jpg").convert("L")))[is_clear].all()
    run(COPY, "a.jpg --colour")
    assert np.array_equal(grey("out/a.png"), colours)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(("mode", "subsampling"), [("L", 0), ("RGB", 0), ("RGB", 1), ("RGB", 2), ("CMYK", 0)])
def test_the_levels_are_pillows(mode, subsampling, progressive):
    assert_read_as_by_pillow(jpeg(mode=mode, subsampling=subsampling, progressive=progressive))


@needs_shared
def test_a_webcams_frames_have_pillows_levels():
    frames = sorted((SHARED / "cases/jpeg-no-huffman-tables/frames").iterdir())
    assert frames
    for frame in frames:
        assert_read_as_by_pillow(frame.read_bytes())


def transcoded(flags):
    Path("plain.jpg").write_bytes(jpeg())
    Path("scans").write_text("0; 1; 2;")
    shell(f"jpegtran {flags} -outfile odd.jpg plain.jpg")
    return Path("odd.jpg").read_bytes()


def without_huffman_tables(data):
    while (start := data.find(b"\xff\xc4", 0, data.index(b"\xff\xda"))) > 0:
        data = data[:start] + data[start + 2 + int.from_bytes(data[start + 2 : start + 4], "big") :]
    return data


ODDITIES = {
    "no Huffman tables": without_huffman_tables,
    "no end marker": lambda data: data[:-2],
    "spare bytes before the end": lambda data: data[:-2] + bytes(range(1, 99)) + END,
    "spare bytes among the headers": lambda data: data.replace(b"\xff\xc0", b"\0\0\0\xff\xff\xc0", 1),
    "padding after the end": lambda data: data + bytes(999) + b"\xff\xd8\xff\x01",
}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_odd_files_give_the_plain_levels(oddity):
    assert ODDITIES[oddity](jpeg()) != jpeg()
    assert (read(ODDITIES[oddity](jpeg())) == read(jpeg())).all()


@pytest.mark.parametrize("flags", ["-progressive", "-restart 1", "-scans scans"])
def test_every_coding_gives_the_plain_levels(flags):
    assert (read(transcoded(flags)) == read(jpeg())).all()


@pytest.mark.parametrize("flags", ["", "-progressive", "-restart 1", "-scans scans"])
@pytest.mark.parametrize("ending", [b"", END])
def test_missing_picture_data_is_refused(flags, ending):
    data = transcoded(flags)
    last_scan = data.rindex(b"\xff\xda")
    may_end_sooner = flags == "-progressive" and ending == END
    for cut in (last_scan, (last_scan + len(data)) // 2)[may_end_sooner:]:
        Path("a.jpg").write_bytes(data[:cut] + ending)
        assert "a.jpg" in refusal(COPY, "a.jpg")


def test_a_lost_stretch_between_restarts_is_refused():
    data = transcoded("-restart 1")
    first, second = (mark.start() for mark in list(re.finditer(b"\xff[\xd0-\xd7]", data))[:2])
    Path("a.jpg").write_bytes(data[:first] + data[second:])
    assert "cannot read this JPEG" in refusal(COPY, "a.jpg")


def test_an_impossible_code_is_refused():
    """No Huffman code is all ones. The spare bytes let a careless decoder finish."""
    data = jpeg((300, 200))
    middle = data.index(b"\xff\xda") + 500
    Path("a.jpg").write_bytes(data[:middle] + b"\xff\0" * 8 + data[middle:-2] + bytes(9999) + END)
    assert "bad Huffman code" in refusal(COPY, "a.jpg")


def test_half_a_picture_in_a_buffer_of_zeros_is_refused():
    Path("a.jpg").write_bytes(jpeg()[:1000] + bytes(50000))
    assert "truncated" in refusal(COPY, "a.jpg")


def test_a_progressive_file_may_leave_out_its_finest_detail():
    data = transcoded("-progressive")
    found = read(data[: data.rindex(b"\xff\xda")] + END)
    assert abs(found - np.asarray(Image.open("a.jpg").convert("L"))).mean() < 2
