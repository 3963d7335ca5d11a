"""declare.py OUTPUT COMPILER...: writes the module from which cffi learns the library's types and calls.

It holds all that the public headers declare. It is made when the package is built, so that importing the package
parses no C and needs no compiler.
"""

import re
import subprocess
import sys
from pathlib import Path

import cffi

HEADERS = sorted((Path(__file__).resolve().parents[2] / "sim/include/stochsim").glob("*.h"))
FROM_LIBC = """
    FILE *open_memstream(char **text, size_t *size);
    int ferror(FILE *file);
    int fclose(FILE *file);
    void free(void *memory);
"""


def preprocessed(compiler: list[str]) -> str:
    """The headers' own declarations. Each macro that is a whole number becomes an enumerator of the same name."""
    texts = "".join(header.read_text("utf-8") for header in HEADERS)
    numbers = re.findall(r"^#define (STOCHSIM_\w+) (?:\d+\s|\(UINT)", texts, re.M)
    source = "".join(f'#include "{header}"\n' for header in HEADERS)
    source += "".join(f"enum {{ VALUE_OF_{name} = {name} }};\n" for name in numbers)
    output = subprocess.check_output([*compiler, "-E", "-std=c11", "-x", "c", "-"], input=source, encoding="utf-8")
    lines, is_ours = [], False
    for line in output.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            is_ours = bool(re.search(r"^<stdin>$|include/stochsim/\w+\.h$", marker[1]))
        elif is_ours and not line.lstrip().startswith("#"):
            lines.append(line)
    return "\n".join(lines).replace("VALUE_OF_", "")


def without_unions(declarations: str) -> str:
    """libffi cannot pass a structure that holds a union, so the union's place is declared as an integer, `as_integer`.

    The union gets a type of its own, named after the structure, through which that place is read and written.
    """
    union_at_end = r"(union\s*\{[^{}]*\})\s*as;\s*\}\s*(\w+);"
    return re.sub(union_at_end, r"uint64_t as_integer; } \2;\ntypedef \1 \2_union;", declarations)


def main() -> None:
    ffi = cffi.FFI()
    ffi.cdef(without_unions(preprocessed(sys.argv[2:])) + FROM_LIBC)
    ffi.set_source("stochsim._declarations", None, compiler_verbose=False)
    ffi.emit_python_code(sys.argv[1])


if __name__ == "__main__":
    main()
