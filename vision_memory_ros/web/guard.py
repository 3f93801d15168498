"""What every request passes first: the token, and the limit on its size."""

from __future__ import annotations

import hmac

from starlette.datastructures import Headers, QueryParams
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES, MAX_JSON_BYTES = 64 << 20, 1 << 20
UPLOADS = ("/v1/photos", "/v1/teach", "/v1/recognize", "/v1/seed")

_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


class Guard:
    """There are no cookies, so a browser sends nothing that another site could borrow."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            await send({**message, "headers": [*message["headers"], *_HEADERS]} if "headers" in message else message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            # Only a browser that opens the page cannot send a header.
            token = QueryParams(scope["query_string"]).get("token", "") if scope["path"] == "/" else ""
        if not hmac.compare_digest(token.strip().encode(), self._token):
            advice = "open the address that was printed at start, or send its token as `Authorization: Bearer TOKEN`"
            return JSONResponse({"detail": advice}, 401, {"WWW-Authenticate": "Bearer"})
        # The server reads no more than the stated length.
        if "transfer-encoding" in headers:
            return JSONResponse({"detail": "a body needs a Content-Length"}, 411)
        limit = MAX_UPLOAD_BYTES if scope["path"] in UPLOADS else MAX_JSON_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return JSONResponse({"detail": f"that is over the limit of {limit >> 20} MB"}, 413)
        return None
