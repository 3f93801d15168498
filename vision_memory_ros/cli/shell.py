"""The interactive shell: type an item, and see each layer answer."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from types import SimpleNamespace

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter

from vision_memory_ros.admin import OPERATIONS
from vision_memory_ros.api import LISTS, VisionMemory, description
from vision_memory_ros.cli.common import open_memory
from vision_memory_ros.cli.knowledge import saved_text, size_cm
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.records import Appearance, Layer
from vision_memory_ros.report import answer_text, record_text, step_text

_OPERATIONS = {f":{operation.name.replace('_', '-')}": operation for operation in OPERATIONS}
_HELP = {
    f":list {'|'.join(LISTS)}": "list records",
    ":seed file": "add static facts from JSON, YAML or CSV",
    **{f"{name} {' | '.join(operation.fields)}": operation.summary for name, operation in _OPERATIONS.items()},
    ":help": "show this",
    ":quit": "leave",
}


def shell(arguments: argparse.Namespace) -> int:
    with open_memory(arguments) as memory:
        _Shell(memory).run()
    return 0


class _Shell:
    def __init__(self, memory: VisionMemory) -> None:
        self._memory = memory
        self._read_item: Callable[[str], str] = _ask
        if _is_interactive():
            # History stays in memory: on disk it would outlive `forget`, and keep the secrets that the store refused.
            commands = [*(usage.split()[0] for usage in _HELP), *(f":list {what}" for what in LISTS)]
            completer = WordCompleter(commands, sentence=True)
            self._read_item = PromptSession[str](completer=completer, complete_while_typing=False).prompt

    def run(self) -> None:
        config = self._memory.ai.config
        print(f"Vision Memory. AI: {f'on, {config.model}' if config.enabled else 'off (set OPENROUTER_API_KEY)'}")
        print("Type an item to look it up, or :help.")
        while True:
            try:
                line = self._read_item("> ").strip(" \t\r\ufeff")
                if line in (":quit", ":q"):
                    return
                if line:
                    self._command(line) if line.startswith(":") else self._lookup(line)
            except VisionMemoryError as error:
                print(f"Error: {error}")
            except KeyboardInterrupt:
                print()
            except EOFError:
                return

    def _command(self, line: str) -> None:
        name, _, rest = (part.strip() for part in line.partition(" "))
        if operation := _OPERATIONS.get(name):
            values = [value.strip() for value in rest.split("|", len(operation.fields) - 1)]
            if len(values) != len(operation.fields):
                raise BadInput(f"type {name} {' | '.join(operation.fields)}")
            print(operation.run(self._memory, SimpleNamespace(**dict(zip(operation.fields, values, strict=True))))[1])
        elif name == ":list":
            print("\n".join(map(record_text, self._memory.records(rest))) or "(empty)")
        elif name == ":seed":
            print("Seeded:", self._memory.seed(rest.strip("'\"")))
        elif name == ":help":
            print(*(f"  {usage:<46}{summary}" for usage, summary in _HELP.items()), sep="\n")
        else:
            raise BadInput(f"there is no command {name[:40]!r}; :help lists them")

    def _lookup(self, text: str) -> None:
        """Asks the facts first, so that a description is asked for only when they miss."""
        result = self._memory.lookup(text, local_only=True)
        print(*map(step_text, result.steps[:2]), sep="\n")
        if not result.by_text:
            result = self._memory.lookup(text, _describe())
        print(*map(step_text, result.steps[2:]), answer_text(result), sep="\n")
        can_save = result.layer is Layer.AI and self._memory.store.writable
        if can_save and _field("Save it for review? [y/N] ").lower() in ("y", "yes"):
            print(saved_text(self._memory.save(result)))


def _describe() -> Appearance:
    print("Describe it; Enter skips a field.")
    shape, colour, texture = (_field(f"  {name}: ") for name in ("shape", "colour", "texture"))
    return description(shape, colour, texture, *size_cm(_field("  size in cm, WxH: ")))


def _field(prompt: str) -> str:
    try:
        return _ask(prompt).strip()
    except EOFError:
        return ""


def _ask(prompt: str) -> str:
    if _is_interactive():
        return PromptSession[str]().prompt(prompt)
    try:
        return input(prompt)
    finally:
        # Piped input is not echoed, so the line is ended here.
        print()


def _is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
