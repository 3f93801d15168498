import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vision_memory_ros.vision.clusters import Clusters


@given(st.integers(0, 10**6), st.integers(3, 9), st.integers(3, 9))
def test_clusters_are_connected_nested_and_summed(seed, rows, columns):
    features = np.random.default_rng(seed).random((rows, columns, 4), np.float32)
    clusters = Clusters(features)
    for members, sums, box in zip(clusters.members, clusters.sums, clusters.boxes, strict=True):
        assert cv2.connectedComponents(members.astype(np.uint8), connectivity=4)[0] == 2
        assert cv2.boundingRect(cv2.findNonZero(members.astype(np.uint8))) == tuple(box)
        assert sums == pytest.approx(features[members].sum(axis=0), rel=1e-4)
        shared = clusters.total(members)
        assert ((shared == 0) | (shared == np.minimum(clusters.sizes, members.sum()))).all()


def test_a_patch_of_another_kind_is_the_cluster_of_most_contrast():
    features = np.random.default_rng(0).random((12, 16, 2), np.float32) / 50 + np.float32([1, 0])
    features[3:7, 5:11] = features[3:7, 5:11, ::-1]
    clusters = Clusters(features)
    assert clusters.boxes[clusters.contrast().argmax()].tolist() == [5, 3, 6, 4]
