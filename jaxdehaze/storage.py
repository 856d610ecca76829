"""Where files go, and how they get there whole."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import platformdirs

from jaxdehaze.errors import InputError, install_advice


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. Readers see the old one or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


def is_bucket(location: object) -> bool:
    return isinstance(location, str) and location.startswith("gs://")


def bucket_path(url: str) -> Any:
    from etils import epath

    return epath.Path(url)


@contextmanager
def bucket_access(path: object) -> Iterator[None]:
    """Turns the many exceptions of the libraries under etils into ours."""
    try:
        yield
    except InputError:
        raise
    except ImportError:
        raise InputError(f"{path} {install_advice('gcs')}") from None
    except Exception as error:
        raise OSError(f"cannot use {path}: {type(error).__name__}: {error}") from None


def cache_folder() -> Path:
    return platformdirs.user_cache_path("jaxdehaze", ensure_exists=True)
