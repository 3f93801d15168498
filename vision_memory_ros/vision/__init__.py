"""From pixels to objects. Images are uint8 arrays in OpenCV's BGR order."""
