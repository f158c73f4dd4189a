"""Captures footage on the workers of a Dask cluster, which need share no disk with this machine.

A worker asks for its clip chunk by chunk when it starts on it. So no machine holds a whole clip in memory, and when
a worker dies and Dask hands its task to another, that one just asks again. What comes back is the Take.
"""

import tempfile
import threading
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from distributed import Client, Event, Future, Queue, get_client, get_worker

from mocap_app import pipeline
from mocap_app.batch.dependencies import CHUNK, code_digest, source_files, weights_files
from mocap_app.errors import Cancelled, MocapError
from mocap_app.formats import project
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.take import Take

TIMEOUT = 300
"""Seconds for which a worker waits for a chunk."""
POLL_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class RemoteCapture:
    source: Path
    settings: Settings
    future: Future

    def take(self) -> Take:
        """As if it had been captured here."""
        try:
            take = self.future.result()
        except MocapError as error:
            raise MocapError(f"{self.source}: {error}") from error
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise MocapError(f"{self.source}: failed on the cluster: {cause}") from error
        return project.relink(replace(take, settings=self.settings), self.source.absolute())


class Cluster(AbstractContextManager["Cluster"]):
    def __init__(self, address: str) -> None:
        if not address:
            raise MocapError("the scheduler's address is empty")
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise MocapError(f"{address}: no Dask scheduler answers there") from error
        self._name = f"mocap-{uuid.uuid4().hex}"
        self._requests = Queue(self._name, self._client)
        self._replies: dict[str, Queue] = {}
        self._offered: list[Path] = []
        """The only files that a worker can ask for, which it does by their index in this list."""
        self._closing = threading.Event()
        self._server = threading.Thread(target=self._serve, name="footage for the cluster")
        self._server.start()

    def send(self, source: Path, settings: Settings) -> RemoteCapture:
        name = source.resolve().name if source.is_dir() else source.name
        files = {f"{name}/{file.name}" if source.is_dir() else name: file for file in source_files(source)}
        models = weights_files(settings.model)
        files = {f"clip/{path}": file for path, file in files.items()} | {f"model/{file.name}": file for file in models}
        numbers = {path: number for number, path in enumerate(files, len(self._offered))}
        self._offered += files.values()
        task = _Task(self._name, code_digest(), numbers, name, models[0].name if models else None, settings)
        return RemoteCapture(source, settings, self._client.submit(task.run, key=f"capture-{uuid.uuid4().hex}"))

    def as_finished(self, captures: Collection[RemoteCapture], progress: Progress) -> Iterator[RemoteCapture]:
        waiting, total = list(captures), len(captures)
        while waiting:
            progress("Waiting for the cluster", total - len(waiting), total)
            if finished := next((capture for capture in waiting if capture.future.done()), None):
                waiting.remove(finished)
                yield finished
            else:
                time.sleep(POLL_SECONDS)

    def _serve(self) -> None:
        """It polls, since the scheduler logs every wait that times out as an error."""
        while not self._closing.wait(POLL_SECONDS):
            with suppress(Exception):  # A lost scheduler is reported by `RemoteCapture.take`.
                for reply, number, offset in self._requests.get(batch=True):
                    if reply not in self._replies:
                        self._replies[reply] = Queue(reply, self._client)
                    self._replies[reply].put(self._read_chunk(number, offset))

    def _read_chunk(self, number: int, offset: int) -> bytes | str:
        """Text says why there is none."""
        try:
            with self._offered[number].open("rb") as file:
                file.seek(offset)
                return file.read(CHUNK)
        except OSError as error:
            return f"cannot be read: {error.strerror}"

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._server.join()
        with closing(self._client), suppress(OSError):
            if self._client.status == "running":
                Event(self._name, self._client).set()
                for queue in (self._requests, *self._replies.values()):
                    queue.get(batch=True)  # A chunk that a dead worker asked for would stay with the scheduler.
                    queue.close()


@dataclass(frozen=True)
class _Task:
    """What a worker is given."""

    batch: str
    code_digest: str
    files: dict[str, int]
    source: str
    model: str | None
    settings: Settings

    def run(self) -> Take:
        if self.code_digest != code_digest():
            raise MocapError("the cluster has another version of the app; install the same one on every machine")
        # Dask clears a worker's own folder away even after a crash.
        with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as folder:
            self._fetch(Path(folder))
            source, settings = Path(folder, "clip", self.source), self.settings
            if self.model:
                settings = replace(settings, model=str(Path(folder, "model", self.model)))
            try:
                return pipeline.capture(source, settings, _until_set(Event(self.batch, get_client())))
            except MocapError as error:
                raise MocapError(str(error).removeprefix(f"{source}: ")) from None

    def _fetch(self, folder: Path) -> None:
        with ExitStack() as stack:
            requests, replies = (stack.enter_context(closing(Queue(name, get_client()))) for name in (self.batch, None))
            for name, number in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb") as file:
                    while file.tell() % CHUNK == 0:
                        requests.put((replies.name, number, file.tell()))
                        if isinstance(chunk := replies.get(timeout=TIMEOUT), str):
                            raise MocapError(chunk)
                        if not file.write(chunk):
                            break


def _until_set(stop: Event) -> Progress:
    """Dask cannot stop a task that has begun, so the task checks the event, once a second."""
    due = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 1
            if stop.is_set():
                raise Cancelled

    return progress
