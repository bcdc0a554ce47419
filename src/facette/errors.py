"""What facette raises and warns about."""


class Error(Exception):
    """Bad input. The message names the place, the cause and, where there is one, the way out."""


class ShaderError(Error):
    """A mistake in a shader, reported at the line that made it."""


class FileError(Error):
    """A file that cannot be read or written."""


class ModelWarning(UserWarning):
    """Part of a model could not be used, such as a missing texture. The rest still shows."""
