"""The `vision-memory` command."""
