"""Reading, writing and locking files safely."""

import codecs
import fcntl
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from haltwright.model.errors import HaltwrightError

_LARGEST_DOCUMENT = 64 * 2**20


def decode(data: bytes, name: str) -> str:
    """A document's text as editors save it: UTF-8 or, after its mark, UTF-16."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise HaltwrightError(f"{name}, line {line}, is not UTF-8. Save it as UTF-8.") from None


def read_document(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_DOCUMENT + 1)
    except OSError as error:
        raise HaltwrightError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > _LARGEST_DOCUMENT:
        raise HaltwrightError(f"{path} is larger than {_LARGEST_DOCUMENT // 2**20} MB")
    return decode(data, str(path))


def publish(path: Path, text: str) -> None:
    """Write aside and rename, so that a reader never sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(handle, "w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
        os.chmod(draft, 0o644)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Remove a file or a folder, even one that a test or a package manager made read-only."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        os.chmod(path, stat.S_IRWXU)
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    os.chmod(folder, stat.S_IRWXU)
        shutil.rmtree(path, ignore_errors=True)


def try_lock(path: Path, patience: float = 0) -> IO[bytes] | None:
    """Take a lock that lasts until the file is closed or we die. None if someone else has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("ab")
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return file
        except BlockingIOError:
            if time.monotonic() >= deadline:
                file.close()
                return None
            time.sleep(0.02)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock, waiting for it as long as it takes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
