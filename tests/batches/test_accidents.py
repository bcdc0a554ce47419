"""Batches whose workers, disk or own process fail."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from batches.collection import SIZE, results, write_quad

import facette as fc

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these use POSIX signals")

# Runs first in every Python that a test starts. Files in its folder say what befalls a worker.
ACCIDENTS = f"""
import os, signal, sys, time
from pathlib import Path

def befall(event, arguments, plans=Path(__file__).parent):
    if event not in ("open", "os.rename") or "facette.batch.worker" not in sys.orig_argv:
        return
    name = Path(str(arguments[event == "os.rename"])).name
    if ".facette" in str(arguments[1]) or name == "waiting":
        return
    if (plans / f"die at {{name}}").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    if (plans / f"fill at {{name}}").exists():
        raise OSError({errno.ENOSPC}, os.strerror({errno.ENOSPC}))
    if (plan := plans / f"wait at {{name}}").exists():
        plan.unlink()
        (plans / "waiting").write_text(f"{{os.getpid()}} {{os.getppid()}}")
        time.sleep(600)

sys.addaudithook(befall)
"""
VIEWS = ("--views", "3", "--size", "32x24")


@pytest.fixture
def plans(tmp_path, monkeypatch):
    (folder := tmp_path / "plans").mkdir()
    (folder / "sitecustomize.py").write_text(ACCIDENTS)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    return folder


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return [write_quad(folder / f"{name}.obj", f"1 {n / 4} 0") for n, name in enumerate("abcd")]


@pytest.fixture(scope="module")
def undisturbed(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert not fc.render_files(models, folder, "nerf", views=3, size=SIZE, workers=1).failed
    return results(folder)


@pytest.fixture
def start():
    """Starts `python -m ...`, to be ended with the test."""
    with ExitStack() as stack:

        def start(*arguments, **options):
            process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    pytest.fail("it never happened")


def text_of(path):
    return until(lambda: path.exists() and path.read_text())


def has_ended(process_id):
    status = Path(f"/proc/{process_id}/stat")
    try:
        return ") Z " in status.read_text()
    except OSError:
        return True


def test_a_model_that_kills_its_worker_or_hangs_fails_alone(models, plans, tmp_path):
    (plans / "die at b.obj").touch()
    report = fc.render_files(models, tmp_path / "out", size=SIZE, workers=1)
    assert report.rendered == [models[0], *models[2:]]
    assert "b.obj: the process that was rendering it died (Killed" in report.failed[models[1]]

    (plans / "die at b.obj").rename(plans / "wait at b.obj")
    report = fc.render_files(models, tmp_path / "out", size=SIZE, timeout=0.5)
    assert report.failed == {models[1]: f"{models[1]}: took longer than 0.5 s"}


@pytest.mark.parametrize(("ending", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_run_that_is_ended_resumes_where_it_was(
    models, undisturbed, plans, start, tmp_path, ending, status
):
    out = tmp_path / "out"
    (plans / "wait at c.obj").touch()
    run = start("facette", "batch", *models, "-o", out, *VIEWS, "--workers", 1)
    worker, _ = text_of(plans / "waiting").split()
    with pytest.raises(fc.Error, match="another batch is writing here"):
        fc.render_files(models, out, "nerf")
    run.send_signal(getattr(signal, ending))
    assert run.wait(60) == status
    until(lambda: has_ended(worker))

    report = fc.render_files(models, out, "nerf", views=3, size=SIZE, workers=1)
    assert (report.skipped, report.rendered) == (models[:2], models[2:])
    assert results(out) == undisturbed
    assert not (out / ".facette" / "stage").exists()


def test_files_that_had_only_partly_arrived_are_cleared_away(models, undisturbed, plans, tmp_path):
    out, options = tmp_path / "out", {"size": SIZE, "workers": 1}
    (plans / "die at 00004.png").touch()
    assert fc.render_files(models[0], out, "nerf", views=5, **options).failed
    assert list(results(out)) == [f"a/images/{number:05}.png" for number in range(4)]
    fc.render_files(models, out, "nerf", views=3, **options)
    assert results(out) == undisturbed


def test_a_full_disk_stops_the_run_and_damages_nothing(models, undisturbed, plans, tmp_path):
    out, options = tmp_path / "out", {"views": 3, "size": SIZE, "workers": 1}
    fc.render_files(models[:2], out, "nerf", **options)
    before = results(out)
    (plans / "fill at transforms.json").touch()
    with pytest.raises(fc.FileError, match="out: cannot write: No space left on device"):
        fc.render_files(models, out, "nerf", **options, seed=1)
    assert results(out) == before

    (plans / "fill at transforms.json").unlink()
    assert fc.render_files(models, out, "nerf", **options).skipped == models[:2]
    assert results(out) == undisturbed


def test_a_write_that_the_system_cuts_short_leaves_no_file(models, start, tmp_path):
    import resource

    run = start(
        *("facette", "batch", models[0], "-o", tmp_path, *VIEWS, "--outputs", "object_id"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # Python would leave half a .pyc
        stderr=subprocess.PIPE,
        text=True,
    )
    assert "cannot write: File too large; what is finished is kept" in run.communicate()[1]
    assert (run.returncode, results(tmp_path)) == (1, {})


def test_a_dask_cluster_gives_the_same_files_though_a_worker_is_killed(
    models, undisturbed, plans, start, tmp_path
):
    pytest.importorskip("distributed")
    card = tmp_path / "scheduler.json"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    start("dask", "scheduler", *local, "--port", 0, "--scheduler-file", card)
    address = json.loads(text_of(card))["address"]
    settings = (*local, "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path)
    started = (start("dask", "worker", address, *settings) for _ in range(2))
    workers = {str(worker.pid): worker for worker in started}

    (plans / "wait at b.obj").touch()
    run = start("facette", "batch", *models, "-o", tmp_path / "out", *VIEWS, "--scheduler", address)
    renderer, its_worker = text_of(plans / "waiting").split()
    workers[its_worker].kill()
    assert run.wait(120) == 0
    assert results(tmp_path / "out") == undisturbed
    until(lambda: has_ended(renderer))
