"""Sentences as vectors. Nothing here is loaded until a sentence needs it."""
