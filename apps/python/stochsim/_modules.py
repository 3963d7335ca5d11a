"""Imports the user's own Verilog and netlists as modules."""

import os
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._files import FilesRead
from ._messages import unknown_name
from ._native import NULL, c, decode, each, encode, ffi, made_by, new
from ._parts import building, current
from ._settings import as_whole, make_options
from ._waiting import awaited

c.seek_programs_in(os.fsencode(os.path.dirname(sys.executable or "")))

Params = Mapping[str, int | None]
Path = str | os.PathLike[str]


class Request(NamedTuple):
    """How a design is to be read."""

    path: str
    top: str | None
    clock: str | None
    reset: str | None
    include: tuple[str, ...]
    liberty: str | None

    def from_anywhere(self) -> "Request":
        name = ffi.new("char[]", encode(self.liberty or ""))
        liberty = self.liberty and os.path.abspath(os.fsdecode(ffi.string(c.liberty_path(name))))
        include = tuple(os.path.abspath(path) for path in self.include)
        return self._replace(path=os.path.abspath(self.path), include=include, liberty=liberty)

    def read(self) -> Any:
        names = {
            name: ffi.new("char[]", encode(text))
            for name in ("top", "clock", "reset", "liberty")
            if (text := getattr(self, name)) is not None
        }
        paths = [ffi.new("char[]", encode(path)) for path in self.include]
        includes = ffi.new("char *[]", paths)
        request = new("module_request", includes=includes, n_includes=len(paths), **names)
        return made_by(c.module_read_with, c.module_free, encode(self.path), request)


class Module:
    """A function on wires, from `sc.module`. `inputs` and `outputs` give each port's width, and `params`
    the names of the top's parameters.
    """

    def __init__(self, request: Request, params: Params) -> None:
        self._origin = (request.from_anywhere(), dict(params))
        start = time.time_ns()
        self.handle = awaited(request.read)
        self.params = tuple(map(decode, each(c.module_param_at, self.handle)))
        self._set_params(request.path, params)
        summary, ports = c.module_describe(self.handle), list(each(c.port_at, self.handle))
        self.name, self.digest = decode(summary.name), int(summary.digest)
        self._has_flip_flops = bool(summary.n_flip_flops)
        self.clock, self.reset = (decode(name) if name else None for name in (summary.clock, summary.reset))
        self.inputs = {decode(port.name): int(port.n_bits) for port in ports if not port.is_output}
        self.outputs = {decode(port.name): int(port.n_bits) for port in ports if port.is_output}
        self._files = FilesRead(each(c.module_file_at, self.handle), start)

    def _is_current(self) -> bool:
        return self._files.are_unchanged()

    def _set_params(self, path: str, params: Params) -> None:
        options = make_options(())
        for name, value in params.items():
            if name not in self.params:
                raise unknown_name(f"parameter of {path}", name, self.params)
            if value is not None:
                text = str(as_whole(value, name, 1 - 2**53, 2**53 - 1))
                c.options_set_param(options, encode(name), encode(text))
        if any(value is not None for value in params.values()):
            self.handle = awaited(made_by, c.module_with_params, c.module_free, self.handle, options)

    def __repr__(self) -> str:
        return f"<Module {self.name} {self.digest:016x}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _read_again, (self._origin, self.digest)

    def __call__(self, instance: str | None = None, /, **inputs: Any) -> dict[str, Any]:
        """Places a copy, whose nets are named INSTANCE.NET, and gives its outputs by name."""
        if isinstance(instance, Mapping):
            raise TypeError(f"give the inputs of {self.name} as keywords, or as **a_dict")
        outputs = current().call("add_module", (self, NULL if instance is None else encode(instance)), inputs)
        return dict(zip(self.outputs, outputs, strict=True))


def _read_again(origin: tuple[Request, Params], digest: int) -> Module:
    found = Module(*origin)
    if found.digest != digest:
        raise ValueError(f"{origin[0].path} gives another netlist here; it has changed, or Yosys differs")
    return found


def module(
    path: Path,
    *,
    top: str | None = None,
    clock: str | None = None,
    reset: str | None = None,
    params: Params | None = None,
    include: Path | Sequence[Path] = (),
    liberty: Path | None = None,
) -> Module:
    """Reads a module now, through Yosys unless it is .bench or Yosys's JSON. Call the result under `@sc.circuit`.

    A circuit whose function calls `module` itself follows the files: they are read again whenever they change.

    `top`, `clock` and `reset` are names, and are found if they are left out. A reset may be "NAME=0" for its level,
    or "none". `params` gives whole numbers to the top's parameters. `include` has further files of the design, or
    folders that hold them, and `liberty` is the library of a netlist's cells.
    """
    includes = tuple(os.fspath(own) for own in ([include] if isinstance(include, str | os.PathLike) else include))
    request = Request(os.fspath(path), top, clock, reset, includes, None if liberty is None else os.fspath(liberty))

    def read() -> Module:
        return Module(request, params or {})

    builder = building.get()
    if builder is None:
        return read()
    return builder.remember((request.from_anywhere(), repr(params)), read, Module._is_current)
