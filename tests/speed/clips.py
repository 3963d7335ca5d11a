"""clips.py FOLDER...

Scores the built-in segmenters and OpenCV's on clips, and prints the table of docs/images.md. Each folder has
clip.mp4 and a folder `truth`, whose files are numbered as the frames are. It needs the package, and OpenCV.
"""

import sys
from pathlib import Path

import cv2
import stochsim as sc

OURS = {
    "`background`, 16 cycles": {"circuit": "background", "length": 16},
    "`background`, 256 cycles": {"circuit": "background", "length": 256},
    "`background-binary`": {"circuit": "background-binary"},
    "`xor` on the previous frame, 16 cycles": {"circuit": "xor", "length": 16},
}
OPENCV = {"OpenCV's KNN": cv2.createBackgroundSubtractorKNN, "OpenCV's MOG2": cv2.createBackgroundSubtractorMOG2}
COMMON = {"clean": "majority:5", "source": "sobol"}


def opencv_masks(clip, make_subtractor):
    """A median of a mask is its majority. On grey frames, the detection of shadows would take dark cars for them."""
    video, subtractor = cv2.VideoCapture(str(clip)), make_subtractor(detectShadows=False)
    while (frame := video.read()[1]) is not None:
        yield cv2.medianBlur(subtractor.apply(frame[..., 0].copy()), 5)


def print_row(name, scores, cost=("", "", "")):
    print("|", " | ".join([name, *(f"{score:.3f}" for score in scores), *map(str, cost)]), "|")


def main():
    folders = list(map(Path, sys.argv[1:])) or sys.exit(__doc__)
    print("| method |", " | ".join(folder.name for folder in folders), "| gates | flip-flops | cycles |")
    for name, settings in OURS.items():
        results = (sc.segment(folder / "clip.mp4", truth=folder / "truth", **settings, **COMMON) for folder in folders)
        cost = sc.load(settings["circuit"]).cost(length=settings.get("length"), **COMMON)
        scores = [result.totals["truth_f1"][0] for result in results]
        print_row(name, scores, [cost[column] for column in ("gates", "flip_flops", "cycles")])
    for name, make in OPENCV.items():
        print_row(name, [sc.score(opencv_masks(own / "clip.mp4", make), own / "truth")["truth_f1"] for own in folders])


if __name__ == "__main__":
    main()
