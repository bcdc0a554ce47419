"""Shadows, the ground that catches them, and ambient occlusion."""

import math

import numpy as np
import pytest
from plotting import ABOVE, FRONT, X, alpha, centroid
from staging import data

import facette as fc

MATT = fc.BlinnPhong("white", specular="black")
SHARP = fc.Ground(height=0, opacity=1, softness=0)


def level(size, at=(0, 0, 0), **settings):
    square = fc.shapes.plane(size)
    return square.replace(vertices=square.vertices + at, **{"material": MATT} | settings)


def sun(direction=(1, -1, 0), **settings):
    return fc.DirectionalLight(direction, intensity=1.5, **settings)


def linear(scene, camera, **options):
    green = fc.render(scene, camera, **options).color[..., 1] / 255
    return np.where(green < 0.04045, green / 12.92, ((green + 0.055) / 1.055) ** 2.4)


def lost(members, camera=ABOVE, effect="shadows", setting=True):
    """The share of each pixel's light that an effect takes away."""
    scene = fc.Scene(members)
    without = linear(scene, camera)
    return (without - linear(scene, camera, **{effect: setting})) / np.maximum(without, 1e-9)


@pytest.mark.parametrize("floor", [100, 1e5])
def test_a_shadow_lies_where_the_rays_meet_the_floor(floor):
    shares = lost([level(floor), level(20, (-20, 40, 0)), sun((1, -1, -0.25))])
    assert centroid(shares) == pytest.approx((20, 10), abs=0.15)
    assert shares.sum() == pytest.approx(400, rel=0.01)
    assert shares[40, 70] == 1


def test_the_shadow_of_a_ball_is_an_ellipse():
    ball = fc.Node(fc.shapes.sphere(10, material=MATT), translation=(-30, 50, 0))
    shares = lost([level(100), ball, sun()]) * (X > -10)
    assert centroid(shares) == pytest.approx((20, 0), abs=0.1)
    assert shares.sum() == pytest.approx(math.pi * 10**2 * math.sqrt(2), rel=0.02)


def test_a_spot_light_enlarges_a_shadow():
    lamp = fc.SpotLight((-40, 100, 0), (0.4, -1, 0), 40, 50, intensity=20_000)
    shares = lost([level(100), level(10, (-10, 50, 0)), lamp])
    assert centroid(shares) == pytest.approx((20, 0), abs=0.15)
    assert shares.sum() == pytest.approx(20**2, rel=0.02)


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1, 5e6)])
def test_shadows_suit_any_scale_and_place(scale, offset):
    members = [level(100), level(20, (-20, 40, 0))]
    node = fc.Node(children=members, scale=scale, translation=(offset, 0, 0))
    view = fc.Camera.look_at(
        (offset, 500 * scale, 0), (offset, 0, 0), (0, 0, -1), height=100 * scale, size=(100, 100)
    )
    shares = lost([node, sun()], view)
    assert centroid(shares) == pytest.approx((20, 0), abs=0.15)
    assert shares.sum() == pytest.approx(400, rel=0.01)


@pytest.mark.parametrize("elevation", [10, 30, 90])
def test_a_convex_surface_does_not_shade_itself(elevation):
    lamp = sun((math.cos(math.radians(elevation)), -math.sin(math.radians(elevation)), 0.01))
    for mesh in level(90), fc.shapes.sphere(45, material=MATT):
        scene = fc.Scene([mesh, lamp])
        assert np.abs(linear(scene, ABOVE, shadows=True) - linear(scene, ABOVE)).max() < 0.01


def test_each_light_has_its_own_shadow_unless_it_declines():
    members = [level(100), level(10, (0, 30, 0)), sun((1, -1, 0))]
    both = lost([*members, sun((-1, -1, 0))])
    one = lost([*members, sun((-1, -1, 0), cast_shadows=False)])
    assert both[50, [20, 80]] == pytest.approx([0.5, 0.5], abs=0.01)
    assert one[50, [20, 80]] == pytest.approx([0, 0.5], abs=0.01)


def test_a_shadow_follows_a_moving_cut():
    plane = fc.Plane(0, 0, 1, 0)
    scene = fc.Scene([level(100), level(20, (-20, 40, 0), clip_planes=plane), sun()], shadows=True)
    for offset, area in (0, 200), (5, 300):
        plane.offset = offset
        shown = linear(scene, ABOVE)
        assert (1 - shown / shown[0, 0])[X > 0].sum() == pytest.approx(area, rel=0.02)


