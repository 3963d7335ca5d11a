"""Damaged pictures of which their decoders only warn, or say nothing, are refused."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import DEMO, grey, refusal, run
from PIL import Image

COPY = "filter gamma --circuit binary --set exponent=1 -o out"


@pytest.mark.parametrize(
    ("mode", "compression", "damage"),
    [
        ("L", "jpeg", b"\xff\xd9"),
        ("RGB", "jpeg", b"\xff\xd9"),
        ("YCbCr", "jpeg", b"\xff\xd9"),
        ("1", "group4", bytes(40)),
        ("1", "group3", bytes(40)),
        ("L", "packbits", b"\x81" * 400),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_strip_of_a_tiff(mode, compression, damage):
    Image.open(DEMO / "photo.png").resize((64, 48)).convert(mode, dither=0).save("a.tif", compression=compression)
    run(COPY, "a.tif")
    sound = Image.open("a.tif")
    assert abs(grey("out/a.png") - np.asarray(sound.convert("L"))).max() <= 1
    middle = sound.tag_v2[273][0] + sound.tag_v2[279][0] // 2
    data = Path("a.tif").read_bytes()
    Path("a.tif").write_bytes(data[:middle] + damage + data[middle + len(damage) :])
    assert "cannot read this TIFF" in refusal(COPY, "a.tif")


def write_png(colour_type, *chunks):
    header = (b"IHDR", struct.pack(">IIBBBBB", 3, 1, 8, colour_type, 0, 0, 0))
    parts = [
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in [header, *chunks, (b"IEND", b"")]
    ]
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(parts))


def test_a_png_whose_checksum_is_wrong_and_in_a_chunk_of_its_own():
    packed = zlib.compress(bytes([0, 1, 2, 3]))
    write_png(0, (b"IDAT", packed[:-4]), (b"IDAT", packed[-4:]))
    run(COPY, "a.png")
    write_png(0, (b"IDAT", packed[:-4]), (b"IDAT", bytes(4)))
    assert "cannot read this PNG" in refusal(COPY, "a.png")


def test_a_png_with_a_colour_outside_its_palette():
    palette = (b"PLTE", bytes([9, 9, 9, 200, 30, 30]))
    write_png(3, palette, (b"IDAT", zlib.compress(bytes([0, 1, 0, 1]))))
    run(COPY, "a.png")
    assert grey("out/a.png").tolist() == [[81, 9, 81]]
    write_png(3, palette, (b"IDAT", zlib.compress(bytes([0, 1, 0, 2]))))
    assert "not in its palette" in refusal(COPY, "a.png")


def test_a_bmp_with_a_colour_outside_its_palette():
    header = struct.pack("<2sI4xIIiiHH16xI4x", b"BM", 66, 62, 40, 3, 1, 1, 8, 2) + bytes([9, 9, 9, 0, 30, 30, 200, 0])
    Path("a.bmp").write_bytes(header + bytes([1, 0, 1, 99]))
    run(COPY, "a.bmp")
    assert grey("out/a.png").tolist() == [[81, 9, 81]]
    Path("a.bmp").write_bytes(header + bytes([1, 0, 2, 0]))
    assert "not in its palette" in refusal(COPY, "a.bmp")
