"""The errors for an invalid input and for an infeasible solution."""


class InputError(ValueError):
    """The input is invalid. The message names the cause, and the line or field."""


class TooLargeError(InputError):
    """The input has more bytes than a limit allows."""


class AmbiguousError(InputError):
    """The input fits two readings. The message says which options choose between them."""


class InfeasibleError(ValueError):
    """A solution violates a constraint.

    `template` has a `{}` for each of `nodes`, so that a caller can fill in the user's labels instead of the indices.
    """

    def __init__(self, template: str, *nodes: int) -> None:
        super().__init__(template.format(*nodes))
        self.template, self.nodes = template, nodes


def quoted(value: object) -> str:
    """Quote a user's value for a message, on one line of at most 60 characters."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
