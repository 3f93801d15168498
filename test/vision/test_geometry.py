import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from vision_memory_ros.records import Box, Solid
from vision_memory_ros.vision.frame import Frame, Intrinsics, Region
from vision_memory_ros.vision.geometry import Transform, locate


def test_a_tilted_card_gets_its_own_axes_and_the_wall_behind_is_left_out():
    mask = cv2.fillPoly(np.zeros((300, 300), np.uint8), [np.int32(cv2.boxPoints(((150, 150), (200, 50), 30)))], 1)
    frame = Frame(np.zeros((300, 300, 3), np.uint8), np.float32(3 - 2 * mask), Intrinsics(1000, 1000, 150, 150))
    bounds = Box(0, 0, 300, 300)
    solid = locate(frame, Region.around(cv2.dilate(mask, np.ones((5, 5))) > 0, bounds, bounds)).solid
    assert solid.centre == pytest.approx((0, 0, 1), abs=0.005)
    assert solid.extent == pytest.approx((0.2, 0.05, 0), abs=0.01)
    assert abs(Rotation.from_quat(solid.orientation).apply([1, 0, 0]) @ [0.866, 0.5, 0]) > 0.99


TURNS = st.tuples(*[st.floats(-4, 4)] * 3).map(Rotation.from_rotvec)
PLACES = st.tuples(*[st.floats(-9, 9)] * 3)


@given(TURNS, TURNS, PLACES, PLACES)
def test_a_transform_agrees_with_scipy(turn, own_turn, move, centre):
    moved = Transform("map", move, tuple(turn.as_quat())).solid(Solid(centre, tuple(own_turn.as_quat()), (1, 2, 3)))
    assert moved.centre == pytest.approx(turn.apply(centre) + move, abs=1e-6)
    assert (Rotation.from_quat(moved.orientation).inv() * turn * own_turn).magnitude() < 1e-4
