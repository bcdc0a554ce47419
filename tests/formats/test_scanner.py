import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facette.formats.scanner import keyword, scan_block


def values(text):
    scanned, _ = scan_block(text.encode(), last=True)
    assert (scanned.flaws == -1).all()
    return scanned.values.tolist()


@pytest.mark.parametrize(
    "word",
    "-.5 +1. 1e-3 1E+03 007 -0 0.1 123456.789012345 0.100000000000000000000000 1e999 -1e-999 "
    "100000000000000000000 0.00000000000000000000 1e99999999999 -Infinity inf".split(),
)
def test_a_number_reads_as_it_does_in_python(word):
    assert values(f"v {word} {word}") == [float(word)] * 2


@given(st.floats(allow_nan=False, allow_subnormal=False))
def test_seventeen_digits_read_to_within_rounding(number):
    assert values(f"{number!r} {number:.25e}") == pytest.approx([number] * 2, rel=5e-16, abs=0)


@pytest.mark.parametrize("spelling", ["{!r}", "{:.17g}", "{:.18e}", "{:.30e}", "{:.6e}"])
def test_long_and_small_numbers_read_exactly(spelling):
    random = np.random.default_rng(0)
    numbers = random.normal(size=3000) * 10.0 ** random.integers(-240, 240, 3000)
    words = list(map(spelling.format, [*numbers.tolist(), *random.random(3000).tolist()]))
    assert values(" ".join(words)) == list(map(float, words))


def test_fortrans_and_microsofts_spellings_are_numbers():
    assert values("1.5D+02") == [150]
    assert np.isnan(values("nan -nan(ind) 1.#QNAN -1.#IND00")).tolist() == [True] * 4


@pytest.mark.parametrize("word", ["1,5", "1.2.3", "1e", "-", ".", "1-2", "0x10", "1/2", "x", "\\x"])
def test_anything_else_is_a_flaw_where_it_starts(word):
    assert scan_block(f"v 1 {word} 3".encode(), last=True)[0].flaws.tolist() == [4]


def test_lines_comments_continuations_and_corners():
    scanned, _ = scan_block(b"# a \\\n\n  V 1\t2#3\rf 1//2 \\ \r\n3/4/5\\\n6\r\n7", last=True)
    assert scanned.keywords.tolist() == [keyword("v"), keyword("f"), 0]
    assert scanned.bounds.tolist() == [0, 2, 8, 9]
    assert scanned.values.tolist() == [1, 2, 1, 2, 3, 4, 5, 6, 7]
    assert scanned.slashes.tolist() == [0, 0, 0, 2, 0, 1, 2, 0, 0]


@given(st.text("1f/ \\\r\n#.e-", max_size=40), st.integers(0, 40))
def test_where_a_block_ends_makes_no_difference(text, cut):
    text = text.encode()
    whole, _ = scan_block(text, last=True)
    first, used = scan_block(text[:cut], last=False)
    second, _ = scan_block(text[used:], last=True)
    assert [*first.keywords, *second.keywords] == whole.keywords.tolist()
    np.testing.assert_array_equal([*first.values, *second.values], whole.values)
