"""The same bytes everywhere, from code that needs nothing but the CPU."""

import hashlib
import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import facette as fc
from facette import gl
from facette.jit import Kernel
from facette.jit.llvm import machine
from facette.jit.target import Target
from facette.jit.threads import _container_quota
from facette.shader import dfdx, discard, exp, floor, log, sin, texture, vec4


def vertex(v, u):
    return v.position, {"uv": v.position.xy * u.scale, "point_size": 3}


def fragment(f, u):
    wave = sin(f.uv.x * 9) * exp(f.uv.y / 9) + log(abs(f.uv.y) + 1) ** 1.3 + dfdx(f.uv.y)
    for _ in range(int(floor(f.uv.x * 3)) % 4):
        wave = wave * 0.7 + 0.1
    if u.is_cut and wave > 0.9:
        discard()
    return texture(u.image, f.uv) * vec4(wave, 1, 1, 0.7), f.primitive_id


def picture(seed=0, size=(150, 131), scale=2.0, count=3000):
    """A frame that takes every path: deferred, in order and sorted; clipped; multisampled."""
    rng = np.random.default_rng(seed)
    sizes = np.repeat(rng.choice([0.01, 0.1, 2], count // 3, p=[0.6, 0.39, 0.01]), 3)[:, None]
    centres = np.repeat(rng.uniform((-1, -1, -1, 0.5), (1, 1, 1, 2), (count // 3, 4)), 3, axis=0)
    image = gl.Texture(rng.integers(0, 256, (9 + seed, 16, 4), np.uint8))
    target, over = gl.Framebuffer(size, 4, ["rgba8", "r32i"]), ("src_alpha", "one_minus_src_alpha")
    for mode, settings in [
        ("triangles", {}),
        ("triangles", {"blend": over, "sort": True}),
        ("lines", {}),
    ]:
        attributes = {"position": centres + rng.normal(size=(count, 4)) * sizes}
        uniforms = {"scale": scale, "image": image, "is_cut": bool(settings)}
        state = gl.State(depth_test="less", **settings)
        target.draw(PROGRAM, attributes, mode=mode, uniforms=uniforms, state=state)
    assert target.color.std() > 10
    return hashlib.sha256(target.color.tobytes() + target[1].tobytes()).hexdigest()


PROGRAM = gl.Program(vertex, fragment)


def test_any_number_of_threads_gives_the_same_bytes():
    digests = set()
    try:
        for count in (1, 2, 7):
            fc.set_threads(count)
            digests.add(picture())
    finally:
        fc.set_threads(None)
    assert len(digests) == 1


def test_threads_that_render_at_once_do_not_disturb_each_other():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(picture, range(16))) == list(map(picture, range(16)))


@pytest.mark.parametrize("lanes", ["4", "8", "16", "4 without SSE4"])
def test_any_lane_count_gives_the_same_bytes(lanes):
    code = "from facette.jit import kernels as k; here = k.host()\n"
    if "SSE4" in lanes:
        code += "k.host = lambda: here._replace(cpu='generic', features='')\n"
    code += f"import runpy; print(runpy.run_path({__file__!r})['picture']())"
    environment = os.environ | {"FACETTE_LANES": lanes.split()[0]}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip()
        == picture()
    )


def test_other_uniforms_sizes_and_meshes_compile_nothing(monkeypatch):
    first = picture()
    monkeypatch.setattr(Kernel, "_load", None)
    assert picture(seed=5, size=(300, 17), scale=0.3, count=600) != first


def undefined_symbols(code):
    """Of a 64-bit ELF or Mach-O object."""
    if code.startswith(b"\x7fELF"):
        start, count = struct.unpack_from("<Q", code, 0x28)[0], code[0x3C]
        sections = [struct.unpack_from("<IIQQQQI", code, start + 64 * i) for i in range(count)]
        *_, offset, size, link = next(each for each in sections if each[1] == 2)
        symbols, strings = struct.iter_unpack("<I2xH16x", code[offset:][:size]), sections[link][4]
    else:
        at = 32
        while (command := struct.unpack_from("<6I", code, at))[0] != 2:
            at += command[1]
        symbols, strings = (
            struct.iter_unpack("<IxB10x", code[command[2] :][: 16 * command[3]]),
            command[4],
        )
    names = (
        code[strings + name :].split(b"\0", 1)[0].decode()
        for name, section in symbols
        if not section
    )
    return set(names) - {""}


TARGETS = {
    "Windows, AVX2": Target("x86_64-pc-windows-msvc", "haswell", "+avx2,+sse4.1", 8),
    "macOS, Apple silicon": Target("arm64-apple-darwin", "apple-m1", "", 4),
    "Linux, AArch64": Target("aarch64-unknown-linux-gnu", "generic", "", 4),
    "macOS, AVX-512": Target("x86_64-apple-darwin", "skylake-avx512", "+avx512f,+avx2,+sse4.1", 16),
}


@pytest.fixture(scope="module")
def kernels():
    """Every kernel that the picture runs."""
    used = {}
    with pytest.MonkeyPatch.context() as patch:
        address = Kernel.address.fget

        def noted(kernel):
            used[address(kernel)] = kernel
            return address(kernel)

        patch.setattr(Kernel, "address", property(noted))
        patch.setitem(globals(), "PROGRAM", gl.Program(vertex, fragment))
        picture()
    # One of each stage, the largest being the multisampled triangles' that come first.
    return {kernel.name: kernel for kernel in reversed(used.values())}


@pytest.mark.parametrize("name", TARGETS)
def test_kernels_for_other_machines_call_no_library(name, kernels):
    assert len(kernels) >= 12
    target = TARGETS[name]
    needed = set()
    for kernel in kernels.values():
        needed |= undefined_symbols(machine.object_code(kernel.assembly(target), target))
    # The loader supplies Windows's stack probe.
    assert needed == ({"__chkstk"} if "Windows" in name else set())


def test_the_search_for_undefined_symbols_finds_them():
    source = "declare void @outside()\ndefine void @kernel() {\ncall void @outside()\nret void\n}"
    for target in TARGETS.values():
        assert {
            name.lstrip("_") for name in undefined_symbols(machine.object_code(source, target))
        } == {"outside"}


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 256),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 256),
    ],
)
def test_a_container_s_quota_limits_the_threads(files, cores, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        Path(tmp_path, name).write_text(text)
    assert _container_quota(tmp_path) == cores
