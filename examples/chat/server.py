"""A shop's chat page, which learns what each visitor calls the things in its catalogue.

python examples/chat/server.py [--address HOST:PORT] [--port 8001] [PHOTO ...]
"""

import argparse
import socket
import uuid
from importlib.resources import files
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from lexpact_client import AsyncClient, AsyncSession, LexpactError, Object

_SAMPLES = "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg"


def create_app(client: AsyncClient, photos: list[Path]) -> Starlette:
    # The SDK uploads each photo once. The key keeps a pact alive when a product gets a new photo.
    catalogue = {str(n): Object(path.read_bytes(), path.stem) for n, path in enumerate(photos)}

    def session_of(request: Request) -> AsyncSession:
        return client.session(f"shop/{request.cookies['visitor']}")

    async def page(request: Request) -> Response:
        response = FileResponse(Path(__file__).with_name("index.html"))
        visitor = request.cookies.get("visitor") or uuid.uuid4().hex
        response.set_cookie("visitor", visitor, 365 * 86400, httponly=True, samesite="strict")
        return response

    async def photo(request: Request) -> Response:
        found = photos[request.path_params["id"] :][:1]
        return FileResponse(found[0]) if found else Response(status_code=404)

    async def say(request: Request) -> Response:
        """With a trial, the text answers the last reply."""
        message, session = await request.json(), session_of(request)
        if message.get("trial"):
            heard = await session.clarify(message["trial"], message["text"])
        else:
            heard = await session.listen(message["text"], catalogue)
        if heard.guess is None:
            reply = "I can't find that. Is it one of these?"
            return JSONResponse({"text": reply, "offers": list(catalogue), "trial": heard.trial_id})
        question = heard.question.text.capitalize() if heard.question else "This one?"
        offers = list(heard.question.options) if heard.question else [heard.guess]
        return JSONResponse({"text": question, "offers": offers, "trial": heard.trial_id})

    async def order(request: Request) -> Response:
        message, session = await request.json(), session_of(request)
        await session.feedback(message["trial"], target=message["id"])
        said = await session.speak(message["id"], catalogue, record=False)
        return JSONResponse({"text": f"Ordered: {said.utterance}."})

    def refuse(request: Request, error: Exception) -> Response:
        return JSONResponse({"text": f"Sorry: {error}"}, 400)

    routes = [
        Route("/", page),
        Route("/photos/{id:int}", photo),
        Route("/say", say, methods=["POST"]),
        Route("/order", order, methods=["POST"]),
    ]
    return Starlette(routes=routes, exception_handlers={LexpactError: refuse})


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument("--address", default="localhost:50051")
    parser.add_argument("--port", type=int, default=8001)
    options = parser.parse_args()
    photos = options.photos or [Path(str(files("skimage") / "data" / name)) for name in _SAMPLES]
    app = create_app(AsyncClient(options.address), photos)
    with socket.create_server(("127.0.0.1", options.port)) as listener:
        print(f"Chat at http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()
