"""Opening models, and which other files they may reach."""

import io
import os
from pathlib import Path

import pytest
from formats.gltf_builder import Gltf, picture

import facette as fc


@pytest.fixture
def top(tmp_path):
    """Folders of one-pixel pictures, each known by its grey level."""
    names = ["model/own.png", "model/Maps/Deep.PNG", "Textures/beside.png", "other/secret.png"]
    for level, name in enumerate([*names, "model/100%25.png", "model-2/secret.png"], 1):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(picture([[level]]))
    return tmp_path


def textured(*uris):
    gltf = Gltf(images=[{"uri": uri} for uri in uris])
    gltf["textures"] = [{"source": 0}, {"source": len(uris) - 1}]
    gltf.material(normalTexture={"index": 0}, occlusionTexture={"index": 1})
    return gltf.glb()


def level(model, **options):
    texture = fc.load(model, **options).objects[0].mesh.material.normal_map
    return None if texture is None else texture.pixels[0, 0, 0]


def saved(top, *uris):
    (top / "model/a.glb").write_bytes(textured(*uris))
    return top / "model/a.glb"


def warning_for(model):
    with pytest.warns(fc.ModelWarning) as caught:
        assert level(model) is None
    (warning,) = caught
    return str(warning.message)


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("own.png", 1),
        ("./OWN.png", 1),
        ("%6fwn.png", 1),
        ("../model/own.png", 1),
        ("/home/author/own.png", 1),
        ("C:\\Users\\author\\own.png", 1),
        ("file:///C:/Users/author/own.png", 1),
        ("maps\\deep.png", 2),
        ("{top}/model/Maps/Deep.PNG", 2),
        ("../textures/beside.png", 3),
        ("D:/art/beside.png", 3),
        ("100%25.png", 5),
    ],
)
def test_ordinary_names_are_found(top, uri, expected):
    assert level(saved(top, uri.format(top=top))) == expected


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("../other/secret.png", 4),
        ("%2e%2e/other/secret.png", 4),
        ("../textures/../other/secret.png", 4),
        ("{top}/other/secret.png", 4),
        ("../model-2/secret.png", 6),
    ],
)
def test_files_elsewhere_need_root(top, uri, expected):
    model = saved(top, uri.format(top=top))
    message = warning_for(model)
    assert "secret.png" in message and "`root`" in message
    assert level(model, root=top) == expected


@pytest.mark.parametrize(
    ("link", "target", "uri"),
    [
        ("model/link.png", "other/secret.png", "link.png"),
        ("textures", "other", "../textures/secret.png"),
    ],
)
def test_links_do_not_lead_out(top, link, target, uri):
    (top / "Textures").rename(top / "moved")
    (top / link).symlink_to(top / target)
    assert "`root`" in warning_for(saved(top, uri))
    assert level(saved(top, uri), root=top) == 4


def test_a_folder_of_many_models_is_listed_once_until_it_changes(top, monkeypatch):
    model, listed, iterdir = saved(top, "LATE.png"), [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda path: listed.append(path) or iterdir(path))
    os.utime(model.parent, (1e9, 1e9))
    assert warning_for(model) == warning_for(model)
    assert listed.count(model.parent.resolve()) == 1
    (model.parent / "late.png").write_bytes(picture([[9]]))
    assert level(model) == 9


def test_a_model_may_be_reached_through_a_link(top):
    saved(top, "../textures/beside.png")
    (top / "other/link").symlink_to(top / "model")
    assert level(top / "other/link/a.glb") == 3


def test_a_web_address_is_not_fetched(top):
    assert "never fetched" in warning_for(saved(top, "https://host.invalid/a.png"))


@pytest.mark.parametrize(
    "uri", ["none.png", "Maps", "", "a\0b", "x" * 5000, "\ud800"], ids=range(6)
)
def test_a_missing_texture_is_one_warning(top, uri):
    assert "a.glb: texture" in warning_for(saved(top, uri))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipes_are_not_read(top):
    os.mkfifo(top / "model/pipe.glb")
    assert "pipe.glb" in warning_for(saved(top, "pipe.glb"))
    with pytest.raises(fc.FileError, match="a device or a pipe"):
        fc.load(top / "model/pipe.glb")


def test_a_picture_is_decoded_once_however_it_is_named(top):
    material = fc.load(saved(top, "own.png", "./OWN.PNG")).objects[0].mesh.material
    assert material.normal_map.pixels is material.occlusion_map.pixels


def test_an_open_file_has_its_folder_but_a_stream_has_none(top, monkeypatch):
    with saved(top, "own.png").open("rb") as file:
        assert level(file) == 1
    monkeypatch.chdir(top / "model")
    upload = io.BytesIO(textured("own.png"))
    upload.name = "a.glb"
    assert "`root`" in warning_for(upload)
    assert level(io.BytesIO(textured("own.png")), root=top / "model") == 1


@pytest.mark.parametrize(
    "name",
    [
        "3mf/pyramid_vertexcolor.3mf",
        "dae/blue_cube.dae",
        "obj/bom_crlf.obj",
        "off/comments.off",
        "ply/cube.ply",
        "stl/angle_block.STL",
        "stl/sphereWithHole.stl",
    ],
)
def test_a_nameless_stream_is_known_by_its_bytes(samples, name):
    path = samples / "formats" / name
    assert fc.load(io.BytesIO(path.read_bytes())).area == fc.load(path).area > 0


def test_format_overrides_the_name(tmp_path):
    (tmp_path / "a.obj").write_bytes(Gltf().glb())
    assert fc.load(tmp_path / "a.obj", format=".GLB").triangle_count == 1


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("none.glb", {}, r"none\.glb: cannot read: No such file"),
        (".", {}, "is a folder"),
        ("empty.stl", {}, "is empty"),
        ("a.fbx", {}, r"\.fbx is not a format that facette reads"),
        ("a.fbx", {"format": "fbx"}, "format must be one of"),
        ("a.fbx", {"root": "none"}, "root must be an existing folder"),
        ("a.fbx", {"format": "stl", "scene": 0}, "only glTF"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, options, message):
    (tmp_path / "empty.stl").touch()
    (tmp_path / "a.fbx").write_bytes(b"Kaydara FBX Binary")
    with pytest.raises(fc.Error, match=message):
        fc.load(tmp_path / name, **options)


def test_other_objects_are_refused():
    with pytest.raises(fc.Error, match=r"not bytes; wrap bytes in io\.BytesIO"):
        fc.load(b"glTF")
