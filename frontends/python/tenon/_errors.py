"""Each error is a tenon.Error, and also the built-in exception that fits it."""


class Error(Exception):
    """Anything that Tenon or a provider reports."""


class InvalidArgumentError(Error, ValueError):
    """An input, an option or a call is wrong."""


class InvalidModelError(Error, ValueError):
    """The model is damaged or breaks ONNX's rules."""


class NotFoundError(Error, FileNotFoundError):
    """A file or a provider is missing."""


class UnsupportedError(Error, NotImplementedError):
    """The model is valid, but no provider in use can run it."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed or would pass memory_limit."""


_BY_CODE = {
    1: InvalidArgumentError,
    2: InvalidModelError,
    3: NotFoundError,
    4: UnsupportedError,
    5: OutOfMemoryError,
}


def error_type(code: int) -> type[Error]:
    """The exception for a tenon_code."""
    return _BY_CODE.get(code, Error)
