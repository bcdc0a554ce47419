import numpy as np
import pytest
from evaluating import evaluate

from facette import shader as s

RNG = np.random.default_rng(0)


def spread(low, high):
    return np.linspace(low, high, 4001, dtype=np.float32)


@pytest.mark.parametrize(
    ("function", "exact", "x", "tolerance"),
    [
        (s.sin, np.sin, spread(-1000, 1000), 3e-7),
        (s.cos, np.cos, spread(-1000, 1000), 3e-7),
        (s.tan, np.tan, spread(-1.5, 1.5), 1e-6),
        (s.asin, np.arcsin, spread(-1, 1), 5e-7),
        (s.acos, np.arccos, spread(-1, 1), 5e-7),
        (s.atan, np.arctan, spread(-50, 50), 5e-7),
        (s.exp2, np.exp2, spread(-100, 100), 5e-7),
        (s.exp, np.exp, spread(-10, 10), 2e-6),
        (s.log2, np.log2, np.exp2(spread(-100, 100)), 5e-7),
        (s.log, np.log, spread(0.001, 5), 5e-7),
        (s.sinh, np.sinh, spread(-5, 5), 1e-6),
        (s.tanh, np.tanh, spread(-200, 200), 1e-6),
        (s.asinh, np.arcsinh, spread(-20, 20), 1e-6),
        (lambda x: x**2.2, lambda x: x**2.2, spread(0, 4), 2e-6),
        (s.fract, lambda x: x % 1, spread(-3, 3), 1e-7),
        (s.ceil, np.ceil, spread(-4, 4), 0),
        (s.trunc, np.trunc, spread(-4, 4), 0),
        (s.round, np.rint, spread(-4, 4), 0),
        (s.sign, np.sign, spread(-4, 4), 0),
        (lambda x: np.sqrt(np.float32(2) * x), lambda x: (2 * x) ** 0.5, spread(0, 9), 1e-7),
    ],
)
def test_functions_are_accurate(function, exact, x, tolerance):
    expected = exact(x.astype(float))
    np.testing.assert_allclose(evaluate(function, x), expected, rtol=tolerance, atol=tolerance)


def test_special_values_pass_through_exp_and_log():
    x = np.array([0, -1, np.inf, -np.inf, np.nan, 1], np.float32)
    np.testing.assert_equal(evaluate(s.log2, x), [-np.inf, np.nan, np.inf, np.nan, np.nan, 0])
    np.testing.assert_equal(evaluate(s.exp2, x), [1, 0.5, np.inf, 0, np.nan, 2])


def test_the_angle_of_a_point_has_all_four_quadrants():
    y, x = RNG.normal(size=(2, 200))
    np.testing.assert_allclose(evaluate(s.atan, y, x), np.arctan2(y, x), atol=1e-6)


@pytest.mark.parametrize("side", [2, 3, 4])
def test_matrices_behave_as_in_numpy(side):
    m, n = RNG.normal(size=(2, 20, side, side)) + 3 * np.eye(side)
    v = RNG.normal(size=(20, side))
    result = evaluate(lambda m, n, v: v @ m + s.inverse(m) @ n.T @ v + m[1] + n[:, 0], m, n, v)
    expected = [
        c @ a + np.linalg.inv(a) @ b.T @ c + a[1] + b[:, 0] for a, b, c in zip(m, n, v, strict=True)
    ]
    np.testing.assert_allclose(result, expected, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(evaluate(s.determinant, m), np.linalg.det(m), rtol=1e-4)


def test_matrix_constructors_take_columns():
    assert evaluate(lambda x: s.mat2(1, 2, 3, 4) @ s.vec2(x, 0), [1.0]).tolist() == [[1, 2]]


def test_geometric_functions():
    down_right, up = [[0.6, -0.8, 0]], [[0.0, 1, 0]]
    np.testing.assert_allclose(evaluate(s.reflect, down_right, up), [[0.6, 0.8, 0]], atol=1e-6)
    refracted = evaluate(lambda i, n: s.refract(i, n, 0.5), down_right, up)
    np.testing.assert_allclose(refracted, [[0.3, -(0.91**0.5), 0]], atol=1e-6)
    np.testing.assert_allclose(evaluate(s.cross, down_right, up), [[0, 0, 0.6]], atol=1e-6)
    np.testing.assert_allclose(evaluate(s.normalize, [[3.0, 4]]), [[0.6, 0.8]], atol=1e-6)


def test_halves_pack_as_numpy_packs_them():
    pairs = (RNG.normal(size=(200, 2)) * 10.0 ** RNG.uniform(-8, 4, (200, 2))).astype(np.float32)
    halves = pairs.astype(np.float16)
    assert np.array_equal(evaluate(s.pack_half_2x16, pairs), halves.view(np.uint32).ravel())
    assert np.array_equal(evaluate(s.unpack_half_2x16, halves.view(np.uint32).ravel()), halves)


def test_division_by_zero_and_wild_indices_are_harmless():
    lowest = -(2**31)
    assert evaluate(lambda a, b: a // b, [7, lowest, 7], [0, -1, 2]).tolist() == [7, lowest, 3]
    assert evaluate(lambda i: [1, 2, 3, 4, 5, 6][i], [lowest, 2, 10**9]).tolist() == [1, 3, 6]
    assert evaluate(lambda x: int(x), [np.nan, 1e30, -2.7]).tolist() == [lowest, 2**31 - 128, -2]
