"""The output folder of a batch, and the books that let a later run go on where one stopped.

    .facette/names.json      the layout, and the name of every model that was ever given
    .facette/done/N.json     the `Receipt` of the Nth of those
    .facette/stage/          files on their way in

A model's files are made in the stage and then renamed into place. Meanwhile its receipt only
claims their names, so a receipt tells the truth whenever the run is killed.
"""

import errno
import hashlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from facette.batch.inputs import Entry, Input, with_names
from facette.errors import Error, FileError
from facette.formats.resources import Resources, Unavailable

# After these, the next model would fare no better.
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)

_stages: dict[tuple[int, Path], Path] = {}  # of the runs in progress, by process and output folder


class DiskError(FileError):
    """The output folder takes no more files."""


class Job(NamedTuple):
    """All that a worker needs to know about one model."""

    model: Path
    number: int
    name: str
    settings: dict[str, Any]
    folder: Path
    stage: Path


class Receipt(NamedTuple):
    """What was written for a model, and from what."""

    settings: dict[str, Any]
    sources: dict[str, list[Any]]
    """The `stamp` and the digest of the model and of each file that went into it."""
    references: list[tuple[str, str | None, str | None]]
    """Each name in the model, the folder to try first, and the file that it led to if any."""
    files: dict[str, int]
    """Sizes, by path below the output folder."""
    summary: Any
    warnings: list[str]
    is_whole: bool = True


def stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def resolved(job: Job, asked: Iterable[Sequence[Any]]) -> list[tuple[str, str | None, str | None]]:
    """Where a model's references lead now. A texture that has turned up changes the picture."""
    root = job.settings.get("root")
    resources, references = Resources(job.model.parent, root and Path(root)), []
    for reference, near, *_ in asked:
        try:
            found = str(resources.find(reference, near and Path(near)))
        except Unavailable:
            found = None
        references.append((reference, near and str(near), found))
    return references


def _receipt_path(folder: Path, number: int) -> Path:
    return folder / ".facette" / "done" / f"{number}.json"


def read_receipt(folder: Path, number: int) -> Receipt | None:
    try:
        return Receipt(**json.loads(_receipt_path(folder, number).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def is_current(job: Job, receipt: Receipt) -> bool:
    """Whether the files are all there, and would come out the same."""
    try:
        return (
            receipt.is_whole
            and receipt.settings == job.settings
            and str(job.model) in receipt.sources  # not so in a copy of the models and the output
            and all((job.folder / name).stat().st_size == n for name, n in receipt.files.items())
            and resolved(job, receipt.references) == list(map(tuple, receipt.references))
            and all(
                stamp(Path(path)) == stamped or digest(Path(path)) == digested
                for path, (stamped, digested) in receipt.sources.items()
            )
        )
    except OSError:
        return False


@contextmanager
def staging(stage: Path, folder: Path) -> Iterator[Path]:
    """An empty folder in a run's stage, in which to make files for the output `folder`."""
    with writing(folder), tempfile.TemporaryDirectory(dir=stage, ignore_cleanup_errors=True) as own:
        yield Path(own)


def staged_files(staged: Path) -> dict[str, int]:
    """The size of each file. JSON comes last, since it names the others."""
    paths = sorted(staged.rglob("*"), key=lambda path: (path.suffix == ".json", path))
    return {p.relative_to(staged).as_posix(): p.stat().st_size for p in paths if p.is_file()}


def deliver(job: Job, staged: Path, receipt: Receipt) -> None:
    """Put a model's staged files in the place of its earlier ones."""
    earlier, path = read_receipt(job.folder, job.number), _receipt_path(job.folder, job.number)
    own = earlier.files if earlier else {}
    for target in (job.folder / name for name in receipt.files.keys() - own.keys()):
        if str(target) in receipt.sources or (
            target.parent == job.model.parent and target.exists()
        ):
            raise Error(f"its result would replace {target}; write to a folder of its own")
    claim = receipt._replace(files=own | receipt.files, is_whole=False)
    write_json(staged / ".claim", claim._asdict())
    write_json(staged / ".receipt", receipt._asdict())
    _make_folders(job.folder, receipt.files)  # the last step that needs room
    (staged / ".claim").replace(path)
    for name in own.keys() - receipt.files.keys():
        if not Path(name).is_absolute() and ".." not in Path(name).parts:
            (job.folder / name).unlink(missing_ok=True)
    move_in(staged, job.folder, receipt.files)
    (staged / ".receipt").replace(path)


def move_in(staged: Path, folder: Path, names: Iterable[str]) -> None:
    _make_folders(folder, names)
    for name in names:
        (staged / name).replace(folder / name)


def _make_folders(folder: Path, names: Iterable[str]) -> None:
    for parent in {(folder / name).parent for name in names}:
        parent.mkdir(parents=True, exist_ok=True)


def write_json(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(json.dumps(value, indent=1).encode() + b"\n")


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Failures to write, as errors that name the output folder and not the stage."""
    try:
        yield
    except (OSError, FileError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError) or isinstance(error, DiskError):
            raise
        if cause.errno in _DISK_FAULTS:
            advice = "what is finished is kept, so run it again when there is room"
            raise DiskError(f"{folder}: cannot write: {cause.strerror}; {advice}") from cause
        raise FileError(f"{cause.filename2 or folder}: cannot write: {cause.strerror}") from cause


@contextmanager
def opened(folder: Path) -> Iterator[Path]:
    """Take a folder for one run, and give the run's stage. What killed runs left is removed."""
    books = folder / ".facette"
    stage = books / "stage" / os.urandom(6).hex()
    taken = Error(f"{folder}: another batch is writing here; wait for it to end")
    # A file's lock keeps out other processes, but not other threads.
    if _stages.setdefault(key := (os.getpid(), folder), stage) != stage:
        raise taken
    with ExitStack() as stack:
        stack.callback(_stages.pop, key)
        with writing(folder):
            (books / "done").mkdir(parents=True, exist_ok=True)
            if not _lock(stack.enter_context((books / "lock").open("wb")).fileno()):
                raise taken
            shutil.rmtree(stage.parent, ignore_errors=True)
            stack.callback(shutil.rmtree, stage.parent, ignore_errors=True)
            stage.mkdir(parents=True)
        yield stage


def _lock(descriptor: int) -> bool:
    """False if another process has the file. The lock ends with ours, and is not inherited."""
    with suppress(OSError):  # a file system without locks
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
    return True


def register(folder: Path, stage: Path, layout: str, inputs: list[Input]) -> list[Entry]:
    """All the folder's models, these among them. A name is never reused."""
    path = folder / ".facette" / "names.json"
    try:
        books = json.loads(path.read_bytes())
        held, rows = books["layout"], [Entry(*row) for row in books["models"]]
    except FileNotFoundError:
        held, rows = layout, []
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise FileError(f"{path}: this is damaged; remove {path.parent} to start anew") from error
    if held != layout:
        raise Error(f"{folder} holds the layout {held!r}; write {layout!r} to another folder")
    entries = with_names(inputs, rows, folder)
    if entries != rows:
        with staging(stage, folder) as staged:
            write_json(staged / path.name, {"layout": layout, "models": entries})
            (staged / path.name).replace(path)
    return entries
