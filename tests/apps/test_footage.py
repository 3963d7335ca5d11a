"""Videos, stacks, deep frames and folders give what plain files of the same frames give."""

import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import SHARED, grey, make_frames, needs_shared, refusal, rows, run, save, shell
from PIL import Image

FILM = "ffmpeg -v error -i frames/f%d.png"


def scores(*parts, **options):
    table = rows("segment --length 50", *parts, **options)
    return [[row[name] for name in ("position", "ones", "tp", "fp", "fn")] for row in table]


@pytest.mark.parametrize("times", ["N", "N*N", "N/40"])
def test_each_stored_frame_of_a_video_counts_once(times):
    make_frames(n_frames=9)
    shell(f"{FILM} -vf 'settb=1/1000,setpts=40*{times}' -fps_mode passthrough -enc_time_base 1:1000 -c:v ffv1 clip.mkv")
    assert scores("clip.mkv") == scores("frames")
    assert run("segment clip.mkv --length 1").stderr == ""
    sweeps = [rows("sweep segment --length 9,50", source) for source in ("clip.mkv", "frames")]
    assert [row["ones"] for row in sweeps[0]] == [row["ones"] for row in sweeps[1]]
    assert "--memory" in refusal("sweep segment clip.mkv --memory 0")


@pytest.mark.parametrize("name", ["-i.mkv", "a b;$(touch x)'.mkv", "concat:a|b.mkv", "pipe:0", "f%d.mkv"])
def test_a_videos_name_is_only_a_name(name):
    make_frames()
    shell(f"{FILM} -c:v ffv1 clip.mkv")
    os.rename("clip.mkv", name)
    assert len(run("segment --length 1 --csv - --", Path(name)).stdout.splitlines()) == 4
    assert sorted(os.listdir()) == sorted([name, "frames"])


