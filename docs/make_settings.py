"""Writes the sample YAML and the settings page from settings.py. A test checks that they are up to date."""

import json
from pathlib import Path

from vision_memory_ros.settings import Option, options

ROOT = Path(__file__).parents[1]
INTRODUCTION = """# Settings

Set these as ROS parameters (see [config/vision_memory.yaml](../config/vision_memory.yaml)), with `--set NAME=VALUE` on
the command line, or as `Settings(search_max_rate=5)` in Python. Those marked * can be changed on a running node
with `ros2 param set`, unless `admin.enabled` is false.

| Name | Default | Range | |
|---|---|---|---|
"""
ENVIRONMENT = """
## Environment

| Variable | |
|---|---|
| `VISION_MEMORY_HOME` | The store's folder. Default: `~/.local/share/vision-memory`. |
| `VISION_MEMORY_CACHE` | The models and compiled kernels. Default: `~/.cache/vision-memory`. Safe to delete. |
| `VISION_MEMORY_MODEL_DIR` | A folder with `model.safetensors`, instead of the download. |
| `HF_ENDPOINT` | A mirror of the model hub. |
| `OPENROUTER_API_KEY`, `OPENROUTER_MODEL`, `OPENROUTER_BASE_URL` | [The AI fallback](ai.md). |
| `VISION_MEMORY_HUB` | [The fleet's hub](fleet.md#a-hub). |
| `VISION_MEMORY_TOKEN` | [The console's token](console.md#access). |

The last three rows are also read from `.env` in the store's folder, which is UTF-8 with a `NAME=VALUE` on each line.
"""


def limits(option: Option) -> str:
    return "" if option.low is None else f"{option.low:g} to {option.high:g}"


def files() -> dict[Path, str]:
    yaml = "# Every setting at its default. Copy this file, edit it, and launch with config:=PATH.\n"
    yaml += "/**:\n  ros__parameters:\n"
    page = INTRODUCTION
    for option in options():
        default = json.dumps(option.default)
        comment = f"{option.help} From {limits(option)}." if limits(option) else option.help
        yaml += f"    # {comment}\n    {option.name}: {default}\n"
        page += f"| `{option.name}`{' *' * option.adjustable} | `{default}` | {limits(option)} | {option.help} |\n"
    return {ROOT / "config" / "vision_memory.yaml": yaml, ROOT / "docs" / "settings.md": page + ENVIRONMENT}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
