"""The shading terms, against their definitions."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from evaluating import evaluate

from facette.images import linear_to_srgb, srgb_to_linear
from facette.materials import brdf, display, studio
from facette.shader import mat3x4, vec2


def midpoints(count):
    return ((np.arange(count) + 0.5) / count).astype(np.float32)


def sphere_points(count):
    height = 1 - 2 * midpoints(count)
    turn = np.arange(count) * math.pi * (3 - math.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.float32([radius * np.cos(turn), height, radius * np.sin(turn)]).T


def test_every_srgb_code_survives_decoding_and_encoding():
    codes = np.arange(256, dtype=np.uint8)
    assert np.abs(evaluate(display.encode_srgb, srgb_to_linear(codes)) * 255 - codes).max() < 0.011


def test_srgb_encoding_follows_the_standard_and_clamps():
    linear = np.append(midpoints(4000) ** 2, np.float32([-1, 7, np.inf, np.nan]))
    expected = linear_to_srgb(np.nan_to_num(linear).clip(0, 1))
    assert evaluate(display.encode_srgb, linear) == pytest.approx(expected, abs=5e-5)


def test_the_tone_mapper_follows_its_specification():
    colors = np.random.default_rng(1).random((2000, 3), np.float32) ** 3 * 4
    lowest = colors.min(axis=1, keepdims=True)
    shifted = colors - np.where(lowest <= 0.08, lowest - lowest**2 / 0.16, 0.04)
    peak = shifted.max(axis=1, keepdims=True)
    new_peak = 1 - 0.24**2 / (np.maximum(peak, 0.76) + 1 - 2 * 0.76)
    g = 1 / (0.15 * (peak - new_peak) + 1)
    expected = np.where(peak <= 0.76, shifted, shifted * new_peak / peak * g + new_peak * (1 - g))
    assert evaluate(display.pbr_neutral, colors) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("alpha", [0.1, 0.4, 1.0])
def test_microfacets_cover_the_surface_once(alpha):
    cosines = midpoints(20000)
    density = evaluate(brdf.ggx_distribution, cosines, np.full_like(cosines, alpha))
    assert 2 * math.pi * np.mean(density * cosines) == pytest.approx(1, abs=2e-3)


def test_visibility_is_smiths_height_correlated_term():
    view, light, alpha = np.random.default_rng(2).uniform(0.1, 1, (3, 200)).astype(np.float32)

    def hidden(cosine):
        return (np.sqrt(1 + alpha**2 * (1 / cosine**2 - 1)) - 1) / 2

    expected = 1 / (1 + hidden(view) + hidden(light)) / (4 * view * light)
    assert evaluate(brdf.smith_visibility, view, light, alpha) == pytest.approx(expected, rel=1e-4)


def test_only_smooth_surfaces_turn_to_mirrors_and_only_at_a_glance():
    n_dot_v, roughness = np.float32([[1, 1, 0, 0], [0, 1, 0, 1]])
    assert evaluate(brdf.lobe_fresnel, n_dot_v, roughness) == pytest.approx([0, 0, 1, 0], abs=0.01)


@pytest.mark.parametrize("roughness", [0.0, 0.3, 0.6, 1.0])
def test_blurring_the_studio_keeps_its_light(roughness):
    def lights(direction, roughness):
        placed = SimpleNamespace(**studio.uniforms(np.eye(3), 1.0))
        placed.axes = mat3x4(placed.axes)
        placed = studio.placed(placed, SimpleNamespace(view_from_world=np.eye(3)), key=1.0)
        matt = studio.diffuse_light(placed, direction)
        return vec2(matt, studio.specular_light(placed, direction, roughness))

    directions = sphere_points(20000)
    matt, glossy = evaluate(lights, directions, np.full(20000, roughness, np.float32)).T
    assert glossy.min() > 0
    assert glossy.mean() == pytest.approx(matt.mean(), rel=0.01)
