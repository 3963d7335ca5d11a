"""One product of a model: it scales and encodes its operands, has a plan count them, and scales the counts."""

import math
import threading
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._messages import warn
from .._settings import Settings
from ..nn import Design, Hybrid, Scmp, SplitOr
from ._plan import Plan
from ._rules import CLASSES, Rules
from ._scales import FixedScales
from ._smooth import needs_gradient, smooth_sums, sums_of_data, with_gradient_of
from ._windows import Windows, in_chunks

MOST_KEPT_PLANS = 2
# With row scales, samples are taken in pieces of about this many codes and counts.
MOST_HELD_VALUES = 1 << 26
# A layer that was never trained warns if clipping takes off this share of the magnitude of so many inputs.
NOTICEABLE_CLIPPING, N_JUDGED = 0.2, 1 << 16


class Occasion(NamedTuple):
    """What makes one use of a product differ from another on the same operands."""

    step: int = 0  # Of training, or 0 in evaluation.
    first_sample: int = 0
    is_trained: bool = False


class _Correction(NamedTuple):
    settings: Settings
    typical_codes: Tensor
    weight_codes: Tensor
    mean_sums: Tensor


class Product:
    """`name` is for messages, and `own_name` is the name inside its module. Operands are as _windows describes."""

    def __init__(
        self, name: str, own_name: str, number: int, design: Design, rules: Rules, scales: FixedScales | None = None
    ) -> None:
        self.name, self.own_name, self.number, self.rules, self.scales = name, own_name, number, rules, scales
        self.design = replace(design, scales="row") if isinstance(design, Hybrid) and not scales else design
        self.has_row_scales = not scales and not isinstance(design, SplitOr)
        self._forget_plans()

    def _forget_plans(self) -> None:
        self._plans: dict[Any, Plan] = {}
        self._correction: _Correction | None = None
        self._lock = threading.Lock()
        self.forget_settings()

    def forget_settings(self) -> None:
        self._settings: dict[tuple[str, ...], Settings] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget_plans()

    def settings(self, fault_classes: tuple[str, ...] = ()) -> Settings:
        if fault_classes not in self._settings:
            self._settings[fault_classes] = self.rules.settings(self.own_name, fault_classes)
        return self._settings[fault_classes]

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(f"{self.name or 'this layer'}: {cause}")

    def _new_plan(self, picture: tuple[int, ...], n_outputs: int, windows: Windows, settings: Settings) -> Plan:
        return Plan(self.name or "layer", self.design, picture, n_outputs, windows, settings)

    def simulate(self, x: Tensor, weights: Tensor, windows: Windows, are_stored: bool, occasion: Occasion) -> Tensor:
        """Faults in memory strike the weights only if they `are_stored`, and are not activations themselves."""
        settings = self.settings(tuple(kind for kind in CLASSES if are_stored or kind != "memory"))
        key = tuple(x.shape[2:]), weights.shape[1], windows
        with self._lock:
            # The plan is not kept if this fails, since after Ctrl-C the library may still be using it.
            plan = self._plans.pop(key, None) or self._new_plan(*key, settings)
            plan.prepare(settings, self.number, occasion.step)
            method = self._with_row_scales if self.has_row_scales else self._with_fixed_scales
            sums = method(plan, x, weights, windows, occasion)
            self._plans = dict([*self._plans.items(), (key, plan)][-MOST_KEPT_PLANS:])
        return sums

    def _encode(self, plan: Plan, values: Tensor, what: str) -> Tensor:
        """The codes of values from -1 to 1."""
        values, highest = values.detach(), plan.about.highest_code
        if math.isnan(values.sum()):
            raise self._refusal(f"its {what} are not all finite")
        if isinstance(self.design, Scmp):
            values = (values * (highest - 1)).round_() / (highest - 1)
        return values.mul(highest).round_().to(plan.code_type)

    def _encode_rows(self, plan: Plan, rows: Tensor, what: str) -> tuple[Tensor, Tensor]:
        """The codes and the scales of each chunk of each row."""
        chunks = in_chunks(rows.detach(), plan.about.chunk)
        scales = chunks.abs().amax(4, keepdim=True)
        return self._encode(plan, chunks / torch.where(scales > 0, scales, 1.0), what), scales

    def _with_row_scales(self, plan: Plan, x: Tensor, weights: Tensor, windows: Windows, occasion: Occasion) -> Tensor:
        size, grouped, n_chunks = windows.output_size(x), windows.by_group(weights), plan.about.n_chunks
        weight_codes, weight_scales = self._encode_rows(plan, grouped, "weights")
        weight_codes = weight_codes.flatten(3)[..., : grouped.shape[3]]
        weight_scales = (weight_scales * plan.value_of_count()).unsqueeze(1)
        n_values = len(x) * math.prod(size) * n_chunks * (weights.shape[1] + windows.n_groups * plan.about.chunk)
        pieces, first_sample = [], occasion.first_sample
        for piece in torch.split(x.detach(), max(MOST_HELD_VALUES // n_values, 1), 1):
            codes, scales = self._encode_rows(plan, windows.unfolded(piece), "inputs")
            counts = plan.count(codes, weight_codes, first_sample).view(*codes.shape[:4], grouped.shape[2], -1)
            # Chunks are added one by one, since the order in which PyTorch sums may depend on the size of the batch.
            sums = (counts[:, :, :, 0] * weight_scales[..., 0, :]).mul_(scales[:, :, :, 0])
            for chunk in range(1, n_chunks):
                sums += (counts[:, :, :, chunk] * weight_scales[..., chunk, :]).mul_(scales[:, :, :, chunk])
            pieces.append(sums.reshape(*piece.shape[:2], -1, *size))
            first_sample += math.prod(piece.shape[:2])
        sums = torch.cat(pieces, 1) if len(pieces) > 1 else pieces[0]
        return with_gradient_of(windows.exact(x, weights), sums) if needs_gradient(x, weights) else sums

    def fixed_scales(self, weights: Tensor, windows: Windows) -> tuple[Tensor, Tensor]:
        """The scales of the inputs and of the weights. They are 1 in a product that is not a layer's own."""
        if not self.scales:
            return weights.new_ones(1), weights.new_ones(1)
        of_inputs = self.scales.of_inputs(weights.dtype)
        return of_inputs, self.scales.of_weights(weights, of_inputs, windows)

    def _review(self, what: str, scaled: Tensor) -> None:
        judged = scaled.detach()[:, : max(N_JUDGED // scaled[:, 0].numel(), 1)].abs()
        if (judged - 1).clamp_(min=0).sum() > NOTICEABLE_CLIPPING * judged.sum():
            advice = "calibrate with samples like these, or train it" if self.scales else "scale them to 1"
            warn([f"{self.name or 'this layer'}: its {what} go far past their scale, and are clipped; {advice}"])

    def _with_fixed_scales(
        self, plan: Plan, x: Tensor, weights: Tensor, windows: Windows, occasion: Occasion
    ) -> Tensor:
        if plan.about.lowest_input == 0 and x.min() < 0:
            raise self._refusal(f"{type(self.design).__name__} takes no negative inputs; shift them, or skip it")
        of_inputs, of_weights = self.fixed_scales(weights, windows)
        folded = self.scales.folded(weights, of_inputs, windows) if self.scales else weights
        are_data = not x.requires_grad
        x, weights = x / of_inputs.view(-1, 1, 1), folded / of_weights.view(-1, 1, 1, 1)
        if not occasion.is_trained:
            self._review("inputs", x)
            self._review("weights", weights)
        unclipped, x, weights = x.detach(), x.clamp(-1, 1), weights.clamp(-1, 1)
        weight_codes = self._encode(plan, weights, "weights")
        counts = plan.count(self._encode(plan, x, "inputs"), weight_codes, occasion.first_sample)
        sums = counts.view(*x.shape[:2], -1, *windows.output_size(x)).to(x.dtype).mul_(plan.value_of_count())
        typical = self.scales.typical_inputs() if self.scales and not occasion.step else None
        if typical is not None:
            with torch.no_grad():
                sums += self._mean_shortfall(plan, (typical / of_inputs).clamp(-1, 1), weights, weight_codes, windows)
        if needs_gradient(x, weights):
            if self.scales and are_data and not plan.about.n_or_products:
                moving = self.scales.folded(weights, of_inputs.detach() / of_inputs, windows)
                smooth = sums_of_data(windows, unclipped, weights, moving)
            else:
                smooth = smooth_sums(plan, windows, x, weights)
            sums = with_gradient_of(smooth, sums)
        return sums * of_weights.view(-1, 1, 1)

    def _mean_shortfall(
        self, plan: Plan, typical: Tensor, weights: Tensor, weight_codes: Tensor, windows: Windows
    ) -> Tensor:
        """By how much each output's count falls short of its exact sum on the typical inputs, without faults.

        A sum's mean error depends only on the values that each of its inputs takes by itself. So a row of typical
        inputs is a window that has its channel's value at every place.
        """
        window = Windows(windows.size, n_groups=windows.n_groups)
        settings, codes, known = self.settings(), self._encode(plan, typical, "inputs"), self._correction
        if not (
            known
            and known.settings == settings
            and (known.mean_sums.device, known.mean_sums.dtype) == (weights.device, weights.dtype)
            and torch.equal(known.typical_codes, codes)
            and torch.equal(known.weight_codes, weight_codes)
        ):
            pictures = codes[None, :, :, None, None].expand(-1, -1, -1, *window.size)
            own = self._new_plan(pictures.shape[2:], weights.shape[1], window, settings)
            own.prepare(settings, self.number, 0)
            means = own.count(pictures, weight_codes, 0).to(weights.dtype).mean((0, 1)) * own.value_of_count()
            self._correction = known = _Correction(settings, codes, weight_codes, means)
        means = typical.mean(0).view(windows.n_groups, 1, -1)
        exact = (weights.sum((3, 4)).reshape(windows.n_groups, -1, means.shape[2]) * means).sum(2).flatten()
        return (exact - known.mean_sums).view(-1, 1, 1)
