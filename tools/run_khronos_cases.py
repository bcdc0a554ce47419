"""Runs the shader-language cases in a local copy of VK-GL-CTS's data/gles3/shaders.

    python tools/run_khronos_cases.py FOLDER [--only PATTERN] [--jobs N]

It names each case that goes wrong, then prints the counts. It fails if under 98% of the valid
cases pass or if any case raises something other than `facette.Error`.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from khronos_cases import Case, Values, carrier, read_cases

from facette import Error, ShaderError, gl, glsl

_SQUARE = np.array([[-1, -1, 0, 1], [1, -1, 0, 1], [-1, 1, 0, 1], [1, 1, 0, 1]], np.float32)
_TOLERANCE = 0.05  # absolute and relative, as in the CTS
_REQUIRED_SHARE = 0.98


def _datum(values: Values, row: int) -> Any:
    return values.row(row).reshape(values.type.shape, order="F")


def _zero_uniforms(case: Case) -> dict[Any, Any]:
    """OpenGL reads a uniform that is never set as zero, where facette wants to be given it."""
    return {
        uniform.path[0]: np.zeros((*uniform.lengths, *uniform.type.shape), uniform.type.dtype)
        for stage, source in case.sources.items()
        for uniform in glsl.trace(source, stage).attrs("uniform")
        if len(uniform.path) == 1 + len(uniform.lengths)
    }


def _drawn(case: Case, program: gl.Program, zeros: dict[Any, Any], row: int) -> Any:
    """One pixel for each component of the outputs, given one row of inputs."""
    attributes = {"dEQP_Position": _SQUARE}
    for values in case.of_role("input"):
        corners = np.array([_datum(values, row)] * len(_SQUARE), np.float32)
        attributes[carrier(values)] = attributes[f"a_{carrier(values)}"] = corners
    uniforms = zeros | {
        v.name: _datum(v, row).astype(v.type.dtype) for v in case.of_role("uniform")
    }
    width = sum(values.type.size for values in case.of_role("output"))
    target = gl.Framebuffer((width or 1, 1), outputs={"color": "rgba32f"})
    target.clear(color=(-12345, 0, 0, 0))
    target.draw(program, attributes, mode="triangle_strip", uniforms=uniforms)
    return target.color[0].astype(np.float64)


def _difference(case: Case, pixels: Any, row: int) -> str | None:
    if not case.of_role("output"):
        return None if (pixels[:, :3] >= 254 / 255).all() else f"{pixels[0]} is not white"
    numbers = iter(pixels[:, 0] + 65536 * pixels[:, 1])
    for values in case.of_role("output"):
        found, expected = np.fromiter(numbers, float, values.type.size), values.row(row)
        tolerance = _TOLERANCE * values.type.is_float
        if not np.allclose(found, expected, rtol=tolerance, atol=tolerance):
            return f"{values.name} is {found}, not {expected}"
    return None


def outcome(case: Case) -> tuple[str, str]:
    """One of passed, failed, rejected, accepted and crashed, with the details."""
    is_valid = not case.expectation.endswith("fail")
    try:
        program = gl.Program(case.sources["vertex"], case.sources["fragment"])
        if case.expectation not in ("build_successful", "compile_fail"):
            zeros = _zero_uniforms(case)
            for row in range(max((len(values.rows) for values in case.values), default=1)):
                pixels = _drawn(case, program, zeros, row)  # which links the stages
                if is_valid and (difference := _difference(case, pixels, row)):
                    return "failed", difference
    except Error as error:
        if is_valid:
            return "failed", str(error)
        # Only a complaint about the shaders counts, not one about the data of the draw.
        return "rejected" if isinstance(error, ShaderError) else "accepted", str(error)
    except Exception as error:
        return "crashed", repr(error)
    return "passed" if is_valid else "accepted", ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*", help="a pattern of names, such as 'switch.*'")
    parser.add_argument("--jobs", type=int, help="processes; by default one for each core")
    options = parser.parse_args()
    files = sorted(options.folder.glob("*.test"))
    cases = [c for file in files for c in read_cases(file) if fnmatch(c.name, options.only)]
    if not cases:
        parser.error(f"{options.folder} has no such cases")

    counts: Counter[str] = Counter()
    # Thousands of kernels that run once would push everything else out of the user's cache.
    with tempfile.TemporaryDirectory() as cache:
        os.environ["FACETTE_CACHE_DIR"] = cache
        with ProcessPoolExecutor(options.jobs) as pool:
            for case, (result, details) in zip(cases, pool.map(outcome, cases), strict=True):
                counts[result] += 1
                if result not in ("passed", "rejected"):
                    print(f"{result}: {case.name} {details}", flush=True)
    valid = sum(not case.expectation.endswith("fail") for case in cases)
    print(f"valid: {counts['passed']} of {valid} pass")
    print(f"invalid: {counts['rejected']} of {len(cases) - valid} are rejected")
    print(f"crashes: {counts['crashed']}")
    return int(counts["passed"] < _REQUIRED_SHARE * valid or counts["crashed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
