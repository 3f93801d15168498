"""How far a new claim is believed, and the tombstones that keep a rejected one from coming back."""

from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import claim_key
from vision_memory_ros.records import Kind, Record, Source, Status

AI_CONFIDENCE = 0.6


def first_status(source: Source, confidence: float) -> Status:
    if source is Source.ADMIN:
        return Status.VERIFIED
    if confidence >= 0.85:
        return Status.UNVERIFIED
    return Status.REQUIRES_REVIEW if confidence >= 0.5 else Status.REJECTED


def tombstone(rejected: Record) -> Record:
    """A fact's holds a digest of the claim. A view's holds nothing: the view itself is the look that is barred."""
    key = claim_key(rejected.title, rejected.content) if rejected.kind is Kind.DYNAMIC else ""
    return Record(Kind.TOMBSTONE, key=key, parent=rejected.id, scope=rejected.scope)


def claim_is_barred(store: Store, lens: Lens, title: str, content: str) -> bool:
    return bool(store.keyed(Kind.TOMBSTONE, claim_key(title, content), lens.scopes))
