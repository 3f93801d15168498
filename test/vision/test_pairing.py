from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st
from messages import header

from vision_memory_ros.vision.messages import stamp_of
from vision_memory_ros.vision.pairing import Pairer


def played(images, depths):
    """Each is (arrival, stamp). Returns each image's stamp, its depth's, and how long it was held."""
    pairer, paired = Pairer(), []
    events = [(*each, pairer.add_image) for each in images] + [(*each, pairer.add_depth) for each in depths]
    for now, stamp, add in [*sorted(events, key=lambda event: event[0]), (99, 0, lambda *_: None)]:
        add(SimpleNamespace(header=header(stamp)), now)
        paired += [(stamp_of(p.image), p.depth and stamp_of(p.depth), now - p.arrived) for p in pairer.ready(now)]
    return paired


FRAMES = [(number / 30, 5 + number / 30) for number in range(90)]


@given(st.floats(-0.15, 0.15))
def test_depth_that_comes_early_or_late_meets_its_own_image(delay):
    paired = played(FRAMES, [(now + delay, stamp) for now, stamp in FRAMES])
    assert len(paired) == len(FRAMES)
    assert all(image == depth for image, depth, _ in paired[6:])


def test_with_no_depth_nothing_is_held_and_when_it_stops_not_for_long():
    assert {(depth, held) for _, depth, held in played(FRAMES, [])} == {(None, 0)}
    paired = played(FRAMES, FRAMES[:30])
    assert [depth for _, depth, _ in paired[32:]] == [None] * 58
    assert max(held for *_, held in paired) < 0.25
    assert {held for *_, held in paired[61:]} == {0}


def test_after_a_loop_no_image_gets_depth_of_another_time():
    looped = FRAMES + [(now + 3, stamp) for now, stamp in FRAMES]
    paired = played(looped, [(now + 0.01, stamp) for now, stamp in looped])
    assert all(depth in (image, None) for image, depth, _ in paired)
    assert sum(depth is None for _, depth, _ in paired) <= 2
