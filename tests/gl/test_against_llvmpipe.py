"""Seeded random frames, drawn from the same GLSL by facette and by Mesa's llvmpipe.

Each test says what OpenGL ES 3.0 lets the two differ by. `FACETTE_SEEDS=0:100` runs other seeds.
"""

import os
from functools import cache
from typing import NamedTuple

import llvmpipe as mesa
import numpy as np
import pytest
from PIL import Image

from facette import gl

SIZE = WIDTH, HEIGHT = 250, 190  # neither is a whole number of tiles or blocks
PIXELS = WIDTH * HEIGHT

VERTEX = """#version 300 es
{extension}
in vec4 position; in vec4 tint; in vec2 shift;
{qualifier} out vec4 color; out vec3 place;
uniform mat4 turn;
void main() {{
    gl_Position = turn * position + vec4(shift * position.w, 0, 0);
    color = gl_InstanceID % 2 == 0 ? tint : tint.gbra;
    place = position.xyz;
    {more}
}}"""
FRAGMENT = """#version 300 es
precision highp float; precision highp int;
{qualifier} in vec4 color; in vec3 place;
{declarations}
layout(location = 0) out vec4 result;
void main() {{
    result = color;
    {more}
}}"""
EFFECTS = (
    "",
    "if (!gl_FrontFacing) result = result.bgra;",
    "result.rgb = mix(result.rgb, gl_FragCoord.xyz / vec3(250, 190, 1), 0.5);",
    "result.g = 0.5 * gl_FragCoord.w;",
    "if (color.r + place.x < 0.3) discard;",
    "gl_FragDepth = 0.5 * gl_FragCoord.z + 0.3 * color.g;",
    "result.rgb = 0.5 + 10.0 * vec3(dFdx(place.x), dFdy(place.y), -fwidth(place.z));",
    # Control flow before a derivative makes facette shade whole quads.
    "float v = place.x; for (int i = 0; i < 2; i++) if (v < 0.0) v *= 0.5;"
    "result.rg = 0.5 + 10.0 * vec2(dFdx(v), dFdy(v));",
)
STABLE_BLENDS = (
    ("src_alpha", "one_minus_src_alpha", "one", "one"),
    ("one", "one_minus_src_alpha", "one", "zero"),
    ("constant_color", "one_minus_constant_color", "one", "one"),
    ("dst_color", "zero", "zero", "one"),
    ("one", "one"),
)


@pytest.fixture(scope="module", autouse=True)
def own_context(llvmpipe):
    """The state that these frames leave behind stays out of the context that other tests share."""
    mesa.context().__enter__()
    yield
    llvmpipe.__enter__()


def seeds(quick):
    return range(*map(int, os.environ.get("FACETTE_SEEDS", str(quick)).split(":")))


class Shaders(NamedTuple):
    qualifier: str = ""
    vertex: str = ""
    fragment: str = ""
    declarations: str = ""
    clip_distances: int = 0


@cache
def program_for(api, shaders):
    count = shaders.clip_distances
    extension = "#extension GL_EXT_clip_cull_distance : require" if count else ""
    more = shaders.vertex + "".join(
        f"gl_ClipDistance[{i}] = dot(position, vec4(sin(vec3(1, 2, 3) * {i + 1}.0), 0.6));"
        for i in range(count)
    )
    vertex = VERTEX.format(extension=extension, qualifier=shaders.qualifier, more=more)
    fragment = FRAGMENT.format(**shaders._asdict(), more=shaders.fragment)
    return api.Program(vertex, fragment, count) if api is mesa else api.Program(vertex, fragment)


class Draw(NamedTuple):
    shaders: Shaders
    mode: str
    position: np.ndarray
    tint: np.ndarray
    shift: np.ndarray  # a row for each instance
    indices: np.ndarray | None
    state: gl.State
    uniforms: dict


class TextureArguments(NamedTuple):
    """The arguments of a texture, which each side makes for itself."""

    pixels: np.ndarray
    options: dict


