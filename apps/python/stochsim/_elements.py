"""Makes a function for each row of the library's table of elements."""

import inspect
import itertools
from collections.abc import Callable
from typing import Any

from ._messages import unknown_name
from ._native import Pointer, c, decode, each, ffi, new, written_by
from ._parts import current


def _arguments_of(element: bytes) -> list[Pointer]:
    arguments = []
    for index in itertools.count():
        if not c.describe_argument(element, index, argument := new("argument")):
            break
        arguments.append(argument)
    return arguments


def _parameter_of(argument: Pointer) -> inspect.Parameter:
    usual = decode(argument.usual) if argument.usual else None
    default = (int(usual) if usual.isdigit() else usual) if usual else None
    return inspect.Parameter(
        decode(argument.name),
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=default if argument.is_optional else inspect.Parameter.empty,
    )


def _function_of(element: bytes) -> Callable[..., Any]:
    name, arguments = element.decode(), _arguments_of(element)
    signature = inspect.Signature([_parameter_of(argument) for argument in arguments])
    port_names = [decode(argument.name) for argument in arguments if argument.is_port]
    names = list(signature.parameters)
    needed = {decode(argument.name) for argument in arguments if not argument.is_optional}

    def refuse(positional: tuple[Any, ...], named: dict[str, Any]) -> None:
        for unknown in named.keys() - names:
            raise unknown_name(f"parameter of {name}", unknown, names)
        try:
            signature.bind(*positional, **named)
        except TypeError as cause:
            raise TypeError(f"{name}{signature}: {cause}") from None

    def function(*positional: Any, sources: Any = None, **named: Any) -> Any:
        # Signature.bind would take most of the time of a repeated run, so it only words the errors.
        given = dict(zip(names, positional, strict=False), **named)
        if len(given) < len(positional) + len(named) or not signature.parameters.keys() >= given.keys() >= needed:
            refuse(positional, named)
        ports = [given.pop(port, None) for port in port_names]
        while len(ports) > len(needed) and ports[-1] is None:
            ports.pop()
        if sources is not None:
            given["sources"] = sources
        return current().call("add_element", (element,), ports, given or None)

    page = written_by(lambda file: c.write_element_help(element, file))[0].partition("`: ")[2]
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = "stochsim", page
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


ELEMENTS = {decode(topic.name): _function_of(ffi.string(topic.name)) for topic in each(c.element_at)}
