"""Videos give their pictures' grey levels, say where they are cut, and keep their shape and rate."""

import os
import re
import select
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import command, grey, heed_ctrl_c, make_frames, refusal, run, save, shell

COPY = "filter gamma --circuit binary --set exponent=1 -o out"
PATTERN = "ffmpeg -v error -f lavfi -i testsrc2=s=96x64:r=10:d=1.2"


def pictures(folder):
    return [grey(path).tolist() for path in sorted(Path(folder).glob("*.png"))]


def start_of_frame(path, index):
    if path.endswith("mjpeg"):
        return list(re.finditer(b"\xff\xd8", Path(path).read_bytes()))[index].start()
    return int(shell(f"ffprobe -v error -show_entries packet=pos -of default=nw=1:nk=1 {path}").split()[index])


def probe(entry, path):
    return shell(f"ffprobe -v error -show_entries stream={entry} -of csv=p=0 {path}").strip()


@pytest.mark.parametrize(
    ("matrix", "tag", "pixels"),
    [("bt709", "bt709", "yuv420p"), ("bt2020", "bt2020nc", "yuv420p10le"), ("bt601", "unknown", "yuv420p")],
)
def test_a_colour_has_its_pictures_grey_in_any_matrix(matrix, tag, pixels):
    save("red.png", np.full((16, 16, 3), (200, 30, 30)))
    convert = f"-vf scale=out_color_matrix={matrix} -colorspace {tag} -pix_fmt {pixels}"
    shell(f"ffmpeg -v error -i red.png {convert} -c:v ffv1 red.mkv")
    run(COPY, "red.mkv")
    assert abs(grey("out/frame000000.png") - 81).max() <= 1


@pytest.mark.parametrize("coding", ["-c:v ffv1 -colorspace bt709", "-c:v png -pix_fmt rgb24"])
def test_grey_frames_stay_exact(coding):
    save("ramp.png", np.arange(256).reshape(16, 16))
    shell(f"ffmpeg -v error -i ramp.png {coding} ramp.mkv")
    run(COPY, "ramp.mkv")
    assert pictures("out") == [grey("ramp.png").tolist()]


def test_bt709_without_colour_is_its_luma_in_full_range():
    luma = np.arange(16, 236).reshape(10, 22)
    Path("raw").write_bytes(bytes(luma.ravel().tolist() + [128] * 110))
    shell("ffmpeg -v error -f rawvideo -s 22x10 -pix_fmt yuv420p -colorspace bt709 -i raw -c:v ffv1 ramp.mkv")
    run(COPY, "ramp.mkv")
    assert pictures("out") == [np.round((luma - 16) * 255 / 219).tolist()]


@pytest.mark.parametrize(
    ("name", "coding"),
    [
        ("a.gif", ""),
        ("a.y4m", "-s 96x63 -pix_fmt yuv420p10le -strict -1"),
        ("a.mjpeg", ""),
        ("a.apng", ""),
        ("a.m2ts", "-c:v libx264 -bf 0 -qp 9"),
    ],
)
def test_a_cut_file_gives_its_whole_frames_and_says_so(name, coding):
    shell(f"{PATTERN} {coding} {name}")
    assert run(COPY, name).stderr == ""
    whole, data = pictures("out"), Path(name).read_bytes()
    start = start_of_frame(name, 8)
    for n_bytes in [434, 2 * 192] if name.endswith("m2ts") else [434]:  # The second cut is between packets.
        shutil.rmtree("out")
        Path(name).write_bytes(data[: start + n_bytes])
        assert "ends inside a frame, after 8 whole ones" in refusal(COPY, name)
        assert pictures("out") == whole[:8]


def test_a_cut_stream_gives_no_frame_that_comes_after_a_lost_one():
    """The frames are stored in the order 0, 3, 1, 2, 6, 4, 5, and the cut is in frame 5."""
    shell(f"{PATTERN} -q:v 2 -bf 2 a.ts")
    run(COPY, "a.ts -o whole")
    os.truncate("a.ts", start_of_frame("a.ts", 6) + 300)
    assert "after 5 whole ones" in refusal(COPY, "a.ts")
    assert pictures("out") == pictures("whole")[:5]


def test_a_cut_ogg_file_says_so():
    shell(f"{PATTERN} -page_duration 1 a.ogv")
    run(COPY, "a.ogv")
    os.truncate("a.ogv", os.path.getsize("a.ogv") - 9)
    assert "truncated" in refusal(COPY, "a.ogv")


@pytest.mark.parametrize("codec", ["libx264", "libx265 -x265-params log-level=0:open-gop=0"])
def test_a_recording_that_starts_between_key_frames_is_read_from_the_first(codec):
    shell(f"{PATTERN} -g 6 -bf 0 -c:v {codec} whole.ts")
    run(COPY, "whole.ts -o whole")
    Path("late.ts").write_bytes(Path("whole.ts").read_bytes()[start_of_frame("whole.ts", 2) :])
    assert "starts between key frames" in run(COPY, "late.ts").stderr
    assert pictures("out") == pictures("whole")[6:]


def test_a_video_keeps_the_pixel_aspect_and_the_rate_of_a_copied_stream():
    shell(f"{PATTERN} -vf setsar=16/11 wide.mp4; ffmpeg -v error -i wide.mp4 -c copy wide.avi")
    run("segment wide.avi --length 1 --video out.mp4")
    assert probe("sample_aspect_ratio,avg_frame_rate", "out.mp4") == "16:11,10/1"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ffmpeg_ends_when_we_do(ending):
    """The stand-in for FFmpeg never uses its pipe, and holds a FIFO open for as long as it lives."""
    make_frames()
    os.mkfifo("alive")
    Path("ffmpeg").write_text("#!/bin/sh\nexec sleep 100 > alive\n")
    os.chmod("ffmpeg", 0o755)
    environment = os.environ | {"PATH": f"{os.getcwd()}:{os.environ['PATH']}"}
    job = command("segment frames --length 1 --video a.mp4")
    with subprocess.Popen(job, env=environment, preexec_fn=heed_ctrl_c) as process, open("alive") as alive:
        process.send_signal(ending)
        assert select.select([alive], [], [], 60)[0] and alive.read() == ""
