"""The result of rendering many frames."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from facette.errors import Error
from facette.images.files import PathLike
from facette.images.writing import write_arrays
from facette.raster.frame import Frame
from facette.raster.outputs import OUTPUT_NAMES, output_names
from facette.scene.camera import Camera, Size


class Frames:
    """The arrays of a `Frame`, each with a leading axis: `frames.depth` is (n, height, width).

    `frames[3]` is a `Frame` and `frames[:8]` is `Frames`, both with views of the same arrays.
    """

    color: np.ndarray
    depth: np.ndarray
    normal: np.ndarray
    object_id: np.ndarray
    face_id: np.ndarray
    triangle_id: np.ndarray
    barycentric: np.ndarray
    position: np.ndarray

    def __init__(self, arrays: Mapping[str, np.ndarray], cameras: Sequence[Camera]) -> None:
        self._arrays, self.cameras = dict(arrays), list(cameras)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self._arrays)

    @property
    def size(self) -> Size:
        height, width = self[self.outputs[0]].shape[1:3]
        return width, height

    @property
    def K(self) -> np.ndarray:
        """OpenCV's camera matrices at this size, (n, 3, 3)."""
        return np.reshape([camera.intrinsics(self.size) for camera in self.cameras], (-1, 3, 3))

    @property
    def world_to_camera(self) -> np.ndarray:
        """The poses with OpenCV's axes, (n, 4, 4)."""
        return np.reshape([camera.world_to_camera for camera in self.cameras], (-1, 4, 4))

    def __len__(self) -> int:
        return len(self.cameras)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: str | int | slice) -> Any:
        if not isinstance(key, str):
            cameras, arrays = self.cameras[key], {n: a[key] for n, a in self._arrays.items()}
            return Frames(arrays, cameras) if isinstance(cameras, list) else Frame(arrays, cameras)
        if key not in self._arrays:
            needed = output_names([*self._arrays, key])
            raise Error(f"these frames have no {key}; render them with outputs={needed}")
        return self._arrays[key]

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in OUTPUT_NAMES:
            raise AttributeError(f"'Frames' object has no attribute {name!r}")
        return self[name]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """The colour, or else the first output."""
        return np.array(self[self.outputs[0]], dtype, copy=copy)

    def save(self, path: PathLike) -> None:
        """Write all outputs to one .npz, with `K` and `world_to_camera`."""
        write_arrays(path, self._arrays | {"K": self.K, "world_to_camera": self.world_to_camera})

    def __repr__(self) -> str:
        width, height = self.size
        return f"<{len(self)} Frames {width}x{height}: {', '.join(self.outputs)}>"
