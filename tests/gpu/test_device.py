"""device="gpu" beside the CPU."""

import gc
import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest
from browsing import decibels
from PIL import Image
from showcase import EFFECTS, OUTPUTS, SIZE
from staging import CENTRE, camera, shot, wall

import facette as fc
from facette.cli import main
from facette.gpu import device
from facette.shader import sin, texture, vec4

LOWER_LEFT, MINUS_ONE_TO_ONE, ZERO_TO_ONE = 0x8CA1, 0x935E, 0x935F
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


@pytest.fixture
def replays(monkeypatch):
    """The size of each frame that reaches OpenGL."""
    sizes, replayed = [], device._replayed
    monkeypatch.setattr(device, "_replayed", lambda *a: sizes.append(a[1]) or replayed(*a))
    return sizes


@pytest.mark.parametrize("effect", EFFECTS)
def test_every_effect_gives_the_same_outputs(effect):
    scene, options = effect()
    cpu, gpu = (
        fc.render(scene, size=SIZE, outputs=OUTPUTS, device=name, **options)
        for name in ("cpu", "gpu")
    )
    assert [(gpu[n].dtype, gpu[n].shape) for n in OUTPUTS] == [
        (cpu[n].dtype, cpu[n].shape) for n in OUTPUTS
    ]
    same = np.all([cpu[name] == gpu[name] for name in OUTPUTS if name.endswith("_id")], axis=0)
    assert decibels(cpu, gpu) > 45 and same.mean() > 0.999
    np.testing.assert_allclose(gpu.depth[same], cpu.depth[same], rtol=1e-4)
    np.testing.assert_allclose(gpu.normal[same], cpu.normal[same], atol=1e-3)


def test_layers_are_peeled_until_none_is_left():
    walls = [wall(2 + z / 20, material=fc.Unlit(opacity=0.04)) for z in range(40)]
    alpha = shot(walls, samples=1, device="gpu").color[CENTRE][3]
    assert alpha == pytest.approx(255 * (1 - 0.96**40), abs=0.6)


def test_a_wireframe_goes_among_translucent_surfaces():
    frame = wall(2, 0.5, linework=fc.Linework(wireframe=True, line_width=3))
    scene = [frame, wall(1, 0.4, material=fc.Unlit("red", opacity=0.5))]
    assert decibels(shot(scene), shot(scene, device="gpu")) > 45


def test_depth_keeps_its_precision_without_clip_control(opengl, monkeypatch):
    far = [wall(100, 100, (0.2, 0), color="red"), wall(100.01, 90, (0.2, 0), color="blue")]
    glass = [wall(z, 0.5, material=fc.Unlit(c, opacity=0.5)) for z, c in ((2, "lime"), (3, "blue"))]
    scene, view = [*far, *glass], camera(far=110)
    monkeypatch.setattr(opengl, "has_clip_control", False)
    device.on_gl_thread(opengl.gl.clipControl, LOWER_LEFT, MINUS_ONE_TO_ONE)
    try:
        gpu = shot(scene, view, device="gpu").color
    finally:
        device.on_gl_thread(opengl.gl.clipControl, LOWER_LEFT, ZERO_TO_ONE)
    assert gpu[CENTRE].tolist() == pytest.approx([64, 128, 64, 255], abs=1)
    assert (gpu[:, :10] == (255, 0, 0, 255)).all() and not gpu[:, -4:].any()


def test_many_frames_follow_cameras_and_poses(replays):
    node = fc.Node(wall())
    poses = {node: [fc.Node(translation=(0, 0, z)).transform for z in (0, 1, 2)]}
    frames = fc.render_many(node, camera(), poses=poses, outputs="position", device="gpu")
    assert frames.position[:, 24, 32, 2] == pytest.approx([2, 3, 4])
    assert replays == [(64, 48)] * 3


def test_films_and_sheets_use_it_too(replays):
    list(fc.render_turntable(wall(), 2, (20, 10), device="gpu"))
    fc.render_sheet(wall(), ["front"], (90, 60), labels=False, device="gpu")
    assert replays == [(20, 10), (20, 10), (90, 60)]


def test_a_shader_gets_time_mouse_and_textures(replays):
    def fragment(f, u):
        return vec4(texture(u.image, f.uv).r, sin(u.time), u.mouse.x / 40, f.uv.y)

    image = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8)
    inputs = {"time": 0.5, "mouse": (10, 5), "textures": {"image": image}}
    cpu, gpu = (fc.shade(fragment, (40, 30), device=name, **inputs) for name in ("cpu", "gpu"))
    assert np.abs(gpu.color.astype(int) - cpu.color).max() <= 2 and replays == [(40, 30)]


def test_the_commands_take_it(replays, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.obj").write_text(TRIANGLE)
    (tmp_path / "a.frag").write_text("void main() { gl_FragColor = vec4(1.0, 0.2, 0.0, 1.0); }")
    assert main("render a.obj -o a.png --size 40x30 --device gpu".split()) == 0
    assert main("shade a.frag -o b.png --size 8x6 --device gpu".split()) == 0
    with Image.open("a.png") as model, Image.open("b.png") as shader:
        assert decibels(model, fc.render("a.obj", size=(40, 30))) > 45
        assert shader.convert("RGB").getcolors() == [(48, (255, 51, 0))]
    assert replays == [(40, 30), (8, 6)]


@pytest.mark.parametrize("output", ["a.svg", "a.html", "a.html --kind webgl"])
def test_the_command_refuses_it_where_nothing_is_rasterized(output, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.obj").write_text(TRIANGLE)
    assert main(f"render a.obj --device gpu -o {output}".split()) == 1
    assert "device" in capsys.readouterr().err


def test_what_it_cannot_do_is_refused_by_name_and_leaves_it_usable(opengl):
    with pytest.raises(fc.Error, match="lens distortion needs device='cpu'"):
        shot(wall(), camera(distortion=(0.1, 0, 0, 0)), device="gpu")
    with pytest.raises(fc.Error, match="too large for the GPU"):
        shot(wall(), size=(opengl.max_side + 1, 1), device="gpu")
    with pytest.raises(fc.Error, match="device must be"):
        shot(wall(), device="cuda")
    assert shot(wall(), device="gpu").color[CENTRE].tolist() == [255] * 4


def test_buffers_and_textures_are_freed_with_their_scene(opengl):
    def alive():
        for _ in range(20):
            shot(wall(material=fc.Unlit(texture=np.zeros((8, 8, 3), np.uint8))), device="gpu")
        gc.collect()
        shot([], device="gpu")
        tests = opengl.gl.isBuffer, opengl.gl.isTexture
        return sum(
            device.on_gl_thread(lambda: [test(n) & 255 for test in tests for n in range(20_000)])
        )

    assert 0 < alive() >= alive()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_is_told_why_it_cannot_have_it():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        with pytest.raises(fc.Error, match="does not survive a fork"):
            pool.apply_async(fc.render, ([],), {"device": "gpu"}).get(60)


@pytest.mark.skipif(sys.platform != "linux", reason="it hides Linux's drivers")
def test_with_no_opengl_the_command_says_so_in_one_line(tmp_path):
    (tmp_path / "a.obj").write_text(TRIANGLE)
    hidden = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json"), "DISPLAY": ""}
    command = [sys.executable, *"-m facette render a.obj -o a.png --device gpu".split()]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | hidden, capture_output=True)
    assert result.returncode == 1 and not (tmp_path / "a.png").exists()
    (line,) = result.stderr.decode().splitlines()
    assert line.startswith("facette: error: device='gpu' found no usable OpenGL 3.3")
