"""One palette for all the frames of a GIF."""

import mmap
from collections.abc import Iterable

import numpy as np

CLEAR_INDEX = 255

_SAMPLES = 1 << 18
_REFINEMENTS = 6
_BATCH = 256  # colours; for more, BLAS wakes its threads, which costs more than the product
_INVISIBLE_ERROR = 2
_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], np.uint8)


class Palette:
    """Up to 255 colours that suit some RGBA pictures, and one entry for clear pixels."""

    def __init__(self, pictures: Iterable[np.ndarray], count: int) -> None:
        self._choices = _representatives(_sample(pictures, count))
        self.colors = np.resize(self._choices.astype(np.uint8), (256, 3))
        # By packed RGB, filled on first sight: one plus the nearest entry, the entry to mix with
        # it, and that one's share in sixteenths.
        # Few colours occur, and NumPy's own memory would be cleared in pages of 2 MiB.
        tables = np.frombuffer(mmap.mmap(-1, 3 << 24), np.uint8)
        self._nearest, self._second, self._share = tables.reshape(3, -1)

    def indices_of(self, rgba: np.ndarray) -> np.ndarray:
        """Entries for a picture. A fixed dither, unlike error diffusion, does not shimmer."""
        packed = _packed(rgba).astype(np.intp)
        indices = self._nearest.take(packed)
        if len(unseen := np.flatnonzero(indices == 0)):
            colors = packed.take(unseen)
            self._learn(np.unique(colors))
            indices.put(unseen, self._nearest.take(colors))
        indices -= 1
        height, width = packed.shape
        thresholds = np.tile(_BAYER, (height // 4 + 1, width // 4 + 1))[:height, :width]
        mixed = np.flatnonzero(self._share.take(packed) > thresholds)
        indices.put(mixed, self._second.take(packed.take(mixed)))
        indices[rgba[..., 3] < 128] = CLEAR_INDEX
        return indices

    def _learn(self, packed: np.ndarray) -> None:
        colors = _unpacked(packed)
        nearest = _nearest(colors, self._choices)
        self._nearest[packed] = nearest + 1

        # Where the error would show as bands, mix in an entry from the other side.
        error = colors - self._choices[nearest]
        off = np.abs(error).max(axis=1) > _INVISIBLE_ERROR
        beyond = np.clip(colors[off] + 2 * error[off], 0, 255)
        self._second[packed[off]] = second = _nearest(beyond, self._choices)
        step = self._choices[second] - self._choices[nearest[off]]
        share = (error[off] * step).sum(axis=1) / np.maximum((step * step).sum(axis=1), 1)
        self._share[packed[off]] = np.rint(16 * share.clip(0, 0.5))


def _packed(rgba: np.ndarray) -> np.ndarray:
    return rgba.view("<u4")[..., 0] & 0xFFFFFF


def _unpacked(packed: np.ndarray) -> np.ndarray:
    return packed.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3].astype(np.float32)


def _sample(pictures: Iterable[np.ndarray], count: int) -> np.ndarray:
    """Packed colours of visible pixels, spread over all pictures."""
    share = max(1, _SAMPLES // count)
    samples = []
    for picture in pictures:
        visible = _packed(picture)[picture[..., 3] >= 128]
        samples.append(visible[:: len(visible) // share + 1].copy())
    return np.concatenate(samples)


def _representatives(sample: np.ndarray) -> np.ndarray:
    """Whole-numbered RGB. Maximum coverage finds the rare colours; Lloyd's steps then refine."""
    from PIL import Image

    distinct, counts = np.unique(sample, return_counts=True)
    colors = _unpacked(distinct)
    if len(colors) <= CLEAR_INDEX:
        return colors if len(colors) else np.zeros((1, 3), np.float32)
    strip = Image.fromarray(colors[None].astype(np.uint8))
    reduced = strip.quantize(CLEAR_INDEX, Image.Quantize.MAXCOVERAGE)
    choices = np.array(reduced.getpalette(), np.float32).reshape(-1, 3)[:CLEAR_INDEX]
    for _ in range(_REFINEMENTS):
        owners = _nearest(colors, choices)
        weights = np.bincount(owners, counts, len(choices))
        sums = [np.bincount(owners, counts * channel, len(choices)) for channel in colors.T]
        used = weights > 0
        choices[used] = np.rint(np.transpose(sums)[used] / weights[used, None])
    return choices


def _nearest(colors: np.ndarray, choices: np.ndarray) -> np.ndarray:
    # Whole numbers of this size are exact in float32, so any BLAS gives the same answer.
    lengths = (choices**2).sum(axis=1)
    batches = np.array_split(colors, len(colors) // _BATCH + 1)
    return np.concatenate([(lengths - 2 * batch @ choices.T).argmin(axis=1) for batch in batches])
