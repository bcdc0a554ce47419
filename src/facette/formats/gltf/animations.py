"""Animations of the nodes of one scene."""

import numpy as np

from facette.formats.gltf.accessors import Accessors
from facette.formats.gltf.record import Record
from facette.geometry.transforms import normalized
from facette.scene.animation import Animation, Channel
from facette.scene.node import Node

# By path: the node's setting, and the width of the output accessor.
_SETTINGS = {
    "translation": ("translation", 3),
    "rotation": ("rotation", 4),
    "scale": ("scale", 3),
    "weights": ("morph_weights", 1),
}
_INTERPOLATIONS = {"LINEAR": "linear", "STEP": "step", "CUBICSPLINE": "cubic"}


def read_animations(
    document: Record, accessors: Accessors, nodes: dict[Record, Node]
) -> list[Animation]:
    """All animations, in the file's order even if some move nothing in this scene."""
    animations = []
    for animation in document.records("animations"):
        channels = [_channel(c, animation, accessors, nodes) for c in animation.records("channels")]
        animations.append(Animation(list(filter(None, channels)), animation.name))
    return animations


def _channel(
    channel: Record, animation: Record, accessors: Accessors, nodes: dict[Record, Node]
) -> Channel | None:
    target = channel.record("target")
    if target.has_extension("KHR_animation_pointer"):
        channel.source.warn("channels that use KHR_animation_pointer are not played")
    if "node" not in target or target.text("path") not in _SETTINGS:
        return None
    node = nodes.get(target.follow("node", "nodes"))
    if node is None:
        return None
    setting, width = _SETTINGS[target.text("path")]
    sampler = channel.follow("sampler", "samplers", animation)
    interpolation = sampler.choice("interpolation", _INTERPOLATIONS, "LINEAR")
    times = accessors.floats(sampler, "input", 1)[:, 0]
    values = accessors.floats(sampler, "output", width, fraction=width in (1, 4))
    if not len(times):
        return None
    channel.source.reserve(8 * (times.size + values.size), channel.path)

    rows = (len(times), 3) if interpolation == "cubic" else (len(times),)
    needed = int(np.prod(rows))
    if len(values) % needed if setting == "morph_weights" else len(values) != needed:
        raise sampler.error(f"has {len(values):,} outputs for {len(times):,} times")
    if not (np.isfinite(times).all() and np.isfinite(values).all()):
        channel.source.warn(f"{animation.path} holds NaN or infinity; those channels are left out")
        return None
    values = values.reshape(*rows, values.size // needed)
    if setting == "rotation" and interpolation != "cubic":
        values = normalized(values.astype(np.float64))  # quantized ones are only nearly unit
    # Rounding in exporters lets a time fall just before the one ahead of it.
    return Channel(node, setting, np.maximum.accumulate(times), values, interpolation)
