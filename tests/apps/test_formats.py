"""Pictures are read through a circuit that copies them, and compared with Pillow's reading."""

import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import SHARED, attempt, grey, needs_shared, refusal, run
from PIL import Image, ImageOps

RARITIES = {"pal8rle.bmp": "RLE", "made_camera_os2.bmp": "OS/2", "made_chelsea_arithmetic.jpg": "arithmetic"}
COPY = "filter gamma --circuit binary --set exponent=1 -o out"
PICTURE = np.random.default_rng(3).integers(0, 256, (11, 14, 3)).astype(np.uint8)


def read(path, *flags):
    assert "libpng" not in run(COPY, Path(path), *flags).stderr
    return grey(f"out/{Path(path).stem}.png")


def luma(samples, white=255):
    samples = np.asarray(samples).astype(np.int64)
    weighted = samples @ [299, 587, 114] if samples.ndim == 3 else 1000 * samples
    return (weighted * 255 + 500 * white) // (1000 * white)


def read_pnm(path):
    data = path.read_bytes()
    header = re.match(rb"P([2356])" + rb"(?:\s|#.*)+(\d+)" * 3 + rb"\s", data)
    kind, width, height, white = map(int, header.groups())
    body = data[header.end() :]
    samples = np.array(body.split(), int) if kind < 4 else np.frombuffer(body, ">u2" if white > 255 else "u1")
    shape = (height, width, 3) if kind % 3 == 0 else (height, width)
    return luma(samples[: np.prod(shape)].reshape(shape), white)


def expected(path):
    """Returns the grey levels, and by how much a correct reader may differ from them."""
    if path.suffix in (".pgm", ".ppm"):
        return read_pnm(path), 0
    picture = Image.open(path)
    if picture.mode.startswith("I"):
        return luma(picture, 4095 if "12bit" in path.name else 65535), 0
    is_lossy = path.suffix == ".jpg" or "jpg" in path.name
    keeps_only_high_bytes = path.name.endswith("16.png")
    picture = ImageOps.exif_transpose(picture) if path.suffix == ".jpg" else picture
    return luma(picture.convert("RGBA").convert("RGB")), 4 if is_lossy else int(keeps_only_high_bytes)


