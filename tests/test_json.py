"""Plan files as people edit them, and reports of awkward values."""

import json

import pytest
from conftest import TOP

HEAT = [TOP / "bench" / "workloads" / "heat2d.cfg", "--set", "grid.points=[96,64]"]
PLAN = (TOP / "tests" / "samples" / "plan-1.json").read_bytes()
READ_PLAN = [*HEAT, "--plan", "plan.json"]


@pytest.mark.parametrize(
    "edited",
    [
        b"\xef\xbb\xbf" + PLAN.replace(b"\n", b"\r\n"),
        PLAN.replace(b"1, 1]", b"1, 1, /* or\n 2 */ ]").replace(b"}]}", b'},], // "one\n} # the end'),
        PLAN.replace(b"AMD EPYC", b'caf\xe9 \\" // ,]').replace(b"[96,", b"[96.0,"),
        PLAN.replace(b' "steps"', b'\xc2\xa0"steps"'),
    ],
    ids=["windows", "comments-and-commas", "latin-1", "no-break-space"],
)
def test_an_edited_plan_means_what_the_clean_one_does(stpipe, edited):
    plans = []
    for text in (PLAN, edited):
        (stpipe.folder / "plan.json").write_bytes(text)
        plans.append(stpipe.json("plan", *READ_PLAN))
    assert plans[0] == plans[1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"rows"', b"rows", "plan.json:5: this is not JSON"),
        (b'"parts"', b'"steps"', "plan.json:2: this is not JSON: duplicate"),
        (b"[96, 1", b"[96, null", "plan.json: groups.cells[1]: expected a whole number"),
        (b'"cells"', b'"cels"', "groups.cels: unknown setting 'cels'; did you mean 'cells'?"),
        (PLAN, b"[1]", "plan.json: expected a JSON object"),
    ],
    ids=["syntax", "twice", "null", "misspelt", "list"],
)
def test_a_fault_in_a_plan_is_placed(stpipe, old, new, message):
    (stpipe.folder / "plan.json").write_bytes(PLAN.replace(old, new))
    assert message in stpipe.error(*READ_PLAN, name="plan", backend="cpu")


def test_predictions_show_few_digits(stpipe):
    numbers = []
    json.loads(stpipe.command("plan", *HEAT, "--json", "--backend", "cpu").stdout, parse_float=numbers.append)
    assert numbers and all(len(number.split("e")[0].replace(".", "").strip("0")) <= 5 for number in numbers)


def test_a_path_that_is_not_utf8_spoils_no_report(stpipe):
    env = {"STPIPE_CACHE": stpipe.folder / "caf\udce9"}
    (stpipe.folder / "plan.json").write_bytes(PLAN)
    assert "/caf?/" in stpipe.json("tune", *READ_PLAN, "--budget", 0.1, env=env)["file"]
