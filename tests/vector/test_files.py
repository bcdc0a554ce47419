"""What the files hold besides their picture, and what is refused."""

import zlib
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
import staging
from vector_accuracy import SVG, read_paths

import facette as fc

NAMES = ["</style><script>alert(1)</script>", 'a & "b" ]]> --> é', ") Tj (\\", "nul\x00\ud800"]


def named_walls():
    return [
        fc.Node(staging.wall(half=0.2), translation=(0.5 * index - 0.75, 0, 0), name=name)
        for index, name in enumerate(NAMES)
    ]


def test_names_stay_text_in_svg(tmp_path):
    fc.export(named_walls(), tmp_path / "a.svg", staging.camera())
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    titles = [root.find(f".//{SVG}g[@id='object-{id}']/{SVG}title").text for id in range(4)]
    assert titles == [*NAMES[:3], "nul\ufffd\ufffd"]
    assert not root.findall(f".//{SVG}script")


def test_names_stay_text_in_pdf(tmp_path):
    fc.export(named_walls(), tmp_path / "a.pdf", staging.camera())
    streams = (tmp_path / "a.pdf").read_bytes().split(b"\nstream\n")[1:]
    contents = b"".join(zlib.decompressobj().decompress(stream) for stream in streams)
    for id, name in enumerate(NAMES[:3]):
        assert name.encode() not in contents
        assert f"/Name <feff{name.encode('utf-16-be').hex()}>".encode() in contents
        assert f"/OC /object-{id} BDC".encode() in contents


def test_an_object_keeps_its_id_when_others_are_hidden_and_ids_are_unique(tmp_path):
    glass = fc.Node(fc.shapes.box(0.5, material=fc.Unlit(opacity=0.5)), translation=(0, 0, 1.5))
    scene = [staging.wall(3, 0.1), staging.wall(2), glass]
    fc.export(scene, tmp_path / "a.svg", staging.camera(), hidden_lines="dashed")
    ids = [each.get("id") for each in ElementTree.parse(tmp_path / "a.svg").iterfind(".//*[@id]")]
    assert len(ids) == len(set(ids))
    assert {"object-1", "object-2", "object-1-lines", "object-0-hidden"} < set(ids)
    assert "object-0" not in ids


@pytest.mark.parametrize("where", ["material", "vertex_colors", "face_colors"])
def test_an_unlit_colour_comes_out_as_it_went_in(where, tmp_path):
    green = (0, 200, 0)
    value = {"material": fc.Unlit(green), "vertex_colors": [green] * 4, "face_colors": [green]}
    fc.export(staging.wall(**{where: value[where]}), tmp_path / "a.svg", staging.camera())
    ((_, attributes, (ring,)),) = read_paths(tmp_path / "a.svg")
    assert (attributes["fill"], len(ring)) == ("#00c800", 4)


def test_a_back_is_lit_like_a_front():
    front = staging.wall(material=fc.PBR("tan"))
    back = front.replace(faces=[[3, 2, 1, 0]])
    colors = [
        fc.draw(each, staging.camera(), shading="flat").layers[0].colors for each in (front, back)
    ]
    assert np.abs(colors[0][0] - np.array(staging.centre_color(front))).max() <= 2
    assert np.abs(colors[0][0].astype(int) - colors[1][0]).max() <= 2


def test_a_page_can_have_a_physical_size(tmp_path):
    drawing = fc.draw(staging.wall(), staging.camera())
    for name, width in {"a.svg": "128 MM", "a.pdf": "4in", "b.pdf": None}.items():
        fc.export(drawing, tmp_path / name, page_width=width)
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert [root.get(name) for name in ("width", "height", "viewBox")] == [
        "128mm",
        "96mm",
        "0 0 64 48",
    ]
    for name, points in {"a.pdf": (288, 216), "b.pdf": (48, 36)}.items():
        with pypdfium2.PdfDocument(tmp_path / name) as document:
            assert document[0].get_size() == points


@pytest.mark.parametrize("precision", [2, 0.125, 0.1, 0.003, 0.0001])
def test_precision_is_the_step_of_the_coordinates(precision, tmp_path):
    fc.export(staging.wall(half=0.31234), tmp_path / "a.svg", staging.camera(), precision=precision)
    ((_, _, (ring,)),) = read_paths(tmp_path / "a.svg")
    assert ring[:, 0].max() == pytest.approx(round(39.8085 / precision) * precision, abs=1e-9)


@pytest.mark.parametrize("extension", ["svg", "pdf"])
def test_a_file_is_the_same_every_time(extension, tmp_path):
    paths = [tmp_path / f"{stem}.{extension}" for stem in "ab"]
    for path in paths:
        fc.export(fc.shapes.torus(segments=12, rings=6), path)
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.eps", {}, r"cannot write \.eps"),
        ("no/a.svg", {}, "does not exist"),
        ("a.svg", {"samples": 4}, "no option 'samples'"),
        ("a.svg", {"shading": "toon"}, "shading"),
        ("a.svg", {"lines": ["ridges"]}, "silhouettes, creases"),
        ("a.svg", {"precision": 0}, "precision"),
        ("a.pdf", {"page_width": 120}, "such as '120mm'"),
        ("a.pdf", {"line_width": -1}, "line_width"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(name, options, message, tmp_path):
    with pytest.raises(fc.Error, match=message):
        fc.export(staging.wall(), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_drawing_takes_no_second_camera(tmp_path):
    with pytest.raises(fc.Error, match="drawn already"):
        fc.export(fc.draw(staging.wall()), tmp_path / "a.svg", view="top")
