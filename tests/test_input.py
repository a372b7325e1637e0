"""Files as people save and type them give the clean result, or a message with the cause and the cure."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import TOP

EXAMPLE = (TOP / "examples" / "diffusion-1d.cfg").read_text()
SHORT = ["--set", "time.steps=3"]
SAVED = {
    "crlf": EXAMPLE.replace("\n", "\r\n").encode(),
    "cr": EXAMPLE.replace("\n", "\r").encode(),
    "byte-order mark": EXAMPLE.encode("utf-8-sig"),
    "latin-1 comment": ("# Wärme\n" + EXAMPLE).encode("latin-1"),
    "tabs": re.sub(" +", "\t", EXAMPLE).encode(),
    "no-break spaces": EXAMPLE.replace(" ", "\u00a0").encode(),
    "no spaces": re.sub(" +", "", EXAMPLE).strip().encode(),
}
REFUSED = {
    "save it as UTF-8": EXAMPLE.encode("utf-16"),
    "straight double quotes": re.sub('"(.*?)"', "\u201c\\1\u201d", EXAMPLE).encode(),
    "plain hyphen": (EXAMPLE + "seed = \u22121;").encode(),
    "minus sign": b'fields = { u = { initial = "1 \xe2\x88\x92 2"; }; }; time = { steps = 1; };',
    "decimal point": b"fields = { u = {}; }; time = { dt = 0,5; steps = 1; };",
    "not a comma": b'fields = { u = { initial = "2*0,5"; }; }; time = { steps = 1; };',
}


def write(stpipe, content):
    path = stpipe.folder / "mes données" / "été 1.cfg"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("way", SAVED)
def test_saved_another_way(stpipe, way):
    assert stpipe.run(write(stpipe, SAVED[way]), *SHORT)["u"].tobytes() == stpipe.run(EXAMPLE, *SHORT)["u"].tobytes()


@pytest.mark.parametrize("cure", REFUSED)
def test_typed_another_way(stpipe, cure):
    message = stpipe.error(write(stpipe, REFUSED[cure]))
    assert "été 1.cfg" in message and cure in message


def test_a_locale_with_a_decimal_comma(stpipe):
    if (
        not shutil.which("localedef")
        or subprocess.run(
            ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", stpipe.folder / "de_DE"], check=False
        ).returncode
    ):
        pytest.skip("the sources of locales are not installed")
    # The command never takes up the locale, so this does it as a host program would.
    (stpipe.folder / "take.c").write_text(
        "#include <locale.h>\n#include <stdlib.h>\n__attribute__((constructor)) static void take(void) {"
        "if (!setlocale(LC_NUMERIC, \"de_DE\") || *localeconv()->decimal_point != ',') abort(); }"
    )
    env = {
        "LOCPATH": stpipe.folder,
        "LD_PRELOAD": stpipe.shim(stpipe.folder / "take.c"),
        "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
    }
    found = stpipe.run(
        EXAMPLE, *SHORT, "--set", 'output.file="m.csv"', backend="cpu", env=env | {"STPIPE_CACHE": "cache"}
    )
    assert found["monitors"] == pytest.approx(stpipe.run(EXAMPLE, *SHORT)["monitors"])
    assert len({line.count(",") for line in (stpipe.folder / "m.csv").read_text().splitlines()}) == 1


def with_rate(rate, rest=""):
    frame = "grid = { points = 9; periodic = true; }; time = { dt = 1; steps = 1; };"
    return f'{frame} fields = {{ u = {{ rate = "{rate}"; }}; }}; {rest}'


def doubling(count):
    steps = "".join(f'f{n + 1} = "(a) -> f{n}(sin(a)) + f{n}(cos(a))";' for n in range(count))
    return with_rate(f"f{count}(u)", f'functions = {{ f0 = "(a) -> a"; {steps} }};')


LIMITS = {
    "too large": lambda: "#" * (17 << 20),
    "lists are nested too deeply": lambda: "a = " + "(" * 100,
    "expression is nested too deeply": lambda: with_rate("(" * 300 + "u" + ")" * 300),
    "10,000 settings": lambda: "".join(f"a{n} = 1;" for n in range(500_000)),
    "1,000 includes": lambda: '@include "empty.cfg"\n' * 1001,
    "does a file include itself": lambda: '@include "test.cfg"',
    "operations": lambda: doubling(40),
    "deep": lambda: with_rate("+".join(["u"] * 1_000_000)),
    "1073741824": lambda: with_rate("u[2^31]"),
    "1000": lambda: with_rate("u").replace("dt = 1;", 'dt = 1; method = "rkl2"; stages = 1001;'),
}


@pytest.mark.parametrize("words", LIMITS)
def test_beyond_a_limit(stpipe, words):
    (stpipe.folder / "empty.cfg").touch()
    assert words in stpipe.error(LIMITS[words](), name="check")


def test_an_override_may_be_a_list_of_none_or_of_one(stpipe):
    lists = ["--set", "output=()", "--set", 'grid.periodic=("x")', "--set", "fields.u.initial=(i + 1)"]
    assert stpipe.run(with_rate("0", 'output = { file = "u.csv"; };'), *lists)["u"].tolist() == list(range(1, 10))
    assert not (stpipe.folder / "u.csv").exists()


def test_long_doubles_are_refused_with_the_cure(stpipe):
    np.save(stpipe.folder / "u.npy", np.ones(4, np.longdouble))
    pipeline = {"grid": {"points": 4}, "fields": {"u": {"initial": {"file": "u.npy"}}}, "time": {"steps": 0}}
    assert "astype(float)" in stpipe.error(pipeline)
