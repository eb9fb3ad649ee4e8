"""What can be wrong with an input or a solution."""


class InputError(ValueError):
    """The input is at fault. The message names the cause, and the line or field."""


class TooLargeError(InputError):
    """The input has more bytes than a limit allows."""


class InfeasibleError(ValueError):
    """A solution breaks the problem's rules. The message is a template with a `{}` for each of `nodes`."""

    def __init__(self, template: str, *nodes: int) -> None:
        super().__init__(template.format(*nodes))
        self.template, self.nodes = template, nodes


def quoted(value: object) -> str:
    """A user's value for a message: short, and on one line."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
