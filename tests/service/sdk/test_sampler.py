"""`greedyq.Sampler`, under dimod's own tests for samplers."""

import subprocess
import sys
import unittest

import dimod
import dimod.testing
import numpy as np
import pytest

import greedyq


@dimod.testing.load_sampler_bqm_tests(greedyq.Sampler)
class TestDimodsOwnCases(unittest.TestCase):
    def test_the_interface(self):
        dimod.testing.assert_sampler_api(greedyq.Sampler())


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_the_samples_are_the_lowest_energies(vartype):
    model = dimod.generators.gnp_random_bqm([("x", at) for at in range(9)], 0.6, vartype, random_state=0)
    found = greedyq.Sampler().sample(model, num_reads=3, work_limit=5000)
    assert found.record.energy == pytest.approx(sorted(dimod.ExactSolver().sample(model).record.energy)[:3])
    assert found.info == {"bound": pytest.approx(found.first.energy), "optimal": True}


def test_it_works_within_a_composite_and_warns_of_another_samplers_option():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning, match="num_sweeps"):
        found = dimod.TruncateComposite(greedyq.Sampler(), 1).sample_ising({"a": 1}, {"ab": 1}, num_sweeps=5)
    assert found.first.sample == {"a": -1, "b": 1}


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_it_starts_from_the_best_initial_state_and_gives_a_read_for_each(vartype):
    model = dimod.BQM(np.random.default_rng(0).normal(size=(100, 100)) * (1 - np.eye(100)), "SPIN")
    model.relabel_variables({at: ("x", at) for at in range(100)}).change_vartype(vartype)
    good = greedyq.Sampler().sample(model, num_reads=None, work_limit=30_000)
    cold = greedyq.Sampler().sample(model, work_limit=1)
    states = dimod.concatenate([cold, good]).change_vartype("SPIN", inplace=False)
    warm = greedyq.Sampler().sample(model, num_reads=None, initial_states=states, work_limit=1)
    assert (len(good), len(warm)) == (1, 2)
    assert warm.first.energy <= good.first.energy < cold.first.energy


@pytest.mark.parametrize(
    "options", [{"num_reads": 0}, {"initial_states": {"a": 1}}, {"initial_states": {"a": 1, "b": 2}}], ids=str
)
def test_a_faulty_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        greedyq.Sampler().sample_ising({}, {"ab": 1}, **options)


def test_dimod_is_optional():
    program = "import sys; sys.modules['dimod'] = None; import greedyq; print('Sampler' in greedyq.__all__)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"


def test_a_constrained_model_is_refused_with_the_way_to_convert_it():
    with pytest.raises(TypeError, match="cqm_to_bqm"):
        greedyq.Sampler().sample(dimod.ConstrainedQuadraticModel())
