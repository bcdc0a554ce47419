"""A fragment shader as the pack of `assets/shade.js`."""

from facette.raster import fullscreen
from facette.raster.passes import Draw
from facette.raster.replay.recording import record
from facette.web.packing import Pack


def pack_shader(
    draw: Draw,
    size: tuple[int, int] | None,
    time: float,
    mouse: tuple[float, ...],
    fps: float,
    play: bool,
) -> str:
    pack = Pack(lambda path: fullscreen.MEANINGS.get(str(path[0])) if path else None)
    uniforms = fullscreen.live_uniforms((1, 1), time, mouse, 0, fps)
    recording = pack.add(record(fullscreen.passes_of(draw), uniforms))
    settings = {"size": size, "time": time, "mouse": mouse, "fps": fps, "play": play}
    is_timed = not pack.live_names.isdisjoint(("time", "times", "date", "frame"))
    return pack.text({"recording": recording, "timed": is_timed, **settings})
