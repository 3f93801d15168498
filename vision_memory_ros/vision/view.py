"""A view: the pixels kept of a taught object. Everything else known of its look is computed from them."""

from __future__ import annotations

import io
import math
import zipfile
from dataclasses import dataclass

import cv2
import numpy as np

from vision_memory_ros.errors import BadInput
from vision_memory_ros.records import Box
from vision_memory_ros.vision.backbone import resized
from vision_memory_ros.vision.decode import decode_file
from vision_memory_ros.vision.frame import MIN_SIDE, Frame, Intrinsics, Region

# The margin, in lengths of the object, shows the search what the object is not.
_MARGIN = 1.5
_OBJECT_SIDE = 256
_MAX_SIDE = 1024
_MAX_UNPACKED_BYTES = 32 << 20
_QUALITY = 95


@dataclass(frozen=True)
class View:
    frame: Frame
    region: Region

    def pack(self) -> bytes:
        """The stored form: an .npz of `jpeg`, `box` and `mask`, with `depth` in metres and `intrinsics` if known."""
        box = self.region.box
        kept = box.grown(max(round(max(box[2:]) * _MARGIN), MIN_SIDE)).shared(self.frame.bounds)
        scale = min(
            1.0, max(min(_OBJECT_SIDE / math.sqrt(box.area), _MAX_SIDE / max(kept[2:])), MIN_SIDE / min(kept[2:]))
        )
        image = resized(self.frame.image[kept.slices], kept.width * scale, kept.height * scale)
        height, width = image.shape[:2]
        box = box._replace(x=box.x - kept.x, y=box.y - kept.y).scaled(scale, scale)
        box = box._replace(x=min(box.x, width - box.width), y=min(box.y, height - box.height))
        arrays = {"jpeg": _jpeg(image), "box": np.array(box), "mask": self.region.mask_at(box.width, box.height)}
        if self.frame.depth is not None and self.frame.intrinsics:
            fx, fy, cx, cy = self.frame.intrinsics
            arrays["depth"] = cv2.resize(
                self.frame.depth[kept.slices], (width, height), interpolation=cv2.INTER_NEAREST
            )
            arrays["intrinsics"] = np.array([fx, fy, cx - kept.x, cy - kept.y]) * scale
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
        return buffer.getvalue()

    @classmethod
    def unpack(cls, data: bytes) -> View:
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        intrinsics = Intrinsics(*arrays["intrinsics"].tolist()) if "intrinsics" in arrays else None
        frame = Frame(decode_file(arrays["jpeg"], cv2.IMREAD_COLOR, "a view"), arrays.get("depth"), intrinsics)
        return cls(frame, Region(Box(*arrays["box"].tolist()), arrays["mask"]))

    @classmethod
    def check(cls, data: bytes) -> None:
        """Raises BadInput unless this is what `pack` makes. A view that cannot be read would stop every search."""
        try:
            if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MAX_UNPACKED_BYTES:
                raise ValueError
            view = cls.unpack(data)
            box, mask, depth = view.region.box, view.region.mask, view.frame.depth
            fits = all(type(each) is int for each in box) and box.area and box.shared(view.frame.bounds) == box
            is_sound = fits and mask.dtype == np.uint8 and mask.shape == (box.height, box.width)
        except Exception:  # zipfile, NumPy and OpenCV each have errors of their own
            is_sound = False
        if not (is_sound and (depth is None or depth.dtype in (np.float32, np.float64))):
            raise BadInput("a view's picture is damaged")

    def crop(self, longest: int = 512, quality: int = _QUALITY) -> bytes:
        """A JPEG of the object's box alone."""
        return preview(self.frame.image[self.region.box.slices], longest, quality)


def preview(image: np.ndarray, longest: int, quality: int) -> bytes:
    """A JPEG with no side over `longest`."""
    scale = min(1.0, longest / max(image.shape[:2]))
    return _jpeg(resized(image, image.shape[1] * scale, image.shape[0] * scale), quality).tobytes()


def _jpeg(image: np.ndarray, quality: int = _QUALITY) -> np.ndarray:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].ravel()
