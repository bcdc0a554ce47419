import io
import subprocess

import numpy as np
import pytest
from PIL import Image

import facette as fc


@pytest.fixture(params=["librsvg", "chromium", "pdfium"])
def view(request, tmp_path):
    """A function that writes a Drawing, and returns the RGB that a real viewer shows on white."""
    tool = None if request.param == "pdfium" else request.getfixturevalue(request.param)
    path = tmp_path / ("drawing.svg" if tool else "drawing.pdf")

    def librsvg(width, height):
        command = [tool, "--background-color=white", f"--width={width}", f"--height={height}", path]
        return Image.open(io.BytesIO(subprocess.check_output(command)))

    def chromium(width, height):
        with tool.new_page(viewport={"width": width, "height": height}) as page:
            style = "<style>body{margin:0}svg{display:block;width:100vw;height:100vh}</style>"
            page.set_content(style + path.read_text("utf-8"))
            return Image.open(io.BytesIO(page.screenshot()))

    def pdfium(width, height):
        import pypdfium2

        with pypdfium2.PdfDocument(path) as document:
            return document[0].render(scale=(width - 1e-3) / document[0].get_width()).to_pil()

    def show(drawing, zoom=1, **options):
        fc.export(drawing, path, **options)
        viewer = {"librsvg": librsvg, "chromium": chromium, "pdfium": pdfium}[request.param]
        picture = viewer(*(round(zoom * side) for side in drawing.size))
        return np.asarray(picture.convert("RGB")).astype(int)

    return show