def render(api, draws, samples=1, outputs=None, clear=(0.2, 0.4, 0.6, 0.8)):
    options = {"float_depth": True} if api is mesa else {}
    target = api.Framebuffer(SIZE, samples, outputs or {"color": "rgba8"}, **options)
    target.clear(clear, 0.8, 2)
    for draw in draws:
        attributes = {
            "position": draw.position,
            "tint": api.Buffer(draw.tint, normalized=True),
            "shift": api.Buffer(draw.shift, divisor=1),
        }
        uniforms = {
            name: api.Texture(each.pixels, **each.options)
            if isinstance(each, TextureArguments)
            else each
            for name, each in draw.uniforms.items()
        }
        program, instances = program_for(api, draw.shaders), len(draw.shift)
        target.draw(program, attributes, draw.indices, draw.mode, uniforms, instances, draw.state)
    return target


# Random draws


def pick(rng, choices):
    choices = list(choices)
    return choices[rng.integers(len(choices))]


def some(rng, chance, **options):
    return {name: value for name, value in options.items() if rng.random() < chance}


def random_rectangle(rng):
    return tuple(rng.integers((-30, -30, 120, 100), (70, 60, 300, 240)).tolist())


def random_stencil(rng):
    test = pick(rng, ("always", "notequal", "lequal", "gequal", *mesa.COMPARISONS))
    masks = some(rng, 0.3, read_mask=int(rng.integers(256)), write_mask=int(rng.integers(256)))
    ops = {name: pick(rng, mesa.STENCIL_OPS) for name in ("fail", "depth_fail", "depth_pass")}
    return gl.Stencil(test, int(rng.integers(5)), **masks, **ops)


def random_blending(rng, format):
    """Any blend into floats. Into 8 bits, one that does not magnify rounding layer by layer."""
    options = {"blend_color": tuple(rng.integers(0, 256, 4) / 255)}
    if not format.endswith("32f"):
        return options | {
            "blend": pick(rng, STABLE_BLENDS),
            "blend_equation": ("add", pick(rng, mesa.EQUATIONS)),
        }
    sources = list(mesa.FACTORS)
    destinations = [name for name in sources if name != "src_alpha_saturate"]
    return options | {
        "blend": tuple(pick(rng, names) for names in (sources, destinations) * 2),
        "blend_equation": tuple(pick(rng, ("add", "add", *mesa.EQUATIONS)) for _ in range(2)),
    }


def random_state(rng, format="rgba8"):
    # Which of two surfaces is "equal" to the other depends on rounding.
    tests = ("less", "less", "lequal", "lequal", "greater", "gequal", "always", "notequal")
    options = some(rng, 0.7, depth_test=pick(rng, tests)) | some(
        rng,
        0.25,
        depth_write=False,
        cull=pick(rng, ("back", "back", "front", "front", "both")),
        front_face="cw",
        color_mask=tuple(rng.random(4) < 0.7),
        stencil=random_stencil(rng),
        polygon_offset=(rng.uniform(-8, 8), rng.uniform(-4, 4)),
        depth_range=tuple(rng.uniform(0.1, 0.9, 2)),
        clip_depth="zero_to_one",
        viewport=random_rectangle(rng),
        scissor=random_rectangle(rng),
    )
    if "stencil" in options:
        options |= some(rng, 0.5, back_stencil=random_stencil(rng))
    return gl.State(**options, **random_blending(rng, format) if rng.random() < 0.5 else {})


def random_positions(rng, count, is_plain):
    """Clip positions: in view, or through the near and far planes, behind the eye and far out.

    Plain ones have no perspective and need no clipping.
    """
    w = rng.uniform(0.5, 2, (count, 1))
    position = np.hstack([rng.uniform(-1.1, 1.1, (count, 3)) * (1, 1, 0.8) * w, w])
    if count > 100:  # small primitives, in two sweeps across the view
        along = np.linspace(0, 4 * np.pi, count)[:, None]
        path = 0.8 * np.sin(along * (1, 1.5, 1.25) + (0, 1, 2))
        position[:, :3] = 0.06 * position[:, :3] + path * w
    kind = pick(rng, ("in view", "in view", "deep", "behind", "wide"))
    if is_plain:
        position *= (0.45, 0.45, 1, 1) / w
    elif kind == "deep":
        position[:, 2] *= 2.5
    elif kind == "behind":
        position[:, 3] -= 0.9
        position[:, 2] = 1.1 * position[:, 3] - 0.42
    elif kind == "wide":
        position[rng.integers(count, size=2), :2] *= 10 ** rng.uniform(1, 3)
    return position.astype(np.float32)


