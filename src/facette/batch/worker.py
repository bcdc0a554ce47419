"""The process that renders a batch's models. Jobs come pickled on standard input."""

import os
import pickle
import queue
import sys
import threading
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from facette import formats
from facette.batch import store
from facette.batch.crew import Outcome
from facette.batch.layouts import layout_for
from facette.batch.store import DiskError, Job, Receipt
from facette.errors import Error, ModelWarning
from facette.formats.source import open_source
from facette.jit import set_threads


def work(job: Job) -> tuple[str, ...]:
    """Write a model's files and its receipt, and return its warnings."""
    layout = layout_for(job.settings)
    # A model that is saved anew while it is read must count as changed, so it is stamped first.
    sources = _stamped([job.model, layout.environment_file])
    with open_source(job.model, job.settings.get("root")) as source:
        scene = formats.read(source)
    references = store.resolved(job, source.resources.asked)
    sources |= _stamped([found for _, _, found in references])

    with store.staging(job.stage, job.folder) as staged:
        with warnings.catch_warnings(record=True, action="always", category=ModelWarning) as caught:
            summary = layout.write(layout.prepared(scene), job, staged)
        notes = dict.fromkeys([*source.warnings, *(f"{job.model}: {w.message}" for w in caught)])
        files = store.staged_files(staged)
        receipt = Receipt(job.settings, sources, references, files, summary, list(notes))
        store.deliver(job, staged, receipt)
    return tuple(notes)


def _stamped(paths: list[Any]) -> dict[str, list[Any]]:
    stamps = {}
    for path in map(Path, filter(None, paths)):
        with suppress(OSError):  # the reader reports it
            if path.is_file():
                stamps[str(path)] = [store.stamp(path), store.digest(path)]
    return stamps


def outcome_of(job: Job) -> Outcome:
    try:
        return Outcome(warnings=work(job))
    except DiskError as error:
        return Outcome(str(error), is_fatal=True)
    except Error as error:
        cause = str(error)
    except MemoryError:
        cause = "there is not enough memory"
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
    return Outcome(cause if cause.startswith(str(job.model)) else f"{job.model}: {cause}")


def serve() -> NoReturn:
    # What a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: queue.SimpleQueue[tuple[Job, int]] = queue.SimpleQueue()

    def listen() -> None:
        """End the process as soon as its parent is gone, even in the middle of a job."""
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        job, threads = requests.get()
        set_threads(threads)
        with suppress(BrokenPipeError):
            pickle.dump(outcome_of(job), answers)
            answers.flush()


if __name__ == "__main__":
    serve()
