"""A mesh: read-only arrays, and what is derived from them on demand."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.geometry import measures
from facette.geometry.polygons import Polygons, triangle_faces, triangulate
from facette.scene import attributes, checks
from facette.scene.attributes import MorphTarget
from facette.scene.checks import Editable, Field, count_edits, frozen, instance_of, optional
from facette.scene.color import Color, ColorLike, as_color, as_colors, is_translucent
from facette.scene.effects import Linework, stroke_width, switch
from facette.scene.material import Material, Mirror, Water
from facette.scene.plane import Plane, as_planes

if TYPE_CHECKING:
    from facette.geometry.surface import Surface

T = TypeVar("T")

_CORNERS = {"points": 1, "lines": 2, "triangles": 3}
_PER_VERTEX = ("normals", "tangents", "vertex_colors", "joints", "joint_weights")
_PER_FACE = ("face_colors", "smoothing_groups")
SHAPE = frozenset({"vertices", "faces", "kind"})
_GEOMETRY = SHAPE | {*_PER_VERTEX, *_PER_FACE, "uvs", "morph_targets", "crease_angle"}


class Mesh(Editable):
    """Polygons, line segments or points with one material.

    Arrays are read-only copies. Assign to replace one, or call `update` to replace several.

    Args:
        vertices: (n, 3). float32 stays float32; anything else becomes float64.
        faces: rows of vertex indices, counter-clockwise from the front, of equal or mixed sizes.
            If left out, each three vertices make a triangle (two a segment, one a point).
        kind: "triangles" for polygons of any size, "lines" or "points".
        normals: (n, 3). If left out, they are made by `crease_angle` and `smoothing_groups`.
        uvs: (n, 2), or a list of such sets. (0, 0) is the top left corner of a texture.
        tangents: (n, 4) as in glTF. If left out, they are made where a normal map needs them.
        color: one colour, which like `face_colors` and `vertex_colors` tints the material.
        back_material: for the back of the faces. The mesh's own colours do not tint it.
        clip_planes: only what is in front of all of them is shown. They are in world space.
        linework: the lines along a surface's edges, in place of the scene's.
        line_width, point_size: in pixels, for lines and for points. By default a point's size
            suits the picture.
        crease_angle: faces that meet at more than this many degrees keep a sharp edge.
        smoothing_groups: a number per face. Only faces with the same one, not 0, are smoothed.
        joints: (n, k) indices into the joints of a node's skin, weighted by `joint_weights`.
        morph_weights: a weight for each of `morph_targets`, used where a node gives none.
    """

    vertices = Field(attributes.positions)
    faces = Field(optional(attributes.faces), None)
    kind: Field[str] = Field(checks.one_of(*_CORNERS), "triangles")
    normals = Field(optional(attributes.rows(3)), None)
    uvs = Field(attributes.uv_sets, ())
    tangents = Field(optional(attributes.rows(4)), None)
    color: Field[Color | None] = Field(optional(as_color), None)
    face_colors = Field(optional(as_colors), None)
    vertex_colors = Field(optional(as_colors), None)
    material = Field(optional(instance_of(Material)), None)
    back_material = Field(optional(instance_of(Material)), None)
    clip_planes = Field(as_planes, ())
    linework = Field(switch(Linework), None)
    line_width = Field(stroke_width, 1.5)
    point_size = Field(optional(stroke_width), None)
    crease_angle = Field(checks.number(0, 180))
    smoothing_groups = Field(optional(attributes.labels), None)
    joints = Field(optional(attributes.indices), None)
    joint_weights = Field(optional(attributes.rows(None)), None)
    morph_targets = Field(checks.tuple_of(MorphTarget), ())
    morph_weights = Field(optional(checks.series), None)
    name = Field(instance_of(str), "")
    _morph_edits = 0

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike | Polygons | None = None,
        *,
        kind: str = "triangles",
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        color: ColorLike | None = None,
        face_colors: ArrayLike | Sequence[ColorLike] | None = None,
        vertex_colors: ArrayLike | Sequence[ColorLike] | None = None,
        material: Material | None = None,
        back_material: Material | None = None,
        clip_planes: Plane | Sequence[Plane] = (),
        linework: Linework | bool | None = None,
        line_width: float = 1.5,
        point_size: float | None = None,
        crease_angle: float = 40.0,
        smoothing_groups: ArrayLike | None = None,
        joints: ArrayLike | None = None,
        joint_weights: ArrayLike | None = None,
        morph_targets: Sequence[MorphTarget] = (),
        morph_weights: ArrayLike | None = None,
        name: str = "",
    ) -> None:
        settings = {key: value for key, value in locals().items() if key != "self"}
        self._cache: dict[Hashable, tuple[Collection[str], Any]] = {}
        self.update(**{k: v for k, v in settings.items() if v is not getattr(Mesh, k, ...)})

    def update(self, **changes: Any) -> None:
        """Replace several settings at once. If they do not fit together, nothing changes."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self))
        vars(changed).update({key: self._checked(key, value) for key, value in changes.items()})
        changed._cache = {
            key: entry for key, entry in self._cache.items() if changes.keys().isdisjoint(entry[0])
        }
        changed._morph_edits = count_edits(changed.morph_targets)
        changed._check_faces()
        changed._check_lengths()
        vars(self).update(vars(changed), version=self.version + 1)

    def replace(self, **changes: Any) -> Self:
        """A new mesh that shares the unchanged arrays, and what was derived from those alone."""
        mesh = object.__new__(type(self))
        vars(mesh).update(vars(self))
        mesh.update(**changes)
        return mesh

    def notice_morph_edits(self) -> None:
        """Treat an edit to one of the morph targets as a new list of them."""
        if count_edits(self.morph_targets) != self._morph_edits:
            self.update(morph_targets=self.morph_targets)

    def cached(
        self, key: Hashable, build: Callable[[], T], depends: Collection[str] = _GEOMETRY
    ) -> T:
        """`build()`, kept until a setting named in `depends` is replaced.

        By default that is any setting that holds an array of the geometry, and `crease_angle`.
        """
        cache = self._cache
        if key not in cache:
            cache[key] = (depends, build())
        return cache[key][1]

    def has_cached(self, key: Hashable) -> bool:
        return key in self._cache

    @property
    def face_count(self) -> int:
        """The number of polygons, segments or points."""
        return len(self.vertices) // _CORNERS[self.kind] if self.faces is None else len(self.faces)

    @property
    def triangle_count(self) -> int:
        if self.kind != "triangles":
            return 0
        corners = len(self.vertices) if self._corners is None else self._corners.size
        return corners - 2 * self.face_count

    @property
    def polygons(self) -> Polygons:
        """The faces in one form, however they were given."""
        if isinstance(self.faces, Polygons):
            return self.faces
        return Polygons.from_rows(self.primitives if self.faces is None else self.faces)

    @property
    def primitives(self) -> np.ndarray:
        """int32 vertex indices: (n, 3) for triangles, (n, 2) for lines, (n, 1) for points."""
        corners = _CORNERS[self.kind]
        if isinstance(self.faces, np.ndarray) and self.faces.shape[1] == corners:
            return self.faces

        def build() -> np.ndarray:
            if self.faces is None or not self.face_count:
                return np.arange(self.face_count * corners, dtype=np.int32).reshape(-1, corners)
            return triangulate(self.vertices, self.polygons)

        return self.cached("primitives", lambda: frozen(build()), SHAPE)

    @property
    def triangles(self) -> np.ndarray:
        """(n, 3) int32 vertex indices, in the order of the faces. Empty for lines and points."""
        return self.primitives if self.kind == "triangles" else np.empty((0, 3), np.int32)

    @property
    def triangle_faces(self) -> np.ndarray | None:
        """The face that each triangle comes from, or None where each face is one primitive."""
        if self.triangle_count <= self.face_count:
            return None
        return self.cached("faces", lambda: frozen(triangle_faces(self.polygons)), ("faces",))

    @property
    def points(self) -> np.ndarray:
        """The vertices that take up room in a picture: those that are finite and in use."""
        return self.cached(
            "points", lambda: frozen(measures.used_points(self.vertices, self._corners)), SHAPE
        )

    @property
    def bounds(self) -> np.ndarray | None:
        """The lowest and highest corner of `points` as a (2, 3) array, or None for no points."""
        box = self.cached("bounds", lambda: measures.bounding_box(self.points), SHAPE)
        return None if box is None else box.copy()

    @property
    def area(self) -> float:
        return self.cached(
            "area", lambda: measures.surface_area(self.vertices, self.triangles), SHAPE
        )

    @property
    def reflects(self) -> bool:
        """Whether either side is a mirror or water."""
        return any(isinstance(one, (Mirror, Water)) for one in (self.material, self.back_material))

    @property
    def alpha_mode(self) -> str:
        """The material's alpha mode or, if it leaves that open, the one that the colours need."""
        return self.alpha_mode_with(self.material)

    def alpha_mode_with(self, material: Material | None) -> str:
        if material is not None and material.alpha_mode is not None:
            return material.alpha_mode
        arrays = [colors for colors in (self.face_colors, self.vertex_colors) if colors is not None]
        translucent = (
            (material is not None and material.translucent)
            or (self.color is not None and self.color.alpha < 1)
            or self.cached(
                "translucent",
                lambda: any(map(is_translucent, arrays)),
                ("face_colors", "vertex_colors"),
            )
        )
        return "blend" if translucent else "opaque"

    def surface(self, tangent_uv_set: int | None = None) -> "Surface":
        """The triangles with a normal at each vertex and, if a UV set is named, a tangent.

        The mesh's own normals and tangents are used where it has them.
        """
        from facette.scene import shading

        if tangent_uv_set is None:
            return self.cached("surface", lambda: shading.with_normals(self))
        key = ("surface", tangent_uv_set)
        return self.cached(key, lambda: shading.with_tangents(self, tangent_uv_set))

    def vertex_arrays(self) -> Iterator[tuple[str, np.ndarray]]:
        """Every array with a row per vertex, other than the positions, and what to call it."""
        named = [(name, getattr(self, name)) for name in _PER_VERTEX]
        named += [("uvs", uvs) for uvs in self.uvs]
        for target in self.morph_targets:
            deltas = (target.positions, target.normals, target.tangents)
            named += [("a morph target", delta) for delta in deltas]
        return ((name, array) for name, array in named if array is not None)

    @property
    def _corners(self) -> np.ndarray | None:
        return self.faces.indices if isinstance(self.faces, Polygons) else self.faces

    def _assign(self, name: str, value: Any) -> None:
        self.update(**{name: value})

    def _check_faces(self) -> None:
        count, needed, corners = len(self.vertices), _CORNERS[self.kind], self._corners
        if corners is None:
            if count % needed:
                raise Error(
                    f"with no faces, {self.kind} take {needed} vertices each, "
                    f"but there are {count} vertices"
                )
            return
        if not self.face_count:
            return
        sizes = self.faces.sizes if isinstance(self.faces, Polygons) else corners.shape[1:]
        if self.kind != "triangles" and tuple(sizes) != (needed,):
            raise Error(f"the faces of {self.kind} must have shape (n, {needed})")
        if np.min(sizes) < needed:
            raise Error(
                f"face {np.argmin(sizes)} has {np.min(sizes)} corners, but a polygon needs 3; "
                'for segments or points, pass kind="lines" or kind="points"'
            )
        highest = self.cached("highest index", corners.max, ("faces",))
        if highest >= count:
            face = np.searchsorted(self.polygons.starts, corners.argmax(), side="right") - 1
            raise Error(
                f"face {face} uses vertex {highest}, but there are only {count} vertices, "
                "numbered from 0"
            )

    def _check_lengths(self) -> None:
        rows: list[tuple[str, np.ndarray | None, int, str]]
        rows = [(*named, len(self.vertices), "vertices") for named in self.vertex_arrays()]
        rows += [(name, getattr(self, name), self.face_count, "faces") for name in _PER_FACE]
        rows += [("morph_weights", self.morph_weights, len(self.morph_targets), "morph targets")]
        for name, array, count, things in rows:
            if array is not None and len(array) != count:
                raise Error(f"{name} has {len(array)} entries, but the mesh has {count} {things}")
        if getattr(self.joints, "shape", None) != getattr(self.joint_weights, "shape", None):
            raise Error("joints and joint_weights must come together and have the same shape")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cache": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(self.faces, Polygons):
            frozen(self.faces.indices)
            frozen(self.faces.sizes)

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        things = "faces" if self.kind == "triangles" else self.kind
        return f"<Mesh{name}: {len(self.vertices)} vertices, {self.face_count} {things}>"
