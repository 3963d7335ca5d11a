"""Other compilers, processors and ways to install, which must all give the same bits."""

import shutil
from pathlib import Path

import pytest
from conftest import DEMO, PROGRAM, ROOT, read_rows, shell, without_timing

MAKE = "make -s -j$(nproc)"
GATED = ["stanh", "abs", "sexp", "linear_gain", "div", "sqrt", "synchronizer", "toggle_add", "urelu", "binary_add"]
JOBS = [
    f"sweep segment {DEMO}/frames --circuit fsm,xor,binary --length 9 --fault-rate 0,1e-6,0.01,0.3",
    f"sweep filter gamma,contrast {DEMO}/photo.png --circuit stochastic,binary --length 9",
    "sweep eval mul,stanh,div --grid 9 --source random,lfsr,sobol:scramble,halton --length 10..100:log3 --cost",
    # Gates are numbered in the order of their making, which must not be the compiler's choice.
    f"sweep eval {','.join(GATED)} --grid 2 --length 40 --fault-rate 0.02 --fault-sites gate --protect none,repeat:3",
]


def results(program):
    tables = []
    for job in JOBS:
        shell(f"{program} {job} --csv out.csv --overwrite")
        tables.append(without_timing(read_rows("out.csv")))
    return tables


def check(program):
    assert shell(f"{program} selftest --engine single").startswith("ok")
    assert results(program) == results(PROGRAM)


def test_clang():
    shell(f"{MAKE} -C {ROOT} BUILD=$PWD/build CC=clang")
    check("build/stochsim")
    assert shell("build/stochsim selftest --engine openmp").startswith("ok")


def test_without_the_optional_parts():
    printed = shell(f"{MAKE} -C {ROOT} BUILD=$PWD/build OPENMP=0 OPENCL=0 TIFF=0")
    assert "Left out of this build: OpenMP OpenCL libtiff MPI" in printed
    assert not {"libgomp", "libOpenCL", "libtiff"} & set(shell("ldd build/stochsim").replace(".", " ").split())
    check("build/stochsim")
    Path("a.tif").write_bytes(b"II*\0")
    for words, part in [
        ("eval mul --engine openmp", "OpenMP"),
        ("eval mul --engine opencl", "OpenCL"),
        ("filter edges a.tif", "TIFF"),
    ]:
        assert part in shell(f"! build/stochsim {words} 2>&1")


def test_the_source_compiles_for_musl():
    """The other libraries' headers are Debian's, so nothing is linked."""
    glibc_last = "PKG_CONFIG_SYSTEM_INCLUDE_PATH=/usr/include:/usr/include/$(cc -dumpmachine)"
    includes = "-idirafter /usr/include -idirafter /usr/include/$(cc -dumpmachine)"
    objects = "$(find sim sce apps -name '*.c' ! -name '*_mpi.c' | sed \"s,^,$OLDPWD/build/objects/,; s,c$,o,\")"
    flags = f'BUILD=$OLDPWD/build CC=musl-gcc CFLAGS=-O0 WERROR=1 CPPFLAGS="{includes}"'
    shell(f"cd {ROOT}; {glibc_last} {MAKE} {flags} {objects}")
    assert Path("build/objects/apps/cli/base/output.o").exists()


def test_an_x86_processor_with_no_avx():
    program = f"qemu-x86_64 -cpu qemu64 {PROGRAM}"
    assert shell(f"{program} selftest --engine single").count("ok") == 2  # The paths baseline and scalar.


def test_aarch64():
    """The libraries are unpacked here, so that the system keeps its one architecture."""
    apt = "apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64"
    apt += " -oDir::State::Lists=$PWD/lists -oDir::Cache=$PWD/lists -oAPT::Sandbox::User=$(id -un)"
    shell(f"""mkdir -p lists/partial; {apt} update
        {apt} download libpng-dev zlib1g-dev libisal-dev libisal2 libcjson-dev libcjson1 liblua5.4-dev libexif-dev \\
            $(dpkg -S '/usr/include/jerror.h' | cut -d: -f1) libstb-dev libxxhash-dev librandom123-dev
        for package in *.deb; do dpkg -x $package root; done
        find root -name '*.so' ! -name 'libisal*' ! -name 'libcjson*' -delete
        export PKG_CONFIG_SYSROOT_DIR=$PWD/root PKG_CONFIG_LIBDIR=$PWD/root/usr/lib/aarch64-linux-gnu/pkgconfig
        {MAKE} -C {ROOT} BUILD=$PWD/build CC=aarch64-linux-gnu-gcc OPENCL=0 PKG_CONFIG='pkg-config --static' \\
            CPPFLAGS="-isystem $PWD/root/usr/include -isystem $PWD/root/usr/include/aarch64-linux-gnu" \\
            $PWD/build/stochsim""")
    check("qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=root/usr/lib/aarch64-linux-gnu build/stochsim")


@pytest.mark.parametrize("origin", ["tarball", "clone"])
def test_an_installation_works_with_its_checkout_deleted(origin):
    if origin == "tarball":
        shell(
            f"{MAKE} -C {ROOT} BUILD=$PWD dist; mkdir source; tar xf stochsim-*.tar.gz -C source --strip-components=1"
        )
    elif (ROOT / ".git").exists():
        shell(f"git clone -q {ROOT} source")
    else:
        pytest.skip("this is not a git checkout")
    shell(f"{MAKE} -C source install PREFIX=$PWD/prefix")
    shutil.rmtree("source")
    masks = set()
    for engine in ("reference", "single", "openmp", "opencl"):
        shell(
            f"prefix/bin/stochsim segment {DEMO}/frames/frame[01].png -o {engine} --gray --length 64 --engine {engine}"
        )
        masks.add(Path(engine, "frame1.png").read_bytes())
    assert len(masks) == 1
