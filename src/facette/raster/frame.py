"""The result of a render."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from facette.errors import Error
from facette.images.files import PathLike, check_destination
from facette.images.png import png_bytes
from facette.images.writing import IMAGE_EXTENSIONS, write_arrays, write_image
from facette.raster import pictures
from facette.raster.outputs import output_names
from facette.scene import checks
from facette.scene.camera import Camera

if TYPE_CHECKING:
    from PIL.Image import Image

FRAME_EXTENSIONS = (*IMAGE_EXTENSIONS, ".npz")


def _output(name: str, description: str) -> Any:
    return property(lambda frame: frame[name], doc=description)


class Pick(NamedTuple):
    """What shows at the centre of a pixel."""

    object_id: int
    """The index into `scene.objects`."""
    face_id: int
    """The index into that object's faces, or -1 on a cap."""
    point: np.ndarray
    """In the world."""
    depth: float


class Frame:
    """The outputs of a render, as arrays of (height, width, ...) with row 0 on top.

    All but `color` describe the nearest surface at the centre of each pixel.
    """

    color: np.ndarray = _output("color", "uint8 sRGB RGBA with straight alpha.")
    depth: np.ndarray = _output("depth", "float32 distance along the view axis, or inf.")
    normal: np.ndarray = _output("normal", "float32 unit normals in the world, facing the viewer.")
    object_id: np.ndarray = _output("object_id", "int32 indices into `scene.objects`, or -1.")
    face_id: np.ndarray = _output("face_id", "int32 indices into the mesh's faces, or -1.")
    triangle_id: np.ndarray = _output("triangle_id", "int32 indices into `mesh.primitives`, or -1.")
    barycentric: np.ndarray = _output("barycentric", "float32 weights of that triangle's corners.")
    position: np.ndarray = _output("position", "float64 points in the world, or NaN.")

    def __init__(self, arrays: Mapping[str, np.ndarray], camera: Camera | None = None) -> None:
        self._arrays = dict(arrays)
        self.camera = camera
        """The camera that took it, or None for a sheet of several views."""

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self._arrays)

    @property
    def size(self) -> tuple[int, int]:
        height, width = self[self.outputs[0]].shape[:2]
        return width, height

    @property
    def K(self) -> np.ndarray:
        """OpenCV's camera matrix at this size."""
        return self._taken_by().intrinsics(self.size)

    @property
    def world_to_camera(self) -> np.ndarray:
        """The 4x4 pose with OpenCV's axes."""
        return self._taken_by().world_to_camera

    def _taken_by(self) -> Camera:
        if self.camera is None:
            raise Error("this frame was not taken by a camera")
        return self.camera

    def __getitem__(self, output: str) -> np.ndarray:
        if output not in self._arrays:
            self._require(output)
        return self._arrays[output]

    def _require(self, *outputs: str) -> None:
        if missing := [output for output in outputs if output not in self._arrays]:
            needed = output_names([*self._arrays, *missing])
            raise Error(
                f"this frame has no {' or '.join(missing)}; render it with outputs={needed}"
            )

    def pick(self, x: float, y: float) -> Pick | None:
        """What shows in column `x` and row `y`, or None on the background.

        It needs the outputs "depth", "object_id" and "face_id".
        """
        self._require("depth", "object_id", "face_id")
        column, row = (math.floor(checks.real(each, "a pixel's x or y") + 0.5) for each in (x, y))
        if not (0 <= column < self.size[0] and 0 <= row < self.size[1]):
            raise Error(f"pixel ({x}, {y}) is outside the frame of size {self.size}")
        if self.object_id[row, column] < 0:
            return None
        depth = float(self.depth[row, column])
        point = self._taken_by().unproject((column, row), depth, self.size)
        return Pick(int(self.object_id[row, column]), int(self.face_id[row, column]), point, depth)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """The colour, or else the first output."""
        return np.array(self[self.outputs[0]], dtype, copy=copy)

    def picture(self, output: str | None = None) -> np.ndarray:
        """An output in a form to look at, as uint8 RGBA. By default, the colour or the first."""
        output = output or self.outputs[0]
        return pictures.viewable(output, self[output])

    def to_pil(self, output: str | None = None) -> "Image":
        """`picture(output)` as a PIL image."""
        from PIL import Image

        return Image.fromarray(self.picture(output).copy())

    def show(self, output: str | None = None, *, style: str | None = None) -> None:
        """Print `picture(output)` in the terminal.

        `style` is "blocks", "blocks256", "kitty", "iterm" or "sixel"; by default, what suits it.
        """
        from facette.images import terminal

        terminal.show(self.picture(output), style)

    def _repr_png_(self) -> bytes:
        return png_bytes(self.picture())

    def save(
        self,
        path: PathLike,
        output: str | None = None,
        *,
        bits: int = 8,
        depth_scale: float = 1000.0,
        quality: int | None = None,
    ) -> None:
        """Write one output, by default the colour, or with .npz all of them.

        .npy and .npz hold the arrays as they are; .png, .jpg and .webp hold `picture(output)`.

        Args:
            bits: 16 writes data to a PNG as numbers: depth times `depth_scale`, ids plus 1,
                normals from -1 to 1 and weights from 0 to 1 over the range; 0 on the background.
            quality: from 1 to 100, for JPEG and WebP.
        """
        extension = check_format(path, bits)
        if extension == ".npz":
            write_arrays(
                path, {name: self[name] for name in ([output] if output else self.outputs)}
            )
            return
        output = output or self.outputs[0]
        if extension == ".npy":
            write_image(path, self[output])
        elif bits == 16 and output != "color":
            write_image(path, pictures.sixteen_bit(output, self[output], depth_scale))
        else:
            write_image(path, self.picture(output), quality=quality)

    def save_all(self, path: PathLike, **options: Any) -> None:
        """`save` every output: the first as `part.png`, say, and the next as `part.depth.png`."""
        self.save(path, **options)
        path = Path(path)
        for output in () if path.suffix.lower() == ".npz" else self.outputs[1:]:
            self.save(path.with_suffix(f".{output}{path.suffix}"), output, **options)

    def __repr__(self) -> str:
        width, height = self.size
        return f"<Frame {width}x{height}: {', '.join(self.outputs)}>"


def check_format(path: PathLike, bits: int) -> str:
    """The extension of a path to which a frame can be saved."""
    extension = check_destination(path, FRAME_EXTENSIONS)
    if bits not in (8, 16):
        raise Error(f"bits must be 8 or 16, not {bits!r}")
    if bits == 16 and extension != ".png":
        raise Error(f"{path}: only .png holds 16 bits")
    return extension
