"""Picture and animation files. Pictures are arrays of (height, width, ...), row 0 on top."""

from facette.images.animations import ANIMATION_EXTENSIONS, is_frame_pattern, write_animation
from facette.images.files import check_destination, whole_file
from facette.images.reading import MAX_PIXELS, ImageTooLarge, read_image, read_linear_image
from facette.images.sheet import contact_sheet
from facette.images.srgb import linear_to_srgb, srgb_to_linear
from facette.images.writing import IMAGE_EXTENSIONS, write_arrays, write_image

__all__ = [
    "ANIMATION_EXTENSIONS",
    "IMAGE_EXTENSIONS",
    "MAX_PIXELS",
    "ImageTooLarge",
    "check_destination",
    "contact_sheet",
    "is_frame_pattern",
    "linear_to_srgb",
    "read_image",
    "read_linear_image",
    "srgb_to_linear",
    "whole_file",
    "write_animation",
    "write_arrays",
    "write_image",
]
