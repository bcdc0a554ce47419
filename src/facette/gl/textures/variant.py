"""The settings of a texture that shape the code of its look-ups."""

from typing import Any, NamedTuple

from facette.errors import Error
from facette.gl.state import one_of
from facette.gl.textures.storage import Storage

# For each name: the filter within a level, and the one between levels.
FILTERS = {
    "nearest": ("nearest", None),
    "linear": ("linear", None),
    "trilinear": ("linear", "linear"),
    "nearest_mipmap_nearest": ("nearest", "nearest"),
    "linear_mipmap_nearest": ("linear", "nearest"),
    "nearest_mipmap_linear": ("nearest", "linear"),
    "linear_mipmap_linear": ("linear", "linear"),
}
WRAPS = {
    "repeat": "repeat",
    "clamp": "clamp",
    "mirror": "mirror",
    "clamp_to_edge": "clamp",
    "mirrored_repeat": "mirror",
}


class Variant(NamedTuple):
    """Textures of one variant share compiled code, whatever their sizes and contents."""

    storage: Storage
    swizzle: str  # for red, green, blue and alpha: a stored channel, "0" or "1"
    mag_filter: str
    min_filter: str
    mip_filter: str | None
    wraps: tuple[str, ...]  # one for each filtered axis; none for a cube
    compare: str | None

    @property
    def needs_lod(self) -> bool:
        """Whether the result depends on the level of detail, and so on derivatives."""
        return self.mip_filter is not None or self.min_filter != self.mag_filter


def filters_for(filter: Any, mag_filter: Any, kind: str) -> tuple[str, str, str | None]:
    """The filters for magnifying, for minifying and between levels."""
    within, between = FILTERS[one_of("filter", filter, FILTERS)]
    if mag_filter is None:
        mag_filter = within
    filters = one_of("mag_filter", mag_filter, ("nearest", "linear")), within, between
    if kind != "float" and "linear" in filters:
        raise Error(
            "integer textures cannot be interpolated; use filter='nearest', "
            "or give the pixels as uint8, uint16 or floats"
        )
    return filters


def wraps_for(wrap: Any, axes: int) -> tuple[str, ...]:
    names = wrap if isinstance(wrap, tuple | list) else [wrap] * axes
    if len(names) != axes:
        raise Error(f"this texture's wrap must be one name or {axes} of them, not {wrap!r}")
    return tuple(WRAPS[one_of("wrap", name, WRAPS)] for name in names)
