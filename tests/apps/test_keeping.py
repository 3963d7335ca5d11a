"""What segment and filter leave behind: overlays, videos, and after a kill, what --resume needs."""

import fcntl
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    command,
    files_here,
    grey,
    heed_ctrl_c,
    make_frames,
    read_rows,
    refusal,
    run,
    save,
    shell,
    without_timing,
)

TINTS = {"found": (0, 114, 178), "false": (213, 94, 0), "missed": (240, 228, 66), "unscored": (255, 255, 255)}


def played(path, shape):
    data = subprocess.check_output(f"ffmpeg -v error -i {path} -f rawvideo -pix_fmt gray -".split())
    return np.frombuffer(data, np.uint8).reshape(-1, *shape)


@pytest.mark.parametrize("name", ["a.mp4", "-b.mkv", "c.avi"])
def test_a_video_shows_each_mask_once(name):
    for index in range(6):
        save(f"frames/f{index}.png", np.pad(np.full((16, 16), 200), ((8, 9), (8 * index, 49 - 8 * index))))
    run(f"segment frames --circuit binary -o masks --video={name} --video-rate 7")
    film = played(f"./{name}", (34, 66))[:, :33, :65]
    assert np.array_equal(film > 127, [grey(f"masks/f{index}.png") > 0 for index in range(1, 6)])
    run(f"filter gamma ./{name} --length 1 --video again.mp4")
    assert shell("ffprobe -v error -show_entries stream=avg_frame_rate -of csv=p=0 again.mp4").strip() == "7/1"


