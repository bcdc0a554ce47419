"""Legal GLSL identifiers for names of any kind."""

import re
import unicodedata

_MAX_LENGTH = 64


class Names:
    """Hands out identifiers. A prefix keeps each clear of keywords, `gl_` and local variables."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def new(self, prefix: str, *path: object) -> str:
        decomposed = unicodedata.normalize("NFKD", " ".join(map(str, path)))
        words = re.findall("[A-Za-z0-9]+", decomposed.encode("ascii", "ignore").decode())
        stem = "_".join(words[1:] if words[:1] == [prefix] else words)[:_MAX_LENGTH].rstrip("_")
        result = wanted = f"{prefix}_{stem or 'unnamed'}"
        while result in self._counts:
            self._counts[wanted] += 1
            result = f"{wanted}_{self._counts[wanted]}"
        self._counts[result] = 1
        return result
