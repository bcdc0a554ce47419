"""Every Python block of the README and the docs runs as it stands.

The blocks of a page share a namespace, in a folder that holds the files named below.
"""

import linecache
import re
import shutil
import textwrap
from pathlib import Path

import api_reference
import numpy as np
import pytest

from facette.images import write_image

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]

CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], np.float32)
SIDES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
WAVES = """uniform float u_time;
uniform vec2 u_resolution;
void main() { gl_FragColor = vec4(gl_FragCoord.xy / u_resolution, sin(u_time), 1.0); }
"""


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A cube as part.* and model.*, photo.png, photo.jpg and waves.frag."""
    import trimesh

    folder = tmp_path_factory.mktemp("inputs")
    cube = trimesh.Trimesh(CORNERS, np.vstack([SIDES[:, :3], SIDES[:, [0, 2, 3]]]))
    for stem in ("part", "model"):
        for extension in ("stl", "obj", "ply", "glb"):
            cube.export(folder / f"{stem}.{extension}")
    y, x = np.mgrid[:480, :640]
    for name in ("photo.png", "photo.jpg"):
        write_image(folder / name, np.dstack([x / 640, y / 480, (x // 40 + y // 40) % 2]))
    (folder / "waves.frag").write_text(WAVES)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page, inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        # As a notebook does for its cells, so that shaders have source; lines count as on the page.
        first_line = text.count("\n", 0, block.start(2))
        source = "\n" * first_line + textwrap.dedent(block[2])
        name = f"{page.name}, block at {first_line}"
        monkeypatch.setitem(linecache.cache, name, (0, None, source.splitlines(True), name))
        exec(compile(source, name, "exec"), namespace)


def test_the_api_reference_is_current():
    for name, text in api_reference.pages().items():
        assert (api_reference.FOLDER / name).read_text("utf-8") == text, (
            "run tools/api_reference.py"
        )


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
