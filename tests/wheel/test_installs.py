"""The package as users install it, in fresh environments and with the source gone. These need PyPI."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import DEMO, PROGRAM, ROOT, grey, read_rows, shell
from PIL import Image

(WHEEL,) = Path(PROGRAM).parent.glob("wheel/*.whl")
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MAKEFLAGS", "MAKELEVEL")}
CHECK = """
import stochsim as sc
print(sc.load("mul").run({"a": 0.5, "b": 0.25}, length=256, source="sobol")["y"].value)
print(sc.segment("frames", length=64).table["ones"].tolist())
"""


def wanted():
    shutil.copytree(DEMO / "frames", "frames")
    Path("check.py").write_text(CHECK)
    shell(f"{PROGRAM} segment frames --length 64 --csv wanted.csv")
    return f"0.125\n{[int(row['ones']) for row in read_rows('wanted.csv')]}\n"


def copy_source():
    shell(f"make -s -C {ROOT} BUILD=$PWD dist; mkdir source; tar xf stochsim-*.gz -C source --strip-components=1")


def pip_install(what):
    shell(f"{sys.executable} -m venv env; env/bin/pip -q install {what}", env=CLEAN)


@pytest.mark.parametrize("origin", ["./source", "git+file://$PWD/source"])
def test_a_source_install(origin):
    copy_source()
    shell("git init -q; git add .; git -c user.name=test -c user.email=test@invalid commit -qm source", cwd="source")
    pip_install(origin)
    shutil.rmtree("source")
    assert wanted() == shell("env/bin/python check.py", env=CLEAN)
    assert shell("env/bin/stochsim selftest --engine single").startswith("ok")


def test_a_source_install_names_a_missing_package():
    copy_source()
    shell(f"{sys.executable} -m venv env")
    Path("lua.h").write_text("#error absent")
    result = subprocess.run(
        ["env/bin/pip", "install", "./source"],
        env=CLEAN | {"CPPFLAGS": f"-I{os.getcwd()}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode and "Debian names: liblua5.4-dev" in result.stdout + result.stderr


def test_the_wheel_carries_its_types_and_a_licence_for_each_library():
    assert re.fullmatch(r"stochsim-[\d.]+-py3-none-manylinux.*", WHEEL.name)
    names = zipfile.ZipFile(WHEEL).namelist()
    licences = " ".join(name.lower() for name in names if "/licenses/" in name)
    libraries = re.findall(r"stochsim.libs/(lib[a-zA-Z]+)", " ".join(names))
    assert "stochsim/py.typed" in names and "libOpenCL" not in libraries and len(libraries) > 5
    assert [name for name in [*libraries, "libstb", "librandom123"] if name.lower() not in licences] == []


def test_the_wheel_reads_tiff_with_nothing_under_the_gpl():
    """Debian's copyright files start with the licence of the whole. GCC's runtime has an exception."""
    wheel = zipfile.ZipFile(WHEEL)
    assert not [name for name in wheel.namelist() if "jbig" in name]
    for name in wheel.namelist():
        main = re.search(r"^Files: *\*\n(?:.+\n)*?License: (.*)", wheel.read(name).decode("latin-1"), re.M)
        assert not (main and "/licenses/" in name and re.fullmatch(r"GPL-[\d.+]+", main[1])), name
    pip_install(WHEEL)
    picture = Image.open(DEMO / "photo.png")
    for compression in ("raw", "tiff_lzw", "tiff_adobe_deflate", "zstd"):
        picture.save("a.tif", compression=compression)
        shell("env/bin/stochsim filter gamma a.tif --circuit binary --set exponent=1 -o out", env=CLEAN)
        assert grey("out/a.png").tolist() == grey(DEMO / "photo.png").tolist()


def test_the_wheel_in_a_root_with_nothing_but_python():
    """The root gets Python, the libraries that its own modules need, and those that any manylinux system has."""
    pip_install(WHEEL)
    printed = wanted()
    usual = r"/lib(c|m|dl|rt|pthread|z|stdc\+\+|gcc_s)\.so"
    shell(f"""python=$(realpath env/bin/python); library=$($python -c 'import os; print(os.path.dirname(os.__file__))')
        needed=$(ldd $python $(ls $library/lib-dynload/*.so | grep -v tkinter) | grep -o '/[^ :]*[.]so[^ :]*' | sort -u)
        mkdir root; cp -L --parents $python $needed $(/sbin/ldconfig -p | grep -o '/.*' | grep -E '{usual}') root
        tar c $library $PWD/env $PWD/frames $PWD/check.py | tar x -C root; ln -sfn $python root/usr/bin/python3""")
    assert not [
        path
        for path in Path("root").glob("*/**/lib*")
        if re.match("lib(lua|png|OpenCL)", path.name) and "env" not in path.parts
    ]
    # The root has no /proc, where the system's loader would look up the program's folder.
    inside = "LD_ORIGIN_PATH=$(echo $PWD/env/lib/*/site-packages/stochsim.scripts) "
    inside += f"unshare {'--map-root-user' * bool(os.getuid())} --root=root --wd=$PWD $PWD/env/bin/"
    assert shell(f"{inside}python check.py", env=CLEAN) == printed
    assert "ok    openmp" in shell(f"{inside}stochsim selftest", env=CLEAN)
    assert "no OpenCL loader" in shell(f"! {inside}stochsim eval mul --engine opencl 2>&1", env=CLEAN)


def test_a_sweep_on_a_local_dask_cluster():
    pip_install(f"{WHEEL} distributed")
    Path("study.py").write_text("""
import stochsim as sc
from distributed import Client

@sc.circuit
def half():
    sc.output("y", sc.sng(sc.input("a")) & sc.sng(0.5))
    sc.exact(lambda a: a / 2)

def study(**options):
    grid = {"length": [16, 256], "fault_rate": [0, 0.1], "trials": 3}
    return sc.sweep(lambda **s: half.run({"a": [0.1, 0.6]}, **s), **grid, **options)

if __name__ == "__main__":
    with Client(n_workers=2, threads_per_worker=2, dashboard_address=None) as client:
        print(study(executor=client.get_executor()).equals(study()), study(executor=client).equals(study()))
""")
    assert shell("env/bin/python study.py", env=CLEAN, timeout=300) == "True True\n"
