"""Runs timm's ResNet-18 as Hybrid on the sample pictures, and says where its top class is floating point's.

It needs timm, which downloads resnet18.a1_in1k from Hugging Face. The pictures' mirror images calibrate it.
"""

import resource
import time
from pathlib import Path

import stochsim as sc
import timm
import torch
from PIL import Image

DEMO = Path(__file__).resolve().parents[2] / "images/demo"
NAMES = ["photo.png", "noisy.png", "background.png", "frames/frame0.png", "frames/frame4.png"]

model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
pictures = torch.stack([prepare(Image.open(DEMO / name).convert("RGB")) for name in NAMES])
with torch.no_grad():
    logits = model(pictures).numpy()
print("floating point's classes:", logits.argmax(1))
for bits, lengths in [(8, [1024]), (12, [4096, 16384])]:
    net = sc.nn.from_torch(model, sc.nn.Hybrid(bits=bits), pictures.flip(3))
    for length in lengths:
        start = time.perf_counter()
        values = net.run(pictures, length=length, source="sobol", progress=False).value
        seconds = (time.perf_counter() - start) / len(NAMES)
        n_agreeing, error = (values.argmax(1) == logits.argmax(1)).sum(), ((values - logits) ** 2).mean() ** 0.5
        print(
            f"{bits} bits, {length} cycles: {n_agreeing} of {len(NAMES)} agree, RMSE {error:.2f}, {seconds:.1f} s each"
        )
    del net
print(f"peak memory, with PyTorch: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
