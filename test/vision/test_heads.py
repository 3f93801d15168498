import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from vision_memory_ros.vision.backbone import FEATURES
from vision_memory_ros.vision.heads import Heads


def made_up(seed, count):
    random = np.random.default_rng(seed)
    return random.normal(size=(count, FEATURES)).astype(np.float32), random.normal(size=(count, 128, FEATURES)) / 100


def solved(means, sketches, verified):
    return Heads(means, np.arange(len(means)) < verified, np.arange(len(means)), sketches.__getitem__)


@settings(max_examples=5)
@given(st.integers(0, 99), st.integers(1, 6), st.integers(1, 4))
def test_unverified_concepts_change_no_verified_head(seed, verified, others):
    means, sketches = made_up(seed, verified + others)
    alone, among = solved(means[:verified], sketches, verified), solved(means, sketches, verified)
    assert np.array_equal(alone.judges, among.judges[:, :verified])
    assert np.array_equal(alone.own(0), among.own(0))


def test_in_a_crowd_a_concept_s_own_head_responds_less_to_its_own_surroundings():
    means, sketches = made_up(0, 20)
    heads = solved(means, sketches, 20)
    assert np.isclose(means[3] @ heads.own(3), 1)
    assert np.square(sketches[3] @ heads.own(3)).sum() < np.square(sketches[3] @ heads.finders[:, 3]).sum() / 2


def test_a_view_that_is_erased_meanwhile_leaves_a_head_that_still_finds():
    means, sketches = made_up(0, 5)
    sketches = list(sketches)
    heads = solved(means, sketches, 5)
    sketches[2] = None
    assert np.isclose(means[2] @ heads.own(2), 1)
