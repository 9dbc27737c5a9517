"""The location and the keys of cached files."""

import hashlib
import os
from pathlib import Path

import platformdirs


def get_cache_directory() -> Path:
    """Return XCSKIT_CACHE_DIR if it is set, or else the user's cache directory for xcskit."""
    return Path(os.environ.get("XCSKIT_CACHE_DIR") or platformdirs.user_cache_dir("xcskit"))


def compute_digest(*values: object) -> str:
    """Return 32 hexadecimal digits of the SHA-256 hash of the values' reprs."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]
