"""Every setting, once. ROS parameters, the sample YAML and the settings page are all made from this file."""

from __future__ import annotations

import dataclasses
import io
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.records import PARTS

APP = "vision-memory"
_GROUPS = ("admin", "ai", "console", "described", "episodes", "search", "seen", "track")
_ADJUSTABLE = ("threshold", "codes", "target_frame", "search_", "track_", "described_", "seen_")
_CODES = ("qr", "barcode", "aruco_4x4", "aruco_5x5", "aruco_6x6", "aruco_7x7", "apriltag_36h11")


def _setting(default: Any, help: str, low: float | None = None, high: float | None = None) -> Any:
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high})


def _choice(choices: tuple[str, ...], help: str) -> Any:
    """The first is the default."""
    return dataclasses.field(default=choices[0], metadata={"help": f"{', '.join(choices)}. {help}", "choices": choices})


@dataclass
class Settings:
    """Raises BadInput for a value of the wrong type or out of range. `search_max_rate` is `search.max_rate` to ROS."""

    home: str = _setting("", "Folder of the store. Empty: $VISION_MEMORY_HOME, or the user's data folder.")
    model_dir: str = _setting("", "Folder with model.safetensors. Empty: $VISION_MEMORY_MODEL_DIR, or download it.")
    text_model_dir: str = _setting("", "Folder with the text model's two files. Empty: download them on first use.")
    scope: str = _setting("", "A path such as site/room. Writes go there; reads see it and its ancestors.")
    seed_file: str = _setting("", "A seed file that the node applies as it starts. Applying it again changes nothing.")
    cameras: str = _setting("", "Names, such as: head wrist. Each has its own topics, such as head/image. Empty: one.")
    target_frame: str = _setting("", "The TF frame to give positions in. Empty: the camera's own.")
    autostart: bool = _setting(True, "False leaves the node unconfigured, for a lifecycle manager to start.")
    backbone: str = _choice(("dinov2-small", "none"), "With none, objects need depth, a box or a plain background.")
    provider: str = _choice(("auto", "tensorrt", "cuda", "cpu"), "Where the model runs; auto is the first that works.")
    threads: int = _setting(0, "Threads for the model. 0: one a core, at most 4.", 0, 64)
    threshold: float = _setting(0.65, "Least score that names an object. Lower gives more wrong names.", 0.0, 1.0)
    codes: str = _setting("qr barcode aruco_4x4", f"The codes to read, of: {' '.join(_CODES)}.")
    search_patches: int = _setting(768, "Patches a frame. More finds smaller objects, more slowly.", 100, 4000)
    search_max_objects: int = _setting(10, "Most objects in a frame; verifying each costs a small model pass.", 1, 100)
    search_max_rate: float = _setting(2.0, "Most searches a second. Higher names new objects sooner.", 0.1, 100.0)
    search_min_rate: float = _setting(0.25, "Searches a second while nothing moves.", 0.01, 100.0)
    track_recheck_rate: float = _setting(6.0, "Most looks a second at named objects that move.", 0.1, 100.0)
    track_coast_seconds: float = _setting(1.0, "How long a track lasts once searches stop finding it.", 0.0, 60.0)
    episodes_record: str = _choice(("auto", "always", "never"), "With auto, not on sim time, which may be a replay.")
    episodes_frame: str = _setting(
        "", "A TF frame that stands still. Empty: target_frame, unless it starts with base_."
    )
    disk_budget_mb: int = _setting(2000, "Compaction drops old thumbnails and episodes to stay in it.", 1, 10_000_000)
    salience_file: str = _setting("", "Your copy of config/salience.csv, the sentences that `remember` goes by.")
    console_enabled: bool = _setting(False, "Serve the console on loopback, and print its address.")
    console_port: int = _setting(8765, "The console's port. 0: any that is free.", 0, 65535)
    admin_enabled: bool = _setting(True, "False removes the services that write, and lookups learn nothing.")
    ai_auto: bool = _setting(False, "Send the crop of each stable unknown object to the AI, unasked.")
    ai_extract: bool = _setting(False, "Send a statement that the rules cannot read to the AI, to find its subject.")
    ai_per_minute: int = _setting(4, "Most unasked AI questions in any minute.", 0, 600)
    ai_per_day: int = _setting(200, "Most unasked AI questions in any 24 hours.", 0, 100_000)
    ai_timeout: float = _setting(20.0, "Seconds for one AI question, retries included.", 0.1, 300.0)
    described_weights: tuple[float, ...] = _setting(
        (0.2, 0.15, 0.15, 0.15, 0.15, 0.1, 0.1), f"For a description: {', '.join(PARTS)}.", 0.0, 1.0
    )
    described_veto: bool = _setting(True, "A part that conflicts stops a described concept from answering.")
    seen_weights: tuple[float, ...] = _setting(
        (0.031, 0.278, 0.093, 0.185, 0.009, 0.019, 0.385), f"For a camera object: {', '.join(PARTS)}.", 0.0, 1.0
    )

    def __post_init__(self) -> None:
        for option in options():
            option.check(getattr(self, option.attribute))
        if stray := set(self.codes.split()) - set(_CODES):
            raise BadInput(f"codes is a list with spaces between, of {', '.join(_CODES)}; not {min(stray)[:40]!r}")
        names = self.cameras.split()
        if len(set(names)) < len(names) or not all(name.isascii() and name.isidentifier() for name in names):
            raise BadInput("cameras is a list of different names with spaces between, each of letters, digits and _")

    def adjust(self, values: Mapping[str, Any]) -> None:
        """Changes settings that are in use, by their dotted names: all of them, or none."""
        adjustable = {option.name: option.attribute for option in options() if option.adjustable}
        if fixed := set(values) - set(adjustable):
            raise BadInput(f"{min(fixed)} cannot be changed while running")
        vars(self).update(vars(dataclasses.replace(self, **{adjustable[name]: values[name] for name in values})))

    @property
    def scoring(self) -> tuple[object, ...]:
        """What a cache of scored looks depends on."""
        return self.threshold, self.described_veto, *self.described_weights, *self.seen_weights

    @classmethod
    def from_names(cls, values: Mapping[str, Any]) -> Settings:
        """Makes settings from dotted names, as ROS spells them."""
        return cls(**{name.replace(".", "_"): value for name, value in values.items()})

    @property
    def thread_count(self) -> int:
        return self.threads or min(os.cpu_count() or 1, 4)

    @property
    def home_path(self) -> Path:
        return Path(self.home or os.environ.get("VISION_MEMORY_HOME") or platformdirs.user_data_dir(APP)).expanduser()

    @property
    def fixed_frame(self) -> str:
        """By REP 105, base_link and its like move with the robot."""
        target = self.target_frame.lstrip("/")
        return self.episodes_frame.lstrip("/") or ("" if target.rpartition("/")[2].startswith("base_") else target)

    def variable(self, name: str) -> str:
        """From the environment, or else `.env` in the store's folder. Set but empty in the environment means off."""
        path = self.home_path / ".env"
        if name in os.environ or not path.is_file():
            return os.environ.get(name, "").strip()
        from dotenv import dotenv_values

        try:
            text = path.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise VisionMemoryError(f"{path} is not UTF-8 text; save it again as UTF-8") from None
        value = dotenv_values(stream=io.StringIO(text), interpolate=False).get(name)
        if value is None and re.search(rf"^[^#\n]*\b{name}\b", text, re.I | re.M):
            raise VisionMemoryError(f"{path} has a line that cannot be read; write it as {name}=VALUE")
        # A word processor curls the quotes.
        return (value or "").strip().strip("“”")

    @property
    def model_path(self) -> Path | None:
        folder = self.model_dir or os.environ.get("VISION_MEMORY_MODEL_DIR")
        return Path(folder).expanduser() if folder else None


