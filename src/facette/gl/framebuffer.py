"""The target of draws."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from facette.errors import Error
from facette.gl.buffer import Array, Buffer
from facette.gl.contents import DEPTH, STENCIL, Contents
from facette.gl.drawable import Drawable
from facette.gl.inspection import Report, inspected
from facette.gl.program import Program
from facette.gl.stages.layout import MAX_SIZE
from facette.gl.stages.pixels import FORMATS
from facette.gl.state import State, numbers
from facette.gl.surfaces import Output
from facette.gl.textures import Texture


class Framebuffer(Drawable):
    """Pictures to draw into, with a float32 depth and an 8-bit stencil. It starts out cleared.

    `outputs` is a format or `Output`, a list of them, or a dict of them by name. Draws are queued,
    and rendered together when a picture is read. One thread at a time may use a framebuffer.
    """

    def __init__(
        self,
        size: tuple[int, int],
        samples: int = 1,
        outputs: str | Output | Sequence[str | Output] | Mapping[str, str | Output] = "rgba8",
    ) -> None:
        super().__init__(size, samples, outputs)
        self.contents = Contents(self.size, self._surfaces)
        self.clear()

    def clear(
        self,
        color: ArrayLike | Mapping[str, ArrayLike] | None = (0, 0, 0, 0),
        depth: float | None = 1.0,
        stencil: int | None = 0,
    ) -> None:
        """Fill the framebuffer. None leaves a part as it is, as does a dict that lacks its name."""
        self.contents.clear(self._clear_words(color, depth, stencil))

    def draw(
        self,
        program: Program,
        attributes: Mapping[str, ArrayLike | Buffer] | None = None,
        indices: ArrayLike | Buffer | None = None,
        mode: str = "triangles",
        uniforms: Mapping[str, Any] | None = None,
        instances: int = 1,
        state: State | None = None,
        *,
        count: int | None = None,
        inspect: bool | tuple[int, int] = False,
    ) -> Report | None:
        """Draw primitives. `count` takes only so many vertices or indices, from the first.

        With `inspect`, the draw returns a `Report`; given as `(column, row)` of the picture, that
        lists the pixel's fragments too.
        """
        footprint, data, owners, instances, _ = self._bind(
            program,
            attributes,
            indices,
            mode,
            uniforms,
            instances,
            state,
            count,
            inspect is not False,
        )
        if inspect is not False:
            pixel = self._window_pixel(inspect)
            return inspected(footprint, data, owners, instances, self.contents, pixel)
        if instances == 1:
            self.contents.add(footprint, data, owners)
        else:
            for _, part in footprint.parts(instances):
                self.contents.add(part, data, owners)
        return None

    def _window_pixel(self, pixel: Any) -> tuple[int, int]:
        if pixel is True:
            return -1, -1
        column, row = numbers("inspect (column, row)", pixel, 2, 0, MAX_SIZE, int)
        if column >= self.size[0] or row >= self.size[1]:
            raise Error(f"pixel {pixel} is outside the framebuffer of size {self.size}")
        return column, self.size[1] - 1 - row

    def __getitem__(self, output: str | int) -> Array:
        """An output by name or number, with row 0 on top. Later draws do not change the array."""
        return self.contents.picture(output if output in self.outputs else self._name(output))

    @property
    def color(self) -> Array:
        """The output named "color", or else the first."""
        return self["color" if "color" in self.outputs else 0]

    @property
    def depth(self) -> Array:
        return self.contents.picture(DEPTH)

    @property
    def stencil(self) -> Array:
        return self.contents.picture(STENCIL)

    def texture(self, output: str | int = 0, **options: Any) -> Texture:
        """An output, or "depth", as a `Texture` with these options, its bottom row at t = 0."""
        options.setdefault("grey", False)  # one channel reads as red, as in GL
        if output == "depth" and output not in self.outputs:
            return Texture(self.depth[::-1], **options)
        is_srgb = FORMATS[self.outputs[self._name(output)].format].kind == "srgb"
        options.setdefault("srgb", is_srgb)
        return Texture(self[output][::-1], **options)
