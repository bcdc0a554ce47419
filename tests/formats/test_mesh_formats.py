"""STL, PLY and OFF, and what holds for them and OBJ alike."""

import io
import re
import struct
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import facette as fc

CUBE = fc.shapes.box().vertices[fc.shapes.box().triangles]
PYRAMID = [(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1), (0.5, 1.5, 0.5)]
FACES = [(0, 1, 2, 3), (0, 4, 1), (1, 4, 2)]
ENCODINGS = ["ascii", "binary_little_endian", "binary_big_endian"]
XYZ = ["float x", "float y", "float z"]
INDICES = "list uchar int vertex_indices"
_CODES = {"uchar": "B", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"}


def load(data, format):
    return fc.load(io.BytesIO(data.encode() if isinstance(data, str) else data), format=format)


def only_mesh(data, format):
    (mesh,) = load(data, format).objects.meshes
    return mesh


def binary_stl(header=b"", attributes=(0,) * 12, count=12):
    facets = [
        struct.pack("<12fH", 0, 0, 0, *corners.flat, attribute)
        for corners, attribute in zip(CUBE, attributes, strict=True)
    ]
    return header.ljust(80) + struct.pack("<I", count) + b"".join(facets)


def text_stl(name="cube"):
    facet = "facet normal 0 0 0\nouter loop\n" + "vertex {} {} {}\n" * 3 + "endloop\nendfacet\n"
    return f"solid {name}\n{''.join(facet.format(*one.flat) for one in CUBE)}endsolid {name}\n"


def ply(encoding, comments=(), **elements):
    """A PLY file from elements given as (properties, rows)."""
    header, body = ["ply", f"format {encoding} 1.0", *comments], b""
    for name, (properties, rows) in elements.items():
        header += [f"element {name} {len(rows)}", *(f"property {one}" for one in properties)]
        for row in rows:
            codes, numbers = "", []
            for words, value in zip(map(str.split, properties), row, strict=True):
                is_list = words[0] == "list"
                items = _CODES[words[-2]] * (len(value) if is_list else 1)
                codes += _CODES[words[1]] + items if is_list else items
                numbers += [len(value), *value] if is_list else [value]
            if encoding == "ascii":
                body += " ".join(map(str, numbers)).encode() + b"\n"
            else:
                body += struct.pack("<>"["big" in encoding] + codes, *numbers)
    return "\n".join([*header, "end_header\n"]).encode() + body


def pyramid_ply(encoding, faces=FACES):
    return ply(encoding, vertex=(XYZ, PYRAMID), face=([INDICES], [[face] for face in faces]))


VERTEX_LINES = ["{} {} {}\n".format(*vertex) for vertex in PYRAMID]
OFF = f"OFF\n5 3 0\n{''.join(VERTEX_LINES)}4 0 1 2 3\n3 0 4 1\n3 1 4 2\n"
OBJ = f"v {'v '.join(VERTEX_LINES)}"
OBJ += "vt 0.5 1\nvn 0 1 0\ng a\ns 1\nf 1/1/1 2/1/1 3//1 4\nf 1 -1 2\nl 1 2\n"
TEXTS = {"obj": OBJ, "off": OFF, "ply": pyramid_ply("ascii").decode(), "stl": text_stl()}


def test_the_samples_have_their_triangle_counts(samples):
    rows = [line.split("\t") for line in (samples / "triangles.tsv").read_text().splitlines()]
    counts = {row[0]: int(row[1]) for row in rows if re.search(r"(?i)\.(obj|stl|ply|off)$", row[0])}
    assert counts
    with warnings.catch_warnings(action="ignore", category=fc.ModelWarning):
        assert {name: fc.load(samples / name).triangle_count for name in counts} == counts


@pytest.mark.parametrize(
    "data",
    [
        binary_stl(b"solid cube"),
        binary_stl(b"solid") + b"\n\n",
        binary_stl(count=0),
        text_stl().upper(),
    ],
)
def test_an_stl_cube_is_shaded_by_its_winding_and_stands_on_z(data):
    scene = load(data, "stl")
    mesh = scene.objects[0].mesh
    assert_array_equal(mesh.vertices, CUBE.reshape(-1, 3))
    assert mesh.surface().normals[mesh.surface().triangles[0]].tolist() == [[1, 0, 0]] * 3
    assert scene.up.tolist() == [0, 0, 1]


def test_each_solid_of_an_stl_is_an_object():
    objects = load(text_stl("left part") + text_stl("Right"), "stl").objects
    assert [(one.name, one.mesh.face_count) for one in objects] == [
        ("left part", 12),
        ("Right", 12),
    ]


@pytest.mark.parametrize(
    ("header", "red", "other", "expected"),
    [(b"", 0xFC00, 0x801F, [0, 0, 255]), (b"COLOR=\1\2\3\xff", 0x001F, 0x8000, [1, 2, 3])],
)
def test_both_conventions_for_stl_colours(header, red, other, expected):
    colors = only_mesh(binary_stl(header, [red] + [other] * 11), "stl").face_colors
    assert colors[:2, :3].tolist() == [[255, 0, 0], expected]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("faces", [FACES, FACES[1:], FACES[::-1]])
def test_ply_faces_among_other_properties_and_elements(encoding, faces):
    mesh = only_mesh(
        ply(
            encoding,
            note=(["list ushort double values"], [[(1, 2)], [()]]),
            vertex=(["uchar flag", "double x", "double y", "double z"], [(1, *p) for p in PYRAMID]),
            face=(
                ["float quality", "list int uint vertex_index", "uchar r", "uchar g", "uchar b"],
                [(0.5, face, len(face), 200, 0) for face in faces],
            ),
        ),
        "ply",
    )
    assert_array_equal(mesh.vertices, PYRAMID)
    assert [tuple(face) for face in mesh.faces] == faces
    assert mesh.face_colors.tolist() == [[len(face), 200, 0, 255] for face in faces]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(("type", "full"), [("uchar", 255), ("ushort", 65535), ("float", 1)])
def test_a_ply_point_cloud_keeps_its_colours_and_an_unset_alpha_is_opaque(encoding, type, full):
    properties = XYZ + [f"{type} {name}" for name in ("red", "green", "blue", "alpha")]
    mesh = only_mesh(ply(encoding, vertex=(properties, [(1, 2, 3, full, 0, 0, 0)])), "ply")
    assert mesh.kind == "points"
    assert (mesh.vertex_colors / mesh.vertex_colors.max()).tolist() == [[1, 0, 0, 1]]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ply_strips_and_edges(encoding):
    strips, edges = [[(0, 1, 2, 3, -1, 2, 3, 4)]], (["int vertex1", "int vertex2"], [(0, 4)])
    data = ply(encoding, vertex=(XYZ, PYRAMID), tristrips=([INDICES], strips), edge=edges)
    surface, lines = load(data, "ply").objects.meshes
    assert surface.faces.tolist() == [[0, 1, 2], [2, 1, 3], [2, 3, 4]]
    assert (lines.kind, lines.faces.tolist()) == ("lines", [[0, 4]])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ply_faces_choose_their_texture_and_give_uvs_per_corner(tmp_path, encoding):
    for name in ("red", "blue"):
        Image.new("RGB", (1, 1), name).save(tmp_path / f"{name} paint.png")
    faces = [((0, 1, 2), (0, 0, 1, 0, 1, 0.25), 1), ((0, 2, 3), (0.5,) * 6, 0)]
    (tmp_path / "a.ply").write_bytes(
        ply(
            encoding,
            ["comment TextureFile red paint.png", "comment TextureFile blue paint.png"],
            vertex=(XYZ, PYRAMID),
            face=([INDICES, "list uchar float texcoord", "int texnumber"], faces),
        )
    )
    red, blue = fc.load(tmp_path / "a.ply").objects.meshes
    assert blue.material.texture.pixels.tolist() == [[[0, 0, 255, 255]]]
    assert blue.uvs[0][blue.faces[0]].tolist() == [[0, 1], [1, 1], [1, 0.75]]
    assert red.uvs[0][red.faces[0]].tolist() == [[0.5, 0.5]] * 3


@pytest.mark.parametrize("start", ["OFF\n", "OFF", "OFF ", "", "# by hand\n\noff\n# counts\n"])
def test_the_ways_in_which_an_off_file_starts(start):
    mesh = only_mesh(OFF.replace("OFF\n", start), "off")
    assert [tuple(face) for face in mesh.faces] == FACES


def test_off_vertices_with_normals_colours_and_uvs():
    mesh = only_mesh("STCNOFF\n1 0 0\n1 2 3  0 1 0  255 0 9 255  0.5 0.25\n", "off")
    assert mesh.normals.tolist() == [[0, 1, 0]]
    assert mesh.vertex_colors.tolist() == [[255, 0, 9, 255]]
    assert mesh.uvs[0].tolist() == [[0.5, 0.75]]


def test_off_faces_may_each_have_a_colour_or_none():
    text = OFF.replace("2 3\n", "2 3 0 255 0\n").replace("4 1\n", "4 1 1.0 0.5 0 0.25\n")
    expected = [(0, 1, 0, 1), (1, 0.5, 0, 0.25), (0.8, 0.8, 0.8, 1)]
    assert_allclose(only_mesh(text, "off").face_colors, expected)


@pytest.mark.parametrize(
    ("format", "data", "message"),
    [
        ("stl", binary_stl(b"solid")[:-1], "counts 12 triangles, but the file holds 11"),
        ("stl", binary_stl(count=2**32 - 1), "counts 4,294,967,295 triangles"),
        ("stl", text_stl()[:-20], "truncated"),
        ("stl", text_stl().replace("vertex", "vertx", 1), "line 8: a facet has 2 vertices"),
        ("ply", pyramid_ply(ENCODINGS[1])[:-1], 'counts 3 of "face"'),
        ("ply", pyramid_ply("ascii")[:-3], 'line 17: this "face" needs 4 numbers, but has 3'),
        ("ply", pyramid_ply("ascii", [(0, 1, 5)]), "line 15: face 0 uses vertex 5"),
        ("ply", pyramid_ply(ENCODINGS[2], [(0, 1, 2), (0, -1, 2)]), "face 1 uses vertex -1"),
        (
            "ply",
            TEXTS["ply"].replace("vertex 5", f"vertex {10**15}"),
            "counts 1,000,000,000,000,000",
        ),
        ("ply", TEXTS["ply"].replace("float y", "real y"), "line 5: cannot understand"),
        ("ply", TEXTS["ply"][:60], 'no "end_header"'),
        ("off", OFF.replace("5 3", "5 4"), "only 8 lines follow"),
        ("off", OFF.replace("5 3", "5e9 3"), "line 2: .* exceed the file"),
        ("off", OFF.replace("3 1 4 2", "3 1 4 9"), "line 10: face 2 uses vertex 9"),
        ("off", OFF.replace("1 0 1", "one 0 1"), "line 5: 'one' is not a number"),
        ("obj", "<html>Not found</html>", "no vertices"),
        *[(format, text.encode("utf-16"), "UTF-16") for format, text in TEXTS.items()],
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_faulty_file_is_refused_with_the_cause(format, data, message):
    with pytest.raises(fc.FileError, match=message):
        load(data, format)


@pytest.mark.parametrize("format", TEXTS)
@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n  "),
        lambda text: text.replace("0.5", ".5"),
        lambda text: text.replace("0.5", "5E-01").replace("1.5", "+1.50"),
    ],
)
def test_another_spelling_of_a_text_file_gives_the_same_scene(format, respell):
    def summary(text):
        meshes = load(text, format).objects.meshes
        return [(one.name, one.vertices.tolist(), one.primitives.tolist()) for one in meshes]

    assert summary(respell(TEXTS[format])) == summary(TEXTS[format])


def damaged(data, random):
    data = bytearray(data)
    words = [b"-1", b"0", b"nan", b"1e99", b"4294967296", b"/", b"\\\n", b"\n", b" ", b"\xff\xff"]
    for _ in range(random.integers(1, 4)):
        at, length = random.integers(len(data) + 1), random.integers(5)
        choices = [random.bytes(length), words[random.integers(len(words))], data[at // 2 :][:30]]
        data[at : at + length] = choices[random.integers(3)]
    return bytes(data[: random.integers(len(data))] if random.random() < 0.1 else data)


@pytest.mark.filterwarnings("ignore::facette.ModelWarning")
@pytest.mark.parametrize(
    ("format", "data"),
    [
        *[(format, text.encode()) for format, text in TEXTS.items()],
        *[("ply", pyramid_ply(encoding)) for encoding in ENCODINGS[1:]],
        ("stl", binary_stl()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_gives_a_usable_scene_or_a_file_error(format, data):
    random, outcomes = np.random.default_rng(1), set()
    for _ in range(150):
        try:
            scene = load(damaged(data, random), format)
        except fc.FileError:
            outcomes.add("refused")
            continue
        outcomes.add("loaded")
        assert np.isfinite(fc.Camera.fit(scene).eye).all()
        for mesh in scene.objects.meshes:
            assert len(mesh.surface().triangles) == mesh.triangle_count
    assert outcomes == {"loaded", "refused"}


@pytest.mark.parametrize("last", [(3, 0, 1, 2), (4, 0, 1, 2, 3)], ids=["even", "uneven"])
def test_a_long_binary_ply_keeps_every_face_whatever_the_last_one_is(last):
    vertices = np.random.default_rng(0).random((50, 3), np.float32)
    rows = np.zeros(100_000, "u1, 3<i4")
    rows["f0"], rows["f1"] = 3, np.random.default_rng(1).integers(0, 50, (len(rows), 3))
    header = (
        "ply\nformat binary_little_endian 1.0\nelement vertex 50\nproperty float x\n"
        "property float y\nproperty float z\nelement face 100001\n"
        "property list uchar int vertex_indices\nend_header\n"
    )
    body = vertices.tobytes() + rows.tobytes() + struct.pack(f"<B{last[0]}i", *last)
    mesh = fc.load(io.BytesIO(header.encode() + body)).objects[0].mesh
    assert np.array_equal(mesh.vertices, vertices)
    assert mesh.polygons.indices.tolist() == [*rows["f1"].ravel().tolist(), *last[1:]]
