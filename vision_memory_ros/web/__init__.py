"""The console: one page, and the JSON API beneath it."""
