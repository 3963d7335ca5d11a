from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, attempt, refusal, rows, run, shell, without_timing

EXAMPLES = ROOT / "apps/circuits/examples"


def test_the_three_kinds_of_row_agree():
    job = "eval stanh --grid 5 --trials 7 --length 100 --set states=8"
    trials = rows(job, "--rows trial")
    counts = np.array([int(row["count"]) for row in trials]).reshape(7, 5)
    values, points = counts / 50 - 1, rows(job)
    x = np.rint(np.arange(5) / 5 * 65536) / 32768 - 1
    error = values - np.tanh(4 * x)
    for name, wanted in {
        "x": x,
        "mean": values.mean(0),
        "std": values.std(0, ddof=1),
        "exact": np.tanh(4 * x),
        "error": error.mean(0),
    }.items():
        assert [float(row[name]) for row in points] == pytest.approx(wanted, abs=1e-12)
    (summary,) = rows(job, "--rows summary")
    assert [float(summary[name]) for name in ("mae", "rmse", "bias", "max_error")] == pytest.approx(
        [abs(error).mean(), np.sqrt((error**2).mean()), error.mean(), abs(error).max()]
    )


@pytest.mark.parametrize("source", ["random", "shared", "lfsr", "sobol:scramble"])
def test_a_trial_is_the_same_alone_and_differs_from_the_others(source):
    job = f"eval mul --grid 3 --in a=0.7 --length 999 --rows trial --source {source}"
    many = without_timing(rows(job, "--trials 40"))
    assert without_timing(rows(job, "--trial 37")) == many[37 * 3 : 38 * 3]
    assert len({row["count"] for row in many[2::3]}) > 2


def test_ten_million_trials_are_binomial_across_chunks():
    (row,) = rows("eval mul --in a=0.25,b=0.5 --trials 10000000 --length 16")
    deviation = np.sqrt(0.125 * 0.875 / 16)
    assert float(row["mean"]) == pytest.approx(0.125, abs=5 * deviation / np.sqrt(1e7))
    assert float(row["std"]) == pytest.approx(deviation, rel=5 / np.sqrt(1e7))


def test_exactly_zero_and_one():
    assert [rows(f"eval {name} --in x={x}")[0]["mean"] for name in ("sng", "wbg") for x in (0, 1)] == ["0", "1"] * 2


# The mean absolute errors in per cent of Moghadam and others, arXiv 2309.05235, at lengths that double from the first.
P2LSG_ERRORS = {
    ("mul", "sobol", 64): "0.92 0.45 0.19 0.092 0.041 0.019 0.009 0.0035 0.0013 0.0003 0.0000",
    ("mul", "p2lsg", 64): "1.76 0.88 0.39 0.170 0.073 0.030 0.012 0.0045 0.0015 0.0003 0.0000",
    ("add", "sobol", 4): "14.98 7.43 3.66 1.77 0.83 0.37 0.150 0.00",
    ("add", "p2lsg", 4): "13.40 6.63 3.24 1.55 0.71 0.29 0.097 0.00",
}


def test_published_p2lsg_errors_are_reproduced():
    found = rows("sweep eval p2lsg --set sequence=sobol,p2lsg --grid 256 --length 4..65536")
    mae = {(row["output"], row["param_sequence"], int(row["length"])): 100 * float(row["mae"]) for row in found}
    for (operation, sequence, first), figures in P2LSG_ERRORS.items():
        for step, figure in enumerate(figures.split()):
            # The table pads one figure, 0.15, to 0.150. The next test derives its value.
            last_digit = 10.0 ** -len(figure.replace("0.150", "0.15").partition(".")[2])
            assert mae[operation, sequence, first << step] == pytest.approx(float(figure), abs=last_digit)


def test_sobol_adder_has_the_error_of_its_definition():
    """Sobol's first dimension is the Gray code mirrored, and the top bit of its second alternates."""
    numbers = np.array([int(f"{t ^ t >> 1:08b}"[::-1], 2) for t in range(256)])
    a, b = np.mgrid[:256, :256]
    ones = (numbers[1::2] < a[..., None]).sum(2) + (numbers[::2] < b[..., None]).sum(2)
    row = rows("eval p2lsg --set sequence=sobol --grid 256 --length 256 --rows summary")[1]
    assert float(row["mae"]) == abs(ones / 256 - (a + b) / 512).mean() == 3 / 2048


