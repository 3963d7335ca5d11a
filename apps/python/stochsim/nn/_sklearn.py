"""Networks from scikit-learn."""

from typing import Any

from ._designs import Design
from ._layers import Dense, Layer, ReLU, Sigmoid, Tanh
from ._network import Network

ACTIVATIONS: dict[str, list[type[Layer]]] = {"identity": [], "relu": [ReLU], "tanh": [Tanh], "logistic": [Sigmoid]}


def from_sklearn(model: Any, design: Design | None = None, calibrate: Any = None) -> Network:
    """A fitted MLPClassifier or MLPRegressor. A classifier's outputs are its logits, and its classes are kept.

    If it was fitted on a DataFrame, the network matches a DataFrame's columns by name.
    """
    if hasattr(model, "steps"):
        raise TypeError("give the pipeline's MLP, model[-1], and samples that model[:-1] has transformed")
    if not hasattr(model, "coefs_"):
        raise TypeError(f"from_sklearn takes a fitted MLPClassifier or MLPRegressor, not {model!r}")
    if model.out_activation_ not in ("identity", "softmax", "logistic"):
        raise ValueError(f"no design has the output activation {model.out_activation_!r}")
    if model.out_activation_ == "logistic" and model.n_outputs_ > 1:
        raise ValueError("a multilabel classifier has no one class for a sample; build its layers with sc.nn.Network")
    layers: list[Layer] = []
    for weights, bias in zip(model.coefs_, model.intercepts_, strict=True):
        layers += [activation() for activation in ACTIVATIONS[model.activation] if layers]
        layers.append(Dense(weights.T, bias))
    classes, names = getattr(model, "classes_", ()), getattr(model, "feature_names_in_", None)
    return Network(layers, design, calibrate, classes=classes, input_names=names)
