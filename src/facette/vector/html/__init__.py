"""Web pages that need nothing but themselves: clip-path divs, a canvas, or div pixels."""
