"""The web page, which loads nothing from other hosts."""

from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from greedyq.problems.registry import PROBLEMS

_FOLDER = Path(__file__).resolve().parents[2] / "web"
# Without this, a browser could run cached scripts of one release beside those of the next.
_ALWAYS_CHECK = {"Cache-Control": "no-cache"}
# The drawings and the plots set inline styles.
_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"
)


class _CheckedFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_ALWAYS_CHECK)
        return response


def add_page(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        headers = _ALWAYS_CHECK | {"Content-Security-Policy": _CONTENT_SECURITY_POLICY}
        return FileResponse(_FOLDER / "index.html", headers=headers)

    @app.get("/web/problems.json", include_in_schema=False)
    async def problems() -> dict[str, list[str]]:
        """The problems that the page offers, each with its own options. Unlike `/v1/problems`, it needs no API key."""
        offered = (problem for name, problem in PROBLEMS.items() if (_FOLDER / "problems" / f"{name}.js").exists())
        return {problem.name: list(problem.options) for problem in offered}

    app.mount("/web", _CheckedFiles(directory=_FOLDER))
