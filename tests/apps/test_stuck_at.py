"""Stuck-at faults: what counts as detected, and which input vectors are tried."""

import itertools
from pathlib import Path

import pytest
from conftest import rows, run

# y = a ^ (b & c). On Sobol sequences at 1/2, most faults give as many wrong ones as wrong zeros.
MEND = """local a, b, c = wire("a", sng(input("a"))), wire("b", sng(input("b"))), wire("c", sng(input("c")))
output("y", a ~ wire("both", b & c))"""
HALVES = "--in a=0.5,b=0.5,c=0.5 --source sobol --length 256"


def upsets(text, *flags):
    Path("c.lua").write_text(text)
    return rows("upsets eval c.lua", *flags)


@pytest.mark.parametrize("engine", ["reference", "single"])
def test_wrong_bits_that_cancel_in_the_count_are_detected(engine):
    found = upsets(MEND, "--stuck-at", HALVES, "--engine", engine)
    assert [row["detected"] for row in found] == ["1"] * 10
    assert sum(int(row["cancelled"]) for row in found) == sum(int(row["masked"]) for row in found) == 6
    assert {row["vectors"] for row in found} == {""}


def test_a_flip_whose_wrong_bits_cancel_is_reported():
    """A toggle that is flipped after cycle t is wrong in the 7 - t cycles left, and an even number cancels."""
    (row,) = upsets('local q = register(0) q:set(~q) output("y", q)', "--length 8 --fault-sites state")
    assert (row["upsets"], row["masked"], row["cancelled"]) == ("8", "4", "3")


def test_the_fault_free_copy_has_fault_free_numbers():
    """With the counter's lowest bit stuck at 1, the numbers 0, 1, 2, 3 become 0, 1, 3, 1: a count of 3 for 2."""
    found = upsets('output("y", sng(0.5, source("ramp")))', "--length 4 --fault-sites source --fault-model stuck1")
    assert (found[0]["site"], found[0]["detected"], found[0]["max_error"]) == ("ramp1.index0", "1", "0.25")


@pytest.mark.parametrize("length", [1, 16])
def test_faults_that_a_vote_hides_are_not_wrong_bits(length):
    for flags in ("--protect tmr --stuck-at", "--protect repeat:3"):
        found = upsets(MEND, "--grid 3 --fault-sites both --length", length, flags)
        assert all(row["masked"] == row["upsets"] and row["cancelled"] == "0" for row in found)


def test_few_vectors_are_all_tried():
    def model(bits, stuck=None, level=None):
        d = [level if f"d_{i}" == stuck else bit for i, bit in enumerate(bits)]
        return all(d[:4]) ^ sum(d[4:]) % 2

    text = """local d = wire("d", bits(input("d", {bits = 8})))
    output("y", d[1] & d[2] & d[3] & d[4] ~ d[5] ~ d[6] ~ d[7] ~ d[8]) cycles(1)"""
    vectors = [*itertools.product((0, 1), repeat=8), (1,) * 8]  # An input of exactly 1 has a code of its own.
    for row in upsets(text, "--stuck-at --fault-sites d"):
        same = sum(model(bits) == model(bits, row["site"], int(row["fault_model"][-1])) for bits in vectors)
        assert (row["vectors"], row["grid"], row["upsets"], row["masked"]) == ("all", "", "257", str(same))
    assert "tried all 257 input vectors" in run("upsets eval c.lua --stuck-at").stdout
    assert upsets(text)[0]["grid"] == "16"


def test_many_vectors_are_drawn_from_the_seed_over_every_bit():
    text = """local y = constant(0)
    for i = 1, 8 do for _, bit in ipairs(wire("x" .. i, bits(input("x" .. i)))) do y = y ~ bit end end
    wire("unused", ~y) output("y", y) cycles(1)"""

    def masked(seed):
        found = upsets(text, "--stuck-at --fault-sites x?_*+unused --seed", seed)
        assert {row["vectors"] for row in found} == {"random"}
        assert [row["detected"] for row in found] == ["1"] * 256 + ["", ""]
        return [row["masked"] for row in found]

    assert masked(1) == masked(1) != masked(2)
    assert "4096 random input vectors" in run("upsets eval c.lua --stuck-at").stdout
