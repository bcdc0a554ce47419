import os
from pathlib import Path

import pytest
from hypothesis import settings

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