def random_draw(rng, mode, shaders, state, count=12, is_plain=False):
    indices = None
    if rng.random() < 0.6:
        # No primitive comes twice, or its depth would tie with itself.
        indices = rng.permuted(np.arange(count).reshape(-1, 12), axis=1).ravel()
        indices = indices.astype(pick(rng, (np.uint8, np.uint16, np.uint32)))
        if rng.random() < 0.5:
            indices = np.insert(indices, rng.integers(count, size=2), np.iinfo(indices.dtype).max)
    turn = np.eye(4)
    turn[:2, :2] += rng.uniform(-0.2, 0.2, (2, 2))
    shift = rng.uniform(-0.3, 0.3, (pick(rng, (1, 1, 3)), 2)).astype(np.float32)
    tint = rng.integers(0, 256, (count, 4), np.uint8)
    position = random_positions(rng, count, is_plain)
    return Draw(shaders, mode, position, tint, shift, indices, state, {"turn": turn})


# Comparing


def as_levels(picture):
    """In 255ths, with a channel axis."""
    return np.atleast_3d(picture) * (255.0 if picture.dtype.kind == "f" else 1.0)


def differing(ours, theirs, tolerance=2):
    return ~(abs(as_levels(ours) - as_levels(theirs)) <= tolerance).all(axis=2)


@pytest.fixture
def expect(tmp_path):
    def expect(wrong, allowed, ours, theirs):
        """Few pixels are wrong; otherwise both pictures and the wrong pixels are saved."""
        if wrong.sum() >= allowed:
            panels = [as_levels(each)[..., :3] for each in (ours, theirs, wrong * 255)]
            panels = [np.resize(each.T, (3, *SIZE)).T.clip(0, 255) for each in panels]
            Image.fromarray(np.hstack(panels).astype(np.uint8)).save(tmp_path / "difference.png")
            pytest.fail(f"{wrong.sum()} pixels are wrong; see {tmp_path / 'difference.png'}")

    return expect


def around(picture, reach):
    """For each pixel, the square of pixels within reach, along two more axes."""
    padded = np.pad(picture, [(reach, reach), (reach, reach), (0, 0)], mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, [2 * reach + 1] * 2, axis=(0, 1))


def rim(rectangle, reach):
    """The pixels within reach of a window rectangle's sides."""
    x, y, width, height = rectangle
    inside = np.zeros((HEIGHT + 2, WIDTH + 2, 1), bool)
    inside[
        max(y, 0) + 1 : min(y + height, HEIGHT) + 1, max(x, 0) + 1 : min(x + width, WIDTH) + 1
    ] = 1
    windows = around(inside, reach)[-2:0:-1, 1:-1, 0]
    return windows.any(axis=(2, 3)) & ~windows.all(axis=(2, 3))


def trusted(draws, samples):
    """With multisampling, Mesa 22 lets some samples through just outside the scissor box."""
    rims = [rim(draw.state.scissor, 1) for draw in draws if draw.state.scissor and samples > 1]
    return ~np.any([np.zeros((HEIGHT, WIDTH), bool), *rims], axis=0)


def random_triangles(seed):
    rng = np.random.default_rng([1, seed])
    samples = pick(rng, (1, 1, 4))
    format = pick(rng, ("rgba8", "rgba8", "rgba32f", "rgba32f", "srgb8_alpha8", "rg8", "r32f"))
    outputs, declarations, tail = {"color": format}, "", ""
    if samples == 1 and rng.random() < 0.3:
        outputs["ids"], declarations = "rg32i", "layout(location = 1) out ivec2 ids;"
        tail = "ids = ivec2(gl_FragCoord.xy) * (gl_FrontFacing ? 1000 : -1000);"
    draws = []
    for _ in range(2):
        qualifier = pick(rng, ("", "", "flat", "centroid"))
        effect, planes = pick(rng, EFFECTS), pick(rng, (0, 0, 0, 1, 3))
        mode = pick(rng, ("triangles", "triangle_strip", "triangle_fan"))
        state = random_state(rng, format)
        # A centroid may be any covered sample. llvmpipe takes the first of a clipped piece, and
        # facette the first that stays visible, so they agree with neither clipping nor tests.
        # Mesa 22 also divides by the w of the pixel's centre, so that even a constant varies.
        is_plain = samples > 1 and qualifier == "centroid"
        if is_plain:
            state = gl.State(blend=("one", "zero"), viewport=state.viewport, cull=state.cull)
        shaders = Shaders(qualifier, "", effect + tail, declarations, 0 if is_plain else planes)
        count = 12 if mode == "triangle_fan" else pick(rng, (12, 240))
        draws.append(random_draw(rng, mode, shaders, state, count, is_plain))
    return draws, samples, outputs, {"color": (0.2, 0.4, 0.6, 0.8), "ids": (-1, -1)}


