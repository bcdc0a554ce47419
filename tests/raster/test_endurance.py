"""What a data loader asks of a renderer: any kind of worker, for any length of time."""

import signal
import sys
import time

import pytest
from processes import output, posix

SCENE = """
def scene_of(seed):
    texture = np.random.default_rng(seed).integers(0, 255, (32, 32, 3))
    return fc.Scene(fc.shapes.sphere(0.5, 12, 6, material=fc.BlinnPhong(texture=texture)))

scene = scene_of(0)
cameras = fc.samplers.sphere(scene, 20, (32, 32))
OUTPUTS = ("color", "depth", "object_id")
"""
MEMORY = """
def megabytes(name):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(name)) / 1024
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")


@posix
def test_every_kind_of_worker_gives_the_same_bytes(start):
    body = """
import multiprocessing, threading, warnings
from concurrent.futures import ThreadPoolExecutor
warnings.simplefilter("ignore", DeprecationWarning)

def digest(scene):
    frames = fc.render_many(scene, cameras, (32, 32), outputs=OUTPUTS)
    large = fc.render(scene, cameras[0], (300, 200), outputs=OUTPUTS)
    assert frames.color.any()
    arrays = [each[name] for each in (frames, large) for name in OUTPUTS]
    return hashlib.sha256(b"".join(map(bytes, arrays))).hexdigest()

if __name__ == "__main__":
    digests, stop = [digest(scene)], threading.Event()
    with ThreadPoolExecutor(8) as pool:
        digests += pool.map(digest, [scene_of(0)] * 16)

    def keep_rendering():
        while not stop.is_set():
            digests.append(digest(scene))

    parent = threading.Thread(target=keep_rendering)
    parent.start()
    for method in ("fork", "fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            digests += pool.map(digest, [scene] * 4)
    stop.set()
    parent.join()
    print(len(set(digests)), len(digests) > 29)
"""
    assert output(start(SCENE + body, FACETTE_THREADS="3")) == "1 True"


@linux
@pytest.mark.parametrize(
    "tenth",
    [
        "for _ in range(20): fc.render_many(scene, cameras * 25, (16, 16), 1, outputs=OUTPUTS)",
        "for n in range(200): fc.render(scene_of(n), cameras[0], (32, 32), outputs=OUTPUTS)",
    ],
    ids=["100,000 frames", "2,000 scenes"],
)
def test_memory_stays_flat(start, tenth):
    body = f"""
sizes = []
for _ in range(10):
    {tenth}
    sizes.append(megabytes("VmRSS"))
print(sizes[-1] - sizes[1])
"""
    assert float(output(start(SCENE + MEMORY + body))) < 4


@linux
def test_the_largest_frame_takes_little_more_than_its_picture(start):
    body = """
box = fc.shapes.box(material=fc.Unlit("red"))
fc.render(box, size=(64, 64))
before = megabytes("VmRSS")
frame = fc.render(box, size=(16384, 16384))
print((megabytes("VmHWM") - before) / 1024, *frame.color[8192, 8192], frame.color[0, 0, 3])
"""
    gigabytes, *pixels = output(start(MEMORY + body)).split()
    assert float(gigabytes) < 1.05 and pixels == ["255", "0", "0", "255", "0"]


@posix
def test_ctrl_c_stops_many_frames(start):
    body = """
bubble = fc.shapes.sphere(material=fc.Unlit("red", opacity=0.1))
layers = fc.Node(bubble, instances=[np.eye(4)] * 50)
first = fc.render_many(layers, cameras[:2], (32, 32)).color
try:
    print("started", flush=True)
    fc.render_many(layers, cameras * 1000, (32, 32))
except KeyboardInterrupt:
    print("stopped", flush=True)
print(np.array_equal(fc.render_many(layers, cameras[:2], (32, 32)).color, first))
"""
    process = start(SCENE + body)
    assert process.stdout.readline() == "started\n"
    time.sleep(0.7)
    process.send_signal(signal.SIGINT)
    # Left alone, it would take minutes.
    assert process.communicate(timeout=20)[0].split() == ["stopped", "True"]
