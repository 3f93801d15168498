"""The commands that move a memory: export, import and sync."""

from __future__ import annotations

import argparse

from vision_memory_ros.cli.common import Commands, open_memory


def register(commands: Commands) -> None:
    commands.add("export", _export, "write the memory, or with --scope a part of it, to a pack", "file")
    commands.add("import", _import, "merge a pack; all of it or none", "file").add_argument(
        "--erase", action="store_true", help="also erase what the pack has erased"
    )
    commands.add("sync", _sync, "exchange changes with VISION_MEMORY_HUB, once")


def _export(arguments: argparse.Namespace) -> None:
    with open_memory(arguments) as memory:
        print(f"Exported {memory.export(arguments.file)} change(s) to {arguments.file}")


def _import(arguments: argparse.Namespace) -> None:
    with open_memory(arguments) as memory:
        print(f"Imported: {memory.import_pack(arguments.file, erase=arguments.erase)}")


def _sync(arguments: argparse.Namespace) -> int:
    with open_memory(arguments) as memory:
        print(f"Synced: {(synced := memory.sync())}")
    return int(synced.refused > 0)
