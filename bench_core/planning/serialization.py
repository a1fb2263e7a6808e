"""Objects in the form in which they are sent to workers."""

from typing import Any, NamedTuple

from bench_core.plugin_api.errors import InputError, format_exception


class SerializedObject(NamedTuple):
    """A pickle and its cache key. `content` is omitted if the worker already has the object."""

    key: str
    content: bytes = b""


def serialize_object(value: Any, name: str) -> bytes:
    import cloudpickle  # A worker imports this module, but needs cloudpickle only for third-party objects.

    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise InputError(f"{name} cannot be sent to a worker: {format_exception(error)}") from None
