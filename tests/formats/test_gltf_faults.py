import io
import struct
import zlib

import pytest
from formats.gltf_builder import Gltf, picture

import facette as fc


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"asset": {"version": "1.0"}}, "version 1.0; only version 2"),
        ({"extensionsRequired": ["KHR_texture_basisu"]}, "not support: 'KHR_texture_basisu'"),
        ({"nodes": {"a": 1}}, "nodes must be a list of objects"),
        ({"nodes": [{"mesh": "0"}]}, r"nodes\[0\].mesh must be a whole number"),
        ({"nodes": [{"mesh": -1}]}, "not negative"),
        ({"nodes": [{"mesh": 1}]}, r"refers to meshes\[1\], but there are only 1"),
        ({"nodes": [{"scale": [1, 1]}]}, "scale must be a list of 3 finite numbers"),
        ({"nodes": [{"children": [0]}]}, "cycle"),
        ({"nodes": [{}, {"children": [2]}, {"children": [1]}]}, "cycle"),
        ({"nodes": [*({"children": [n, n]} for n in range(1, 60)), {}]}, "limit of 1,000,000"),
        ({"buffers": [{"uri": "data:;base64,AAAA", "byteLength": 36}]}, "may be truncated"),
        ({"buffers": [{"uri": "a.bin", "byteLength": 36}]}, "buffer 'a.bin'.*root"),
    ],
)
def test_bad_documents(members, message):
    with pytest.raises(fc.FileError, match=message):
        Gltf(**members).load()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"count": 2**40}, "count of 1,099,511,627,776.*has only 36"),
        ({"byteOffset": 4}, "needs 40 bytes"),
        ({"count": 3 * 10**7, "bufferView": None}, "would inflate the model"),
        ({"type": "VEC2"}, "must be of type VEC3"),
        ({"componentType": 7}, "componentType must be one of"),
    ],
)
def test_bad_accessors(members, message):
    gltf = Gltf()
    gltf["accessors"][0] |= members
    with pytest.raises(fc.FileError, match=message):
        gltf.load()


def test_many_accessors_over_the_same_bytes_are_limited():
    gltf = Gltf([[0, 0, 0]] * 30_000)
    gltf["accessors"] *= 1000
    gltf["meshes"][0]["primitives"] = [{"attributes": {"POSITION": n}} for n in range(1000)]
    with pytest.raises(fc.FileError, match="would inflate the model"):
        gltf.load()


def test_indices_out_of_range():
    gltf = Gltf()
    gltf.primitive["indices"] = gltf.accessor([0, 1, 3], "u2")
    with pytest.raises(fc.FileError, match=r"primitives\[0\] uses vertex 3, but has only 3"):
        gltf.load()


def test_joints_out_of_range():
    gltf = Gltf(skins=[{"joints": [0]}])
    gltf.node["skin"] = 0
    gltf.attributes["JOINTS_0"] = gltf.accessor([[1, 0, 0, 0]] * 3, "u1")
    gltf.attributes["WEIGHTS_0"] = gltf.accessor([[1, 0, 0, 0]] * 3)
    with pytest.raises(fc.FileError, match="uses joint 1"):
        gltf.load()


def test_attributes_of_different_lengths():
    gltf = Gltf()
    gltf.attributes["NORMAL"] = gltf.accessor([[0, 0, 1]])
    with pytest.raises(fc.FileError, match="1 of NORMAL for 3 vertices"):
        gltf.load()


def test_an_oversized_texture_refuses_the_model():
    data = bytearray(picture([[0]]))
    data[16:24] = struct.pack(">II", 30_000, 30_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    gltf = Gltf(textures=[{"source": 0}])
    gltf["images"] = [{"bufferView": gltf.view(bytes(data))}]
    gltf.material(normalTexture={"index": 0})
    with pytest.raises(fc.FileError, match=r"images\[0\].*too many pixels"):
        gltf.load()


def test_every_truncation_is_refused():
    for format, data in (("glb", Gltf().glb()), ("gltf", Gltf().text().encode())):
        for length in range(4, len(data)):
            with pytest.raises(fc.FileError, match="truncated"):
                fc.load(io.BytesIO(data[:length]), format=format)


def test_endless_nesting():
    with pytest.raises(fc.FileError, match="nested too deeply"):
        fc.load(io.BytesIO(b'{"a":' + b"[" * 200_000))
