"""A batch from end to end."""

import os
import queue
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from facette.batch import crew, store
from facette.batch.crew import Outcome
from facette.batch.inputs import find_models
from facette.batch.layouts import checked_settings, layout_for
from facette.batch.store import DiskError, Job
from facette.errors import Error, ModelWarning
from facette.images.files import PathLike
from facette.jit.threads import MAX_THREADS, thread_count
from facette.scene import checks

# Jobs that an executor holds at a time: enough for a large cluster, and little memory.
_IN_FLIGHT = 10_000
_LOG_SECONDS = 30


@dataclass
class BatchReport:
    """What became of each model."""

    names: dict[Path, str] = field(default_factory=dict)
    """Where the result of each is, below the output folder."""
    rendered: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    """Those that an earlier run had finished."""
    failed: dict[Path, str] = field(default_factory=dict)
    """With a message for each."""

    def __str__(self) -> str:
        rendered, skipped, failed = map(len, (self.rendered, self.skipped, self.failed))
        return f"{rendered:,} rendered, {skipped:,} up to date, {failed:,} failed"


def render_files(
    models: Any,
    folder: PathLike,
    layout: str = "thumbnails",
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    force: bool = False,
    progress: bool = False,
    **settings: Any,
) -> BatchReport:
    """Render model files into a folder, leaving out those that are up to date there.

    A model that fails is listed in the report, and the others go on.

    Args:
        models: a model file, a folder to search, a .txt file that lists those, or several.
        layout: "thumbnails", "nerf", "bop" or "npz". The `settings` depend on it.
        workers: the number of local processes. By default there is one for each core.
        executor: a `concurrent.futures` executor to run on instead.
        scheduler: the address of a Dask scheduler to run on instead.
        threads: for each model. By default local workers share the cores, and others use one.
        timeout: the seconds after which a model fails.
        force: whether to render what is up to date as well.
        progress: whether to print failures as they happen, and a bar or, in a log, counts.
    """
    settings = checked_settings(layout, settings)
    timeout = checks.optional(checks.number(0, 1e6, strict=True))(timeout, "timeout")
    _check_machines(workers, executor, scheduler, threads)
    if not isinstance(folder, str | os.PathLike):
        raise Error(f"the folder must be a path, not {type(folder).__name__}")
    folder = Path(folder).resolve()
    inputs, writer, report = find_models(models, folder), layout_for(settings), BatchReport()

    with store.opened(folder) as stage, ExitStack() as stack:
        entries = store.register(folder, stage, layout, inputs)
        everyone = {
            path: Job(Path(path), number, name, settings, folder, stage)
            for number, (name, path, _) in enumerate(entries, 1)
        }
        jobs = []
        for job in (everyone[str(each.path)] for each in inputs):
            report.names[job.model] = writer.place(job)
            receipt = None if force else store.read_receipt(folder, job.number)
            if receipt is not None and store.is_current(job, receipt):
                report.skipped.append(job.model)
            else:
                jobs.append(job)

        if jobs:
            if scheduler is not None:
                executor = stack.enter_context(_cluster(scheduler))
            elif executor is None:
                workers = min(workers or max(thread_count() // (threads or 1), 1), len(jobs))
                executor = stack.enter_context(ThreadPoolExecutor(workers, "facette"))
                threads = threads or max(thread_count() // workers, 1)
            stack.callback(crew.dismiss, stage)
            task = partial(crew.render_model, threads=threads or 1, timeout=timeout)
            outcomes = stack.enter_context(closing(_outcomes(executor, task, jobs)))
            _collect(outcomes, report, progress)

        with store.staging(stage, folder) as staged:
            writer.write_index(everyone.values(), staged)
            store.move_in(staged, folder, store.staged_files(staged))
    done = set(report.rendered)
    report.rendered = [job.model for job in jobs if job.model in done]
    return report


def _check_machines(workers: Any, executor: Any, scheduler: Any, threads: Any) -> None:
    if sum(each is not None for each in (workers, executor, scheduler)) > 1:
        raise Error("give only one of workers, executor and scheduler")
    checks.optional(checks.instance_of(Executor))(executor, "executor")
    for name, count in (("workers", workers), ("threads", threads)):
        if count is not None and checks.whole_number(1)(count, name) > MAX_THREADS:
            raise Error(f"{name} must be at most {MAX_THREADS}, not {count}")


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise Error("a scheduler needs Dask: pip install 'facette[dask]'") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise Error(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with closing(client):
        if not client.nthreads():
            print(f"facette: waiting for a worker to join {address}", file=sys.stderr)
        yield client.get_executor(pure=False)


def _outcomes(
    executor: Executor, task: Callable[[Job], Outcome], jobs: list[Job]
) -> Generator[tuple[Job, Outcome], None, None]:
    """In the order in which they end. Closing this withdraws the jobs that have not begun."""
    waiting, pending = iter(jobs), dict[Future[Outcome], Job]()
    ended: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    try:
        for _ in jobs:
            for job in islice(waiting, _IN_FLIGHT - len(pending)):
                pending[future := executor.submit(task, job)] = job
                future.add_done_callback(ended.put)
            job = pending.pop(future := ended.get())
            try:
                outcome = future.result()
            except (BrokenExecutor, CancelledError):
                raise
            except Exception as error:
                outcome = Outcome(f"{job.model}: {type(error).__name__}: {error}")
            yield job, outcome
    except (RuntimeError, CancelledError) as error:
        cause = f"the executor has stopped ({str(error) or 'cancelled'})"
        raise Error(f"{cause}; what is finished is kept, so run it again") from error
    finally:
        for future in pending:
            future.cancel()


def _collect(outcomes: Iterator[tuple[Job, Outcome]], report: BatchReport, progress: bool) -> None:
    total, done = len(report.names), len(report.skipped)
    next_line = time.monotonic() + _LOG_SECONDS
    with tqdm(total=total, initial=done, unit="model", disable=None if progress else True) as bar:
        for job, (error, notes, is_fatal) in outcomes:
            if is_fatal:
                raise DiskError(error)
            if error is None:
                report.rendered.append(job.model)
            else:
                report.failed[job.model] = " ".join(error.splitlines())
            if notes or error:
                with tqdm.external_write_mode(sys.stderr):
                    for note in notes:
                        warnings.warn(note, ModelWarning, stacklevel=3)
                    if error and progress:
                        print(f"facette: failed: {report.failed[job.model]}", file=sys.stderr)
            bar.update()
            done += 1
            is_milestone = 10 * done // total > 10 * (done - 1) // total
            if progress and bar.disable and (is_milestone or time.monotonic() > next_line):
                print(f"facette: {done:,} of {total:,} models", file=sys.stderr)
                next_line = time.monotonic() + _LOG_SECONDS
