"""Scripts that run in processes of their own."""

import os
from pathlib import Path

import pytest

HEAD = f"""
import hashlib, sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
import numpy as np
import facette as fc
from facette import gl, jit
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def output(process):
    try:
        text = process.communicate(timeout=120)[0]
    finally:
        process.kill()
    assert process.returncode == 0
    return text.strip()
