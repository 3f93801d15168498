import time

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.memory.budget import spend


def test_both_limits_hold_across_restarts(monkeypatch):
    start = time.time()

    def spent(seconds):
        monkeypatch.setattr(time, "time", lambda: start + seconds)
        return spend(VisionMemory().store, per_minute=2, per_day=3)

    assert [spent(at) for at in (0, 1, 2, 62, 200, 24 * 3600 + 0.5)] == [True, True, False, True, False, True]
    assert not spent(-(10**8)), "a clock set back gives no fresh budget"
