"""Several pictures of a scene: turntables, animations and sheets of views."""

import base64
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from facette.api.effects import with_effects
from facette.api.render import render
from facette.api.subjects import FRAMING, CameraLike, check_framing, scene_of, size_of
from facette.errors import Error
from facette.images.animations import is_frame_pattern, numbered, write_animation
from facette.images.files import PathLike
from facette.images.sheet import contact_sheet
from facette.raster.frame import Frame
from facette.scene import checks, framing
from facette.scene.animation import Animation
from facette.scene.camera import Size
from facette.scene.scene import Scene

SHEET_VIEWS = ("three-quarter", "front", "right", "back", "left", "top")
MAX_FRAMES = 100_000
TURN_FRAMES = 90

Shot = tuple[CameraLike, float]
"""A camera, and the seconds into the animation."""

_NOTEBOOK_FRAMES, _NOTEBOOK_QUALITY = 600, 90
_SHEET_CELL = (400, 300)
_FRAMED_POSES = 32  # how many moments of an animation its framing takes in

frame_rate = checks.number(0.1, 1000)


class Film(Sequence[Frame]):
    """Frames that are rendered as they are asked for, so that no more than one is in memory."""

    def __init__(self, render_frame: Callable[[int], Frame], count: int, fps: float) -> None:
        self._render_frame, self._count, self.fps = render_frame, count, fps

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Frame]:
        return map(self._render_frame, range(self._count))

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self._count)[index]
        if isinstance(chosen, range):
            return Film(lambda number: self._render_frame(chosen[number]), len(chosen), self.fps)
        return self._render_frame(chosen)

    def save(self, path: PathLike, *, quality: int | None = None, progress: bool = False) -> None:
        """Write the frames' pictures as GIF, APNG, WebP or MP4, or to a name such as `%04d.png`.

        `progress` shows a bar, if standard error is a terminal.
        """
        frames = self.with_progress() if progress else self
        write_animation(path, (frame.picture() for frame in frames), fps=self.fps, quality=quality)

    def save_frames(self, pattern: PathLike, *, progress: bool = False, **options: Any) -> None:
        """`Frame.save_all` for each frame, to a name such as `%04d.npz`."""
        if not is_frame_pattern(pattern):
            raise Error(f"{pattern}: the name needs a place for the frame number, such as %04d")
        for number, frame in enumerate(self.with_progress() if progress else self):
            frame.save_all(numbered(pattern, number), **options)

    def with_progress(self) -> Iterable[Frame]:
        if sys.stderr is None or not sys.stderr.isatty():
            return self
        from tqdm import tqdm

        return tqdm(self, unit="frame", leave=False)

    def _repr_html_(self) -> str:
        """In a notebook a film plays, as a picture that needs no script."""
        from facette.images.webp import write_webp

        shown, file = self[:_NOTEBOOK_FRAMES], io.BytesIO()
        if not shown:
            return "<p>A film of no frames</p>"
        write_webp(file, (frame.picture() for frame in shown), self.fps, _NOTEBOOK_QUALITY)
        address = f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
        note = f"<p>The first {len(shown)} of {len(self):,} frames</p>" * (len(shown) < len(self))
        return f'<img alt="A film of {len(shown)} frames" src="{address}">{note}'

    def __repr__(self) -> str:
        return f"<Film: {self._count} frames at {self.fps:g} fps>"


def render_turntable(
    scene: Any,
    frames: int = TURN_FRAMES,
    size: Size | None = None,
    *,
    fps: float = 30.0,
    play: bool = False,
    time: float = 0.0,
    animation: int | str | Animation | None = None,
    **options: Any,
) -> Film:
    """One turn around a scene, which stays inside every picture.

    With `play`, the scene's animation runs meanwhile, a whole number of times so that the film
    loops. The other options are those of `render`.
    """
    scene = with_effects(scene_of(scene), options)
    size, fps = size_of(None, size), frame_rate(fps, "fps")
    options |= {"time": time, "animation": animation}
    return _film(
        scene, turntable_shots(scene, frames, size, fps, play, options), size, fps, options
    )


