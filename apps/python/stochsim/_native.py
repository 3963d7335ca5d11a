"""The C library's types and calls. ctypes releases the GIL for each call."""

import ctypes
import itertools
import threading
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64
from ctypes import c_void_p as Pointer  # noqa: N812
from pathlib import Path
from typing import Any, NoReturn

OK, INVALID, NO_MEMORY, UNAVAILABLE, CANCELLED = range(5)
NOWHERE = c_size_t(-1).value
CURVE_POINTS = 8192
MAX_LENGTH = 1 << 30


def _fields(**kinds: Any) -> list[tuple[str, Any]]:
    return list(kinds.items())


class Error(Structure):
    _fields_ = _fields(message=ctypes.c_char * 1024)


class Cell(Structure):
    """`bits` holds the C union. ctypes cannot return a union by value."""

    _fields_ = _fields(type=c_int, bits=c_uint64)


class Item(Structure):
    _fields_ = _fields(kind=c_int, index=c_uint32, n_counted=c_uint32, n_items=c_size_t, name=c_char_p, bits=c_uint64)


class Setting(Structure):
    _fields_ = _fields(
        name=c_char_p, scope=c_int, type=c_int, value_name=c_char_p, help=c_char_p, usual=c_char_p, min=c_uint64,
        max=c_uint64, choices=Pointer, is_for_programs=c_bool,
    )  # fmt: skip


class Summary(Structure):
    _fields_ = _fields(
        n_inputs=c_size_t,
        n_outputs=c_size_t,
        n_wires=c_size_t,
        fixed_length=c_uint32,
        has_exact=c_bool,
        uses_run_source=c_bool,
        numbers_per_trial=c_bool,
        has_unseeded_lfsr=c_bool,
        has_sized_adder=c_bool,
        model_digest=c_uint64,
        name=c_char_p,
        text_digest=c_uint64,
        modules_digest=c_uint64,
    )


class Input(Structure):
    _fields_ = _fields(
        name=c_char_p, n_bits=c_uint32, bipolar=c_bool, is_pixel=c_bool, dx=c_int, dy=c_int, age=c_uint32,
        is_stream=c_bool, wire=c_size_t,
    )  # fmt: skip


class Output(Structure):
    _fields_ = _fields(
        name=c_char_p, n_bits=c_uint32, bipolar=c_bool, scale=c_double, offset=c_double, is_mask=c_bool, above=c_double
    )


class Topic(Structure):
    """Also a circuit's parameter, whose `summary` is its value."""

    _fields_ = _fields(name=c_char_p, summary=c_char_p)


class Argument(Structure):
    _fields_ = _fields(name=c_char_p, usual=c_char_p, is_port=c_bool, is_optional=c_bool)


class ModelBatch(Structure):
    _fields_ = _fields(n_points=c_size_t, values=Pointer, exact=Pointer, first_sample=c_uint64, doubt=c_char_p)


class Streams(Structure):
    _fields_ = _fields(words=Pointer, n_lanes=c_size_t, n_cycles=c_uint32, row_words=c_size_t)


class Picture(Structure):
    _fields_ = _fields(width=c_size_t, height=c_size_t, pixels=Pointer)


class FrameResult(Structure):
    _fields_ = _fields(
        name=c_char_p, position=c_uint32, trial=c_uint32, length=c_uint32, frame=Pointer, exact=Pointer, picture=Picture
    )


class Cost(Structure):
    _fields_ = _fields(
        gates=c_uint64, flip_flops=c_uint64, source_gates=c_uint64, source_flip_flops=c_uint64, cycles=c_uint64,
        ideal_sources=c_uint64, toggles_per_cycle=c_double,
    )  # fmt: skip


class SharedCost(Structure):
    _fields_ = _fields(
        lanes=c_uint64, shared_gates=c_uint64, shared_flip_flops=c_uint64, uncosted_sources=c_uint64,
        shared_toggles_per_cycle=c_double, gates_per_lane=c_double, flip_flops_per_lane=c_double,
        toggles_per_lane_cycle=c_double,
    )  # fmt: skip


class ModuleSummary(Structure):
    _fields_ = _fields(
        name=c_char_p, clock=c_char_p, reset=c_char_p, is_reset_low=c_bool, n_gates=c_size_t, n_flip_flops=c_size_t,
        digest=c_uint64,
    )  # fmt: skip


class Port(Structure):
    _fields_ = _fields(name=c_char_p, n_bits=c_size_t, is_output=c_bool)


class Errors(Structure):
    _fields_ = _fields(n_scored=c_uint64, bias=c_double, mae=c_double, rmse=c_double, max_error=c_double)


