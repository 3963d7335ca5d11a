"""Reproduces the MNIST accuracy curve of uGEMM (Wu and others, ISCA 2020, figure 10), as CSV.

The folder, or one inside it, must hold these public files:
  t10k-images-idx3-ubyte.gz and t10k-labels-idx1-ubyte.gz
      the MNIST test set of LeCun, Cortes and Burges, from github.com/fgnt/mnist; resizing it needs Pillow
  saved_model_state_dict_8_clamp
      the authors' weights, from sw/test/mlp in github.com/diwu1990/UnarySim at commit 8ffa5918; reading them
      needs PyTorch. The same network as ugemm-mlp.onnx will do in their place.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np

from .._arrays import Array
from . import Clip, Dense, Layer, Network, ReLU, UGemm, from_onnx

SIDE, LENGTH = 32, 256
# Of outputs with equal counts, the first in this order wins. That gives the published curve.
AUTHORS_TIES = [0, 8, 4, 2, 6, 1, 9, 5, 3, 7]


def find(folder: Path, *patterns: str) -> Path:
    for path in (path for pattern in patterns for path in sorted(folder.rglob(pattern)) if path.is_file()):
        return path
    raise ValueError(f"{folder} has no {' or '.join(patterns)}; --help says where to get it")


def read_idx(path: Path) -> Array:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if len(data) < 8 or data[:3] != b"\0\0\10":
        raise ValueError(f"{path} is not one of MNIST's files")
    return np.frombuffer(data, np.uint8, offset=4 + 4 * data[3]).reshape(np.frombuffer(data, ">u4", data[3], 4))


def resized(images: Array) -> Array:
    from PIL import Image

    return np.array(
        [np.asarray(Image.fromarray(one).resize((SIDE, SIDE), Image.Resampling.BILINEAR)) for one in images]
    )


def read_layers(path: Path) -> list[Layer]:
    if path.suffix == ".onnx":
        return list(from_onnx(path).layers)
    import torch

    tensors = list(torch.load(path, map_location="cpu", weights_only=True).values())
    pairs = zip(tensors[::2], tensors[1::2], strict=True)
    return [layer for weights, bias in pairs for layer in (Dense(weights, bias), Clip(-1, 1), ReLU())][:-1]


def count_correct(layers: list[Layer], images: Array, labels: Array, start: int, ties: list[int]) -> Array:
    network = Network(layers, UGemm(bits=8, relu_bits=4, sobol_start=start))
    counts = network.run(images.reshape(len(images), -1) / 255, length=range(1, LENGTH + 1)).count
    return np.asarray((np.array(ties)[counts[..., ties].argmax(-1)] == labels).sum(1))


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m stochsim.nn.ugemm_mnist", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    try:
        layers = read_layers(find(folder, "ugemm-mlp.onnx", "saved_model_state_dict_8_clamp"))
        images = resized(read_idx(find(folder, "t10k-images?idx3-ubyte*")))
        labels = read_idx(find(folder, "t10k-labels?idx1-ubyte*"))
        published = count_correct(layers, images, labels, 1, AUTHORS_TIES)
        from_0 = count_correct(layers, images, labels, 0, list(range(10)))
    except (ValueError, OSError, EOFError, ImportError) as cause:
        parser.exit(1, f"{cause}\n")
    print("cycles,correct_as_published,correct_from_index_0")
    for cycle in range(LENGTH):
        print(f"{cycle + 1},{published[cycle]},{from_0[cycle]}")


if __name__ == "__main__":
    main()
