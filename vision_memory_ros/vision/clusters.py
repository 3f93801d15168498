"""Ward clustering of neighbouring patches: a tree in which most objects are one node."""

import numpy as np

from vision_memory_ros.kernels import kernel
from vision_memory_ros.vision.backbone import unit

_MIN_PATCHES = 3
_MAX_SHARE = 0.8


class Clusters:
    """A row for each node of the tree that could be an object.

    `members` are boolean grids, `sums` their summed features and `boxes` their x, y, width and height in patches.
    """

    def __init__(self, features: np.ndarray) -> None:
        rows, columns, width = features.shape
        grid = np.arange(rows * columns).reshape(rows, columns)
        edges = np.array([np.r_[grid[:, :-1].ravel(), grid[:-1].ravel()], np.r_[grid[:, 1:].ravel(), grid[1:].ravel()]])
        members, sums, sizes = _ward(np.ascontiguousarray(features.reshape(-1, width)), edges)
        kept = (sizes >= _MIN_PATCHES) & (sizes < _MAX_SHARE * grid.size)
        self.members, self.sums, self.sizes = members[kept].reshape(-1, rows, columns), sums[kept], sizes[kept]
        self._flat = members[kept].astype(np.float32)
        across, down = self.members.any(axis=1), self.members.any(axis=2)
        x, y = across.argmax(axis=1), down.argmax(axis=1)
        self.boxes = np.column_stack([x, y, across.sum(axis=1), down.sum(axis=1)])
        left, right = np.maximum(x - 1, 0), np.minimum(x + self.boxes[:, 2] + 1, columns)
        top, bottom = np.maximum(y - 1, 0), np.minimum(y + self.boxes[:, 3] + 1, rows)
        table = np.pad(features, ((1, 0), (1, 0), (0, 0))).cumsum(axis=0).cumsum(axis=1)
        self._around = table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left] - self.sums

    def contrast(self, columns: slice = slice(None)) -> np.ndarray:
        """The cosine distance, in these features, to the patches just around each cluster."""
        return np.asarray(1 - (unit(self.sums[:, columns]) * unit(self._around[:, columns])).sum(axis=1))

    def total(self, grid: np.ndarray) -> np.ndarray:
        """The sum of `grid` over each cluster."""
        return np.asarray(self._flat @ grid.ravel().astype(np.float32))


@kernel
def _ward(points: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, nodes = len(points), 2 * len(points) - 1
    members, sums = np.zeros((nodes, count), np.bool_), np.zeros((nodes, points.shape[1]), np.float32)
    sizes = np.ones(nodes, np.float32)
    for point in range(count):
        members[point, point], sums[point] = True, points[point]
    # A negative cost is one that has yet to be computed.
    costs, met = np.full(edges.shape[1], -1.0), np.zeros(nodes, np.int64)
    for node in range(count, nodes):
        best = 0
        for edge in range(len(costs)):
            if costs[edge] < 0:
                a, b, distance = edges[0, edge], edges[1, edge], np.float32(0)
                over_a, over_b = np.float32(1) / sizes[a], np.float32(1) / sizes[b]
                for column in range(sums.shape[1]):
                    gap = sums[a, column] * over_a - sums[b, column] * over_b
                    distance += gap * gap
                costs[edge] = distance / (over_a + over_b)
            if costs[edge] < costs[best]:
                best = edge
        a, b = edges[0, best], edges[1, best]
        members[node], sums[node], sizes[node] = members[a] | members[b], sums[a] + sums[b], sizes[a] + sizes[b]
        for edge in range(len(costs)):
            first, second = edges[0, edge], edges[1, edge]
            if first in (a, b) or second in (a, b):
                other = second if first in (a, b) else first
                # An edge inside the new node, or a second one to the same neighbour, is spent.
                spent = other in (a, b) or met[other] == node
                met[other] = node
                edges[0, edge], edges[1, edge], costs[edge] = (-1, -1, np.inf) if spent else (node, other, -1.0)
    return members, sums, sizes
