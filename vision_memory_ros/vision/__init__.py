"""From pixels to objects. Images are uint8 arrays in OpenCV's BGR order."""

import os

MAX_PIXELS = 64_000_000

# OpenCV reads this as it loads, and then refuses a larger picture from its header alone.
os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_PIXELS))
