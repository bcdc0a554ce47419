"""Data outputs as pictures: to look at, or as 16-bit numbers."""

import numpy as np

from facette.errors import Error
from facette.scene import checks

# Multiples of these fill the unit cube evenly (Roberts 2018), so that ids near each other differ.
_COLOR_STEPS = 1 / 1.2207440846 ** np.arange(1, 4)


def viewable(output: str, values: np.ndarray) -> np.ndarray:
    """uint8 RGBA with a transparent background."""
    if output == "color":
        return values
    covered = _covered(output, values)
    seen = values[covered]
    if output == "depth":
        near, far = (seen.min(), seen.max()) if len(seen) else (0, 0)
        colors = 0.9 - 0.8 * (seen[:, None] - near) / (far - near or 1)
    elif output == "position":
        seen = seen - seen.min(axis=0, initial=np.inf)
        colors = seen / (seen.max(initial=0) or 1)
    elif values.ndim == 2:
        colors = 0.15 + 0.8 * ((seen[:, None] + 1) * _COLOR_STEPS % 1)
    else:
        colors = _as_fractions(output, seen)
    picture = np.zeros((*covered.shape, 4), np.uint8)
    picture[covered, :3] = np.rint(colors * 255)
    picture[covered, 3] = 255
    return picture


def sixteen_bit(output: str, values: np.ndarray, depth_scale: float) -> np.ndarray:
    """uint16 that is 0 on the background."""
    if output == "position":
        raise Error("position does not fit 16 bits; save it as .npy, or save the depth")
    covered = _covered(output, values)
    seen, advice = values[covered], "save it as .npy"
    if output == "depth":
        scale = checks.positive(depth_scale, "depth_scale")
        numbers = np.rint(seen.astype(np.float64) * scale).clip(1)
        advice = f"give a depth scale below {65535 / seen.max(initial=1e-30):.3g}, or {advice}"
    else:
        numbers = seen + 1 if values.ndim == 2 else np.rint(_as_fractions(output, seen) * 65535)
    if numbers.max(initial=0) > 65535:
        raise Error(f"{output} reaches {seen.max():g}, which does not fit 16 bits; {advice}")
    picture = np.zeros(values.shape, np.uint16)
    picture[covered] = numbers
    return picture


def _covered(output: str, values: np.ndarray) -> np.ndarray:
    if output == "depth":
        return np.isfinite(values)
    if output == "position":
        return np.isfinite(values[..., 0])
    return values >= 0 if values.ndim == 2 else np.asarray(values.any(axis=2))


def _as_fractions(output: str, vectors: np.ndarray) -> np.ndarray:
    return np.clip(vectors * 0.5 + 0.5 if output == "normal" else vectors, 0, 1)
