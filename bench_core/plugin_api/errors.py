"""Exception types and error formatting."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Invalid usage or input. The command prints the message and exits with status 2."""


class Skip(Exception):
    """Raised by a method or a scenario that does not apply to the data. The argument is the reason."""


class NotApplicableError(Exception):
    """Raised by an evaluator if its input exceeds a size limit that the method declares."""


class ContractError(Exception):
    """A plugin returned a value that the protocol does not allow."""


def build_unknown_name_error(kind: str, name: str, valid_names: Iterable[str], context: str = "") -> InputError:
    """Return a one-line error that suggests the nearest valid name."""
    names_by_lowercase = {candidate.lower(): candidate for candidate in valid_names}
    nearest = get_close_matches(name.lower(), names_by_lowercase, n=1, cutoff=0)
    hint = f"the nearest is {names_by_lowercase[nearest[0]]!r}" if nearest else "there are none"
    return InputError(f"unknown {kind} {name!r}{context}; {hint}")


def format_exception(error: BaseException) -> str:
    """Format an exception on one line."""
    message = " ".join(str(error).split())
    if isinstance(error, InputError | Skip | NotApplicableError | ContractError):
        return message
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
