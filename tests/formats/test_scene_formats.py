"""glTF, 3MF and DAE on the sample models, whole and damaged."""

import io
import json
import random
import re
import warnings
import zipfile

import pytest

import facette as fc

ROUNDS = 60
ODD_VALUES = [None, True, -1, 0, 1, 2, 3, 5121, 0.5, 2**31, 1e308, 10**400, "", "VEC4", [], {}, [0]]
ODD_WORDS = ["", "-1", "0", "1", "2", "0.5", "99999999999", "1e999", "nan", "x", "#", "1 2", "<"]


def test_triangle_counts(samples):
    rows = [line.split("\t") for line in (samples / "triangles.tsv").read_text().splitlines()]
    kinds = (".gltf", ".glb", ".3mf", ".dae")
    expected = {name: int(count) for name, count in rows if name.lower().endswith(kinds)}
    assert len(expected) > 40
    assert {name: fc.load(samples / name).triangle_count for name in expected} == expected


def survives(data, path):
    """Whether damaged bytes load and can be posed. Any exception but ours fails the test."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fc.ModelWarning)
        try:
            scene = fc.load(io.BytesIO(data), format=path.suffix, root=path.parent).at(0.6)
            repr((scene.bounds, scene.cameras, scene.lights))
        except fc.Error:
            return False
    return True


def slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def with_odd_words(text, rng):
    """Replace a tag name, an attribute value or a number, favouring those outside long lists."""
    pattern = rng.choice([r'(?<==")[^"]*', r"(?<=>)[^<\s]+", r'(?<=id=")\w*', r"(?<=<)\w+(?=.*/>)"])
    words = list(re.finditer(pattern, text)) or list(re.finditer(r"\d", text))
    word = rng.choice(words[:60] if rng.random() < 0.5 else words)
    return (
        text[: word.start()] + rng.choice([*ODD_WORDS, rng.choice(words)[0]]) + text[word.end() :]
    )


@pytest.mark.parametrize(
    "name",
    [
        "SimpleSkin/SimpleSkin",
        "SimpleMorph/SimpleMorph",
        "SimpleSparseAccessor/SimpleSparseAccessor",
        "TextureTransformTest/TextureTransformTest",
        "MeshPrimitiveModes/MeshPrimitiveModes",
        "Cameras/Cameras",
        "Box/draco/Box",
    ],
)
def test_odd_json_values(samples, name):
    path, rng, loaded = samples / f"gltf/{name}.gltf", random.Random(name), 0
    for _ in range(ROUNDS):
        document = json.loads(path.read_text())
        holder, key = rng.choice(list(slots(document)))
        holder[key] = rng.choice(ODD_VALUES)
        loaded += survives(json.dumps(document).encode(), path)
    assert 0 < loaded < ROUNDS


@pytest.mark.parametrize(
    "name",
    [
        "gltf/AnimatedMorphCube/AnimatedMorphCube.glb",
        "gltf/SimpleInstancing/SimpleInstancing.glb",
        "gltf/Fox/meshopt/Fox.glb",
        "formats/3mf/production_components.3mf",
        "formats/dae/blue_cube.dae",
    ],
)
def test_odd_bytes(samples, name):
    path, rng, loaded = samples / name, random.Random(name), 0
    for _ in range(ROUNDS // 2):
        data = bytearray(path.read_bytes())
        for _ in range(rng.choice([1, 1, 4])):
            data[rng.randrange(len(data))] = rng.choice([0, 48, 127, 255])
        loaded += survives(data, path)
    assert 0 < loaded < ROUNDS // 2


@pytest.mark.parametrize("name", ["blue_cube.dae", "ConcavePolygon.dae", "cube_with_2UVs.DAE"])
def test_odd_collada_words(samples, name):
    path, rng = samples / "formats/dae" / name, random.Random(name)
    texts = (with_odd_words(path.read_text(), rng) for _ in range(ROUNDS))
    assert 0 < sum(survives(text.encode(), path) for text in texts) < ROUNDS


@pytest.mark.parametrize("name", ["production_components.3mf", "pyramid_vertexcolor.3mf"])
def test_odd_3mf_words(samples, name):
    path, rng, loaded = samples / "formats/3mf" / name, random.Random(name), 0
    with zipfile.ZipFile(path) as original:
        parts = {name: original.read(name) for name in original.namelist()}
    for _ in range(ROUNDS):
        chosen, file = rng.choice([name for name in parts if name.endswith(".model")]), io.BytesIO()
        with zipfile.ZipFile(file, "w") as damaged:
            for name, data in parts.items():
                damaged.writestr(
                    name, with_odd_words(data.decode(), rng) if name == chosen else data
                )
        loaded += survives(file.getvalue(), path)
    assert 0 < loaded < ROUNDS
