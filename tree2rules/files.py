"""Reading and writing files, with errors that a user can act on."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tree2rules.core.errors import FileError, option
from tree2rules.core.limits import MOST_BYTES, MOST_FILE_BYTES

PathLike = str | os.PathLike[str]


@contextmanager
def file_errors(action: str, path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot {action} {path}: {error.strerror or error}") from None


def read_bytes(path: PathLike) -> bytes:
    """A model, template or export. Tables are read elsewhere, and have no limit."""
    with file_errors("read", path), Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size or MOST_BYTES  # a pipe has none
        content = b"" if size > MOST_FILE_BYTES else file.read(size + 1)
    if size > MOST_FILE_BYTES or len(content) > size:
        raise FileError(
            f"{path} is larger than the limit of {min(size, MOST_FILE_BYTES) // 10**6} MB"
        )
    return content


def read_text(path: PathLike) -> str:
    return decoded(read_bytes(path), path)


def decoded(content: bytes, path: PathLike, encoding: str = "utf-8-sig") -> str:
    """Line ends stay as they are. So does a byte order mark, under plain "utf-8"."""
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(f"{path}:{line}: this is not UTF-8 text. Save it as UTF-8.") from None


def check_writable(path: PathLike, force: bool = False) -> None:
    """So that no long work ends in a file that cannot be written."""
    with file_errors("write", path):
        final = Path(path).resolve()
        if Path(path).exists() and not final.is_file() and not final.is_dir():
            return  # a device or a pipe
        if final.is_dir():
            raise FileError(f"cannot write {path}: it is a folder")
        if not final.parent.is_dir():
            raise FileError(f"cannot write {path}: there is no folder {Path(path).parent}")
        if not os.access(final.parent, os.W_OK):
            raise FileError(f"cannot write {path}: its folder is read-only")
        is_locked = final.exists() and not (
            final.stat().st_mode & 0o222 and os.access(final, os.W_OK)
        )
        if is_locked and not force:
            raise FileError(
                f"{path} is read-only. Make it writable, or replace it with "
                f"{option('force', True)}."
            )


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is written in full."""
    with file_errors("write", path):
        if Path(path).exists() and not Path(path).is_file():  # a device or pipe must stay one
            with Path(path).open("wb") as file:
                yield file
            return
        final = Path(path).resolve()
        draft = final.with_name(f".{os.urandom(8).hex()}.part")
        try:
            with draft.open("xb") as file:
                if final.exists():
                    shutil.copymode(final, draft)
                yield file
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str | bytes) -> None:
    with replacing(path) as file:
        file.write(text.encode() if isinstance(text, str) else text)
