"""A 3D renderer for Python that needs no GPU, OpenGL, display or compiler."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facette.errors import Error, FileError, ModelWarning, ShaderError

if TYPE_CHECKING:
    from facette.api.describe import describe
    from facette.api.draw import draw
    from facette.api.export import export
    from facette.api.load import load
    from facette.api.masks import render_masks
    from facette.api.render import render
    from facette.api.render_many import render_many
    from facette.api.series import Film, render_animation, render_sheet, render_turntable
    from facette.api.shade import shade, shade_animation
    from facette.api.shards import shards, shatter
    from facette.api.webgl import view
    from facette.batch.run import render_files
    from facette.geometry.polygons import Polygons
    from facette.jit import set_threads
    from facette.raster.frame import Frame, Pick
    from facette.raster.frames import Frames
    from facette.raster.masks import ObjectMask
    from facette.scene import samplers, shapes
    from facette.scene.animation import Animation, Channel
    from facette.scene.attributes import MorphTarget
    from facette.scene.camera import Camera
    from facette.scene.color import Color
    from facette.scene.colormap import ColorMap
    from facette.scene.effects import AmbientOcclusion, Ground, Linework, Shadows
    from facette.scene.light import (
        AmbientLight,
        DirectionalLight,
        Environment,
        Light,
        PointLight,
        SpotLight,
    )
    from facette.scene.material import (
        PBR,
        BlinnPhong,
        Flat,
        Material,
        Mirror,
        Normals,
        Smooth,
        Unlit,
        Water,
    )
    from facette.scene.mesh import Mesh
    from facette.scene.node import Node
    from facette.scene.plane import Hatching, Plane
    from facette.scene.scene import Scene
    from facette.scene.shader_material import ShaderMaterial
    from facette.scene.skin import Skin
    from facette.scene.texture import Texture
    from facette.vector.drawing import Drawing
    from facette.vector.shards.figure import Figure

__all__ = [
    "PBR",
    "AmbientLight",
    "AmbientOcclusion",
    "Animation",
    "BlinnPhong",
    "Camera",
    "Channel",
    "Color",
    "ColorMap",
    "DirectionalLight",
    "Drawing",
    "Environment",
    "Error",
    "Figure",
    "FileError",
    "Film",
    "Flat",
    "Frame",
    "Frames",
    "Ground",
    "Hatching",
    "Light",
    "Linework",
    "Material",
    "Mesh",
    "Mirror",
    "ModelWarning",
    "MorphTarget",
    "Node",
    "Normals",
    "ObjectMask",
    "Pick",
    "Plane",
    "PointLight",
    "Polygons",
    "Scene",
    "ShaderError",
    "ShaderMaterial",
    "Shadows",
    "Skin",
    "Smooth",
    "SpotLight",
    "Texture",
    "Unlit",
    "Water",
    "describe",
    "draw",
    "export",
    "load",
    "render",
    "render_animation",
    "render_files",
    "render_many",
    "render_masks",
    "render_sheet",
    "render_turntable",
    "samplers",
    "set_threads",
    "shade",
    "shade_animation",
    "shapes",
    "shards",
    "shatter",
    "view",
]

# Each name is imported on first use, so that a program pays only for what it calls.
_HOMES = {
    "AmbientLight": "facette.scene.light",
    "AmbientOcclusion": "facette.scene.effects",
    "Animation": "facette.scene.animation",
    "BlinnPhong": "facette.scene.material",
    "Camera": "facette.scene.camera",
    "Channel": "facette.scene.animation",
    "Color": "facette.scene.color",
    "ColorMap": "facette.scene.colormap",
    "DirectionalLight": "facette.scene.light",
    "Drawing": "facette.vector.drawing",
    "Environment": "facette.scene.light",
    "Figure": "facette.vector.shards.figure",
    "Film": "facette.api.series",
    "Flat": "facette.scene.material",
    "Frame": "facette.raster.frame",
    "Frames": "facette.raster.frames",
    "Ground": "facette.scene.effects",
    "Hatching": "facette.scene.plane",
    "Light": "facette.scene.light",
    "Linework": "facette.scene.effects",
    "Material": "facette.scene.material",
    "Mesh": "facette.scene.mesh",
    "Mirror": "facette.scene.material",
    "MorphTarget": "facette.scene.attributes",
    "Node": "facette.scene.node",
    "Normals": "facette.scene.material",
    "ObjectMask": "facette.raster.masks",
    "Pick": "facette.raster.frame",
    "PBR": "facette.scene.material",
    "Plane": "facette.scene.plane",
    "PointLight": "facette.scene.light",
    "Polygons": "facette.geometry.polygons",
    "Scene": "facette.scene.scene",
    "ShaderMaterial": "facette.scene.shader_material",
    "Shadows": "facette.scene.effects",
    "Skin": "facette.scene.skin",
    "Smooth": "facette.scene.material",
    "SpotLight": "facette.scene.light",
    "Texture": "facette.scene.texture",
    "Unlit": "facette.scene.material",
    "Water": "facette.scene.material",
    "describe": "facette.api.describe",
    "draw": "facette.api.draw",
    "export": "facette.api.export",
    "load": "facette.api.load",
    "render": "facette.api.render",
    "render_animation": "facette.api.series",
    "render_files": "facette.batch.run",
    "render_many": "facette.api.render_many",
    "render_masks": "facette.api.masks",
    "render_sheet": "facette.api.series",
    "render_turntable": "facette.api.series",
    "set_threads": "facette.jit",
    "shade": "facette.api.shade",
    "shade_animation": "facette.api.shade",
    "shards": "facette.api.shards",
    "shatter": "facette.api.shards",
    "view": "facette.api.webgl",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("samplers", "shapes"):
            return import_module(f"facette.scene.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'facette' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
