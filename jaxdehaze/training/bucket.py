"""A work directory in a bucket. The run works in a local copy, which is sent back at each checkpoint."""

import json
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jaxdehaze.errors import InputError, require
from jaxdehaze.storage import bucket_access, bucket_path

_MANIFEST, _LEASE = "manifest.json", "lease.json"
_LEASE_SECONDS = 90


class Bucket:
    """A bucket cannot rename a folder, so a manifest, written last, says which files belong to the run."""

    def __init__(self, url: str, local: Path) -> None:
        self.local = local
        self._remote = bucket_path(url)
        self._owner = uuid.uuid4().hex
        self._sent: dict[str, int] = {}

    def fetch(self) -> None:
        with bucket_access(self._remote):
            if not (self._remote / _MANIFEST).exists():
                foreign = [path.name for path in self._remote.glob("*.safetensors")]
                require(not foreign, f"{self._remote} has weights but no {_MANIFEST}; choose another --workdir")
                return
            for name in json.loads((self._remote / _MANIFEST).read_bytes()):
                require(self.local in (self.local / name).resolve().parents, f"{_MANIFEST} is damaged")
                (self.local / name).parent.mkdir(parents=True, exist_ok=True)
                (self.local / name).write_bytes((self._remote / name).read_bytes())
        self._sent = self._local_files()

    def send(self) -> None:
        self.hold()
        files = self._local_files()
        with bucket_access(self._remote):
            for name in files.keys() - {name for name, changed in files.items() & self._sent.items()}:
                (self._remote / name).write_bytes((self.local / name).read_bytes())
            (self._remote / _MANIFEST).write_text(json.dumps(sorted(files)))
            for name in self._sent.keys() - files.keys():
                (self._remote / name).unlink(missing_ok=True)
        self._sent = files

    def hold(self) -> None:
        """Takes or renews the lease, which stands in for a lock."""
        lease = self._remote / _LEASE
        with bucket_access(self._remote):
            owner, renewed = json.loads(lease.read_bytes()) if lease.exists() else (self._owner, 0)
            if owner != self._owner and time.time() - renewed < _LEASE_SECONDS:
                raise InputError(
                    f"another process is training in {self._remote}; if it has died, try again in {_LEASE_SECONDS} s"
                )
            lease.write_text(json.dumps([self._owner, time.time()]))

    def release(self) -> None:
        self.hold()
        with bucket_access(self._remote):
            (self._remote / _LEASE).unlink()

    def _local_files(self) -> dict[str, int]:
        paths = (path for path in self.local.rglob("*") if path.is_file() and not path.name.startswith("."))
        return {path.relative_to(self.local).as_posix(): path.stat().st_mtime_ns for path in paths}


@contextmanager
def mirrored(url: str) -> Iterator[Bucket]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(_LEASE_SECONDS / 3):
            with suppress(InputError, OSError):  # the next `send` reports a lasting fault
                bucket.hold()

    with tempfile.TemporaryDirectory() as folder:
        bucket = Bucket(url, Path(folder).resolve())
        bucket.hold()
        renewal = threading.Thread(target=renew, daemon=True)
        renewal.start()
        try:
            bucket.fetch()
            yield bucket
        finally:
            done.set()
            renewal.join()
            with suppress(InputError, OSError):  # the lease runs out by itself
                bucket.release()
