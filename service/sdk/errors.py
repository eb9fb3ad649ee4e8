"""The client's error, apart from the client so that a local solve need not import httpx."""


class ServiceError(RuntimeError):
    """The server could not be reached, or rejected a request for a reason other than its input.

    `status` is the HTTP status code of the rejection, or None if there was none.
    """

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