@pytest.mark.parametrize("opacity", [0.25, 0.5, 0.75])
def test_a_translucent_surface_casts_a_partial_shadow(opacity):
    glass = level(20, (-20, 40, 0), material=fc.Unlit(opacity=opacity))
    assert lost([level(100), glass, sun()])[45:55, 65:75] == pytest.approx(opacity, abs=0.02)


def test_light_passes_through_the_holes_of_a_mask():
    half_clear = fc.Texture(np.uint8([[[255] * 4, [255, 255, 255, 0]]]), filter="nearest")
    leaf = level(20, (-20, 40, 0), material=fc.Unlit(texture=half_clear, alpha_mode="mask"))
    shares = lost([level(100), leaf, sun()])
    assert shares.sum() == pytest.approx(200, rel=0.02)
    assert centroid(shares) == pytest.approx((15, 0), abs=0.15)


def test_the_ground_is_as_opaque_as_the_share_of_light_that_it_loses():
    scene = fc.Scene([level(20, (-20, 40, 0)), sun()], ground=SHARP)
    shares = alpha(scene, ABOVE) * (X > -5)
    assert centroid(shares) == pytest.approx((20, 0), abs=0.2)
    assert shares.sum() == pytest.approx(400, rel=0.02)

    # The sun gives a level surface 1.5 cos(45 degrees) / pi, beside 0.3 from all around.
    scene.add(fc.AmbientLight(intensity=0.3))
    direct = 1.5 * math.sqrt(0.5) / math.pi
    ground = fc.Ground(height=0, color="blue", opacity=0.5, softness=0)
    color = fc.render(scene, ABOVE, ground=ground).color
    assert color[50, 70] == pytest.approx((0, 0, 255, 127.5 * direct / (direct + 0.3)), abs=1)
    assert not color[:20, :, 3].any()


def test_a_soft_shadow_spreads_with_height():
    def penumbra(height):
        ground = fc.Ground(height=0, opacity=1, softness=0.25)
        shares = alpha([level(40, (-height, height, 0)), sun()], ABOVE, ground=ground)[:, 57]
        return ((shares > 0.02) & (shares < 0.98)).sum()

    assert penumbra(28) == pytest.approx(2 * penumbra(14), rel=0.25) and penumbra(14) >= 10


def test_the_ground_darkens_a_background_and_leaves_the_data_alone():
    scene = fc.Scene([level(20, (-20, 40, 0)), sun()])
    ground = fc.Ground(height=0, opacity=0.5, softness=0)
    plain, frame = data(scene, ABOVE), data(scene, ABOVE, ground=ground, background=(200, 100, 0))
    assert frame.color[50, 70] == pytest.approx((100, 50, 0, 255), abs=1)
    for name in ("depth", "normal", "object_id"):
        assert np.array_equal(plain[name], frame[name])


def test_the_ground_does_not_darken_what_stands_on_it():
    box = fc.shapes.box(material=fc.Unlit("white"))
    color = fc.render(box, size=(100, 100), ground=True).color
    covered = fc.render(box, size=(100, 100)).color[..., 3] == 255
    assert (color[covered] == 255).all()
    assert color[~covered][:, 3].max() > 100
    assert not color[[0, -1], :, 3].any() and not color[:, [0, -1], 3].any()


def test_the_ground_is_level_for_the_up_that_a_call_gives():
    ring, options = fc.shapes.torus(), {"size": (60, 60), "ground": True}
    expected = fc.render(fc.Scene(ring, up="z"), **options).color
    assert np.array_equal(fc.render(ring, up="z", **options).color, expected)
    turning = fc.render_turntable(fc.Scene(ring, up="z"), 1, **options)[0].color
    assert np.array_equal(fc.render_turntable(ring, 1, up="z", **options)[0].color, turning)


def test_the_ground_stays_put_under_a_jump():
    node = fc.Node(level(20, (-20, 0, 0)))
    jump = fc.Channel(node, "translation", [0, 1, 2], [(0, 0, 0), (0, 40, 0), (0, 0, 0)])
    scene = fc.Scene([node, sun()], animations=[fc.Animation([jump])], ground=True)
    assert centroid(alpha(scene, ABOVE, time=1) * (X > -5)) == pytest.approx((20, 0), abs=0.3)


