"""The package inside a Python process: threads, workers, signals, memory and the lives of objects."""

import copy
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import stochsim as sc
from conftest import faulty_driver, heed_ctrl_c, shell

INPUTS = {"a": np.linspace(0, 1, 9000), "b": 0.5}


@sc.circuit
def product():
    sc.output("y", sc.sng(sc.input("a")) & sc.sng(sc.input("b")))
    sc.exact(lambda a, b: a * b)


def python(script):
    Path("script.py").write_text("import numpy as np\nimport stochsim as sc\n" + script)
    return f"{sys.executable} -W error::RuntimeWarning script.py"


def test_importing_it_imports_nothing_heavy():
    heavy = "{'pandas', 'matplotlib', 'cloudpickle', 'PIL'}"
    assert shell(python(f"import sys\nprint(sys.modules.keys() & {heavy})")) == "set()\n"


def test_threads_share_circuits_and_a_simulation():
    def work(seed):
        results = [circuit.run(INPUTS, length=200, seed=seed % 3)["y"] for circuit in (product, sc.load("mul"))]
        return [(y.count.tolist(), y.exact.tolist()) for y in results]

    simulation = product.start(9000)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(12))) == [work(seed) for seed in range(3)] * 4
        total = sum(pool.map(lambda _: simulation.advance(INPUTS, 10)["y"].count, range(20)))
    assert np.array_equal(total, product.run(INPUTS, length=200)["y"].count)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_run_after_the_parent_and_scikit_learn_have_used_threads(method):
    script = f"""
import multiprocessing
from sklearn.cluster import KMeans

@sc.circuit
def half():
    sc.output("y", sc.sng(sc.input("a")) & sc.sng(0.5))
    sc.exact(lambda a: a / 2)

def work(circuit):
    return circuit.run({{"a": np.linspace(0, 1, 99999)}}, length=64, threads=2)

if __name__ == "__main__":
    KMeans(3, n_init=1).fit(np.random.rand(2000, 2))
    wanted = work(half)["y"]
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        found = [result["y"] for result in pool.map(work, [half] * 3)]
    print(all((y.count == wanted.count).all() and (y.exact == wanted.exact).all() for y in found))
"""
    assert shell(python(script), timeout=120) == "True\n"


def test_a_pickled_lua_circuit_needs_no_file():
    Path("mine.lua").write_text("output('y', sng(input('a')) & sng(input('b')))")
    packed = pickle.dumps(sc.load("mine.lua"))
    os.remove("mine.lua")
    assert np.array_equal(
        pickle.loads(packed).run(INPUTS, length=9)["y"].count, product.run(INPUTS, length=9)["y"].count
    )


@pytest.mark.parametrize(
    "call",
    [
        "sc.load('mul').run({'a': np.zeros(9999), 'b': 0}, length=2**30)",
        "sc.load('iir').signal({'x': np.zeros((999, 9999))}, length=2**16)",
        "sc.segment(np.zeros((9, 99, 99), np.uint8), length=2**30)",
    ],
    ids=["run", "signal", "segment"],
)
def test_a_long_run_shows_progress_and_stops_on_ctrl_c(call):
    """The run would take hours, and no thread may be left at it."""
    script = f"""
import threading
try:
    {call}
except KeyboardInterrupt:
    [thread.join() for thread in threading.enumerate() if thread.name == "stochsim"]
    print(sc.load("mul").run({{"a": 1, "b": 1}}, length=5)["y"].count)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(python(script).split(), preexec_fn=heed_ctrl_c, **pipes) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        shown = process.stderr.read1()
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate()
        watchdog.cancel()
    assert b"% " in shown and printed == b"5\n"


def test_too_many_streams_are_refused_at_once():
    with pytest.raises(MemoryError, match="GB"):
        product.streams(INPUTS, length=2**30)
    with pytest.raises(MemoryError, match="GB"):
        product.run({"a": np.zeros((10**5, 1)), "b": np.zeros(10**6)}, length=1)


def test_parts_of_another_circuit_are_refused():
    kept = []

    def keeping():
        kept.extend([sc.sng(0.5), sc.input("a"), sc.source(), sc.register()])
        kept[3].set(0)
        sc.output("y", kept[0])

    sc.circuit(keeping).run({"a": 0}, length=1)
    gc.collect()
    uses = [lambda: ~kept[0], lambda: sc.sng(kept[1]), lambda: sc.sng(0.5, kept[2]), lambda: kept[3].set(1)]
    for use in uses:
        with pytest.raises(ValueError, match="another circuit|source|register"):
            sc.circuit(use).run()
    with pytest.raises(RuntimeError, match="@sc.circuit"):
        kept[3].set(1)


def test_results_and_simulations_outlive_their_circuits():
    circuit = copy.deepcopy(product)
    y, simulation = circuit.run(INPUTS, length=64)["y"], circuit.start(9000)
    del circuit
    gc.collect()
    assert np.allclose(y.exact, INPUTS["a"] / 2, atol=1e-4)
    assert np.array_equal(simulation.advance(INPUTS, 64)["y"].count, y.count)
    with pytest.raises(TypeError):
        copy.deepcopy(simulation)


ODD_ARGUMENTS = [None, "", "x", b"x", -1, 2**70, 0.5, np.nan, [], [[[[[[0]]]]]], {}, {1: 2}, np.zeros((2, 0))]


def test_no_argument_of_an_element_crashes():
    random, names = (
        np.random.default_rng(1),
        [*sc._elements.ELEMENTS, "output", "wire", "source", "param", "permute", "pixel"],
    )
    n_refused = 0
    for _ in range(1500):

        @sc.circuit
        def odd():
            pool = [*ODD_ARGUMENTS, sc.sng(0.5), sc.input("a"), sc.source(), sc.bits(3, width=2), 1, 4, ...]
            getattr(sc, random.choice(names))(*(pool[i] for i in random.integers(len(pool), size=random.integers(4))))
            sc.output("y", 1)

        try:
            odd.ports()
        except (TypeError, ValueError):
            n_refused += 1
    assert 1000 < n_refused < 1500


def test_a_callbacks_exception_is_raised_as_it_is():
    def frames():
        yield from np.zeros((2, 4, 4), np.uint8)
        raise OSError("the camera is off")

    with pytest.raises(OSError, match="camera"):
        sc.segment(frames(), length=4)
    broken = sc.circuit(lambda: (sc.output("y", sc.sng(sc.input("a"))), sc.exact(lambda a: 1 // 0)))
    with pytest.raises(ZeroDivisionError):
        _ = broken.run({"a": 1})["y"].exact


@pytest.mark.parametrize(
    ("fault", "source", "cause"),
    [("rotation", "random", "wrong results"), ("pairs", "sobol", "wrong results"), (30, "random", "OpenCL error -5")],
)
def test_a_device_that_goes_wrong_gives_no_network_a_wrong_number(fault, source, cause):
    script = f"""if True:
        import numpy as np, stochsim as sc
        net, x = sc.nn.Network([sc.nn.Dense(np.eye(4) / 2)]), np.full((40, 4), 0.3)
        def count(**engine):
            return net.run(x, length=512, source="{source}", **engine).count
        assert np.array_equal(count(device="0"), count(engine="single"))
        count(engine="opencl")
    """
    found = subprocess.run([sys.executable, "-c", script], env=faulty_driver(fault), capture_output=True, text=True)
    assert "going on with the CPU" in found.stderr
    assert found.stderr.splitlines()[-1].startswith("RuntimeError") and cause in found.stderr.splitlines()[-1]
