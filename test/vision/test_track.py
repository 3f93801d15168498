import numpy as np
import pytest

from vision_memory_ros.records import Appearance, Box, Layer, Result, SeenObject
from vision_memory_ros.vision.track import Sighting, Tracker

BOX = Box(300, 200, 80, 60)


def sighting(name, confidence=0.8, box=BOX, **fields):
    result = Result(layer=Layer.CONCEPTUAL if name else Layer.NONE, name=name, confidence=confidence, **fields)
    return Sighting(SeenObject(result, box, Appearance()), None)


@pytest.fixture
def search(left):
    """Runs one search a tenth of a second on a still scene, and returns each track's id, name and state."""
    tracker, clock = Tracker(coast_seconds=0.35), iter(np.arange(0, 100, 0.1))

    def search(*objects, doubtful=(), fresh=False):
        now = next(clock)
        tracker.move(left, now)
        tracker.mark()
        tracker.absorb(objects, doubtful, now, fresh=fresh)
        return [(track.id, track.result.name, track.state) for track in tracker.tracks]

    return search


def test_a_track_is_confirmed_coasts_and_ends(search):
    assert search(sighting("mug")) == [(1, "mug", "tentative")]
    assert search(sighting("mug")) == [(1, "mug", "confirmed")]
    assert [search() for _ in range(5)] == [[(1, "mug", "coasting")]] * 4 + [[]]


def test_a_single_sighting_does_not_coast(search):
    search(sighting("mug"))
    assert search() == []


def test_a_name_does_not_flicker_but_does_give_way(search):
    for _ in range(4):
        search(sighting("mug"))
    assert [search(sighting(name))[0][1] for name in ("cup", "mug", "cup", "cup", "cup")][:2] == ["mug", "mug"]
    assert search(sighting("cup")) == [(1, "cup", "confirmed")]


def test_a_changed_memory_drops_old_names_at_once(search):
    for _ in range(4):
        search(sighting("mug"))
    assert [name for _, name, _ in search(sighting("", 0), fresh=True)] == [""]


def test_two_copies_keep_their_own_ids(search):
    pair = sighting("mug"), sighting("mug", box=Box(390, 200, 80, 60))
    search(*pair)
    assert search(pair[1]) == [(2, "mug", "confirmed")]


def test_a_recheck_is_for_what_moved_and_says_nothing_of_the_rest(left):
    tracker, moved = Tracker(0.1), left.copy()
    moved[BOX.slices] = moved[BOX.slices][::-1]
    tracker.move(left, 0)
    tracker.mark()
    tracker.absorb([sighting("mug", 0.95), sighting("cup", 0.95, Box(20, 20, 50, 50))], [], 0, fresh=False)
    assert tracker.unsettled == []
    tracker.move(moved, 1)
    assert [track.result.name for track in tracker.unsettled] == ["mug"]
    tracker.mark(tracker.unsettled)
    tracker.absorb([], [], 1, fresh=False)
    assert [(track.result.name, track.state) for track in tracker.tracks] == [("cup", "confirmed")]
    assert tracker.scene_changed


@pytest.mark.parametrize("frames", [5, 30])
def test_a_slow_searchs_box_is_carried_to_the_current_frame(left, frames):
    tracker = Tracker(1.0)
    tracker.move(left[:480, :640], 0)
    tracker.mark()
    for step in range(1, frames + 1):
        tracker.move(left[:480, 2 * step : 640 + 2 * step], step / 30)
    tracker.absorb([sighting("mug")], [], frames / 30, fresh=False)
    assert tracker.sighting(tracker.tracks[0]).seen.box == pytest.approx(BOX._replace(x=BOX.x - 2 * frames), abs=2)
