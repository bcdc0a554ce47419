"""All the light in a scene: as uniforms, and as a shader sees it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from facette import gl
from facette.materials import lamps, panorama, studio
from facette.materials.lamps import Lamp, Lamps
from facette.materials.shade import Shade, ShadeKind
from facette.scene.camera import orbit_axes
from facette.scene.light import AmbientLight, DirectionalLight, Environment, Light, SpotLight
from facette.shader import Float, Vec3, dot, max_, mix, reflect, vec3

_ENVIRONMENTS: dict[str, Any] = {"studio": studio, "panorama": panorama}

_prefiltered: WeakKeyDictionary[Environment, tuple[np.ndarray, gl.Texture]] = WeakKeyDictionary()


class LightingKind(NamedTuple):
    """What about the lights changes a shader's code."""

    environment: str | None
    has_lamps: bool
    shade: ShadeKind = ShadeKind()


class Lighting:
    """A scene's lights and environment. With neither, the studio follows the camera.

    Attributes:
        casters: the lamps that have shadows. They come first among the lamps.
        key: if the studio's key light has shadows, the direction to it and whether that turns
            with the camera.
    """

    def __init__(
        self,
        lights: Sequence[Light],
        environment: Environment | None,
        up: np.ndarray,
        shadows: bool = False,
        occlusion: bool = False,
    ) -> None:
        aimed = [light for light in lights if isinstance(light, DirectionalLight | SpotLight)]
        self.casters = [lamp for lamp in aimed if shadows and lamp.cast_shadows]
        others = [one for one in lights if isinstance(one, Lamp) and one not in self.casters]
        punctual = [*self.casters, *others]

        ambient = np.zeros(3)
        for light in lights:
            if isinstance(light, AmbientLight):
                ambient += np.multiply(light.color.linear[:3], light.intensity)
        uniforms: dict[str, Any] = {"ambient": ambient}
        if punctual:
            uniforms["lamps"] = Lamps(punctual).uniforms()

        name = None
        if environment is not None:
            name, uniforms["environment"] = _placed(environment, up)
        elif not lights:
            name, uniforms["environment"] = "studio", studio.uniforms(None, 1.0)
        self.key = None
        if shadows and name == "studio":
            self.key = uniforms["environment"]["axes"][0], environment is None
        shade = ShadeKind(len(self.casters), self.key is not None, occlusion)
        self.kind = LightingKind(name, bool(punctual), shade)
        self.uniforms = gl.UniformBlock(uniforms)
        """The `lights` block, which serves any camera."""


def _placed(environment: Environment, up: np.ndarray) -> tuple[str, dict[str, Any]]:
    axes, pixels = orbit_axes(environment.rotation, 0, up), environment.pixels
    if pixels is None:
        return "studio", studio.uniforms(axes, environment.intensity)
    known = _prefiltered.get(environment)
    if known is None or known[0] is not pixels:
        known = _prefiltered[environment] = pixels, panorama.prefiltered(pixels)
    return "panorama", panorama.uniforms(known[1], axes, environment.intensity)


class Lights:
    """The light that reaches one point of a surface, inside a fragment shader.

    It reads `u.lights`, and the `eye_coarse`, `eye_fine` and `view_from_world` of `u.view`.
    Unless `shade` is given, that is looked up, best with the surface's smooth `normal`.
    """

    def __init__(
        self,
        kind: LightingKind,
        u: Any,
        position: Vec3,
        normal: Vec3 | None = None,
        shade: Shade | None = None,
    ) -> None:
        self._shade = shade or Shade.at(kind.shade, u, position, normal)
        self._kind, self._uniforms, self._view, self._position = kind, u.lights, u.view, position
        if kind.environment == "studio":
            self._environment = studio.placed(u.lights.environment, u.view, self._shade.key)
        elif kind.environment is not None:
            self._environment = u.lights.environment

    def diffuse(self, normal: Vec3) -> Vec3:
        """The light from the surroundings that a white matt surface sends back."""
        light = self._uniforms.ambient
        if self._kind.environment is not None:
            light += _ENVIRONMENTS[self._kind.environment].diffuse_light(self._environment, normal)
        return light * self._shade.surroundings

    def specular(self, normal: Vec3, to_eye: Vec3, roughness: Float | float) -> Vec3:
        """The light from the surroundings that a white metal sends to the eye."""
        light = self._uniforms.ambient
        if self._kind.environment is not None:
            environment = _ENVIRONMENTS[self._kind.environment]
            direction = dominant_direction(normal, to_eye, roughness)
            light += environment.specular_light(self._environment, direction, roughness)
        return light * self._shade.surroundings

    def direct(self, normal: Vec3, brdf: Callable[[Vec3], Vec3]) -> Vec3:
        """The light from all lamps that is reflected by `brdf(to_light)`."""
        total = vec3(0)
        if self._kind.has_lamps:
            for index in range(self._uniforms.lamps.count):
                to_light, illuminance = lamps.arriving(
                    self._uniforms.lamps, index, self._view, self._position
                )
                illuminance *= self._shade.of_lamp(index)
                total += brdf(to_light) * illuminance * max_(dot(normal, to_light), 0)
        return total


def dominant_direction(normal: Vec3, to_eye: Vec3, roughness: Float | float) -> Vec3:
    """A rough surface reflects most from between the mirror direction and its normal.

    Lagarde and de Rousiers 2014, "Moving Frostbite to Physically Based Rendering".
    """
    lean = roughness**4
    # This brings the blend near unit length, to first order, at no cost of a square root.
    stretch = 1 + lean * (1 - lean) * (1 - dot(normal, to_eye))
    return mix(reflect(-to_eye, normal), normal, lean) * stretch