def render_animation(
    scene: Any,
    camera: CameraLike = None,
    size: Size | None = None,
    *,
    fps: float = 30.0,
    frames: int | None = None,
    time: float = 0.0,
    animation: int | str | Animation | None = None,
    **options: Any,
) -> Film:
    """A scene's animation from `time` to its end, or for a number of `frames`.

    With no camera, one framing holds for all of it. The other options are those of `render`.
    """
    scene = with_effects(scene_of(scene), options)
    size, fps = size_of(camera, size), frame_rate(fps, "fps")
    options |= {"time": time, "animation": animation}
    return _film(
        scene, animation_shots(scene, camera, size, fps, frames, options), size, fps, options
    )


def turntable_shots(
    scene: Scene, frames: int, size: Size, fps: float, play: bool, options: dict[str, Any]
) -> list[Shot]:
    """The shots of `render_turntable`. It takes the time and the framing out of `options`."""
    frames, lens = frame_count(frames), _take_framing(options)
    if "camera" in options:
        raise Error("a turntable places its own cameras; steer it with elevation, azimuth or fov")
    time, animation = checks.real(options.pop("time", 0.0), "time"), options.get("animation")
    times = [time] * frames
    if play:
        duration = _duration(scene, animation)
        step = duration * max(1, round(frames / fps / duration)) / frames
        times = [(time + step * number) % duration for number in range(frames)]
    cameras = framing.turntable(framed_poses(scene, times, animation), frames, size, **lens)
    return list(zip(cameras, times, strict=True))


def animation_shots(
    scene: Scene,
    camera: CameraLike,
    size: Size,
    fps: float,
    frames: int | None,
    options: dict[str, Any],
) -> list[Shot]:
    """The shots of `render_animation`. It takes the time and the framing out of `options`."""
    time, animation = checks.real(options.pop("time", 0.0), "time"), options.get("animation")
    lens, remaining = _take_framing(options), _duration(scene, animation) - time
    frames = frame_count(max(1, round(remaining * fps)) if frames is None else frames)
    times = [time + number / fps for number in range(frames)]
    check_framing(camera, lens)
    if camera is None:
        camera = framing.fit(framed_poses(scene, times, animation), size, **lens)
    return [(camera, moment) for moment in times]


def _film(scene: Scene, shots: list[Shot], size: Size, fps: float, options: dict[str, Any]) -> Film:
    def render_frame(number: int) -> Frame:
        camera, time = shots[number]
        return render(scene, camera, size, time=time, **options)

    return Film(render_frame, len(shots), fps)


def render_sheet(
    scene: Any,
    views: Sequence[str] = SHEET_VIEWS,
    size: Size = _SHEET_CELL,
    *,
    columns: int | None = None,
    labels: bool = True,
    **options: Any,
) -> Frame:
    """A contact sheet of named views, each of `size`. The other options are those of `render`."""
    if taken := options.keys() & {"camera", "view", "azimuth", "elevation"}:
        raise Error(f"a sheet's cameras come from its views, so it takes no {min(taken)}")
    scene, views = scene_of(scene), [views] if isinstance(views, str) else views
    cells = [render(scene, None, size, view=view, **options).picture() for view in views]
    return Frame({"color": contact_sheet(cells, columns=columns, labels=views if labels else None)})


def _take_framing(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in FRAMING if name in options}


def frame_count(frames: Any) -> int:
    frames = checks.whole_number(1)(frames, "frames")
    if frames > MAX_FRAMES:
        raise Error(f"{frames:,} frames are more than the limit of {MAX_FRAMES:,}")
    return frames


def _duration(scene: Scene, animation: int | str | Animation | None) -> float:
    duration = scene.duration(animation)
    if duration <= 0:
        raise Error("this scene has no animation to play; a turntable needs none")
    return duration


def framed_poses(scene: Scene, times: list[float], animation: Any) -> list[Scene]:
    moments = sorted(set(times))
    chosen = {*moments[:: -(-len(moments) // _FRAMED_POSES)], moments[-1]}
    return [scene.at(moment, animation) for moment in sorted(chosen)]
