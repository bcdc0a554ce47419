"""The OpenGL context, and the one thread on which it is current.

With a thread of its own, any thread may render, and a program's own contexts are left alone.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from facette.errors import Error

T = TypeVar("T")

_PROGRAM_POINT_SIZE, _CUBE_MAP_SEAMLESS, _FRAMEBUFFER_SRGB, _DITHER = 0x8642, 0x884F, 0x8DB9, 0xBD0
_UNPACK_ALIGNMENT, _PACK_ALIGNMENT = 0xCF5, 0xD05
_LOWER_LEFT, _ZERO_TO_ONE, _OUT_OF_MEMORY = 0x8CA1, 0x935F, 0x505


class Functions:
    """OpenGL's functions by WebGL's names. moderngl has no float depth or mirrored wrapping."""

    def __init__(self, load: Callable[[str], int]) -> None:
        self._load = load

    def __getattr__(self, name: str) -> Any:
        address = self._load(f"gl{name[0].upper()}{name[1:]}")
        function = vars(self)[name] = ctypes.CFUNCTYPE(ctypes.c_int)(address)
        return function

    def new(self, kinds: str) -> int:
        name = ctypes.c_uint()
        getattr(self, f"gen{kinds}")(1, ctypes.byref(name))
        return name.value

    def delete(self, kinds: str, name: int) -> None:
        getattr(self, f"delete{kinds}")(1, ctypes.byref(ctypes.c_uint(name)))


class Context:
    """A context with WebGL's defaults."""

    def __init__(self) -> None:
        self.moderngl = _created()
        self.gl = gl = Functions(self.moderngl.mglo._context.load)
        self.name: str = self.moderngl.info["GL_RENDERER"]
        self.max_side: int = self.moderngl.info["GL_MAX_TEXTURE_SIZE"]
        self.reads_glsl_es = self._has(430, "GL_ARB_ES3_compatibility")
        self.has_clip_control = self._has(450, "GL_ARB_clip_control")
        for capability in _PROGRAM_POINT_SIZE, _CUBE_MAP_SEAMLESS, _FRAMEBUFFER_SRGB:
            gl.enable(capability)
        gl.disable(_DITHER)
        gl.pixelStorei(_UNPACK_ALIGNMENT, 1)
        gl.pixelStorei(_PACK_ALIGNMENT, 1)
        gl.bindVertexArray(gl.new("VertexArrays"))
        if self.has_clip_control:
            gl.clipControl(_LOWER_LEFT, _ZERO_TO_ONE)

    def _has(self, version: int, extension: str) -> bool:
        return self.moderngl.version_code >= version or extension in self.moderngl.extensions

    def check(self) -> None:
        if code := self.gl.getError():
            cause = "is out of memory" if code == _OUT_OF_MEMORY else f"reports error {code:#x}"
            raise Error(f"the GPU ({self.name}) {cause}; try device='cpu'")


def _created() -> Any:
    try:
        import moderngl
    except ImportError:
        raise Error("device='gpu' needs moderngl: pip install 'facette[gpu]'") from None
    causes = []
    # EGL needs no display. The other is the platform's own: X11, WGL or CGL.
    attempts: list[dict[str, Any]] = [{"backend": "egl"}, {}] if sys.platform == "linux" else [{}]
    for settings in attempts:
        try:
            return moderngl.create_context(require=330, standalone=True, **settings)
        except Exception as error:  # moderngl raises the bare class
            causes.append(" ".join(str(error).split()))
    raise Error(
        f"device='gpu' found no usable OpenGL 3.3 ({'; '.join(causes)}); device='cpu' needs none"
    )


_lock = threading.Lock()
_thread: tuple[int, ThreadPoolExecutor] | None = None  # and the process that started it


def on_gl_thread(function: Callable[..., T], *arguments: Any) -> T:
    global _thread
    if _thread is not None and _thread[0] != os.getpid():
        raise Error(
            "OpenGL does not survive a fork, and the parent process has used device='gpu'; "
            "start workers with 'spawn', or use device='cpu'"
        )
    with _lock:
        _thread = _thread or (os.getpid(), ThreadPoolExecutor(1, "facette-gl"))
    return _thread[1].submit(function, *arguments).result()
