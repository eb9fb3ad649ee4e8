"""The web page, which loads nothing from other hosts."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from greedyq.problems.registry import PROBLEMS

_FOLDER = Path(__file__).resolve().parents[2] / "web"
# The drawing libraries set inline styles.
_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"
)


def add_page(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_FOLDER / "index.html", headers={"Content-Security-Policy": _CONTENT_SECURITY_POLICY})

    @app.get("/web/problems.json", include_in_schema=False)
    async def problems() -> list[str]:
        """The problems that the page offers. Unlike `/v1/solvers`, this needs no API key."""
        return [name for name in PROBLEMS if (_FOLDER / "problems" / f"{name}.js").exists()]

    app.mount("/web", StaticFiles(directory=_FOLDER))
