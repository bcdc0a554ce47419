"""Seeded cameras around a subject, for datasets."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.scene import checks
from facette.scene.camera import Camera, Size, upright_axes
from facette.scene.framing import DEFAULT_SIZE
from facette.scene.node import Member
from facette.scene.scene import Scene, as_scene

MAX_CAMERAS = 10_000_000

Range = float | tuple[float, float]

# Multiples of these fill the unit square evenly, however many are taken (Roberts 2018).
_STEPS = 1 / 1.324717957244746 ** np.arange(1, 3)


def orbit(
    subject: Scene | Member,
    count: int,
    size: Size | None = None,
    *,
    seed: int = 0,
    azimuth: float | None = None,
    elevation: Range = 22.0,
    **options: Any,
) -> list[Camera]:
    """Cameras at equal steps around the subject, from `azimuth` or else from a random one.

    The options are those of `sphere`.
    """
    count, random = _checked(count), _generator(seed)
    first = 360 * random.random() if azimuth is None else checks.real(azimuth, "azimuth")
    azimuths = np.radians(first + 360 * np.arange(count) / count)
    elevations = np.radians(random.uniform(*_elevations(elevation), count))
    return _cameras(as_scene(subject), azimuths, elevations, size, random, **options)


def sphere(
    subject: Scene | Member,
    count: int,
    size: Size | None = None,
    *,
    seed: int = 0,
    elevation: Range = (-90.0, 90.0),
    **options: Any,
) -> list[Camera]:
    """Cameras that look at the subject from directions that cover a sphere evenly.

    Args:
        seed: picks the directions. A larger count keeps those of a smaller one.
        elevation: degrees above the horizon. This and the next two may be ranges (low, high).
        distance: from the target. By default the subject fits the picture from every side.
        roll: degrees that the camera is turned about its axis, counter-clockwise from behind.
        target: where the cameras look. By default the middle of the subject's box.
        up: overrides the scene's.
        lens: a Camera whose settings all take, such as its K. Or else give `fov`.
        margin: the part of the picture left free on each side at the default distance.
    """
    count, random = _checked(count), _generator(seed)
    turns, heights = ((random.random(2) + np.arange(count)[:, None] * _STEPS) % 1).T
    # Equal steps in height cut a sphere into equal areas.
    low, high = np.sin(np.radians(_elevations(elevation)))
    elevations = np.arcsin(np.clip(low + (high - low) * heights, -1, 1))
    return _cameras(as_scene(subject), 2 * np.pi * turns, elevations, size, random, **options)


def hemisphere(
    subject: Scene | Member, count: int, size: Size | None = None, **options: Any
) -> list[Camera]:
    """As `sphere`, from above the horizon."""
    return sphere(subject, count, size, **{"elevation": (0.0, 90.0), **options})


def _cameras(
    scene: Scene,
    azimuths: np.ndarray,
    elevations: np.ndarray,
    size: Size | None,
    random: np.random.Generator,
    *,
    distance: Range | None = None,
    roll: Range = 0.0,
    target: ArrayLike | None = None,
    up: ArrayLike | None = None,
    lens: Camera | None = None,
    fov: float | None = None,
    margin: float = 0.05,
    **unknown: Any,
) -> list[Camera]:
    if unknown:
        raise Error(f"a camera sampler has no option {min(unknown)!r}")
    lens = _lens(lens, fov, size)
    if target is None:
        bounds = scene.bounds
        target = np.zeros(3) if bounds is None else bounds[0] / 2 + bounds[1] / 2
    target = checks.point(target, "target")
    if distance is None:
        distance = _fitting_distance(_radius(scene, target), lens, margin)
    ranges = [_range(distance, "distance", checks.positive), _range(roll, "roll", checks.real)]
    low, high = np.transpose(ranges)
    distances, rolls = random.uniform(low, high, (len(azimuths), 2)).T

    level = np.cos(elevations)
    back = np.stack([np.sin(azimuths) * level, np.sin(elevations), np.cos(azimuths) * level], -1)
    right = np.stack([np.cos(azimuths), np.zeros_like(level), -np.sin(azimuths)], -1)
    above = np.cross(back, right)
    sin, cos = np.sin(np.radians(rolls))[:, None], np.cos(np.radians(rolls))[:, None]
    axes = np.stack([cos * right + sin * above, cos * above - sin * right, back], 1)
    axes = axes @ upright_axes(scene.up if up is None else checks.direction(up, "up"))

    view_from_world = np.zeros((len(axes), 4, 4))
    view_from_world[:, :3, :3], view_from_world[:, :3, 3] = axes, -axes @ target
    view_from_world[:, 2, 3] -= distances
    view_from_world[:, 3, 3] = 1
    return lens.at_each(view_from_world)


def _lens(lens: Camera | None, fov: float | None, size: Size | None) -> Camera:
    if lens is None:
        return Camera(fov=30.0 if fov is None else fov, size=DEFAULT_SIZE if size is None else size)
    if fov is not None:
        raise Error("give a sampler either lens or fov")
    return checks.instance_of(Camera)(lens, "lens").resized(size or lens.size or DEFAULT_SIZE)


def _radius(scene: Scene, centre: np.ndarray) -> float:
    """That of the ball which holds the scene, or 1 if there is no more than a point."""
    objects = scene.objects
    batches = objects.outline(boxed=np.zeros(len(objects), bool))
    reaches = (np.hypot.reduce(points - centre[:, None]).max() for points in batches)
    return float(max(reaches, default=0.0)) or 1.0


def _fitting_distance(radius: float, lens: Camera, margin: float) -> float:
    if lens.orthographic:
        return 2 * radius
    K, size = lens.intrinsics(), np.array(lens.size)
    inset = checks.number(0, 0.45)(margin, "margin") * size
    room = np.minimum(K[:2, 2] + 0.5, size - 0.5 - K[:2, 2]) - inset
    slope = (room / K.diagonal()[:2]).min()
    if slope <= 0:
        raise Error("the lens's axis is not inside the picture's margin; give a distance")
    return radius / math.sin(math.atan(slope))


def _checked(count: Any) -> int:
    count = checks.whole_number(1)(count, "the number of cameras")
    if count > MAX_CAMERAS:
        raise Error(f"{count:,} cameras are more than the limit of {MAX_CAMERAS:,}")
    return count


def _generator(seed: Any) -> np.random.Generator:
    return np.random.default_rng(checks.whole_number(0)(seed, "seed"))


def _elevations(value: Any) -> tuple[float, float]:
    return _range(value, "elevation", checks.number(-90, 90))


def _range(value: Any, name: str, check: checks.Check[float]) -> tuple[float, float]:
    ends = np.broadcast_to(checks.finite(value, name, (), (2,)), 2).tolist()
    low, high = sorted(check(end, name) for end in ends)
    return low, high
