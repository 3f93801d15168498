import numpy as np

from vision_memory_ros.vision import priors
from vision_memory_ros.vision.backbone import FEATURES, WIDTH, Patches
from vision_memory_ros.vision.segment import holding_hand


def with_hand(where):
    features = np.zeros((12, 12, FEATURES), np.float32)
    features[(*where, slice(WIDTH))] = priors.HAND / (priors.HAND @ priors.HAND)
    return Patches(features, None, None, None)


def test_a_hand_that_reaches_in_is_left_out_but_a_thing_that_looks_like_one_is_not():
    box = np.zeros((12, 12))
    box[3:9, 3:9] = 1
    assert holding_hand(with_hand(np.s_[5:, :5]), box).sum() == 35
    assert not holding_hand(with_hand(np.s_[3:9, 3:8]), box).any()


def test_no_hand_is_seen_in_photographs_without_one(backbone, left, coffee, cat):
    for image in (left, coffee, cat):
        patches = backbone.scan(image, 300)
        assert holding_hand(patches, np.ones(patches.attention.shape)).mean() < 0.01
