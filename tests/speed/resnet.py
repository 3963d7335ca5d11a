"""ResNet-18 as Hybrid.

resnet.py speed [ENGINE]...    pictures a second at 224 by 224, with torchvision's random weights
resnet.py accuracy FOLDER      timm's resnet18.a1_in1k, which it downloads, on pictures whose names start with their
                               class. Every fifth calibrates, and the others are scored.
"""

import sys
import time
from pathlib import Path

import numpy as np
import stochsim as sc
import torch


def speed(engines):
    import torchvision

    torch.manual_seed(0)
    model, random = torchvision.models.resnet18().eval(), np.random.default_rng(0)
    net = sc.nn.from_torch(model, calibrate=random.normal(size=(4, 3, 224, 224)))
    for engine in engines:
        pictures = np.tile(random.normal(size=(16, 3, 224, 224)), ({"opencl": 64, "openmp": 8}.get(engine, 1), 1, 1, 1))
        for length in (256, 4096):
            first, seconds = net.run(pictures[:2], length=length, engine=engine, progress=False).count, []
            assert np.array_equal(first, net.run(pictures[:2], length=length, engine="single", progress=False).count)
            for _ in range(3):
                start = time.perf_counter()
                net.predict(pictures, length=length, engine=engine, progress=False)
                seconds.append(time.perf_counter() - start)
            print(f"{engine}, {length} cycles: {len(pictures) / np.median(seconds):.1f} pictures a second", flush=True)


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
    print(f"floating point: {(logits.argmax(1) == labels).sum()} of {len(labels)}")
    net, lengths = sc.nn.from_torch(model, calibrate=pictures[~is_scored]), [32, 64, 128, 256]
    for length, values in zip(lengths, net.run(pictures[is_scored], length=lengths, progress=False).value, strict=True):
        print(
            f"{length} cycles: {(values.argmax(1) == labels).sum()}, RMSE {((values - logits) ** 2).mean() ** 0.5:.2f}"
        )


if __name__ == "__main__":
    speed(sys.argv[2:] or ["openmp"]) if sys.argv[1] == "speed" else accuracy(sys.argv[2])