def cache_path() -> Path:
    """Where everything that can be made again is kept: the model, and compiled kernels."""
    return Path(os.environ.get("VISION_MEMORY_CACHE") or platformdirs.user_cache_dir(APP)).expanduser()


@dataclass(frozen=True)
class Option:
    """The description of one setting."""

    attribute: str
    default: Any
    help: str
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        group, _, rest = self.attribute.partition("_")
        return f"{group}.{rest}" if group in _GROUPS else self.attribute

    @property
    def adjustable(self) -> bool:
        """Whether it can be changed while running."""
        return self.attribute.startswith(_ADJUSTABLE)

    def check(self, value: Any) -> None:
        if isinstance(self.default, tuple):
            numbers = [each for each in value if isinstance(each, int | float)] if isinstance(value, Iterable) else []
            if len(numbers) != len(self.default) or len(value) != len(numbers) or not sum(numbers) > 0:
                raise BadInput(f"{self.name} needs {len(self.default)} numbers, not all 0")
        elif isinstance(value, (int, float) if isinstance(self.default, float) else type(self.default)):
            numbers = [value]
        else:
            raise BadInput(f"{self.name} must be of type {type(self.default).__name__}, not {value!r}")
        if self.choices and value not in self.choices:
            raise BadInput(f"{self.name} must be one of {', '.join(self.choices)}, not {value[:40]!r}")
        if self.low is not None and not all(self.low <= number <= (self.high or math.inf) for number in numbers):
            raise BadInput(f"{self.name} must be from {self.low} to {self.high}, not {value}")


def options() -> Iterator[Option]:
    for field in dataclasses.fields(Settings):
        yield Option(field.name, field.default, **field.metadata)
