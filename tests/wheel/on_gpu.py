"""Holds a GPU to the CPU's bits in whole jobs. CI has no GPU, so run it by hand on one. It needs PyTorch."""

import warnings
from pathlib import Path

import numpy as np
import stochsim as sc
import torch

DEMO = Path(__file__).resolve().parents[2] / "images/demo"


def segmentation(engine):
    settings = {"clean": "majority:5", "source": "sobol", "length": 16, "fault_rate": 0.001, "trials": 2}
    return sc.segment(DEMO / "frames", "background", engine=engine, **settings).masks


def alike_lanes(engine):
    return sc.segment(DEMO / "frames", "fsm", source="lfsr:steps=16", gray=True, engine=engine).pictures


def search(engine):
    found = sc.search("mul", grid=64, source="lfsr:width=8", length=255, candidates=3000, engine=engine)
    return found[["source", "mae", "max_error"]].to_numpy()


def model_and_pictures():
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(3, 16, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(16 * 14 * 14, 10)
    return torch.nn.Sequential(*layers).eval(), torch.rand(64, 3, 16, 16)


def network(engine):
    model, pictures = model_and_pictures()
    return sc.nn.from_torch(model, calibrate=pictures.numpy()).run(pictures.numpy(), length=64, engine=engine).value


def converted_model(engine):
    model, pictures = model_and_pictures()
    converted = sc.torch.convert(model, sc.nn.Hybrid(), length=64, calibrate=pictures, engine=engine)
    return converted(pictures).detach().numpy()


if __name__ == "__main__":
    warnings.simplefilter("ignore", sc.StochsimWarning)
    print("stochsim", sc.__version__, sc.devices())
    for job in (segmentation, alike_lanes, search, network, converted_model):
        assert np.array_equal(job("opencl"), job("openmp")), job.__name__
        print("same bits:", job.__name__)
