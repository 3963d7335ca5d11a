"""Checks of sc.torch that need downloads, data or time.

converted.py lenet FOLDER     trains LeNet-5 on 8,000 of MNIST's test images, and scores it on the other 2,000
converted.py step             a training step of that LeNet against floating point's, on one core
converted.py gpt2 FILE        distilgpt2's perplexity on the first 2,048 tokens of a text
converted.py vit FOLDER       google/vit-base-patch16-224 on pictures whose names start with their class
converted.py gpu              pictures a second on a GPU at 128 cycles, with random weights
"""

import gzip
import sys
import time
from pathlib import Path

import numpy as np
import stochsim as sc
import torch
from torch import nn
from torch.nn import functional


def new_lenet():
    torch.manual_seed(0)
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )


def take_step(model, optimiser, x, labels):
    optimiser.zero_grad()
    functional.cross_entropy(model(x), labels).backward()
    optimiser.step()


def train(model, x, labels, n_epochs=3):
    optimiser, generator = torch.optim.Adam(model.parameters()), torch.Generator().manual_seed(0)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=n_epochs * -(-len(x) // 64))
    for _ in range(n_epochs):
        for batch in torch.randperm(len(x), generator=generator).split(64):
            take_step(model.train(), optimiser, x[batch], labels[batch])
            schedule.step()
    return model.eval()


def lenet(folder):
    def read(name, offset):
        return torch.tensor(np.frombuffer(gzip.decompress(Path(folder, name).read_bytes()), "u1", offset=offset))

    x, labels = (
        read("t10k-images-idx3-ubyte.gz", 16).view(-1, 1, 28, 28) / 255,
        read("t10k-labels-idx1-ubyte.gz", 8).long(),
    )

    def score(model):
        with torch.no_grad():
            return 100 * float((model(x[8000:]).argmax(1) == labels[8000:]).float().mean())

    def trained(design, **settings):
        return train(sc.torch.convert(new_lenet(), design, calibrate=x[:256], **settings), x[:8000], labels[:8000])

    print(f"floating point: {score(train(new_lenet(), x[:8000], labels[:8000])):.1f}%")
    sound = trained(sc.nn.Hybrid(), length=8)
    print(f"Hybrid at 8 cycles: {score(sound):.1f}%")
    print(f"SplitOr at 32 cycles: {score(trained(sc.nn.SplitOr(), length=32)):.1f}%")
    faults = {"fault_rate": 0.03, "fault_sites": "memory"}
    for name, model in [("without", sound), ("with", trained(sc.nn.Hybrid(), length=8, **faults))]:
        scores = [sc.torch.configure(model, trial=trial, **faults) or score(model) for trial in range(10)]
        print(f"with 3% of the stored bits flipped, trained {name} that: {np.mean(scores):.1f}% on ten chips")


def median_seconds(work, n_rounds):
    seconds = []
    for _ in range(n_rounds):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return np.median(seconds)


def step():
    torch.set_num_threads(1)
    x, labels = torch.rand(64, 1, 28, 28), torch.randint(10, (64,))

    def seconds_of(model):
        optimiser = torch.optim.Adam(model.parameters())
        return median_seconds(lambda: take_step(model, optimiser, x, labels), 60)

    plain = seconds_of(new_lenet())
    for name, calibrate in [("channel", x), ("row", None)]:
        ratio = seconds_of(sc.torch.convert(new_lenet(), length=16, calibrate=calibrate)) / plain
        print(f"{name} scales: {ratio:.2f} times floating point's {1000 * plain:.1f} ms")


@torch.no_grad()
def gpt2(path):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
    tokens = AutoTokenizer.from_pretrained("distilbert/distilgpt2")(" ".join(Path(path).read_text().split()[:2048]))
    rows = torch.tensor(tokens.input_ids[:2048]).view(-1, 512)
    print(f"floating point: {model(rows, labels=rows).loss.exp():.2f}")
    converted = sc.torch.convert(model, skip="lm_head")
    for length in (256, 128, 64, 32):
        sc.torch.configure(converted, length=length)
        print(f"{length} cycles: {converted(rows, labels=rows).loss.exp():.2f}", flush=True)


@torch.no_grad()
def vit(folder):
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModelForImageClassification

    name, paths = "google/vit-base-patch16-224", sorted(Path(folder).glob("*.jpg"))
    model, prepare = (
        AutoModelForImageClassification.from_pretrained(name).eval(),
        AutoImageProcessor.from_pretrained(name),
    )
    pictures = prepare([Image.open(path).convert("RGB") for path in paths], return_tensors="pt").pixel_values
    labels = torch.tensor([int(path.name.split("_")[0]) for path in paths])
    for name, own in [("floating point", model), ("128 cycles", sc.torch.convert(model, length=128))]:
        classes = torch.cat([own(some).logits.argmax(1) for some in pictures.split(10)])
        print(f"{name}: {int((classes == labels).sum())} of {len(labels)}", flush=True)


@torch.no_grad()
def gpu():
    import torchvision

    for name, n_pictures in [("resnet18", 128), ("vit_b_16", 16)]:
        model, x = (
            getattr(torchvision.models, name)().eval().cuda(),
            torch.randn(n_pictures, 3, 224, 224, device="cuda"),
        )
        for scales, calibrate in [("channel", x[:8]), ("row", None)]:
            converted = sc.torch.convert(model, length=128, calibrate=calibrate)
            # `auto` opens the GPU after some seconds of work.
            warm = time.perf_counter() + 8
            while time.perf_counter() < warm:
                converted(x).cpu()
            seconds = median_seconds(lambda: converted(x).cpu(), 3)  # noqa: B023
            print(f"{name}, {scales} scales: {n_pictures / seconds:.1f} pictures a second", flush=True)


if __name__ == "__main__":
    {"lenet": lenet, "step": step, "gpt2": gpt2, "vit": vit, "gpu": gpu}[sys.argv[1]](*sys.argv[2:])
