"""Imports the user's own Verilog, BLIF or Yosys JSON as modules."""

import os
import time
from collections.abc import Mapping
from typing import Any

from ._files import FilesRead
from ._messages import unknown_name
from ._native import NULL, c, decode, each, encode, made_by
from ._parts import building, current
from ._settings import as_whole, make_options
from ._waiting import awaited

Params = Mapping[str, int | None]


class Module:
    """A function on wires, from `sc.module`. `inputs` and `outputs` give each port's width, and `params`
    the names of the top's parameters.
    """

    def __init__(self, path: str, top: str | None, clock: str | None, reset: str | None, params: Params) -> None:
        self._origin = (os.path.abspath(path), top, clock, reset, dict(params))
        start = time.time_ns()
        names = (NULL if name is None else encode(name) for name in (path, top, clock, reset))
        self.handle = awaited(made_by, c.module_read, c.module_free, *names)
        self.params = tuple(map(decode, each(c.module_param_at, self.handle)))
        self._set_params(path, params)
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


def _read_again(origin: tuple[str, str | None, str | None, str | None, Params], digest: int) -> Module:
    found = Module(*origin)
    if found.digest != digest:
        raise ValueError(f"{origin[0]} gives another netlist here; it has changed, or Yosys differs")
    return found


def module(
    path: str | os.PathLike[str],
    *,
    top: str | None = None,
    clock: str | None = None,
    reset: str | None = None,
    params: Params | None = None,
) -> Module:
    """Reads a module now, through Yosys unless it is Yosys's JSON. Call the result under `@sc.circuit`.

    A circuit whose function calls `module` itself follows the files: they are read again whenever they change.

    `top`, `clock` and `reset` are names, and are found if they are left out. A reset may be "NAME=0" for its level,
    or "none". `params` gives whole numbers to the top's parameters.
    """

    def read() -> Module:
        return Module(os.fspath(path), top, clock, reset, params or {})

    builder = building.get()
    if builder is None:
        return read()
    return builder.remember((os.path.abspath(path), top, clock, reset, repr(params)), read, Module._is_current)