@pytest.mark.parametrize("seed", seeds(10))
def test_triangles_differ_in_under_a_thousandth_of_the_pixels(seed, expect):
    """By more than 2/255 in any output, by more than 0.001 in depth, or at all in stencil."""
    draws, samples, outputs, clears = random_triangles(seed)
    clears = {name: clears[name] for name in outputs}
    ours, theirs = (render(api, draws, samples, outputs, clears) for api in (gl, mesa))
    pairs = [(ours[name], theirs[name], 2) for name in outputs]
    if samples == 1:
        pairs += [(ours.depth, theirs.depth, 0.25), (ours.stencil, theirs.stencil, 0)]
    for one, other, tolerance in pairs:
        expect(
            differing(one, other, tolerance) & trusted(draws, samples), PIXELS / 1000, one, other
        )


def random_points(seed):
    rng = np.random.default_rng([2, seed])
    samples = pick(rng, (1, 1, 4))
    # With multisampling, Mesa 22 takes the point coordinate half a pixel off.
    effect = pick(rng, ("", *EFFECTS[2:6], *["result.rg = gl_PointCoord;"] * 2 * (samples == 1)))
    shaders = Shaders("", "gl_PointSize = 1.0 + 20.0 * tint.a * tint.a;", effect)
    return [random_draw(rng, "points", shaders, random_state(rng), count=60)], samples


@pytest.mark.parametrize("seed", seeds(3))
def test_points_are_the_same_squares(seed, expect):
    frame = random_points(seed)
    ours, theirs = (render(api, *frame).color for api in (gl, mesa))
    expect(differing(ours, theirs) & trusted(*frame), PIXELS / 1000, ours, theirs)


def random_lines(seed):
    rng = np.random.default_rng([3, seed])
    shaders = Shaders(pick(rng, ("", "flat")), clip_distances=pick(rng, (0, 0, 2)))
    options = some(rng, 0.3, viewport=random_rectangle(rng), scissor=random_rectangle(rng))
    state = gl.State(line_width=pick(rng, (1, 1, 2, 5)), **options)
    draw = random_draw(rng, pick(rng, ("lines", "line_strip", "line_loop")), shaders, state)
    draw.tint[:, 3] = 255
    return [draw], pick(rng, (1, 1, 4))


