"""Helpers for tests that compare stores, or fill them."""

from vision_memory_ros.memory.episodes import describing
from vision_memory_ros.records import Kind, Place, Record, Source

THUMBNAIL = b"\xff\xd8" + bytes(4000)


def state(memory):
    """Every current record, and every picture."""
    return {each.id: each for kind in Kind for each in memory.store.select(kind, None)}, dict(
        memory.store.read("SELECT record, data FROM pixels")
    )


def on_disk(memory, text):
    return any(text.encode() in path.read_bytes() for path in memory.store.path.parent.glob("memory.db*"))


def episode(subject, since, until, frame="map", position=(1.0, 1.0, 0.5), near=()):
    extra = describing(Place(frame, position, bool(position)), near, "", subject.id)
    return Record(Kind.EPISODE, parent=subject.id, source=Source.CAMERA, valid_from=since, valid_to=until, extra=extra)


def see(memory, *episodes):
    return memory.store.put(episodes, "see", {each.id: THUMBNAIL for each in episodes})


def concept(memory, name, source=Source.ADMIN, colour="red"):
    """One that is only described, which needs no model."""
    from vision_memory_ros.api import description

    return memory._concepts.learn(name, description("round", colour), None, source).concept
