import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vision_memory_ros.memory.concepts import description
from vision_memory_ros.memory.scorer import Look, Profile
from vision_memory_ros.settings import Settings
from vision_memory_ros.vision.backbone import unit

DESCRIBED, SEEN = Profile.described(Settings()), Profile.seen(Settings())
WORD, SIDE = st.sampled_from(["", "red", "round"]), st.floats(0.1, 500)
LOOKS = st.builds(description, WORD, WORD, WORD, SIDE, SIDE).map(Look.described)


@pytest.mark.parametrize(
    ("words", "total", "vetoed"),
    [
        (("round", "white", "smooth", 21, 21), 0.873, False),
        (("round", "white", "smooth", 4, 4), 0.75, True),
        (("round", "", "smooth", 22, 22), 0.75, False),
        (("round", "red", "smooth", 22, 22), 0.75, True),
        (("round", "white", "smooth"), 0.6, False),
    ],
)
def test_descriptions_against_a_football(words, total, vetoed):
    football = Look.stacked([Look.described(description("round", "white", "smooth", 22, 22))])
    scores = DESCRIBED.score(Look.described(description(*words)), football)
    assert (round(scores.totals[0], 3), scores.vetoed[0]) == (total, vetoed)


@given(LOOKS, LOOKS)
def test_symmetric_bounded_and_best_against_itself(first, second):
    itself, other = DESCRIBED.score(first, Look.stacked([first, second])).totals
    assert 0 <= other <= itself <= 1
    assert other == pytest.approx(DESCRIBED.score(second, Look.stacked([first])).totals[0])


@given(st.integers(0, 2**32 - 1), st.booleans())
def test_seen_scores_agree_with_numpy_and_renormalise(seed, has_size):
    random = np.random.default_rng(seed)
    ours, theirs = ([unit(random.random(length)) for length in (6, 400, 20, 384)] for _ in range(2))
    looks = [Look.of([v[0], v[1], 0.2 * has_size, v[2], 1.5, 0.0, v[3]]) for v in (ours, theirs)]
    evidence, shares = random.random((1, 7), np.float32), np.array(SEEN.evidence_shares)
    shape, colour, texture, semantic = (a @ b for a, b in zip(ours, theirs, strict=True))
    parts = (1 - shares) * [shape, colour, 1, texture, 1, 0, semantic] + shares * evidence[0]
    expected = np.average(parts, weights=np.multiply(SEEN.weights, [1, 1, has_size, 1, 1, 0, 1]))
    assert SEEN.score(looks[0], Look.stacked(looks[1:]), evidence).totals[0] == pytest.approx(expected, abs=0.01)
