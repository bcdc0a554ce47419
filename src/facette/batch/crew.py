"""Doing each job in a process of its own, on whichever machine an executor runs it.

A model that crashes its reader or exhausts the memory then takes no executor with it, and it is
known which model that was. The processes are kept from job to job, and end with their parent.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from facette.batch.store import Job

# A process can be killed for what another has done, so a model gets a second one.
_TRIES = 2
_OTHER_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Outcome(NamedTuple):
    error: str | None = None
    warnings: tuple[str, ...] = ()
    is_fatal: bool = False
    """Whether the error is one of the disk, and not of the model."""


class _Worker:
    def __init__(self) -> None:
        environment = os.environ | dict.fromkeys(_OTHER_THREAD_POOLS, "1")
        environment["PYTHONPATH"] = os.pathsep.join(map(str, sys.path))
        # In a session of its own, it does not see the terminal's Ctrl-C.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "facette.batch.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        self.was_stopped = False

    def ask(self, job: Job, threads: int, timeout: float | None) -> Outcome | None:
        """None if the process has ended."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        timer = threading.Timer(timeout or 0, self.stop)
        if timeout:
            timer.start()
        try:
            pickle.dump((job, threads), requests)
            requests.flush()
            return pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        finally:
            timer.cancel()

    def stop(self) -> None:
        self.was_stopped = True
        self._process.kill()
        self._process.wait()

    def close(self) -> str:
        """Tell how the process has ended."""
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        status = self._process.wait()
        return f"{signal.strsignal(-status)}" if status < 0 else f"exit status {status}"


_idle: list[_Worker] = []
_busy: dict[_Worker, Path] = {}  # with the stage of the run that each works for


def render_model(job: Job, threads: int, timeout: float | None) -> Outcome:
    """What an executor runs."""
    for attempt in range(_TRIES):
        if not job.stage.is_dir():
            cause = "is not there; workers must see the same files as the program that sends jobs"
            return Outcome(f"{job.stage} {cause}", is_fatal=True)
        worker = (None if attempt else _take_idle()) or _Worker()
        _busy[worker] = job.stage
        try:
            outcome = worker.ask(job, threads, timeout)
        except BaseException:
            worker.stop()
            worker.close()
            raise
        finally:
            del _busy[worker]
        if outcome is not None and not worker.was_stopped:
            _idle.append(worker)
            return outcome
        ending = worker.close()
        if worker.was_stopped:
            return outcome or Outcome(f"{job.model}: took longer than {timeout} s")
    return Outcome(f"{job.model}: the process that was rendering it died ({ending})")


def dismiss(stage: Path) -> None:
    """End this process's idle workers, and those that still work for a run."""
    for worker, its_stage in _busy.copy().items():
        if its_stage == stage:
            worker.stop()
    while idle := _take_idle():
        idle.stop()
        idle.close()


def _take_idle() -> _Worker | None:
    try:
        return _idle.pop()
    except IndexError:
        return None


if hasattr(os, "register_at_fork"):  # a child must not talk to its parent's workers
    os.register_at_fork(after_in_child=_idle.clear)
    os.register_at_fork(after_in_child=_busy.clear)