def test_what_is_no_whole_video_is_refused():
    make_frames(n_frames=30, shape=(64, 64))
    shell(f"{FILM} -movflags faststart clip.mp4")
    assert "only input" in refusal("segment clip.mp4 clip.mp4")
    Path("list.mp4").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    assert "neither a picture nor" in refusal("segment list.mp4")
    assert "install the package ffmpeg" in refusal("segment clip.mp4", env=os.environ | {"PATH": "."})
    os.truncate("clip.mp4", os.path.getsize("clip.mp4") * 3 // 4)
    assert "FFmpeg failed" in refusal("segment clip.mp4 --length 1")


def test_a_video_that_loses_frames_or_changes_its_size_is_refused():
    make_frames(n_frames=30, shape=(64, 64))
    shell(f"{FILM} -c:v ffv1 -cluster_size_limit 9999 clip.mkv; {FILM} a.h264; {FILM} -s 32x32 b.h264")
    data = Path("clip.mkv").read_bytes()
    Path("clip.mkv").write_bytes(data[:50000] + bytes(9000) + data[59000:])
    assert "FFmpeg failed" in refusal("segment clip.mkv --length 1")
    shell("cat a.h264 b.h264 > both.h264")
    assert "size or format of its frames changes" in refusal("segment both.h264 --length 1")


def test_an_ffmpeg_before_5_1_is_given_the_older_option():
    make_frames()
    shell(f"{FILM} -c:v ffv1 clip.mkv")
    Path("ffmpeg").write_text(
        f'#!/bin/sh\ncase "$*" in *fps_mode*) exit 1;; esac\nexec {shutil.which("ffmpeg")} "$@"\n'
    )
    os.chmod("ffmpeg", 0o755)
    assert scores("clip.mkv", env=os.environ | {"PATH": os.getcwd()}) == scores("frames")


def pages():
    return [Image.fromarray(frame.astype(np.uint8)) for frame in make_frames()]


def save_stack(name, first, *rest, **options):
    first.save(name, save_all=True, append_images=rest, **options)


def test_tiff_pages_are_frames():
    frames = pages()
    save_stack("stack.tif", *frames, description="ImageJ=1.54\nimages=4\nslices=4\n")
    save_stack("part1.tif", *frames[:3], compression="tiff_lzw")
    frames[3].save("part2.tif")
    assert scores("stack.tif -o masks") == scores("part1.tif part2.tif") == scores("frames")
    assert sorted(os.listdir("masks")) == [f"stack_00000{index}.png" for index in (1, 2, 3)]
    assert "several pages" in refusal("segment frames --background stack.tif")
    os.truncate("stack.tif", os.path.getsize("stack.tif") // 2)
    assert "stack.tif" in refusal("filter gamma stack.tif")


@pytest.mark.parametrize(
    ("n_pages", "description", "phrase"),
    [
        (1, "ImageJ=1.54\nimages=4\nslices=4\n", "not TIFF pages"),
        (4, "ImageJ=1.54\nimages=4\nchannels=2\nframes=2\n", "hyperstack"),
        (4, '<OME><Pixels SizeC="1" SizeT="2" SizeZ="2"/></OME>', "hyperstack"),
    ],
)
def test_a_stack_whose_pages_are_not_its_frames_is_refused(n_pages, description, phrase):
    save_stack("stack.tif", *pages()[:n_pages], description=description)
    assert phrase in refusal("filter gamma stack.tif")


def encoded(picture, kind):
    file = io.BytesIO()
    picture.save(file, kind)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["png", "jpeg", "bmp"])
def test_files_joined_together_are_refused(kind):
    Path(f"joined.{kind}").write_bytes(b"".join(encoded(page, kind) for page in pages()))
    assert "joined together" in refusal(f"filter gamma joined.{kind}")


def test_animations_are_refused_as_pictures_and_played_as_videos():
    frames = pages()
    save_stack("moving.png", *frames)
    assert "animated PNG" in refusal("segment moving.png")
    os.rename("moving.png", "moving.apng")
    assert scores("moving.apng") == scores("frames")
    Path("webcam.mjpeg").write_bytes(b"".join(encoded(page, "jpeg") for page in frames))
    assert len(scores("webcam.mjpeg")) == 3


def test_a_preview_after_a_photograph_gets_a_note():
    page = pages()[0]
    Path("photo.jpg").write_bytes(encoded(page, "jpeg") + encoded(page.resize((8, 8)), "jpeg"))
    assert "only its main one is read" in run("filter gamma photo.jpg --length 1").stderr


def test_a_narrow_range_gets_a_note_and_can_be_spread():
    frames = make_frames()
    frames[0, 0, :2] = 0, 255
    os.mkdir("deep")
    for index, frame in enumerate(frames):
        Image.fromarray((29500 + 4 * frame).astype(np.uint16)).save(f"deep/f{index}.png")
    levels = "--black-level 29500 --white-level 30520"
    assert f"only 5 of 256 grey levels; {levels}" in run("segment deep --length 1").stderr
    assert run("filter gamma deep --circuit binary --set exponent=1 -o out", levels).stderr == ""
    assert (grey("out/f0.png") == frames[0]).all()
    assert rows("segment deep --length 1", levels)[0]["black_level"] == "29500"
    assert "below white-level" in refusal("segment deep --black-level 9 --white-level 9")
    assert "no effect" in run("segment frames --length 1 --black-level 9").stderr


def test_frames_one_folder_down_are_pointed_to():
    make_frames("clip/input")
    assert "one folder down: clip/input has 4" in refusal("segment clip")
    save("clip/ROI.bmp", [[0]])
    save("clip/ROI.jpg", [[0]])
    assert "one folder down: clip/input has 4" in run("segment clip --length 1").stderr


def test_a_colour_filter_is_the_grey_one_on_each_channel():
    channels = make_frames(n_frames=3)
    save("photo.png", np.dstack(channels))
    job = "filter median --length 40 --fault-rate 0.01 -o out"
    (whole,) = rows(job, "photo.png --colour --truth photo.png")
    parts = [rows(job, f"frames/f{index}.png --truth frames/f{index}.png")[0] for index in range(3)]
    assert (grey("out/photo.png") == np.dstack([grey(f"out/f{index}.png") for index in range(3)])).all()
    for column in ("pixels", "sum_abs_error", "truth_sum_squared_error"):
        assert int(whole[column]) == sum(int(part[column]) for part in parts)
    shell("ffmpeg -v error -i photo.png -c:v png clip.mkv")
    run("sweep", job, "clip.mkv --colour")
    assert (grey(next(Path("out").rglob("frame000000.png"))) == grey("out/photo.png")).all()


@pytest.mark.parametrize("orientation", [3, 6])
def test_colours_are_turned_upright(orientation):
    colours = np.dstack(make_frames(n_frames=3)).astype(np.uint8)
    Image.fromarray(colours).save("photo.tif", tiffinfo={0x112: orientation})
    run("filter gamma photo.tif --circuit binary --set exponent=1 --colour -o out")
    assert (grey("out/photo.png") == np.rot90(colours, 2 if orientation == 3 else -1)).all()


@needs_shared
def test_the_collected_cases():
    cases, job = SHARED / "cases", "segment --circuit binary"
    for source, n_masks in (("jpeg-no-huffman-tables/frames", 1), ("tiff-stack/stack.tif", 3)):
        assert [row["tp"] for row in rows(job, cases / source)] == ["128"] * n_masks
    levels = "--black-level 29500 --white-level 30700"
    assert {row["tp"] for row in rows(job, cases / "thermal-narrow-range/frames", levels)} == {"128"}
    assert len(rows(job, cases / "odd-pictures/variable-rate.mp4")) == 9
    assert "premature end" in refusal("filter gamma", cases / "odd-pictures/short-scan.jpg")
    run("filter gamma --circuit binary --set exponent=1 --colour -o out", cases / "odd-pictures/tiled-palette.tif")
    wanted = Image.open(cases / "odd-pictures/tiled-palette.tif").convert("RGB")
    assert (grey("out/tiled-palette.png") == np.asarray(wanted)).all()