class Shape(Structure):
    _fields_ = _fields(channels=c_uint32, height=c_uint32, width=c_uint32)


class Layer(Structure):
    _fields_ = _fields(
        kind=c_int, name=c_char_p, n_skipped=c_size_t * 2, n_outputs=c_uint32, n_groups=c_uint32, weights=Pointer,
        biases=Pointer, n_weights=c_size_t, window=c_uint32 * 2, stride=c_uint32 * 2, dilation=c_uint32 * 2,
        padding=c_uint32 * 4, padding_rule=c_int, averages_padding=c_bool, low=c_double, high=c_double, circuit=Pointer,
    )  # fmt: skip


class LayerSummary(Structure):
    _fields_ = _fields(
        name=c_char_p, hardware=c_char_p, shape=Shape, fan_in=c_uint32, n_states=c_uint32, input_scale=c_double,
        input_offset=c_double, weight_scale=c_double, output_scale=c_double, output_offset=c_double,
        clipped_weights=c_double, n_products=c_uint64, carrier=c_size_t, has_values=c_bool, has_counts=c_bool,
        has_streams=c_bool, is_bipolar=c_bool,
    )  # fmt: skip


class Samples(Structure):
    _fields_ = _fields(
        inputs=Pointer, n_samples=c_size_t, first_sample=c_uint32, lengths=Pointer, n_lengths=c_size_t, warn=Pointer,
        warn_context=Pointer, progress=Pointer, progress_context=Pointer,
    )  # fmt: skip


class LayerResult(Structure):
    _fields_ = _fields(layer=c_size_t, counts=Pointer, values=Pointer, streams=Pointer)


class Monitor(Structure):
    _fields_ = _fields(share_done=c_double, is_cancelled=c_bool)


TextVisitor = CFUNCTYPE(None, Pointer, c_char_p)
SiteVisitor = CFUNCTYPE(None, Pointer, c_char_p, c_char_p)
Model = CFUNCTYPE(c_int, Pointer, POINTER(ModelBatch), Pointer)
FramePuller = CFUNCTYPE(c_int, Pointer, Pointer, Pointer)
PictureVisitor = CFUNCTYPE(c_bool, Pointer, POINTER(FrameResult))

# Each call's result, and then its arguments. "!" is a status, and stands for the last argument too: its error.
_LETTERS: dict[str, Any] = {
    "-": None, "p": Pointer, "t": c_char_p, "n": c_size_t, "w": c_uint32, "q": c_uint64, "d": c_double, "b": c_bool,
    "i": Item, "C": Cell, "S": POINTER(Setting), "U": POINTER(Summary), "I": POINTER(Input), "O": POINTER(Output),
    "T": POINTER(Topic), "s": Shape, "L": POINTER(LayerSummary), "M": POINTER(ModuleSummary), "P": POINTER(Port),
}  # fmt: skip
SIGNATURES = """
    version t  name_distance ntt  setting_at Sn  each_device -pp  element_at Tn  built_in_at Tn  source_at Tn
    describe_argument btnp  write_element_help btp
    options_new p  options_free -p  options_set !ptt  options_set_param !ptt  options_set_data !ptpnn
    options_whole qpt
    builder_new ptp  builder_free -p  builder_status !p  builder_set_line -pw  builder_finish !pp  item_at iin
    add_input ipti  add_stream ipti  add_pixel ipiii  add_output -ptii  name_wire -pti  fix_length -pi
    add_source ipti  permute_source ipii  invert_source ipi  add_element iptii  add_register ipi  set_register -pii
    add_param iptii  read_data iptp  set_model -pppp  fit_bernstein !pwp
    circuit_from_name !tpp  circuit_from_lua !ttnpp  circuit_free -p  circuit_summary Up  input_at Ipn
    output_at Opn  param_at Tpn  wire_at tpn  printed_at tpn  output_wire npnw  find_wire npt  exact_batch !pp
    value_of_truth !pbp  each_site !pppp  write_verilog !pptppp  write_dot -pp  estimate_shared_cost !pppp
    encode_all !ppnpp  decode_all -ppnp  output_values -ppnwp  count !ppnqqpp  review !ppp  measure_errors -ppnp
    interval dpn  tell_monitor bpd
    is_module_file bt  module_read !ttttp  module_free -p  module_describe Mp  port_at Ppn  add_module ippti
    module_param_at tpn  module_with_params !ppp  circuit_from_module !ppp  synthesise !pppp
    engine_new !pp  engine_free -p
    experiment_new ppp  experiment_free -p  experiment_set_lengths !ppn  experiment_on_progress -ppp
    experiment_on_picture -ppp
    simulation_new !pppnp  simulation_free -p  set_total_length !pw  set_sample_length !pw  place_points !pwqq
    watch !pn  set_codes !pnp  feed !pnp  simulation_on_progress -ppp  advance !pw  cycles_done wp  read_counts !pnp
    read_streams !pnp
    correlate !pppp  progressive_error !pbpp  stability !pbpdpp
    frames_new p  frames_free -p  add_frame !ptp  add_truth !ptp  set_background !ptp  add_encoded !pwttn
    pull_frames !pppb  expect_frames -pn  segment !pppp  filter !pppp
    points_new pp  points_free -p  list_input !pnpn
    evaluate_upsets !pppp  segment_upsets !pppp  filter_upsets !pppp  result_upset_map ppp
    result_free -p  result_rows pp  result_totals pp  result_warning_at tpn  result_note_at tpn
    count_rows np  column_at tpn  cell_at Cpnn
    design_new !tp  design_free -p  design_set !ptt  network_new !pspnpnp  network_free -p  layer_at Lpn
    network_exact !ppnp  network_run !pppppn  network_decide !ppppdpp
    network_each_site !pppp  circuit_from_network !pnpp  network_cost !ppp
"""

