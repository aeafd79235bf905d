"""Puts the page and its routes together."""

from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lexpact_client import InvalidArgumentError, LexpactError
from lexpact_playground.routes import Routes

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def create_app(routes: Routes, hosts: list[str]) -> Starlette:
    """`hosts` are the names by which a browser may ask for it."""
    return Starlette(
        routes=[
            Route("/games", routes.start, methods=["POST"]),
            Route("/games/{game:uuid}", routes.play, methods=["GET", "POST"]),
            Route("/games/{game:uuid}/{name}.jpg", routes.photo),
            Route("/games.jsonl", routes.download),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=hosts),
            Middleware(BaseHTTPMiddleware, dispatch=_with_headers),
        ],
        exception_handlers={ValidationError: _explain, LexpactError: _explain},
    )


async def _with_headers(request: Request, respond: RequestResponseEndpoint) -> Response:
    response = await respond(request)
    response.headers.update(_HEADERS)
    return response


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return PlainTextResponse(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}", 400)
    if isinstance(error, InvalidArgumentError):
        return PlainTextResponse(f"Lexpact refused that: {error}.", 400)
    return PlainTextResponse(f"Lexpact could not answer: {error}", 502)
