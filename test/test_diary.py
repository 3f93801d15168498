"""The real pipeline and store, on a scripted camera and clock."""

import time

import numpy as np
import pytest
from garage import IN_LEFT

from vision_memory_ros.records import Box
from vision_memory_ros.vision.frame import Frame, Intrinsics
from vision_memory_ros.vision.geometry import Transform

BIN = IN_LEFT["red bin"]
HERE, THERE = (80, 60), (330, 250)
FOCAL, WALL = 600.0, 2.0


def scene(left, cat, at=None):
    """The bin, pasted on a wall that has some texture."""
    wall = np.tile(cat[:, :, 1:2], (2, 2, 3))[:400, :800].copy()
    wall = (wall // 2 + 60 + np.random.RandomState(0).randint(0, 50, (100, 200, 1)).repeat(4, 0).repeat(4, 1)).astype(
        np.uint8
    )
    if at:
        wall[Box(*at, *BIN[2:]).slices] = left[BIN.slices]
    return wall


class Watcher:
    def __init__(self, memory):
        self.events, self.now = [], time.monotonic() - 1000
        self.memory, self.live = memory, memory.live(repeatable=True)
        self.diary = memory.diary(self.events.append)

    def watch(self, picture, seconds, pan=0, depth=None, pose=True):
        """`pan` is where the camera is, in pixels. With `depth` it has a pose too."""
        for _ in range(round(seconds * 4)):
            self.now += 0.25
            view, solid = np.s_[:, pan : pan + 480], {}
            if depth is not None:
                moved = Transform("map", (pan / FOCAL * WALL, 0.0, 0.0))
                solid = {
                    "depth": depth[view],
                    "intrinsics": Intrinsics(FOCAL, FOCAL, 240, 200),
                    "pose": lambda at=moved: at,
                }
            self.live.step(Frame(picture[view].copy(), stamp=self.now, frame_id="eye", **solid), self.now)
            self.diary.see([self.live.scene], self.now)

    @property
    def kinds(self):
        return [event.kind for event in self.events]

    @property
    def episodes(self):
        self.diary.hand_off()
        return self.memory.where("bin").episodes[::-1]


@pytest.fixture
def show(left, cat):
    return lambda at=None: scene(left, cat, at)


@pytest.fixture
def watcher(memory, show):
    memory.teach("bin", show(HERE), (*HERE, *BIN[2:]))
    return Watcher(memory)


def depth_with(at=None, metres=WALL):
    depth = np.full((400, 800), WALL + 0.3, np.float32)
    if at:
        depth[Box(*at, *BIN[2:]).slices] = metres
    return depth


def test_a_flicker_is_none_and_a_still_object_is_one_episode(watcher, show):
    watcher.watch(show(HERE), 0.75)
    watcher.watch(show(), 3)
    assert (watcher.kinds, watcher.episodes) == ([], ())
    began = watcher.now + time.time() - time.monotonic()
    watcher.watch(show(HERE), 4)
    for _ in range(3):
        watcher.now += 100
        watcher.watch(show(HERE), 1)
    (only,) = watcher.episodes
    assert (watcher.kinds, only.place, only.verified) == (["appeared"], "eye", True)
    assert (only.since - began, only.until - began) == pytest.approx((1, 307), abs=1.1)
    assert watcher.memory.store.pixels(only.id).startswith(b"\xff\xd8")
    assert watcher.memory.store.read("SELECT count(*) FROM changes WHERE kind = 'episode'") == [(1,)]


def test_before_a_blank_wall_it_is_one_episode_across_an_occlusion(watcher, show):
    alone, box = np.full_like(show(), 128), Box(*HERE, *BIN[2:])
    alone[box.slices] = show(HERE)[box.slices]
    for picture in (alone, alone * 0, alone):
        watcher.watch(picture, 5)
    assert (watcher.kinds, len(watcher.episodes)) == (["appeared", "out_of_view", "appeared"], 1)


def test_before_a_still_camera_it_moves_and_goes(watcher, show):
    for at in (HERE, THERE, None):
        watcher.watch(show(at), 6)
    first, second = watcher.episodes
    assert watcher.kinds == ["appeared", "moved", "gone"]
    assert (second.previous, first.gone, second.gone) == (first.id, True, True)


@pytest.mark.parametrize("has_depth", [False, True])
def test_a_moving_camera_gives_neither_moved_nor_gone(watcher, show, has_depth):
    depth = depth_with(THERE) if has_depth else None
    watcher.watch(show(THERE), 3, 0, depth)
    for pan in range(0, 320, 16):
        watcher.watch(show(THERE), 0.25, pan, depth)
    watcher.watch(show(THERE), 3, 320, depth)
    watcher.watch(show()[::-1], 6, 0, depth_with((0, 0), 1) * 0.3 if has_depth else None)
    watcher.watch(show(THERE), 3, 0, depth)
    assert watcher.kinds == ["appeared", "out_of_view", "appeared"]
    assert len(watcher.episodes) == 1


def test_in_the_fixed_frame_an_occluded_place_is_not_empty_but_a_bare_one_is(watcher, show):
    watcher.watch(show(THERE), 3, 0, depth_with(THERE))
    watcher.watch(show(), 6, 0, depth_with(THERE, 1.0))
    assert watcher.kinds == ["appeared", "out_of_view"]
    watcher.watch(show(), 6, 100, depth_with())
    watcher.watch(show((600, 60)), 4, 300, depth_with((600, 60)))
    assert watcher.kinds[2:] == ["gone", "moved"]
    first, second = watcher.episodes
    assert (first.place, second.position_m[0] - first.position_m[0]) == ("map", pytest.approx(0.9, abs=0.05))


def test_a_corrected_name_leaves_no_episode(watcher, show):
    watcher.watch(show(HERE), 3)
    assert watcher.episodes
    watcher.memory.correct(watcher.live.scene.sightings[0], "crate")
    watcher.watch(show(HERE), 4)
    assert not watcher.episodes and watcher.memory.where("crate").episodes


def test_an_object_that_is_forgotten_and_taught_again_has_a_new_episode(watcher, show):
    watcher.watch(show(HERE), 3)
    (old,) = watcher.episodes
    watcher.memory.review.forget("bin")
    watcher.watch(show(HERE), 3)
    watcher.memory.teach("bin", show(HERE), (*HERE, *BIN[2:]))
    watcher.watch(show(HERE), 5)
    assert [each.id != old.id for each in watcher.episodes] == [True]


def test_context_breaks_a_tie_but_names_nothing_alone(memory, show):
    from stores import episode, see

    for name, camera in (("left twin", "left"), ("right twin", "right")):
        taught = memory.store.current(memory.teach(name, show(HERE), (*HERE, *BIN[2:])).id)
        see(memory, episode(taught, 0, 100, camera, None))

    def named(picture, camera):
        return [each.result for each in memory.recognize(Frame(picture, frame_id=camera)) if each.result.name]

    for camera in ("left", "right"):
        (result,) = named(show(THERE), camera)
        assert (result.name, result.confidence, result.scores["context"]) == (f"{camera} twin", 0.65, 0.875)
    assert not named(show(THERE), "elsewhere") and not named(show(THERE), "") and not named(show(), "left")


def test_a_reminder_is_announced_once_when_it_is_due(memory):
    events = []
    memory.remember("Take the bins out", due=time.time() - 1)
    memory.remember("Call the vet", due=time.time() + 999)
    for _ in range(2):
        memory.diary(events.append).remind()
    assert [(each.kind, each.text, each.verified) for each in events] == [("reminder", "Take the bins out", False)]
