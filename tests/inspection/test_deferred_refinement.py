"""APP's corrections are kept with the take, and after an edit it runs only on what changed."""

from dataclasses import replace

import numpy as np
import pytest

import mocap_app
from mocap_app import pipeline
from mocap_app.edits import Rename, SwapSides
from mocap_app.errors import MocapError

EDITS = (SwapSides(1, 0, 30),)


def stages_of(work):
    stages = set()
    return work(lambda stage, done, total: stages.add(stage)), stages


def test_a_quick_pass_and_a_later_refinement_give_what_a_fresh_run_does(take):
    quick, stages = stages_of(lambda progress: pipeline.revise(take, take.settings, EDITS, progress, refine=False))
    assert quick.behind
    assert "Refining" not in stages
    caught_up = pipeline.revise(quick, take.settings, EDITS)
    fresh = pipeline.revise(replace(take, refinement=None), take.settings, EDITS)
    assert not caught_up.behind
    np.testing.assert_allclose(caught_up.people[0].positions, fresh.people[0].positions, atol=1e-4)
    assert abs(quick.people[0].positions - fresh.people[0].positions).max() > 0.005


def test_an_edit_that_moves_nothing_needs_no_refinement(take):
    renamed, stages = stages_of(lambda progress: pipeline.revise(take, take.settings, [Rename(1, "A")], progress))
    assert "Refining" not in stages
    np.testing.assert_array_equal(renamed.refinement.shifts, take.refinement.shifts)


def test_a_project_that_was_saved_before_its_refinement_is_refined_on_opening(take, tmp_path):
    pipeline.revise(take, take.settings, EDITS, refine=False).export(path := tmp_path / "behind.mocap")
    assert not mocap_app.capture(path).behind


def test_the_stride(take):
    assert len(pipeline.revise(take, replace(take.settings, stride=10), ()).refinement.frames) == 3
    for stride in (0, 31, 2.5, None):
        with pytest.raises(MocapError, match="stride must be"):
            pipeline.revise(take, replace(take.settings, stride=stride), ())