def test_sobol_multiplier_has_its_published_error():
    (row,) = rows("eval mul --grid 256 --source sobol --length 256 --rows summary")
    assert float(row["mae"]) == pytest.approx(0.0019, abs=0.0001)


CLEAN = "name,a,b\nfirst,0.25,0.5\nsecond,1,0.125\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffname,a,b\r\nfirst,0.25,0.5\r\nsecond,1,0.125",
        "name,a,b\rfirst,0.25,0.5\rsecond,1,0.125\r",
        "sep=;\nname;a;b\nfirst;0,25;0,5\nsecond;1;0,125\n",
        "name\ta\tb\nfirst\t0.25\t0.5\nsecond\t1.000\t1.25E-01\n",
        'My inputs; draft,,,\n,,,\nname, A , B,\n"first","0,25",50%,\n\nsecond, 100 %,"0.125",\n,,,\n',
        "# inputs a, b\nname,a,b\nfirst,0.25,0.5\n# next, the small ones\nsecond,1,0.125\n",
        "# a comment\n,name,a,b\n,first,.25,+0.5\n# another\n,second,1,0.125\n",
    ],
)
def test_inputs_as_spreadsheets_save_them(text):
    Path("clean.csv").write_text(CLEAN)
    Path("saved.csv").write_bytes(text.encode())
    clean = without_timing(rows("eval mul --inputs clean.csv"))
    assert [(row["name"], row["exact"]) for row in clean] == [("first", "0.125"), ("second", "0.125")]
    assert without_timing(rows("eval mul --inputs saved.csv")) == clean


