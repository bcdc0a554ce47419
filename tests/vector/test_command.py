"""`facette render` with vectors as its output."""

import pypdfium2
import pytest
from vector_accuracy import read_paths

from facette.cli import main

TETRAHEDRON = "OFF\n4 4 0\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n3 0 2 1\n3 0 1 3\n3 0 3 2\n3 1 2 3\n"


@pytest.fixture
def render(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "part.off").write_text(TETRAHEDRON)
    return lambda words: main(["render", "part.off", *words.split()])


def test_a_line_drawing_with_dashes(render):
    assert not render(
        "-o a.SVG --shading none --hidden-lines dashed --line-color f00000 --eye 3,3,3"
    )
    hidden, visible = (attributes for _, attributes, _ in read_paths("a.SVG"))
    assert "stroke-dasharray" in hidden and "stroke-dasharray" not in visible
    assert visible["stroke"] == "#f00000"


def test_a_pdf_of_a_given_width(render):
    assert not render("-o a.pdf --size 200x100 --page-width 2in --shading flat --lines")
    with pypdfium2.PdfDocument("a.pdf") as document:
        assert document[0].get_size() == (144, 72)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o a.svg --samples 4", "--samples cannot go with .svg"),
        ("-o a.pdf --turntable", "--turntable cannot go with .svg or .pdf"),
        ("-o a.png --page-width 3cm", "--page-width is only for .svg"),
    ],
)
def test_options_for_the_other_kind_of_output_are_refused(render, words, message, capsys):
    assert render(words)
    assert message in capsys.readouterr().err
