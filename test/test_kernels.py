import os
import subprocess
import sys
from pathlib import Path

import vision_memory_ros

FROM_THREADS = """
from concurrent.futures import ThreadPoolExecutor
from vision_memory_ros.api import Settings, description
from vision_memory_ros.memory.scorer import Look, Profile
look, profile = Look.described(description("round")), Profile.described(Settings())
stored = Look.stacked([look] * 5000)
print(len(set(ThreadPoolExecutor(4).map(lambda _: profile.score(look, stored).totals.sum(), range(200)))))
"""


def test_kernels_run_from_many_threads_and_write_nothing_beside_the_source(tmp_path):
    environment = {**os.environ, "VISION_MEMORY_CACHE": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    assert subprocess.check_output([sys.executable, "-c", FROM_THREADS], env=environment, text=True) == "1\n"
    assert list(tmp_path.rglob("*.nbi"))
    assert not list(Path(vision_memory_ros.__file__).parent.rglob("*.nbi"))
