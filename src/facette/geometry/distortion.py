"""OpenCV's model of a lens, on points (x / z, y / z).

The coefficients are k1, k2, p1, p2, then k3, then k4, k5, k6, then s1 to s4, then the sensor's
tilt: radial, tangential (Brown 1966) and thin-prism terms.
"""

import numpy as np

COEFFICIENT_COUNTS = (4, 5, 8, 12, 14)

# The radii at which the radial term is tabulated reach to 89 degrees from the axis.
_RADII = np.tan(np.linspace(0, np.radians(89), 4096))
_NEWTON_STEPS = 12
_TOLERANCE = 1e-10
_NUDGE = 1e-7


def distort(points: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Where points (..., 2) of a pinhole's picture appear through the lens."""
    k = _padded(coefficients)
    x, y = np.moveaxis(points, -1, 0)
    r2 = x * x + y * y
    radial, (p1, p2), (s1, s2, s3, s4) = _radial(r2, k), k[2:4], k[8:12]
    bent_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2)
    bent_y = y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y + r2 * (s3 + s4 * r2)
    bent = np.stack([bent_x, bent_y], -1)
    if not k[12:].any():
        return bent
    tilt = _tilt(*k[12:])
    tilted = bent @ tilt[:, :2].T + tilt[:, 2]
    return tilted[..., :2] / tilted[..., 2:]


def jacobian(points: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The derivatives (..., 2, 2) of `distort`, with a column for x and one for y."""
    here = distort(points, coefficients)
    steps = [distort(points + nudge, coefficients) - here for nudge in _NUDGE * np.eye(2)]
    return np.stack(steps, -1) / _NUDGE


def undistort(bent: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The inverse of `distort`, or NaN where no ray arrives.

    A fitted polynomial usually turns back somewhere beyond the picture. Only the part before
    that describes a lens.
    """
    with np.errstate(all="ignore"):
        seen = _RADII * _radial(_RADII**2, _padded(coefficients))
        rising = np.logical_and.accumulate(np.diff(seen, prepend=-1) > 0)
        radii, seen = _RADII[rising], seen[rising]

        # The radial term alone gives a first guess, which Newton's method refines.
        wanted = bent.reshape(-1, 2)
        radius = np.maximum(np.hypot(*wanted.T), 1e-300)
        points = wanted * (np.interp(radius, seen, radii) / radius)[:, None]
        pending = np.arange(len(points))
        for _ in range(_NEWTON_STEPS):
            miss = distort(points[pending], coefficients) - wanted[pending]
            is_off = ~(np.hypot(*miss.T) < _TOLERANCE)
            pending, (x, y) = pending[is_off], miss[is_off].T
            if not pending.size:
                break
            a, b, c, d = jacobian(points[pending], coefficients).reshape(-1, 4).T
            points[pending] -= (np.array([d * x - b * y, a * y - c * x]) / (a * d - b * c)).T
        points[pending] = np.nan
        points[np.hypot(*points.T) > radii[-1]] = np.nan
    return points.reshape(bent.shape)


def _padded(coefficients: np.ndarray) -> np.ndarray:
    return np.concatenate([coefficients, np.zeros(COEFFICIENT_COUNTS[-1] - len(coefficients))])


def _radial(r2: np.ndarray, k: np.ndarray) -> np.ndarray:
    return (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])))


def _tilt(about_x: float, about_y: float) -> np.ndarray:
    """The homography onto a tilted sensor (Louhichi et al. 2007, on Scheimpflug cameras)."""
    (sin_x, sin_y), (cos_x, cos_y) = np.sin([about_x, about_y]), np.cos([about_x, about_y])
    return np.array(
        [[cos_x, 0, 0], [-sin_x * sin_y, cos_y, 0], [sin_y, -cos_y * sin_x, cos_y * cos_x]]
    )
