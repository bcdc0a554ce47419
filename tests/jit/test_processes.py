"""The cache, forks, threads and Ctrl-C, each in processes of their own."""

import signal
import time

import pytest
from processes import output, posix

SQUARES = """
from facette.jit.llvm import machine
compiled = []
compile_for_real = machine.object_code
machine.object_code = lambda *args: compiled.append(1) or compile_for_real(*args)
if "other-cpu" in sys.argv:
    from facette.jit import kernels
    here = kernels.host()
    kernels.host = lambda: here._replace(cpu="generic", features="", lanes=4)
POWER = 3 if "cubes" in sys.argv else 2

@jit.kernel(jit.int64, returns=jit.int64)
def total(count):
    result = jit.int64(0)
    for n in range(count):
        result += n**POWER
    return result

print(total(4), "compiled" if compiled else "cached")
"""


def test_the_cache_serves_only_what_is_whole_and_right(start, tmp_path):
    cache = {"FACETTE_CACHE_DIR": str(tmp_path / "cache")}
    racers = [start(SQUARES, **cache) for _ in range(3)]
    assert [output(each).split()[0] for each in racers] == ["14"] * 3
    (entry,) = (tmp_path / "cache").iterdir()
    assert output(start(SQUARES, **cache)) == "14 cached"

    entry.write_bytes(entry.read_bytes()[:200])
    assert output(start(SQUARES, **cache)) == "14 compiled"
    assert output(start(SQUARES, **cache)) == "14 cached"
    assert output(start(SQUARES, "cubes", **cache)) == "36 compiled"
    assert output(start(SQUARES, "other-cpu", **cache)) == "14 compiled"


def test_a_cache_that_cannot_be_written_only_costs_time(start, tmp_path):
    (tmp_path / "file").touch()
    assert output(start(SQUARES, FACETTE_CACHE_DIR=str(tmp_path / "file" / "x"))) == "14 compiled"


@posix
def test_children_render_while_their_parent_renders_and_compiles(start):
    body = """
import os, threading, warnings
from drawing import overdraw, shade
warnings.simplefilter("ignore", DeprecationWarning)
soup = np.random.default_rng(0).uniform(-1, 1, (900, 2))
expected = overdraw(soup, (200, 200))
stop = threading.Event()

def busy():
    while not stop.is_set():
        assert np.array_equal(overdraw(soup, (200, 200)), expected)
        n = int.from_bytes(os.urandom(2))
        jit.kernel(returns=jit.int64)(lambda: n)()

thread = threading.Thread(target=busy)
thread.start()
statuses = []
for _ in range(8):
    if (child := os.fork()) == 0:
        fresh = jit.kernel(returns=jit.int64)(lambda: 7)()
        os._exit(0 if fresh == 7 and np.array_equal(overdraw(soup, (200, 200)), expected) else 1)
    statuses.append(os.waitpid(child, 0)[1])
stop.set()
thread.join()
print(statuses)
"""
    assert output(start(body, FACETTE_THREADS="3")) == str([0] * 8)


@posix
@pytest.mark.parametrize("work", ["loops", "layers", "one tile", "sorted"])
def test_ctrl_c_stops_a_long_render_and_leaves_the_process_usable(start, work):
    body = """
from drawing import ADD, QUAD, draw_solid, overdraw, shade
from facette.shader import sin, vec4

def slow(f, u):
    x = f.coord.x
    for _ in range(u.steps):
        x = sin(x)
    return vec4(x)

def render(scale):
    if sys.argv[1] == "loops":
        return shade(slow, size=(500, 500), uniforms={"steps": scale * 10}).color
    if sys.argv[1] == "one tile":
        return overdraw(QUAD[:3] * 4 + 3, (64, 64), 4, instances=scale * 10)
    if sys.argv[1] == "sorted":
        from facette import gl

        target, state = gl.Framebuffer((64, 64)), gl.State(depth_test="less", sort=True)
        draw_solid(target, QUAD[:3] * 4 + 3, state=state, instances=scale // 50 + 1)
        return target.color
    return overdraw(np.tile(QUAD[:3] * 4 + 3, (scale // 50 + 1, 1)), (2000, 2000))

first = render(1)
try:
    print("started", flush=True)
    render(1_000_000)
except KeyboardInterrupt:
    print("stopped", flush=True)
print(np.array_equal(render(1), first))
"""
    process = start(body, work)
    assert process.stdout.readline() == "started\n"
    time.sleep(0.7)
    process.send_signal(signal.SIGINT)
    # Left alone, each render would take minutes.
    assert process.communicate(timeout=20)[0].split() == ["stopped", "True"]