@pytest.mark.parametrize(
    ("data", "phrase"),
    [
        (b"a,b\n0.5,\n", "in.csv:2: column 2 is empty"),
        (b"a,b\n0.5,0.5\n0.5,#N/A\n", "in.csv:3: '#N/A'"),
        (b"a,b\n0,5,0,25\n", "semicolons"),
        (b"a,b\n0.5,1.5\n", "in.csv:2: b must be from 0 to 1"),
        (b"a,c\n0.5,0.5\n", "no column for the input b"),
        (b"a,b,a\n1,1,1\n", "twice"),
        (b"0.5,0.5\n", "no header row that names the inputs: a, b"),
        (b"1,2\n0.5,0.1\n", "if the first row is data, add the names above it, and if it is a header, put them"),
        (b"a,b\n", "no rows"),
        (b"name,a,b\n# old,0.9,0.9\nx,0.5,0.5\n", "in.csv:2: this could be a comment or a row"),
        (b'a,b\n"0.5,1\n', "quote"),
        (b"a,b,c\n1,1,caf\xe9\n", "in.csv:2: this is not UTF-8"),
        ("a,b\n1,1\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_unclear_inputs_are_refused_with_the_cause(data, phrase):
    Path("in.csv").write_bytes(data)
    assert phrase in refusal("eval mul --inputs in.csv")


def test_extra_columns_stay_text_and_keep_apart_from_ours():
    Path("in.csv").write_text('a,b,mean,note\n1,1,7,"=1+1, ""x""\ny"\n')
    (row,) = rows("eval mul --inputs in.csv")
    assert (row["mean"], row["in_mean"], row["note"]) == ("1", "7", '\'=1+1, "x"\ny')


def test_the_neuron_takes_its_weights_in_a_row_or_a_column():
    weights = (EXAMPLES / "neuron-weights.csv").read_text().split()[1:]
    Path("row.csv").write_text(";".join(weights).replace(".", ","))
    job = ("eval neuron --trials 50 --inputs", EXAMPLES / "neuron-inputs.csv")
    table = without_timing(rows(*job, f"--data w={EXAMPLES}/neuron-weights.csv"))
    assert without_timing(rows(*job, "--data w=row.csv")) == table
    for row in table:
        total = sum(float(weight) * float(row[f"x{i}"]) for i, weight in enumerate(weights, 1))
        assert float(row["exact"]) == pytest.approx(np.tanh(total)) == pytest.approx(float(row["mean"]), abs=0.08)
    Path("column.csv").write_text("0,5\n0,25\n")
    assert "decimal commas" in refusal(*job, "--data w=column.csv")


def test_a_table_of_numbers_as_the_source():
    Path("t.csv").write_text("0,0\n1,2\n2,1\n3,3\n")
    assert rows("eval mul --in a=0.5,b=0.5 --source table:bits=2 --data table=t.csv --length 8")[0]["mean"] == "0.25"


def test_points_must_be_clear():
    assert "no value for b" in refusal("eval mul --in a=0.5")
    assert "no input 'c'" in refusal("eval mul --in c=0.5")
    assert "decimal point" in refusal("eval mul --in a=0,5,b=1")
    assert "MAE" in run("eval mul").stdout


def loaded(text):
    Path("w.csv").write_text(text, newline="")
    Path("echo.lua").write_text("""
        local shown = {}
        for i, row in ipairs(data("w")) do shown[i] = type(row) == "table" and table.concat(row, "/") or row end
        print(table.concat(shown, " ")) output("y", constant(0))""")
    return attempt("eval echo.lua --data w=w.csv").stderr


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("0,5;0,25\n0,1;1\n", ": 0.5/0.25 0.1/1\n"),
        ("0,5\t0,25\n0,1\t1\n", ": 0.5/0.25 0.1/1\n"),
        ("16 weights\n\nw1\n0.5\n# a note\n0.25\n1\n\n", ": 0.5 0.25 1\n"),
        ("0.5\r\r\n0.25\r\r\n1\r\r\n", ": 0.5 0.25 1\n"),
        ("0.5\n# 0.75,0.1\n0.25\n", ": 0.5 0.25\n"),
        ("w\nabout 0.5\n0.25\n", "the first number is on line 3"),
        ("(0.5)\n0.25\n", "w.csv:1: '(0.5)'"),
        ("O.5\n0.25\n", "w.csv:1: 'O.5'"),
        (",0\n0,0.5\n1,0.25\n", "index=False"),
        (",w\n0,0.5\n1,0.25\n", "index=False"),
        ("0\n0.5\n0.25\n0.125\n", "header=False), and if it is data, write 0.0 for its 0"),
        ("0,1\n0.5,1.0\n1e-05,0.25\n", "w.csv:1: this row could be data or a header"),
        ("0\n3\n5\n", "could be data or a header"),
        ("1\n0.2\n0.4\n", "could be data or a header"),
        ("1,2\n0.5,0.1\n", "header=False), and if it is data, write 1.0 for its 1"),
        ("1;2\n0,5;0,1\n", "could be data or a header"),
        ("1,2\n0.5,1\n1,0.1\n", "could be data or a header"),
        ("0,1,2\n7,8,9\n", "could be data or a header"),
        ("\n0\t1\t2\n7\t8\t9\n", "w.csv:2: this row could be data or a header"),
        ("1.0,2\n0.5,0.1\n", ": 1/2 0.5/0.1\n"),
        ("0.0,1,2\n7,8,9\n", ": 0/1/2 7/8/9\n"),
        ("p,q,r\n0,1,2\n7,8,9\n", ": 0/1/2 7/8/9\n"),
        ("1,2,3\n4,5,6\n", ": 1/2/3 4/5/6\n"),
        ("id,w\n0,0.5\n1,0.25\n", "index=False), and if it is data, write 0.0 for its 0"),
        ("id,w\n0.0,0.5\n1,0.25\n", ": 0/0.5 1/0.25\n"),
        ("Unnamed: 0,w\n0,0.5\n1,0.25\n", "index=False"),
        ('w\n0.1\n""\n0.3\n', "w.csv:3: this empty cell"),
        ("0.0\n0.5\n", ": 0 0.5\n"),
        ("0\n0.5\n1\n", ": 0 0.5 1\n"),
        ("5.000000000000000000e-01 2.5e-01\n1.000000000000000056e-01 -2e+00\n", ": 0.5/0.25 0.1/-2\n"),
        ("# w\n  1  2\n  3  4\n# the end\n", ": 1/2 3/4\n"),
        ("0.5 0.25\n0.1\n", "w.csv:2: column 2 is empty"),
        ("1 000\n25 500\n", "group their digits"),
        ("#N/A\n0.5\n", "w.csv:1: '#N/A'"),
        ("w\nnan\n0.5\n", "w.csv:2: 'nan'"),
        ("0.1x\n0.5\n", "w.csv:1: '0.1x'"),
        ("0.1\n0.2\n\n0.4\n", "w.csv:3: this empty row"),
        ("0.1\n####\n0.3\n0.4\n", "w.csv:2: this empty row"),
    ],
)
def test_no_number_of_a_data_file_is_lost(text, result):
    assert result in loaded(text)


def test_the_default_grid_is_in_the_rows():
    assert without_timing(rows("eval mul --length 8")) == without_timing(rows("eval mul --length 8 --grid 16"))


def test_the_summary_says_what_data_was_read():
    Path("t.csv").write_text("title\n0\n0.5\n")
    for command in ("eval", "sweep eval"):
        assert "data table: 2 x 1 numbers, from line 2 of t.csv\n" in run(command, "sng --data table=t.csv").stdout


@pytest.mark.parametrize("job", ["eval mul", "eval mul --rows trial", "sweep eval mul --cost --rows point"])
def test_no_column_of_ours_overwrites_a_users(job):
    names = [name for name in rows(job, "--length 4")[0] if name not in ("a", "b")]
    Path("in.csv").write_text(f"a,b,{','.join(names)}\n1,1{',mine' * len(names)}\n")
    (row,) = rows(job, "--inputs in.csv")
    assert [row[f"in_{name}"] for name in names] == ["mine"] * len(names)
    assert "protect" in names and "mine" not in [row[name] for name in names]


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1"])
def test_a_redirected_file_is_added_to(path):
    shell(f"echo precious > log; {PROGRAM} eval mul --in a=1,b=1 --csv {path} >> log")
    assert Path("log").read_text().startswith("precious\na,b,output,")


def test_flags_without_effect_are_noted():
    assert "without --fault-rate" in run("eval mul --length 1 --fault-model stuck0").stderr
    assert "without --fault-model burst" in run("eval mul --length 1 --fault-rate 0.1 --burst-length 4").stderr


@pytest.mark.parametrize(
    ("script", "flags"),
    [
        ("output('y', sng(input('x')))", "--in x=1.0000000001"),
        ("output('y', sng(1.0000000001))", ""),
        ("output('y', sng(param('p', 1.0000000001, {min = 0, max = 1})))", ""),
        ("output('y', resc(0.5, {coefficients = {0, 1.0000000001}}))", ""),
        ("output('y', bits(1.0000000001))", ""),
        ("output('y', sng(0.5, source('table', {numbers = {1.0000000001}})))", ""),
    ],
)
def test_range_errors_show_the_digits_that_matter(script, flags):
    Path("c.lua").write_text(script)
    assert "1.0000000001" in refusal("eval c.lua", flags)


@pytest.mark.parametrize(
    "place", ["eval {}", "eval mul --data w={}", "eval mul --inputs {}", "filter edges {}", "filter {} p"]
)
def test_a_file_in_the_wrong_place_is_called_what_it_is(place):
    np.save("w.npy", np.ones(3))
    Path("w.json").write_text("[\n0.5,\n0.25\n]")
    Path("w.v").write_text("module top(input a); endmodule")
    Path("p").write_bytes(b"P5 1 1 255 x")
    for name, kind in [("w.npy", "NumPy"), ("w.json", "JSON"), ("w.v", "Verilog")]:
        is_in_its_place = kind == "Verilog" and place.split()[1] == "{}"
        assert is_in_its_place or kind in refusal(place.format(name))


def test_points_outside_a_formulas_domain_get_a_note():
    assert "note" in run("eval div --in a=0.1,b=0.2").stderr
    assert "note" not in run("eval div --in a=0.1,b=0.6").stderr
