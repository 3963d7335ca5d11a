"""ResNets as binary designs.

resnet.py small FOLDER         resnet8-cifar10.onnx, on cifar10/test-first100.npz, calibrated on calibration.npz
resnet.py speed [ENGINE]...    ResNet-18's pictures a second at 224 by 224, with torchvision's random weights
resnet.py accuracy FOLDER      timm's resnet18.a1_in1k, which it downloads, on pictures whose names start with their
                               class. Every fifth calibrates, and the others are scored.
"""

import sys
import time
from pathlib import Path

import numpy as np
import stochsim as sc
import torch


def speed(*engines):
    import torchvision

    torch.manual_seed(0)
    model, random = torchvision.models.resnet18().eval(), np.random.default_rng(0)
    net = sc.nn.from_torch(model, calibrate=random.normal(size=(4, 3, 224, 224)))
    for engine in engines or ["openmp"]:
        pictures = np.tile(random.normal(size=(16, 3, 224, 224)), ({"opencl": 64, "openmp": 8}.get(engine, 1), 1, 1, 1))
        for length in (256, 4096):
            first, seconds = net.run(pictures[:2], length=length, engine=engine, progress=False).count, []
            assert np.array_equal(first, net.run(pictures[:2], length=length, engine="single", progress=False).count)
            for _ in range(3):
                start = time.perf_counter()
                net.predict(pictures, length=length, engine=engine, progress=False)
                seconds.append(time.perf_counter() - start)
            print(f"{engine}, {length} cycles: {len(pictures) / np.median(seconds):.1f} pictures a second", flush=True)


def report(name, net, pictures, labels, logits):
    runs = net.run(pictures, length=[32, 64, 128, 256], progress=False).value
    cells = [f"{(found.argmax(1) == labels).sum()}; {((found - logits) ** 2).mean() ** 0.5:.2f}" for found in runs]
    print(f"| {name}, of {len(labels)} | {(logits.argmax(1) == labels).sum()} | {' | '.join(cells)} |", flush=True)


def small(folder):
    test, other = (np.load(Path(folder, "cifar10", name)) for name in ("test-first100.npz", "calibration.npz"))
    pictures, calibration = (part["x"].transpose(0, 3, 1, 2) for part in (test, other))
    for name, design in [
        ("`Hybrid`", sc.nn.Hybrid()),
        ("row scales", sc.nn.Hybrid(scales="row", correction=False)),
        ("`Scmp`", sc.nn.Scmp()),
        ("layer scales alone", sc.nn.Hybrid(scales="layer", shifts=False, correction=False)),
    ]:
        net = sc.nn.from_onnx(Path(folder, "resnet8-cifar10.onnx"), design, calibration)
        report(f"ResNet-8, {name}", net, pictures, test["y"], net.exact(pictures))


def accuracy(folder):
    import timm
    from PIL import Image

    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    paths = sorted(Path(folder).glob("*.jpg"))
    pictures = torch.stack([prepare(Image.open(path).convert("RGB")) for path in paths])
    is_scored = np.arange(len(paths)) % 5 > 0
    labels = np.array([int(path.name.split("_")[0]) for path in paths])[is_scored]
    with torch.no_grad():
        logits = model(pictures[is_scored]).numpy()
    report(
        "ResNet-18, `Hybrid`",
        sc.nn.from_torch(model, calibrate=pictures[~is_scored]),
        pictures[is_scored],
        labels,
        logits,
    )


if __name__ == "__main__":
    {"small": small, "accuracy": accuracy, "speed": speed}[sys.argv[1]](*sys.argv[2:])