@pytest.mark.parametrize("seed", seeds(4))
def test_lines_stay_within_a_pixel_of_each_other(seed, expect):
    """Section 3.5.1 lets a line's fragments move by a pixel, and their number change by one.

    So each drawn pixel has one beside it in the other picture, and the drawn areas agree to one
    step along each segment for each renderer. Colours are within those of the other's pixels
    across the line's width. Where a line leaves the viewport, its end may be cut either way.
    """
    (draw,), samples = random_lines(seed)
    ours, theirs = (render(api, [draw], samples, clear=(0, 0, 0, 0)).color for api in (gl, mesa))
    width = int(draw.state.line_width)
    counts = ~rim(draw.state.viewport or (0, 0, *SIZE), width + 1) & trusted([draw], samples)
    for one, other in (ours, theirs), (theirs, ours):
        is_alone = (one[..., 3] > 0) & ~around(other, 1)[:, :, 3].any(axis=(2, 3))
        expect(is_alone & counts, 1, ours, theirs)
    areas = [each[counts, 3].sum() / 255 for each in (ours, theirs)]
    assert abs(areas[0] - areas[1]) <= 2 * len(draw.position) * len(draw.shift) * width

    windows = around(theirs, 1 + width // 2)
    drawn = np.broadcast_to(windows[:, :, 3:] == 255, windows.shape)
    low, high = (
        windows.min((3, 4), initial=255, where=drawn),
        windows.max((3, 4), initial=0, where=drawn),
    )
    both = (ours[..., 3] == 255) & (theirs[..., 3] == 255) & counts
    expect(both & differing(ours, np.clip(ours, low, high)), PIXELS / 2000, ours, theirs)


def random_texture(rng):
    target = pick(rng, ("2d", "2d", "2d", "2d_array", "3d", "cube"))
    filter = pick(rng, ("trilinear", *mesa.FILTERS))
    options = {"target": target, "filter": filter}
    options |= some(rng, 0.3, mag_filter=pick(rng, ("nearest", "linear")), min_lod=0.7, max_lod=2.2)
    options["wrap"] = [
        pick(rng, mesa.WRAP_MODES) for _ in range(3 if target in ("3d", "cube") else 2)
    ]
    depth, height, width = rng.integers(1, (9, 70, 70))
    shape = {"2d": (height, width), "cube": (6, width, width)}.get(target, (depth, height, width))
    kind = pick(rng, ("uint8", "uint8", "srgb", "uint16", "float32", "depth"))
    channels = pick(rng, (3, 4) if kind == "srgb" else (1, 2, 3, 4))
    if kind == "depth" and target != "3d":
        options["compare"], channels = pick(rng, ("less", "lequal", "greater", "gequal")), 1
    options["srgb"] = kind == "srgb"

    # How levels are generated is up to each renderer, so they are given.
    halved = 3 if target == "3d" else 2
    levels = []
    for level in range(int(max(shape[-halved:])).bit_length()):
        sides = (*shape[:-halved], *np.maximum(np.array(shape[-halved:]) >> level, 1), channels)
        dtype = {"srgb": "uint8", "depth": "float32"}.get(kind, kind)
        one = 1 if dtype == "float32" else np.iinfo(dtype).max
        levels.append((rng.random(sides) * one).astype(dtype))
    return TextureArguments(levels[0], options | {"mipmaps": levels[1:]})


def random_textured(seed):
    rng = np.random.default_rng([4, seed])
    image = random_texture(rng)
    target, compares = image.options["target"], "compare" in image.options
    sampler = {"2d": "2D", "2d_array": "2DArray", "3d": "3D", "cube": "Cube"}[target]
    at = {"2d": "at.xy", "2d_array": "vec3(at.xy, 4.0 * color.b)"}.get(target, "at")
    calls = ["texture(image, {}, nudge)"] * 3 + [
        "textureLod(image, {}, 5.0 * color.r - 1.0 + nudge)"
    ]
    axes = "xy" if target.startswith("2d") else "xyz"
    calls += [f"textureGrad(image, {{}}, color.{axes} * 0.1 * exp2(nudge), vec3(0).{axes})"]
    if target != "cube":
        calls += [f"textureOffset(image, {{}}, ivec3(-3, 2, 1).{axes}, nudge)"]
    if compares:
        at = f"vec{3 if target == '2d' else 4}({at}, color.a)"
        calls = calls if target == "2d" else calls[4:5]
    declarations = f"uniform highp sampler{sampler}{'Shadow' * compares} image;"
    code = f"vec3 at = place * scale; result = vec4({pick(rng, calls).format(at)});"
    shaders = Shaders("", "", code, declarations + "uniform float nudge, scale;")
    draw = random_draw(rng, "triangles", shaders, gl.State(depth_test="less"))
    draw.uniforms.update(image=image, scale=2 ** rng.uniform(-1, 3))
    return draw


@pytest.mark.parametrize("seed", seeds(6))
def test_filtering_is_llvmpipes_at_some_level_of_detail_nearby(seed, expect):
    """Section 3.8.10 bounds the scale factor only to within half a level of its ideal.

    So each channel must lie within what llvmpipe gives over that range. Its 8-bit weights add up
    to 4/255 on these textures of pure noise.
    """
    draw = random_textured(seed)

    def picture(api, nudge):
        return render(api, [draw._replace(uniforms=draw.uniforms | {"nudge": nudge})]).color

    ours = picture(gl, 0.0)
    theirs = np.array([picture(mesa, nudge) for nudge in np.linspace(-0.5, 0.5, 33)])
    nearest = np.clip(ours, theirs.min(axis=0), theirs.max(axis=0))
    expect(differing(ours, nearest, 4), PIXELS / 200, ours, theirs[16])
