"""A scene: a tree of nodes, and the settings that belong to all of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from facette.scene import checks
from facette.scene.animation import Animation, choose, pose_at
from facette.scene.camera import Camera
from facette.scene.checks import Editable, Field, count_edits, optional
from facette.scene.effects import AmbientOcclusion, Ground, Linework, Shadows, stroke_width, switch
from facette.scene.layout import Layout, lay_out
from facette.scene.light import Environment, Light
from facette.scene.node import Member, Node
from facette.scene.objects import Objects
from facette.scene.plane import Plane

_GROUND_POSES = 25
_lowest: "WeakKeyDictionary[Scene, tuple[object, float]]" = WeakKeyDictionary()


def _environment(value: Any, name: str) -> Environment | None:
    return value if isinstance(value, Environment | None) else Environment(value)


class Scene(Editable):
    """Everything in a picture.

    Args:
        members: meshes, nodes, lights, cameras and other scenes, or one of them.
        up: the direction that automatic cameras hold upright: an axis such as "z", or a vector.
        environment: an Environment or its picture, for image-based light.
        animations: of its nodes. Members that are scenes bring their own.
        clip_planes: only what is in front of all of them is shown.
        linework, shadows, ground, ambient_occlusion: settings of the class of that name, or True
            for its defaults. A ground turns shadows on.
        line_width, point_size: in pixels, for all meshes of lines and of points, in place of
            their own.
    """

    up = Field(checks.direction)
    environment = Field(_environment)
    linework = Field(switch(Linework), None)
    line_width = Field(optional(stroke_width), None)
    point_size = Field(optional(stroke_width), None)
    shadows = Field(switch(Shadows), None)
    ground = Field(switch(Ground), None)
    ambient_occlusion = Field(switch(AmbientOcclusion), None)

    def __init__(
        self,
        members: "Member | Scene | Iterable[Member | Scene]" = (),
        *,
        up: ArrayLike = "y",
        environment: Environment | ArrayLike | None = None,
        animations: Sequence[Animation] = (),
        clip_planes: Plane | Sequence[Plane] = (),
        linework: Linework | bool | None = None,
        line_width: float | None = None,
        point_size: float | None = None,
        shadows: Shadows | bool | None = None,
        ground: Ground | bool | None = None,
        ambient_occlusion: AmbientOcclusion | bool | None = None,
        name: str = "",
    ) -> None:
        self.root = Node(children=members)  # type: ignore[arg-type]
        self.up = up
        self.environment = environment
        self.root.animations = animations
        self.clip_planes = clip_planes
        self.linework, self.line_width, self.point_size = linework, line_width, point_size
        self.shadows, self.ground, self.ambient_occlusion = shadows, ground, ambient_occlusion
        self.name = name
        self._placed: tuple[object, Layout, Objects] | None = None

    def add(self, *members: "Member | Scene") -> Self:
        self.root.add(*members)  # type: ignore[arg-type]
        return self

    def remove(self, member: Member) -> None:
        """Take out a node, mesh, light or camera, wherever it is."""
        self.root.remove(member)

    def find(self, name: str) -> Node:
        """The first node of that name."""
        return self.root.find(name)

    @property
    def layout(self) -> Layout:
        """All nodes, with their places in the world."""
        return self._place()[1]

    @property
    def objects(self) -> Objects:
        """One entry for each place where a mesh appears, depth first. Object ids index this."""
        return self._place()[2]

    @property
    def cameras(self) -> list[Camera]:
        """The cameras of the nodes, placed in the world."""
        return self._in_world(self.layout.cameras)

    @property
    def lights(self) -> list[Light]:
        """Copies of the lights of the nodes, placed in the world."""
        return self._in_world(self.layout.lights)

    @property
    def animations(self) -> tuple[Animation, ...]:
        """The animations of all nodes. Assigning replaces them."""
        return self.layout.animations

    @animations.setter
    def animations(self, animations: Sequence[Animation]) -> None:
        self.root.animations = animations
        for node in self.root.walk():
            if node.animations and node is not self.root:
                node.animations = ()

    @property
    def clip_planes(self) -> tuple[Plane, ...]:
        """The planes that cut everything. Those of nodes and meshes cut in addition."""
        return self.root.clip_planes

    @clip_planes.setter
    def clip_planes(self, planes: Plane | Sequence[Plane]) -> None:
        self.root.clip_planes = planes

    def at(self, time: float, animation: int | str | Animation | None = None) -> Self:
        """The scene as it stands `time` seconds into an animation. This one is not changed.

        `animation` is a name or an index. By default the first plays, with any others that move
        only other nodes. The result shares the meshes and has no animations, so it keeps its pose
        at any time. A scene with nothing to play is returned as it is.
        """
        time, playing = checks.real(time, "time"), choose(self.animations, animation)
        if not playing:
            return self
        posed = object.__new__(type(self))
        vars(posed).update(vars(self), root=self.root.posed(pose_at(playing, time)), _placed=None)
        if self.ground and self.ground.height is None:
            height = min(self._lowest_during(playing), posed.objects.lowest(self.up))
            vars(posed)["ground"] = replace(self.ground, height=height)
        return posed

    def duration(self, animation: int | str | Animation | None = None) -> float:
        """How many seconds pass until what `at` plays stands still."""
        return max((one.duration for one in choose(self.animations, animation)), default=0.0)

    @property
    def bounds(self) -> np.ndarray | None:
        """The lowest and highest corner of all objects as a (2, 3) array, or None if empty."""
        return self.objects.bounds()

    @property
    def triangle_count(self) -> int:
        return sum(
            mesh.triangle_count * len(ids) for mesh, ids in self.objects.ids_by_mesh().items()
        )

    @property
    def area(self) -> float:
        """The area of all objects, in world units."""
        return float(self.objects.area())

    def _lowest_during(self, playing: list[Animation]) -> float:
        """The height for a ground that stays where it is while things jump and fall."""
        key = playing, count_edits([self, *playing, *self.layout.nodes, *self.objects.meshes])
        if (known := _lowest.get(self)) is None or known[0] != key:
            moments = np.linspace(0, max(one.duration for one in playing), _GROUND_POSES)
            layouts = (lay_out(self.root.posed(pose_at(playing, time))) for time in moments)
            height = min(Objects.of(layout).lowest(self.up) for layout in layouts)
            known = _lowest[self] = key, height
        return known[1]

    def _in_world(self, held: Mapping[int, Any]) -> list[Any]:
        return [one.transformed(self.layout.world_from_node[place]) for place, one in held.items()]

    def _place(self) -> tuple[object, Layout, Objects]:
        placed, edit = self._placed, Node.last_edit
        if placed is not None and placed[1].nodes[0] is self.root:
            seen, before, objects = placed
            if seen is edit:
                return placed
            if (layout := before.refreshed()) is not None:
                self._placed = edit, layout, objects if layout is before else objects.moved(layout)
                return self._placed
        layout = lay_out(self.root)
        self._placed = edit, layout, Objects.of(layout)
        return self._placed

    def __getstate__(self) -> dict[str, Any]:
        # With children ahead of their parents, pickle does not recurse as deep as the tree is.
        return {"_nodes": list(self.root.walk())[::-1], **vars(self), "_placed": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({key: value for key, value in state.items() if key != "_nodes"})

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<Scene{name}: {len(self.objects)} objects, {self.triangle_count} triangles>"

    def _repr_html_(self) -> str:
        """In a notebook, a scene shows as a view that can be turned."""
        from facette.api.webgl import notebook_view

        return notebook_view(self)


def as_scene(subject: "Scene | Member | Iterable[Member]") -> Scene:
    """A scene as it is; anything else in a scene of its own."""
    return subject if isinstance(subject, Scene) else Scene(subject)
