"""Keyframe animations of nodes, with the interpolations of glTF 2.0 (its Appendix C)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from facette.errors import Error
from facette.scene import checks
from facette.scene.checks import Editable, Field, one_of

if TYPE_CHECKING:
    from facette.scene.node import Node

Pose = dict["Node", dict[str, np.ndarray]]
"""The settings that animations give to nodes at one time."""

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "morph_weights": None}


def as_target(value: Any, name: str) -> "Node":
    from facette.scene.node import Node  # nodes hold animations and skins in turn

    return checks.instance_of(Node)(value, name)


def _times(value: Any, name: str) -> np.ndarray:
    times = checks.series(value, name)
    if not len(times) or (times[1:] < times[:-1]).any():
        raise Error(f"{name} must hold at least one time, and never go back")
    return times


@dataclass(eq=False, repr=False)
class Channel(Editable):
    """Keyframes for one setting of one node. Outside them, the first or the last value holds.

    Args:
        setting: "translation", "rotation" (quaternions x, y, z, w), "scale" or "morph_weights".
        times: in seconds.
        values: a row for each time. For "cubic" that is three rows: the slope coming in, the
            value, and the slope going out.
        interpolation: "linear" (along the shorter arc for rotations), "step" or "cubic".
    """

    node: Field["Node"] = Field(as_target)
    setting: Field[str] = Field(one_of(*_WIDTHS))
    times: Field[np.ndarray] = Field(_times)
    values: Field[np.ndarray] = Field(checks.finite)
    interpolation: Field[str] = Field(one_of("linear", "step", "cubic"), "linear")

    def __post_init__(self) -> None:
        self._check_shape()
        self._checked_at = self.version

    def sample(self, time: float) -> np.ndarray:
        """The value at `time`."""
        if self._checked_at != self.version:
            self.__post_init__()
        times, cubic = self.times, self.interpolation == "cubic"
        values = self.values[:, 1] if cubic else self.values
        # Files store times as float32, so 0.1 must count as the key that was meant to be at 0.1.
        after = int(times.searchsorted(time + abs(time) * 2**-24, side="right"))
        if after in (0, len(times)) or self.interpolation == "step":
            return values[max(after - 1, 0)]

        start, end = values[after - 1], values[after]
        span = float(times[after] - times[after - 1])
        t = max(time - float(times[after - 1]), 0) / span
        if cubic:
            slopes = self.values[after - 1, 2] * span, self.values[after, 0] * span
            value = _hermite(start, end, *slopes, t)
            return value / (math.hypot(*value) or 1) if self.setting == "rotation" else value
        return _slerp(start, end, t) if self.setting == "rotation" else start + (end - start) * t

    def _check_shape(self) -> None:
        rows = (len(self.times), 3) if self.interpolation == "cubic" else (len(self.times),)
        checks.numbers(self.values, f"the values of {self.setting}", (*rows, _WIDTHS[self.setting]))

    def __repr__(self) -> str:
        return f"<Channel: {self.setting} of {self.node!r}, {len(self.times)} keys>"


def _hermite(
    start: np.ndarray, end: np.ndarray, start_slope: np.ndarray, end_slope: np.ndarray, t: float
) -> np.ndarray:
    ease = t * t * (3 - 2 * t)
    return start + (end - start) * ease + (start_slope * (1 - t) - end_slope * t) * (t * (1 - t))


def _slerp(start: np.ndarray, end: np.ndarray, t: float) -> np.ndarray:
    """Turn at an even rate along the shorter arc (Shoemake, 1985)."""
    cosine = float(start @ end)
    angle = math.acos(min(abs(cosine), 1))
    if angle < 1e-4:
        before, after = 1 - t, t
    else:
        before, after = (math.sin(share * angle) / math.sin(angle) for share in (1 - t, t))
    return start * before + end * math.copysign(after, cosine)


@dataclass(eq=False, repr=False)
class Animation(Editable):
    """Channels that play together. `Scene.at` poses a scene by them."""

    channels: Field[tuple[Channel, ...]] = Field(checks.tuple_of(Channel))
    name: Field[str] = Field(checks.instance_of(str), "")

    @property
    def duration(self) -> float:
        """The time of the last keyframe, in seconds."""
        return max((float(channel.times[-1]) for channel in self.channels), default=0.0)

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<Animation{name}: {len(self.channels)} channels, {self.duration:g} s>"


def choose(
    animations: Sequence[Animation], choice: int | str | Animation | None
) -> list[Animation]:
    """The animations that play: by index, by name, or by default.

    The default is the first, joined by each later one that moves only other nodes: exporters
    write one motion of several objects as several animations.
    """
    if isinstance(choice, Animation):
        return [choice]
    if choice is None:
        return _without_conflicts(animations)
    if isinstance(choice, str):
        if named := [animation for animation in animations if animation.name == choice]:
            return _without_conflicts(named)
    elif isinstance(choice, int | np.integer) and 0 <= choice < len(animations):
        return [animations[choice]]
    listed = ", ".join(f"{index} {one.name!r}" for index, one in enumerate(animations[:30]))
    raise Error(f"there is no animation {choice!r}; the scene has {listed or 'none'}")


def _without_conflicts(animations: Sequence[Animation]) -> list[Animation]:
    chosen = []
    moved: set[Node] = set()
    for animation in animations:
        nodes = {channel.node for channel in animation.channels}
        if moved.isdisjoint(nodes):
            chosen.append(animation)
            moved |= nodes
    return chosen


def pose_at(animations: Sequence[Animation], time: float) -> Pose:
    pose: Pose = {}
    for animation in animations:
        for channel in animation.channels:
            pose.setdefault(channel.node, {})[channel.setting] = channel.sample(time)
    return pose