@pytest.mark.parametrize("source", ["frames", "clip.mkv", "- < pipe"])
def test_an_overlay_tints_the_colour_frame_by_what_is_right_and_wrong(source):
    colour = np.array([200, 120, 80])
    save("frames/f0.png", [[[0, 0, 0]] * 3 + [colour] * 2])
    save("frames/f1.png", [[colour] * 5])
    save("truth/gt1.png", [[255, 0, 170, 255, 0]])
    shell("cat frames/* > pipe; ffmpeg -v error -i frames/f%d.png -c:v png clip.mkv")
    shell(" ".join(command("segment --circuit binary --overlay -o out --truth truth", source)))
    wanted = [(colour + 3 * np.array(TINTS[kind])) // 4 for kind in ("found", "false", "unscored", "missed")]
    assert np.array_equal(grey(next(Path("out").iterdir())), [[*wanted, colour]])


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--overlay", "needs -o or --video"),
        ("--overlay --gray --video a.mp4", "either"),
        ("--video a.txt", "must end in .mp4"),
        ("--video a.mp4 --video-rate 0", "--video-rate"),
        ("--video missing/a.mp4", "cannot write"),
        ("--resume", "needs -o"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, phrase):
    make_frames()
    assert phrase in refusal("segment frames", flags) and len(files_here()) == 4


def test_a_folder_named_like_a_file_gets_a_note():
    make_frames()
    assert "--video" in run("segment frames --length 1 -o out.mp4").stderr
    assert "--colour" in run("filter gamma frames --length 1 -o out.png").stderr


def outcome(folder):
    files = {path.relative_to(folder): path for path in Path(folder).rglob("*") if path.is_file()}
    return {name: without_timing(read_rows(p)) if p.suffix == ".csv" else p.read_bytes() for name, p in files.items()}


def run_in(folder, job):
    os.makedirs(folder, exist_ok=True)
    return run(job, cwd=folder).stdout.splitlines()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_run_keeps_its_rows_and_resumes_to_the_same_bytes(ending):
    """The pipe stays open, so the run is killed after a batch of 256 frames, with the rest unread."""
    frames = make_frames(n_frames=800, shape=(4, 6))
    pipe = [b"P5 6 4 255\n" + frame.astype("u1").tobytes() for frame in frames]
    Path("all").write_bytes(b"".join(pipe))
    job = "segment - --length 30 -o masks --csv rows.csv --video film.mp4 --overlay"
    os.mkdir("cut")
    with subprocess.Popen(
        command(job), cwd="cut", stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c
    ) as process:
        process.stdin.write(b"".join(pipe[:600]))
        process.stdin.flush()
        deadline = time.monotonic() + 120
        while not Path("cut/rows.csv").exists() or Path("cut/rows.csv").read_bytes().count(b"\n") <= 256:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(ending)
        assert ending == signal.SIGKILL or b"--resume goes on" in process.stderr.read()
        process.wait()
    kept = read_rows("cut/rows.csv")
    assert all(Path(f"cut/masks/{row['frame']}.png").exists() for row in kept)
    for temporary in Path("cut").glob(".*.tmp"):
        with open(temporary) as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # FFmpeg holds it until it has seen its pipe close.
    program = " ".join(command(job))
    assert f"of which {len(kept)} had been done" in shell(f"{program} --resume < ../all", cwd="cut")
    shell(f"mkdir whole; cd whole; {program} < ../all")
    assert outcome("cut") == outcome("whole") and read_rows("cut/rows.csv")[: len(kept)] == kept


JOBS = [
    "segment ../frames --circuit kde --history 2 --truth ../truth -o out --csv rows.csv",
    "segment ../frames --gray -o out",
    "segment ../frames --csv rows.csv --video film.mkv",
    "filter median ../frames --colour --truth ../truth -o out --csv rows.csv",
    "filter edges ../frames --csv rows.csv",
]


@pytest.mark.parametrize("job", JOBS)
def test_a_run_resumes_after_a_bad_frame_with_the_same_summary(job):
    frames = make_frames(n_frames=7)
    for index, frame in enumerate(frames):
        save(f"truth/t{index}.png", 255 * (frame > 128))
    job += " --length 20"
    whole = run_in("whole", job)
    shutil.move("frames/f5.png", "f5.png")
    Path("frames/f5.png").write_text("")
    os.mkdir("cut")
    assert "f5.png" in refusal(job, cwd="cut")
    shutil.move("f5.png", "frames/f5.png")
    Path("cut/.stochsim-1-0.tmp" if "--csv" in job else "cut/out/.stochsim-1-0.tmp").write_text("stale")
    resumed = run_in("cut", job + " --resume")
    assert ("had been done" in resumed[1]) == ("--video" not in job)
    assert outcome("cut") == outcome("whole") and resumed[2:-1] == whole[2:-1]


JOB = "segment ../frames --length 20 -o out --csv rows.csv"


def test_resuming_mends_a_file_cut_anywhere_and_pictures_that_are_lost_or_changed():
    make_frames(n_frames=5)
    run_in("whole", JOB)
    rows = Path("whole/rows.csv").read_bytes()
    harms = [lambda size=size: os.truncate("cut/rows.csv", size) for size in [*range(0, len(rows), 97), len(rows) - 1]]
    harms += [lambda: os.remove("cut/out/f2.png"), lambda: shutil.copy("cut/out/f1.png", "cut/out/f3.png"), lambda: 0]
    for harm in harms:
        shutil.copytree("whole", "cut", dirs_exist_ok=True)
        harm()
        run_in("cut", JOB + " --resume")
        assert outcome("cut") == outcome("whole")


@pytest.mark.parametrize("change", ["--seed 2", "--length 21", "--gray", "--threshold 9", "frame", "fewer", "foreign"])
def test_the_rows_of_another_run_are_left_alone(change):
    make_frames()
    run_in("old", JOB)
    if change == "frame":
        shutil.copy("frames/f0.png", "frames/f2.png")
    if change == "fewer":
        os.remove("frames/f3.png")
    if change == "foreign":
        Path("old/rows.csv").write_text("frame,position,f1\r\nf1.png,1,0.5\r\n")
    before = outcome("old")
    assert "resume" in refusal(JOB, "--resume", change if change.startswith("--") else "", cwd="old")
    assert outcome("old") == before


def test_an_older_csv_stays_until_its_successor_is_whole():
    make_frames()
    shutil.copy("frames/f3.png", "f3.png")
    os.truncate("frames/f3.png", 99)
    Path("rows.csv").write_text("older")
    refusal("segment frames --length 9 --csv rows.csv")
    assert Path("rows.csv").read_text() == "older" and len(read_rows("rows.csv.partial")) == 2
    shutil.move("f3.png", "frames/f3.png")
    assert "2 had been done" in run("segment frames --length 9 --csv rows.csv --resume").stdout
    assert len(read_rows("rows.csv")) == 3 and not Path("rows.csv.partial").exists()


def test_a_living_runs_temporary_file_is_not_cleared():
    make_frames()
    with open(".stochsim-1-0.tmp", "w") as living:
        fcntl.flock(living, fcntl.LOCK_EX)
        Path(".stochsim-2-0.tmp").write_text("")
        run("sweep segment frames --length 9 --csv rows.csv --resume")
    assert [path.name for path in Path().glob(".*")] == [".stochsim-1-0.tmp"]


@pytest.mark.parametrize(("job", "text"), [("segment -", "P2 1 1 9 0\n" * 2), ("eval mul --inputs -", "a,b\n0,1\n")])
def test_the_file_behind_standard_input_is_not_overwritten(job, text):
    Path("given").write_text(text)
    with open("given") as given:
        assert "overwrite this input" in refusal(job, "--csv given", stdin=given)
    assert Path("given").read_text() == text


def test_equal_pictures_give_equal_files_wherever_they_lie_in_memory():
    picture = np.random.default_rng(1).integers(0, 4, (60, 80, 3)).repeat(2, 1)
    for index in range(40):
        save(f"frames/f{index}.png", picture + 9)
    for folder in range(5):
        run(f"filter gamma frames --circuit binary --set exponent=1 --colour --threads 8 -o out/{folder}")
    assert len({path.read_bytes() for path in Path("out").rglob("*.png")}) == 1
