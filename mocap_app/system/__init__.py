"""Files, the cache, signals, plugins and system libraries."""
