"""A WebGL page in Chromium, as its user has it."""

import base64
import io

import numpy as np
from PIL import Image


def decibels(one, other):
    """The peak signal-to-noise ratio of two pictures, over the worse of black and white."""
    errors = []
    for backdrop in (0, 255):
        a, b = (p[..., :3] * (p[..., 3:] / 255) + backdrop * (1 - p[..., 3:] / 255)
                for p in map(np.asarray, (one, other)))  # fmt: skip
        errors.append(np.mean((a - b) ** 2))
    return 10 * np.log10(255**2 / max(*errors, 1e-9))


class Tab:
    """Attributes:
    faults: console errors and warnings, exceptions, and requests for anything but the page.
    """

    def __init__(self, page):
        self.page, self.faults, self._address = page, [], None
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._logged)
        page.on("request", self._requested)

    def _logged(self, message):
        # Chromium notes that it has no GPU, and that the tests read pixels back.
        is_notice = "software WebGL" in message.text or "GPU stall" in message.text
        if message.type in ("error", "warning") and not is_notice:
            self.faults.append(message.text)

    def _requested(self, request):
        if request.url != self._address:
            self.faults.append(f"a request for {request.url[:80]}")

    def open(self, path, first=""):
        """`first` is a script to run ahead of the page's own."""
        if first:
            path.write_text(path.read_text().replace("<main>", f"<script>{first}</script><main>"))
        self._address = path.as_uri()
        self.page.goto(self._address)
        return self

    @property
    def report(self):
        return self.page.text_content("#report")

    def picture(self, at_rest=True):
        if at_rest:
            self.page.wait_for_function(
                "picture.ariaBusy === 'false' || /\\.$/.test(report.textContent)"
            )
            assert self.page.get_attribute("canvas", "aria-busy") == "false", self.report
        address = self.page.evaluate("picture.toDataURL()")
        with Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))) as image:
            return np.asarray(image.convert("RGBA"))

    def at(self, u, v):
        """The place in the window of the middle of one of the picture's pixels."""
        box = self.page.locator("canvas").bounding_box()
        return box["x"] + u + 0.5, box["y"] + v + 0.5

    def drag(self, start, end, **button):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down(**button)
        self.page.mouse.move(*self.at(*end), steps=2)
        self.page.mouse.up(**button)

    def slide(self, selector, value):
        self.page.locator(selector).evaluate(
            "(slider, value) => { slider.value = value; slider.dispatchEvent(new Event('input')) }",
            value,
        )

    def copied(self, button):
        self.page.get_by_role("button", name=button).click()
        return self.report
