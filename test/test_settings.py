import runpy
from pathlib import Path

import pytest
import yaml

from vision_memory_ros.errors import BadInput
from vision_memory_ros.settings import Settings

ROOT = Path(__file__).parents[1]


def test_the_generated_files_are_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "docs" / "make_settings.py"))["files"]().items():
        assert path.read_text() == text, "run `make settings`"


def test_the_sample_yaml_holds_the_defaults():
    values = yaml.safe_load((ROOT / "config" / "vision_memory.yaml").read_text())["/**"]["ros__parameters"]
    values = {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
    assert Settings.from_names(values) == Settings()


@pytest.mark.parametrize(
    "values",
    [
        {"threshold": 2},
        {"threshold": float("nan")},
        {"threads": 1.5},
        {"admin.enabled": "false"},
        {"seen.weights": [1]},
    ],
)
def test_a_bad_value_is_refused_by_name(values):
    with pytest.raises(BadInput, match=next(iter(values))):
        Settings.from_names(values)
