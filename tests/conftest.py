import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from processes import HEAD

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples():
    """The folder of real model files beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the sample models are not here")
    return folder


@pytest.fixture(scope="session")
def llvmpipe():
    """A moderngl context on Mesa's software renderer. CI must have one."""
    try:
        import moderngl

        context = moderngl.create_context(standalone=True, backend="egl")
    except Exception as error:  # moderngl raises the bare class
        if os.environ.get("CI"):
            raise
        pytest.skip(f"Mesa is not here: {error}")
    yield context
    context.release()


@pytest.fixture
def start(tmp_path):
    """Runs a script in a process of its own."""

    def start(body, *args, **environment):
        script = tmp_path / f"script{abs(hash(body))}.py"
        if not script.exists():
            script.write_text(HEAD + body)
        command = [sys.executable, script, *args]
        return subprocess.Popen(
            command, env=os.environ | environment, stdout=subprocess.PIPE, text=True
        )

    return start


def program(*names):
    """The path of a program that CI must have."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not here")
    return found


@pytest.fixture(scope="session")
def librsvg():
    return program("rsvg-convert")


@pytest.fixture(scope="session")
def chromium():
    """A Playwright browser."""
    path = program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
