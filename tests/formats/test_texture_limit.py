"""The limit on all of a model's pictures, which their headers decide."""

import numpy as np
import pytest
from formats.gltf_builder import Gltf, picture
from PIL import Image, ImageFile

import facette as fc
from facette.formats import source


def gltf_of(folder, names):
    gltf = Gltf(images=[{"uri": name} for name in names])
    gltf["textures"] = [{"source": number} for number in range(len(names))]
    primitives = []
    for number in range(len(names)):
        gltf.material(pbrMetallicRoughness={"baseColorTexture": {"index": number}})
        primitives.append(dict(gltf.primitive))
    gltf["meshes"] = [{"primitives": primitives}]
    (folder / "a.glb").write_bytes(gltf.glb())
    return folder / "a.glb"


def obj_of(folder, names):
    (folder / "a.mtl").write_text("".join(f"newmtl {name}\nmap_Kd {name}\n" for name in names))
    faces = "".join(f"usemtl {name}\nf 1/1 2/1 3/1\n" for name in names)
    (folder / "a.obj").write_text(f"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n{faces}")
    return folder / "a.obj"


@pytest.mark.parametrize("model_of", [gltf_of, obj_of])
def test_too_many_large_pictures_are_refused_undecoded(tmp_path, monkeypatch, model_of):
    names = [f"{number}.png" for number in range(20)]
    Image.new("1", (8192, 8192)).save(tmp_path / names[0])
    for name in names[1:]:
        (tmp_path / name).write_bytes((tmp_path / names[0]).read_bytes())
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("it was decoded"))
    with pytest.raises(fc.FileError, match=r"a\.\w+: the textures pass the limit"):
        fc.load(model_of(tmp_path, names))


@pytest.mark.parametrize("model_of", [gltf_of, obj_of])
def test_pictures_that_fit_are_real_and_counted_once(tmp_path, monkeypatch, model_of):
    monkeypatch.setattr(source, "_PIXELS_ON_TRUST", 8)
    monkeypatch.setattr(source, "MAX_TEXTURE_PIXELS", 20)
    names = [f"{level}.png" for level in range(5)]
    for level, name in enumerate(names):
        (tmp_path / name).write_bytes(picture(np.full((2, 2), level)))
    scene = fc.load(model_of(tmp_path, names))
    reds = [each.mesh.material.texture.pixels[..., 0].tolist() for each in scene.objects]
    assert reds == [[[level] * 2] * 2 for level in range(5)]
