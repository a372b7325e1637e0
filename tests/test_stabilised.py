"""The stabilised methods' own spectral radius, and the error control of rkc2."""

import numpy as np
import pytest

METHODS = ["rkl2", "rkc2"]


def stages_taken(report):
    return 1 + 2 * max(loop["most_iterations"] for loop in report["loops"].values())


def rough_rod(time, **fields):
    rod = {"u": {"initial": "random()", "rate": "laplace(u)", "boundary": "dirichlet(sin(t/99))"}}
    return {"grid": {"points": 24}, "fields": rod | fields, "time": {"steps": 3} | time}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dt", [0.1, 50, 3000])
def test_the_stages_are_the_methods_own_and_just_enough(stpipe, method, dt):
    time = {"method": method, "dt": dt}
    found = stpipe.run(rough_rod(time))
    assert found["u"] == pytest.approx(stpipe.run(rough_rod(time | {"stages": stages_taken(found)}))["u"], abs=1e-10)
    fewest = stpipe.json("check", rough_rod(time | {"spectral_radius": 4}))["stages"]
    assert fewest <= stages_taken(found) <= 1.2 * fewest + 2


def test_the_units_of_a_field_do_not_matter(stpipe):
    time = {"method": "rkc2", "dt": 50}
    fed = {"w": {"rate": "laplace(w) + 1e9*u", "boundary": "neumann(0)"}, "mass": {"axes": [], "rate": "1e9*sum(u)"}}
    assert stages_taken(stpipe.run(rough_rod(time, **fed))) < 1.6 * stages_taken(stpipe.run(rough_rod(time)))


def test_a_diffusivity_that_jumps_within_a_step_is_seen(stpipe):
    field = {"initial": "random()", "rate": "diffuse(t > 2.5 ? 300 : 1, u)", "boundary": "neumann(0)"}
    assert np.abs(stpipe.run(rough_rod({"method": "rkl2", "dt": 1}, u=field))["u"] - 0.5).max() < 0.5


def test_a_step_beyond_all_stages_ends_the_run(stpipe):
    assert "more than 1000 stages" in stpipe.error(rough_rod({"method": "rkl2", "dt": 1e6}), status=3)


@pytest.mark.parametrize("choice", [{}, {"spectral_radius": 4}, {"stages": 12}])
def test_the_error_follows_the_tolerance(stpipe, choice):
    def error(tolerance):
        field = {"initial": "sin(pi*x/24)", "rate": "laplace(u)", "boundary": "dirichlet(0)"}
        time = {"method": "rkc2", "rtol": tolerance, "atol": tolerance, "end": 100, "steps": 999} | choice
        exact = np.sin(np.pi * (np.arange(24) + 0.5) / 24) * np.exp(-400 * np.sin(np.pi / 48) ** 2)
        return np.abs(stpipe.run(rough_rod(time, u=field))["u"] - exact).max()

    loose, tight = error(1e-4), error(1e-7)
    assert loose < 2e-3
    assert 50 < loose / tight < 200