@needs_shared
@pytest.mark.parametrize("folder", ["pngsuite", "png", "jpeg", "pnm", "bmp", "tiff"])
def test_every_valid_file_is_read_rightly_or_is_a_named_rarity(folder):
    paths = [path for path in (SHARED / "formats" / folder).iterdir() if path.suffix not in ("", ".README")]
    assert paths
    for path in paths:
        if path.name in RARITIES:
            message = refusal(COPY, path)
            assert RARITIES[path.name] in message and "convert" in message
            continue
        wanted, allowed = expected(path)
        found = read(path)
        assert found.shape == wanted.shape and abs(found - wanted).max() <= allowed, path.name


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.ppm", "a.tif", "a.jpg"])
@pytest.mark.parametrize("mode", ["RGB", "L", "1"])
def test_files_are_read_whole_or_refused_when_cut(name, mode):
    Image.fromarray(PICTURE).convert(mode).save(name)
    wanted = luma(Image.open(name).convert("RGB"))
    assert abs(read(name) - wanted).max() <= (4 if name == "a.jpg" else 0)
    data = Path(name).read_bytes()
    for size in (0, 1, 9, len(data) // 2, len(data) - 4):
        Path(name).write_bytes(data[:size])
        assert name in refusal(COPY, name)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_orientation_is_honoured(orientation, name):
    picture, exif = Image.fromarray(PICTURE[..., 0]), Image.Exif()
    exif[0x112] = orientation
    picture.save(name, **({"exif": exif, "quality": 100} if name == "a.jpg" else {"tiffinfo": {0x112: orientation}}))
    picture.info["exif"] = exif.tobytes()
    assert abs(read(name) - np.asarray(ImageOps.exif_transpose(picture))).max() <= 2


@pytest.mark.parametrize(
    ("data", "wanted"),
    [
        (b"P1 3 1 101", [0, 255, 0]),
        (b"P2\r\n# made on Windows\r\n3 1\r\n100\r\n0 50 100", [0, 128, 255]),
        (b"P3 1 1 255 255 0 0\n", [76]),
        (b"P5 2 1 65535\n\x01\x00\xff\x00", [1, 254]),
        (b"P5 2 1 255\n\n#", [10, 35]),
        (b"P6 1 1 1023\n\x00\x00\x03\xff\x00\x00", [150]),
    ],
)
def test_pnm_worked_by_hand(data, wanted):
    Path("a.pnm").write_bytes(data)
    assert read("a.pnm").tolist() == [wanted]


@pytest.mark.parametrize(
    ("data", "phrase"),
    [
        (b"P2 1 1 9 10", "above maxval"),
        (b"P5 1 1 0\n\0", "maxval"),
        (b"P5\r\n1 1\r\n255\r\n\0", "binary mode"),
        (b"P5 1 1 255\n\0P5 1 1 255\n\0", "several pictures"),
        (b"GIF89a", "convert"),
        (b"BM" + struct.pack("<IIIIHHHH", 0, 0, 26, 12, 1, 1, 1, 8), "OS/2"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(data, phrase):
    Path("a.pnm").write_bytes(data)
    assert phrase in refusal(COPY, "a.pnm")


def test_floats_are_refused():
    Image.fromarray(PICTURE).convert("F").save("float.tif")
    assert "floating-point" in refusal(COPY, "float.tif")


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_twelve_bits_in_sixteen_get_a_note_and_can_be_rescaled(name):
    Image.fromarray(np.array([[0, 1000, 4095]], np.uint16)).save(name)
    assert "--white-level" in attempt(COPY, name).stderr
    assert read(name).tolist() == [[0, 4, 16]]
    assert read(name, "--white-level 4095").tolist() == [[0, 62, 255]]


def png_of(pixels, filters):
    """Filters its rows as the PNG specification says, and cuts the data into chunks of 50 bytes."""
    height, width, n_channels = pixels.shape
    padded = np.pad(pixels.astype(int), ((1, 0), (1, 0), (0, 0)))
    left, up, corner = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    near = np.stack([left, up, corner])
    paeth = np.take_along_axis(near, abs(left + up - corner - near).argmin(0)[None], 0)[0]
    predictions = [0 * left, left, up, (left + up) // 2, paeth, left]
    rows = (bytes([kind]) + (pixels[y] - predictions[kind][y]).astype("u1").tobytes() for y, kind in enumerate(filters))
    data = zlib.compress(b"".join(rows))
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, {1: 0, 3: 2, 4: 6}[n_channels], 0, 0, 0))]
    chunks += [(b"IDAT", data[start : start + 50]) for start in range(0, len(data), 50)] + [(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body)) for kind, body in chunks
    )


@pytest.mark.parametrize("n_channels", [1, 3, 4])
def test_every_png_filter_is_undone_and_damage_is_found(n_channels):
    pixels = np.random.default_rng(n_channels).integers(0, 8, (15, 9, n_channels)) * 36
    for first in range(5):
        data = png_of(pixels, (first + np.arange(15)) % 5)
        Path("a.png").write_bytes(data)
        assert (read("a.png") == luma(Image.open("a.png").convert("RGB"))).all()
    for damaged in (data[:60] + bytes([data[60] ^ 1]) + data[61:], png_of(pixels, [5] * 15), png_of(pixels, [0] * 14)):
        Path("a.png").write_bytes(damaged)
        assert "a.png" in refusal(COPY, "a.png")


@pytest.mark.parametrize("shape", [(1, 1), (1, 70000), (700, 1), (400, 500)])
def test_noise_that_cannot_be_packed_is_written_whole(shape):
    pixels = np.random.default_rng(5).integers(0, 256, shape).astype(np.uint8)
    Image.fromarray(pixels).save("a.png")
    assert (read("a.png") == pixels).all()
