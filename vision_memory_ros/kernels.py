"""The one way that Numba kernels are compiled here."""

import numba

from vision_memory_ros.settings import cache_path

# Next to the source, Numba's default, is read-only on an installed robot.
numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(cache_path() / "numba")

# Serial and without the GIL: Numba's parallel kernels abort when two threads call them.
kernel = numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
