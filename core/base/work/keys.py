"""Names for results, which change whenever anything that went into a result does."""

from __future__ import annotations

import hashlib
import json
from functools import cache, lru_cache
from pathlib import Path

from ...common.locations import RESOURCES, ROOT

_SAMPLED_BYTES = 2**16


def key_for(*inputs: object) -> str:
    return _digest(json.dumps([_our_code(), *inputs], default=str, sort_keys=True).encode())


def footage_key(path: Path) -> str:
    digest = footage_digest(path)
    # One that cannot be read is reported when its picture is wanted.
    return f"{digest} {path.stat().st_mtime_ns}" if digest else f"unreadable {path}"


def footage_digest(path: Path) -> str | None:
    """Of its size and both ends. Reading all of a day's video would take longer than mapping it."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            head = file.read(_SAMPLED_BYTES)
            file.seek(max(size - _SAMPLED_BYTES, 0))
            return _digest(b"%d " % size + head + file.read())
    except OSError:
        return None


def content_key(path: Path) -> str:
    if not path.is_file():
        return f"missing {path}"
    status = path.stat()
    return _content_key(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=32)
def _content_key(path: Path, *_state: int) -> str:
    return _digest(path.read_bytes())


@cache
def _our_code() -> str:
    files = [*(ROOT / "core").rglob("*.py"), *RESOURCES.glob("*.json"), *RESOURCES.glob("*.csv")]
    return _digest(b"".join(path.read_bytes() for path in sorted(files)))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
