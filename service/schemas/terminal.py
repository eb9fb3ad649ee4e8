"""Makes text safe to print."""


def printable(text: object) -> str:
    """Escape unprintable characters, so that a user's text cannot send control sequences to a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))