def test_a_cloud_casts_a_shadow():
    x, z = np.mgrid[-30:-10:40j, -10:10:40j].reshape(2, -1)
    cloud = fc.shapes.points(np.column_stack([x, np.full_like(x, 40), z]))
    shares = alpha([cloud, sun()], ABOVE, ground=SHARP) * (X > -5)
    assert centroid(shares) == pytest.approx((20, 0), abs=0.2)
    assert shares.sum() == pytest.approx(20.5**2, rel=0.05)


def occluded(members, camera=ABOVE, **settings):
    members = [*members, fc.AmbientLight(intensity=0.8)]
    return lost(members, camera, "ambient_occlusion", fc.AmbientOcclusion(**settings))


def test_flat_and_convex_surfaces_are_not_occluded():
    slanted = fc.Camera.orbit(distance=150, azimuth=20, elevation=25, size=(100, 100))
    assert not occluded([level(100)], slanted, radius=20).any()
    assert occluded([fc.shapes.sphere(45, material=MATT)], FRONT, radius=20).max() < 0.03


def test_a_groove_loses_light_that_comes_back_within_the_radius():
    vertices = [(x, y, abs(x)) for x in (-60, 0, 60) for y in (-60, 60)]
    groove = fc.Mesh(vertices, [[0, 2, 3, 1], [2, 4, 5, 3]], material=MATT)
    row = occluded([groove], FRONT, radius=20, strength=1)[50]
    # Where two walls meet at a right angle, each hides half of the other's sky.
    assert row[47:53].max() == pytest.approx(0.5, abs=0.15)
    assert not row[:20].any() and not row[80:].any()
    assert row[:50].sum() == pytest.approx(row[50:].sum(), rel=0.15)


def test_what_is_far_in_front_leaves_no_halo():
    assert occluded([level(100), level(30, (0, 100, 0))], radius=10).max() < 0.02


def test_occlusion_shows_the_hollow_in_a_cloud():
    x, y = np.mgrid[-55:55, -55:55].reshape(2, -1)
    cloud = fc.shapes.points(np.column_stack([x, y, abs(x)]), color="white", point_size=2)
    row = occluded([cloud], FRONT, radius=20)[50]
    assert row[45:55].mean() > 0.3 and row[:15].mean() < 0.1


def test_the_studio_has_a_shadow_that_is_not_black():
    scene = fc.Scene(
        [level(100), fc.Node(fc.shapes.box(20, material=MATT), translation=(0, 10, 0))]
    )
    view = fc.Camera.fit(scene, (100, 100))
    plain, shaded = (linear(scene, view, size=(100, 100), shadows=on) for on in (False, True))
    darker = shaded < 0.9 * plain
    assert darker.sum() > 30 and (shaded[darker] > 0.2 * plain[darker]).all()


@pytest.mark.parametrize(
    "members", [[], fc.Mesh([[0, 0, 0]] * 3), fc.shapes.lines([[0, 0, 0]] * 2, color=(0, 0, 0, 0))]
)
def test_nothing_casts_nothing(members):
    assert not alpha(fc.Scene(members), ground=True, ambient_occlusion=True).any()


def test_what_cannot_be_done_is_refused():
    with pytest.raises(fc.Error, match="need a directional light"):
        fc.render([level(1), fc.PointLight((0, 1, 0))], shadows=True)
    with pytest.raises(fc.Error, match=r"7 lights .* the limit is 6"):
        fc.render([level(1), *(sun() for _ in range(7))], shadows=True)
    with pytest.raises(fc.Error, match="height"):
        fc.Ground(height=1e300)
    with pytest.raises(fc.Error, match="resolution"):
        fc.Shadows(resolution=8193)
    with pytest.raises(fc.Error, match="ground must be True, False or of type Ground"):
        fc.render(level(1), ground=0.5)


def test_a_ground_far_below_leaves_an_orthographic_picture_alone():
    def picture(**options):
        return fc.render(fc.shapes.torus(), size=(64, 48), orthographic=True, **options).color

    assert np.array_equal(picture(ground=fc.Ground(height=-1e7)), picture(shadows=True))
