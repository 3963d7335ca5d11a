"""A DataFrame or a Series meets named inputs by name, wherever it goes."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import stochsim as sc
from sklearn.neural_network import MLPClassifier

TABLE = pd.DataFrame(np.random.default_rng(1).random((60, 3)), columns=["mass", "age", "width"])
SHUFFLED = TABLE[["width", "mass", "age"]]


def test_a_network_from_scikit_learn_matches_columns_by_name():
    labels = TABLE["mass"] > TABLE["age"]
    model = MLPClassifier([], solver="lbfgs", random_state=0).fit(TABLE, labels)
    network = pickle.loads(pickle.dumps(sc.nn.from_sklearn(model, calibrate=SHUFFLED)))
    plain = sc.nn.from_sklearn(model, calibrate=TABLE.to_numpy())
    wanted = plain.run(TABLE.to_numpy(), length=64)
    rows = [row for _, row in SHUFFLED.iterrows()]
    for given in (SHUFFLED, SHUFFLED.assign(note="x"), rows, pd.DataFrame(TABLE.to_numpy())):
        assert np.array_equal(network.run(given, length=64).count, wanted.count)
        assert np.array_equal(network.exact(given)[:, 0] > 0, model.predict(TABLE))
        assert network.score(given, labels, length=64) == plain.score(TABLE, labels, length=64) > 0.8
    with pytest.raises(ValueError, match="x has no column 'age'"):
        network.predict(TABLE.rename(columns={"age": "Age"}))
    with pytest.raises(ValueError, match="2 columns called 'age'"):
        network.predict(TABLE[["mass", "age", "age", "width"]])


def test_any_network_takes_its_names_from_its_calibration():
    network = sc.nn.Network([sc.nn.Dense([[1, 0, 0]])], calibrate=TABLE)
    assert np.array_equal(network.exact(SHUFFLED)[:, 0], TABLE["mass"])


def test_matmul_aligns_as_pandas_does():
    weights = pd.Series({"age": 0.5, "width": -0.25, "mass": 1})
    for p, q in ((SHUFFLED, weights), (TABLE, weights.to_frame()), (TABLE.iloc[0], weights)):
        assert np.allclose(sc.matmul(p, q, source="sobol", length=4096), p @ q, atol=0.02)
    with pytest.raises(ValueError, match="cannot be multiplied"):
        sc.matmul(TABLE, weights[:2])


def test_a_circuit_takes_a_row_and_refuses_a_doubled_column():
    mul, table = sc.load("mul"), pd.DataFrame({"b": [0.5], "a": [0.25]})
    assert mul.run(table.iloc[0], length=99)["y"].count == mul.run({"a": 0.25, "b": 0.5}, length=99)["y"].count
    mul.to_verilog("row", table.iloc[0], length=16)
    mul.to_verilog("dict", {"a": 0.25}, length=16)
    assert Path("row/mul_tb.v").read_text() == Path("dict/mul_tb.v").read_text()
    with pytest.raises(ValueError, match="2 columns called 'a'"):
        mul.run(table[["a", "a", "b"]])
