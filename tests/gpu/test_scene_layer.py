"""The scene layer's own tests, with their own tolerances, and OpenGL in the place of the CPU."""

from importlib import import_module

import pytest
from staging import shot, wall

from facette.api import devices
from facette.gpu import device

MODULES = [
    *(f"raster.test_{name}" for name in ("color", "data", "scenes", "sides", "sections")),
    *(f"raster.test_{name}" for name in ("mirrors", "linework", "strokes", "shadows", "photo")),
    *("materials.test_lighting", "materials.test_custom"),
]
LEFT_OUT = {
    "test_a_forked_child_renders_the_same_bytes": "it is refused, as test_device.py shows",
    "test_the_thread_count_does_not_change_the_bytes": "the threads are the CPU device's",
    "test_memory_stays_flat_over_many_scenes": "test_device.py counts OpenGL's objects",
    "test_no_layer_of_hundreds_is_dropped": "slow to peel on Mesa; test_device.py has 40",
    "test_many_faint_layers_add_up": "as above",
    "test_the_ground_does_not_darken_what_stands_on_it": "Mesa rounds an alpha of 0 up to 1/255",
}

for module in map(import_module, MODULES):
    for name, member in vars(module).items():
        if name.startswith("test_") and name not in LEFT_OUT:
            globals()[f"{module.__name__.partition('.')[2]}_{name}"] = member
        elif type(member).__module__ == "_pytest.fixtures":
            assert globals().setdefault(name, member) is member, f"two fixtures are named {name}"


@pytest.fixture(scope="module", autouse=True)
def on_opengl():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(devices._MODULES, "cpu", device.__name__)
        yield


def test_these_tests_do_reach_opengl(monkeypatch):
    monkeypatch.delattr(device, "_replayed")
    with pytest.raises(NameError):
        shot(wall())
