"""The application: the page, the API's routes, and failures as JSON."""

import base64
import hashlib
from pathlib import Path

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from starlette.types import ASGIApp

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.web import knowledge, pictures, review
from vision_memory_ros.web.guard import Guard
from vision_memory_ros.web.server import Cameras

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = ("common", "live", "review", "memory", "main")


def application(memory: VisionMemory, cameras: Cameras, token: str) -> ASGIApp:
    # The bearer is here only for the description; and FastAPI's own pages of it would come from a CDN.
    bearer = Depends(HTTPBearer(auto_error=False))
    app = FastAPI(title="Vision Memory", version="1", docs_url=None, redoc_url=None, dependencies=[bearer])
    html, policy = _page()

    def admin() -> None:
        if not memory.store.writable:
            raise HTTPException(403, "this memory is read-only: admin.enabled is false")

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        return HTMLResponse(html, headers={"Content-Security-Policy": policy})

    @app.exception_handler(VisionMemoryError)
    @app.exception_handler(OSError)
    def failed(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400 if isinstance(error, BadInput) else 503)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        """Without the input, which may be a secret."""
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return JSONResponse({"detail": "; ".join(faults)}, 422)

    for routes in (knowledge.routes(memory), review.routes(memory), pictures.routes(memory, cameras)):
        reading, writing = routes
        app.include_router(reading, prefix="/v1")
        app.include_router(writing, prefix="/v1", dependencies=[Depends(admin)])
    return Guard(app, token)


def _page() -> tuple[str, str]:
    """One document, so that it needs no request without a header; and a policy that allows it nothing else."""
    style = (_PAGE / "style.css").read_text("utf-8")
    script = "\n".join((_PAGE / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    html = (_PAGE / "index.html").read_text("utf-8").replace("/*style*/", style).replace("/*script*/", script)
    style, script = (
        f"'sha256-{base64.b64encode(hashlib.sha256(each.encode()).digest()).decode()}'" for each in (style, script)
    )
    sources = f"default-src 'none'; style-src {style}; script-src {script}; img-src blob: data:; connect-src 'self'"
    return html, f"{sources}; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
