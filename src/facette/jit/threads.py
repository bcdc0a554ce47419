"""Runs the tasks of a kernel on all cores that the process may use.

The calling thread posts the work on a board and starts on it at once; helpers join when they
wake. Tasks are taken one at a time, so nobody waits for a thread that the system has not yet
run. After a job a helper stays in native code for a moment, where it can start the next
without being woken and without the GIL.
"""

from __future__ import annotations

import ctypes
import math
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from facette.errors import Error
from facette.jit.kernels import address_of, kernel
from facette.jit.memory import Record, call, field
from facette.shader.types import int64, int_
from facette.shader.values import Int, Value, where

MAX_THREADS = 256
# How often an idle helper gives way to other threads before it sleeps: about half a millisecond.
_PATIENCE = 2000

_chosen: int | None = None


def set_threads(count: int | None) -> None:
    """Render on this many threads. None means `FACETTE_THREADS`, or else every allowed core."""
    global _chosen
    if count is not None and not (
        isinstance(count, int | np.integer) and 1 <= count <= MAX_THREADS
    ):
        raise Error(f"the number of threads must be from 1 to {MAX_THREADS}, not {count!r}")
    _chosen = count and int(count)


def thread_count() -> int:
    return _chosen or _default_count()


@cache
def _default_count() -> int:
    if setting := os.environ.get("FACETTE_THREADS"):
        if not (setting.isdecimal() and 1 <= int(setting) <= MAX_THREADS):
            raise Error(f"FACETTE_THREADS must be from 1 to {MAX_THREADS}, not {setting!r}")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _container_quota(), MAX_THREADS)


def _container_quota(root: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores' worth of time that a control group of version 2 or 1 allows."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((root / name).read_text() for name in names).split())
        except (OSError, ValueError):
            continue
        if quota > 0:
            return math.ceil(quota / period)
    return MAX_THREADS


class Board(Record):
    # Tickets count up over all jobs, so a slow helper can never take an old job's task for new.
    next_ticket = field(int64)
    end_ticket = field(int64)
    finished = field(int64)
    first_ticket = field(int64)  # that of task 0
    task = field(int64)
    context = field(int64)
    threads = field(int64)
    give_way = field(int64)  # the address of the system's function for that


def _work(board: Board, thread: Int) -> None:
    """Do tasks until none is left."""
    tickets = board.pointer_to(Board.next_ticket)
    while True:
        ticket = tickets.atomic_load()
        if ticket >= board.pointer_to(Board.end_ticket).atomic_load() or thread >= board.threads:
            break
        if tickets.compare_exchange(ticket, ticket + 1):
            call(board.task, board.context, int_(ticket - board.first_ticket), thread)
            board.pointer_to(Board.finished).atomic_add(1)


@kernel(Board, int64, int64, int_, int_, int_)
def _lead(board: Board, task: Value, context: Value, start: Int, stop: Int, threads: Int) -> None:
    now = board.end_ticket
    board.first_ticket = now - start
    board.task, board.context, board.threads = task, context, threads
    board.pointer_to(Board.end_ticket).atomic_store(now + (stop - start))
    _work(board, int_(0))
    while board.pointer_to(Board.finished).atomic_load() < board.end_ticket:
        call(board.give_way)


@kernel(Board, int_)
def _help(board: Board, thread: Int) -> None:
    seen, idle = int64(-1), int_(0)
    while idle < _PATIENCE:
        end = board.pointer_to(Board.end_ticket).atomic_load()
        _work(board, thread)
        idle = where((end == seen) | (thread >= board.threads), idle + 1, 0)
        seen = end
        call(board.give_way)


@cache
def _give_way() -> int:
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


class _Team:
    """A board and its helpers. One thread leads it at a time."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._board = np.zeros(1, Board.dtype)
        self._board["give_way"] = _give_way()
        self._address = address_of(self._board)
        self._alarms: list[threading.Lock] = []

    def run(self, task: int, context: int, start: int, stop: int, threads: int) -> None:
        threads = min(threads, stop - start)
        while len(self._alarms) < threads - 1:
            alarm = threading.Lock()
            args = (_help.native, alarm, len(self._alarms) + 1)
            threading.Thread(target=self._serve, args=args, name="facette", daemon=True).start()
            self._alarms.append(alarm)
        for alarm in self._alarms[: threads - 1]:
            if alarm.locked():
                alarm.release()
        _lead.native(self._address, task, context, start, stop, threads)

    def _serve(self, help: Callable[[int, int], None], alarm: threading.Lock, thread: int) -> None:
        while alarm.acquire():
            help(self._address, thread)


class _Alone(threading.local):
    def __init__(self) -> None:
        self.team = _Team()


_team, _alone = cache(_Team), _Alone()
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_team.cache_clear)
    os.register_at_fork(after_in_child=_default_count.cache_clear)


def run_tasks(
    task: int, context: int, count: int, threads: int, at_once: int | None = None
) -> None:
    """Call the kernel at address `task` as `task(context, index, thread)` for each index.

    `thread` is below `threads`, and no two tasks run under the same one at a time. Python gets
    to see Ctrl-C after every `at_once` tasks of each thread.
    """
    team = _team()
    if threads == 1 or count == 1 or not team.lock.acquire(blocking=False):
        # Where other threads render as well, the cores are busy without helpers.
        team, threads = _alone.team, 1
        team.lock.acquire()
    try:
        step = max(at_once * threads if at_once else count, 1)
        for start in range(0, count, step):
            team.run(task, context, start, min(start + step, count), threads)
    finally:
        team.lock.release()


def interruptibly(work: Callable[[], None], cancel: Callable[[], None]) -> None:
    """Do long native work where Ctrl-C can reach Python. `cancel` must make it end soon."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    failures: list[BaseException] = []
    done = threading.Event()

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            failures.append(error)
        finally:
            done.set()

    thread = threading.Thread(target=guarded, name="facette", daemon=True)
    try:
        thread.start()
        while not done.wait(0.1):  # without a timeout, Windows would not interrupt the wait
            pass
    except BaseException:
        cancel()
        done.wait(None if thread.ident else 0)
        raise
    if failures:
        raise failures[0]