_pending = threading.local()


def decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def encode(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected text, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"{text!r} has a null character")
    return text.encode(errors="surrogateescape")


def keep_failure(failure: BaseException) -> None:
    """For a callback, which cannot raise through C. The call that it makes fail raises this."""
    _pending.failure = failure


def _with_status(call: Any) -> Callable[..., None]:
    def checked(*arguments: object) -> None:
        error = Error()
        status = call(*arguments, ctypes.byref(error))
        if status != OK:
            kind = {INVALID: ValueError, NO_MEMORY: MemoryError}.get(status, RuntimeError)
            raise vars(_pending).pop("failure", None) or kind(decode(error.message))

    return checked


class _Library:
    def __init__(self, path: Path) -> None:
        library = ctypes.CDLL(str(path))
        words = SIGNATURES.split()
        for name, letters in zip(words[::2], words[1::2], strict=True):
            call, has_status = getattr(library, f"stochsim_{name}"), letters[0] == "!"
            call.restype = c_int if has_status else _LETTERS[letters[0]]
            call.argtypes = [_LETTERS[letter] for letter in letters[1:] + "p" * has_status]
            setattr(self, name, _with_status(call) if has_status else call)


c: Any = _Library(Path(__file__).with_name("libstochsim.so"))


class Handle:
    """Owns a C object, and keeps alive whatever that points to."""

    def __init__(self, address: int | None, free: Callable[[int], None], *needs: object) -> None:
        self._as_parameter_, self._free, self._needs = address, free, needs
        if not address:
            raise MemoryError

    @classmethod
    def made_by(cls, make: Callable[..., None], free: Callable[[int], None], *arguments: object) -> "Handle":
        """For a call whose last argument receives the object."""
        made = Pointer()
        make(*arguments, ctypes.byref(made))
        return cls(made.value, free, *arguments)

    def __del__(self) -> None:
        address, self._as_parameter_ = self._as_parameter_, None
        if address:
            self._free(address)

    def __reduce__(self) -> NoReturn:
        raise TypeError("this holds the simulator's own state, and cannot be copied or pickled; a Circuit can")


def each(item_at: Callable[..., Any], *arguments: object) -> Iterator[Any]:
    """The items of a call that gives NULL past the end."""
    for index in itertools.count():
        item = item_at(*arguments, index)
        if item is None or not (isinstance(item, bytes) or item):
            return
        yield item if isinstance(item, bytes) else item.contents


_libc = ctypes.CDLL(None)
_libc.open_memstream.restype = Pointer


def written_by(write: Callable[..., object], n_files: int = 1) -> list[str]:
    """The texts that a call writes to its FILE arguments."""
    buffers = [(c_char_p(), c_size_t()) for _ in range(n_files)]
    files = [Pointer(_libc.open_memstream(ctypes.byref(text), ctypes.byref(size))) for text, size in buffers]
    try:
        if all(files):
            write(*files)
    finally:
        are_whole = [bool(file) and not (_libc.ferror(file) | _libc.fclose(file)) for file in files]
        texts = [decode(text.value or b"") for text, _ in buffers]
        for text, _ in buffers:
            _libc.free(text)
    if not all(are_whole):
        raise MemoryError
    return texts
