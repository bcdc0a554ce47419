"""Small glTF documents for tests."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

import facette as fc

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]

_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def picture(pixels, format="PNG"):
    file = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).save(file, format, lossless=True)
    return file.getvalue()


class Gltf(dict):
    """A document that starts as one node with one primitive."""

    def __init__(self, positions=TRIANGLE, **members):
        super().__init__(asset={"version": "2.0"}, accessors=[], bufferViews=[])
        self.binary = b""
        self.attributes = {"POSITION": self.accessor(positions)}
        self.primitive = {"attributes": self.attributes}
        self.node = {"mesh": 0}
        self.update(meshes=[{"primitives": [self.primitive]}], nodes=[self.node])
        self.update({"scenes": [{"nodes": [0]}], **members})

    def add(self, table, entry):
        self.setdefault(table, []).append(entry)
        return len(self[table]) - 1

    def view(self, data, **members):
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data), **members}
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def accessor(self, values, dtype="f4", **members):
        rows = np.array(values, dtype).reshape(len(values), -1)
        accessor = {"bufferView": self.view(rows.tobytes()), "componentType": _COMPONENTS[dtype]}
        accessor |= {"count": len(rows), "type": _TYPES[rows.shape[1]], **members}
        return self.add("accessors", accessor)

    def material(self, **members):
        self.primitive["material"] = self.add("materials", members)

    def texture(self, pixels, **members):
        image = self.add("images", {"bufferView": self.view(picture(pixels))})
        return {"index": self.add("textures", {"source": image, **members})}

    def animate(self, node, path, times, values, interpolation="LINEAR", name=""):
        sampler = {"input": self.accessor(times), "output": self.accessor(values)}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        samplers = [sampler | {"interpolation": interpolation}]
        self.add("animations", {"name": name, "samplers": samplers, "channels": [channel]})

    def text(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        return json.dumps({"buffers": [{"uri": uri, "byteLength": len(self.binary)}], **self})

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.binary)}], **self}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def load(self, **options):
        return fc.load(io.BytesIO(self.glb()), **options)

    def mesh(self):
        return self.load().objects[0].mesh
