"""The choices that decide how a Drawing becomes a web page."""

from dataclasses import dataclass

from facette.scene.checks import Field, instance_of, optional, whole_number
from facette.vector.page import Page


@dataclass(eq=False, kw_only=True)
class WebPage(Page):
    """
    Args:
        fragment: whether to write only the picture, to paste into another page.
        title: of the page, and the picture's label for screen readers.
        per_object: whether each object keeps divs of its own. `per_face` goes further.
        shades: the most colours, and no gradients, for the lit surfaces of a layer. By default
            colours merge only where that is hard to see.
    """

    fragment: Field[bool] = Field(instance_of(bool), False)
    title: Field[str] = Field(instance_of(str), "")
    per_object: Field[bool] = Field(instance_of(bool), False)
    shades: Field[int | None] = Field(optional(whole_number(1)), None)

    @property
    def is_picked(self) -> bool:
        """Whether divs say which object they show, for the pointer to find."""
        return self.per_face or self.per_object
