"""What hardware computes a network. The library holds each option's meaning, default and limits."""

from dataclasses import dataclass, fields

from .._native import Handle, c, encode, made_by
from .._settings import as_text, as_whole


@dataclass(frozen=True, kw_only=True, repr=False)
class Design:
    """What all designs take. None leaves an option at the default that the manual gives.

    `bits` is the width of values, weights and numbers. `sharing` says what one source serves: a "layer", a fan-in
    "position" or one "generator". `clip` limits the weights to so many times their root mean square.
    """

    bits: int = 8
    sharing: str | None = None
    clip: float | None = None

    def __post_init__(self) -> None:
        self._handle()

    def __repr__(self) -> str:
        chosen = [f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if getattr(self, f.name) != f.default]
        return f"{type(self).__name__}({', '.join(chosen)})"

    @property
    def is_binary(self) -> bool:
        """Whether it counts each layer, and passes numbers to the next. Otherwise streams pass."""
        return bool(c.design_is_binary(self._handle()))

    def _handle(self) -> Handle:
        handle = made_by(c.design_new, c.design_free, encode(type(self).__name__))
        for name, value in vars(self).items():
            if value is not None:
                c.design_set(handle, encode(name), encode(as_text(value) or repr(value)))
        return handle


@dataclass(frozen=True, kw_only=True, repr=False)
class Hybrid(Design):
    """Multiplies streams of sign and magnitude, counts them, and is binary between layers. Any network fits.

    `scales` is "channel", fixed by calibration and the default with it; "row", found in each run for each `chunk` of a
    sum, and the default without; or "layer". `shifts` gives each place of the fan-in a mask for its numbers.
    `correction` takes the mean error off each bias. With both, `centred` gives channel scales an offset.
    """

    scales: str | None = None
    chunk: int = 128
    shifts: bool = True
    correction: bool = True
    centred: bool = True


@dataclass(frozen=True, kw_only=True, repr=False)
class Scmp(Design):
    """scmp's design: row scales for each `chunk` of a sum, and uMUL on magnitudes of 7 bits."""

    chunk: int = 128


@dataclass(frozen=True, kw_only=True, repr=False)
class UGemm(Design):
    """uGEMM: uMUL, and uNSADD or, if `scaled`, uSADD. Its runs are of 2^bits cycles unless a length is given.

    `adder="fsu"` is UnarySim's later adder, of `depth` bits. `input_source` is a source's text; "ramp" gives
    temporal coding. `relu` is "rate", with a counter of `relu_bits`, or "temporal". The weights' Sobol numbers
    begin at the index `sobol_start`, and so do the inputs' unless they are given a source.
    """

    coding: str = "bipolar"
    scaled: bool = False
    adder: str = "paper"
    depth: int | None = None
    relu: str = "rate"
    relu_bits: int | None = None
    sobol_start: int = 0
    input_source: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Apc(Design):
    """XNOR gates, an "exact" or "approximate" parallel `counter`, and Btanh for a tanh or sigmoid that follows.

    `states` replaces the number that gives the model's gain. `read_after` reads the state after its step.
    """

    counter: str = "exact"
    states: int | None = None
    read_after: bool = False
    relu_bits: int | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Mux(Design):
    """XNOR gates, a multiplexer that passes one product a cycle, and Stanh for a tanh or sigmoid that follows."""

    states: int | None = None
    relu_bits: int | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class SplitOr(Design):
    """AND gates, and an OR gate for each sign of the weights, over each `group` of products or over all.

    A gate counts up to `limit` ones in a cycle, as REX-SC's OR-n does. With `input_seed` and `weight_seed`, each input
    and each place of the fan-in has an LFSR of `bits` bits, and their seeds count up from those; REX-SC's are 1 and 14.
    """

    group: int | None = None
    limit: int = 1
    input_seed: int | None = None
    weight_seed: int | None = None


@dataclass(frozen=True)
class Margin:
    """Stops a sample once its two largest outputs differ by `margin`, in the floating-point model's units.

    It is first checked after `first` cycles. Then a binary design is checked at each doubling, and one of streams
    eight times in each.
    """

    margin: float
    first: int = 32

    def _lengths(self, last: int) -> list[int]:
        lengths = [as_whole(self.first, "first", 1, c.MAX_LENGTH)]
        while lengths[-1] < last:
            lengths.append(lengths[-1] + (1 << max(lengths[-1].bit_length() - 4, 0)))
        return [*lengths[:-1], last]
