"""The constants of an ONNX model, and the checks of their sizes."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array

MOST_FILE_BYTES = 1 << 30
MOST_NUMBERS = 1 << 28


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


class TensorReader:
    """`folder` is the model's, where its weights may be in files of their own."""

    def __init__(self, folder: Path | None) -> None:
        self.folder, self.n_numbers = folder, 0

    def count(self, n_numbers: int) -> None:
        self.n_numbers += n_numbers
        require(n_numbers >= 0 and self.n_numbers <= MOST_NUMBERS, "a model is limited to 2^28 numbers")

    def constant(self, value: Any) -> Array:
        require(isinstance(value, np.ndarray), "its weights and sizes must be constants")
        self.count(value.size * (value.ndim > 1) // 4)
        return np.asarray(value)

    def broadcast(self, *values: Any) -> list[Array]:
        arrays = [self.constant(value) for value in values]
        self.count(math.prod(np.broadcast_shapes(*(array.shape for array in arrays))) // 4)
        return arrays

    def array_of(self, tensor: Any) -> Array:
        from onnx import external_data_helper, numpy_helper

        require(all(size >= 0 for size in tensor.dims), "a tensor has a negative size")
        self.count(math.prod(tensor.dims))
        if external_data_helper.uses_external_data(tensor):
            place = external_data_helper.ExternalDataInfo(tensor).location
            if self.folder is None or not (self.folder / place).resolve().is_relative_to(self.folder.resolve()):
                raise ValueError(f"the weights' file {place!r} must be in the model's folder")
            require((self.folder / place).is_file(), f"the weights' file {place!r} is not beside the model")
            require((self.folder / place).stat().st_size <= 2 * MOST_FILE_BYTES, f"{place!r} is larger than 2 GB")
        numbers = np.asarray(numpy_helper.to_array(tensor, str(self.folder or "")))
        require(numbers.dtype.kind not in "cOSU", "a tensor must hold real numbers")
        return numbers
