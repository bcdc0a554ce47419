"""The ZIP archive around a 3MF model."""

import posixpath
import zipfile
import zlib
from urllib.parse import unquote

from facette.formats.markup import parse_xml
from facette.formats.source import Source

# zipfile lets these through for one kind of damage or another.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_USUAL_MODEL = "/3D/3dmodel.model"


class Package:
    """Parts by name, in any letter case. Nothing outside the archive is ever read."""

    def __init__(self, source: Source) -> None:
        self.source = source
        try:
            self._archive = zipfile.ZipFile(source.file)
        except _DAMAGE as error:
            raise source.error("not a ZIP archive, as 3MF is; it may be truncated") from error
        self._members = {part_key(one.filename): one for one in self._archive.infolist()}

    def __contains__(self, name: str) -> bool:
        return part_key(name) in self._members

    def read(self, name: str) -> bytes:
        source, member = self.source, self._members.get(part_key(name))
        if member is None:
            raise source.error(f"the archive has no part {name!r}")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise source.error(f"part {name!r} uses a compression that 3MF does not allow")
        source.reserve(member.file_size, f"part {name!r}")
        try:
            with self._archive.open(member) as file:
                # Asking for the stated size keeps a member that lies about it from inflating on.
                return file.read(member.file_size + 1)
        except _DAMAGE as error:
            raise source.error(f"part {name!r} is damaged: {error}") from error

    def main_model(self) -> str:
        """The name of the part that holds the build."""
        if "_rels/.rels" in self:
            for link in parse_xml(self.source, self.read("_rels/.rels"), "_rels/.rels"):
                if link.get("Type", "").endswith("/3dmodel") and link.get("Target", "") in self:
                    return link.get("Target", "")
        models = [one.filename for key, one in self._members.items() if key.endswith(".model")]
        if not models:
            raise self.source.error("the archive holds no 3MF model")
        return _USUAL_MODEL if _USUAL_MODEL in self else models[0]


def part_key(name: str) -> str:
    """What all spellings of a part's name share."""
    return posixpath.normpath("/" + unquote(name).replace("\\", "/").lstrip("/")).lower()
