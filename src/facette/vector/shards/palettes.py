"""The colours of shards and of the pages behind them, worked out in Ottosson's Oklab."""

import numpy as np

from facette.images.srgb import linear_to_srgb, srgb_to_linear
from facette.scene.color import as_colors

_CONES_FROM_LINEAR = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_OKLAB_FROM_CONES = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)

SCHEMES = (
    ("#e2574c", ("#4a2545", "#a8748c", "#ecc9bd", "#fffaf0")),
    ("#16697a", ("#6b1f3a", "#dd4b39", "#ff9f43", "#ffe9a8")),
    ("#f2b134", ("#10243e", "#155e75", "#2aa5a0", "#c5f2dc")),
    ("#3d3270", ("#5c1a5e", "#cf3f7d", "#ff8a80", "#ffe3cf")),
    ("#8fcfb8", ("#1d1e4e", "#45409c", "#8f7fe0", "#ecdcff")),
    ("#1b2f4b", ("#0d4a52", "#178f7c", "#72d08c", "#f1fbc0")),
)
"""For models without colours: a background, and the figure's shades from dark to light."""

_BACKGROUNDS = (*(background for background, _ in SCHEMES), "#3f9fc4", "#ee9c9c", "#5a9e6f")


def to_oklab(srgb: np.ndarray) -> np.ndarray:
    """From uint8, or floats from 0 to 1, of shape (..., 3 or 4)."""
    return np.cbrt(srgb_to_linear(srgb[..., :3]) @ _CONES_FROM_LINEAR.T) @ _OKLAB_FROM_CONES.T


def from_oklab(oklab: np.ndarray) -> np.ndarray:
    """To uint8 (..., 3)."""
    cones = (oklab @ np.linalg.inv(_OKLAB_FROM_CONES).T) ** 3
    linear = (cones @ np.linalg.inv(_CONES_FROM_LINEAR).T).clip(0, 1)
    return np.rint(255 * linear_to_srgb(linear)).astype(np.uint8)


def along(shades: tuple[str, ...], tones: np.ndarray) -> np.ndarray:
    """The Oklab colours at `tones` from 0 to 1 along a scheme's shades."""
    stops = to_oklab(as_colors(shades, "shades"))
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(tones, places, channel) for channel in stops.T], axis=-1)


def background_for(
    colors: np.ndarray, areas: np.ndarray, taken: list[np.ndarray], beside: list[np.ndarray]
) -> np.ndarray:
    """The background that hides least of a figure and is unlike others, above all those beside."""
    choices = np.rint(255 * as_colors(_BACKGROUNDS, "backgrounds")).astype(np.uint8)

    def likeness(others: np.ndarray, reach: float) -> np.ndarray:
        gaps = np.linalg.norm(to_oklab(choices)[:, None] - to_oklab(others), axis=2)
        return np.exp(-((gaps / reach) ** 2))

    faults = likeness(colors, 0.16) @ areas / areas.sum()
    if taken:
        faults += 0.3 * likeness(np.array(taken), 0.12).max(axis=1)
    if beside:
        faults += 0.3 * likeness(np.array(beside), 0.12).max(axis=1)
    return choices[faults.argmin()]
