"""``graphshot serve``: a trained model behind ``POST /predict``."""

import asyncio
import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, File, Query, Request, UploadFile
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.security import HTTPBearer
from pydantic import WithJsonSchema

from graphshot.api.answers import Answers, Prediction, answer
from graphshot.api.models import optional_store
from graphshot.errors import BadFileError
from graphshot.pipeline.encoder import HASH_LENGTH
from graphshot.pipeline.items import Failure
from graphshot.pipeline.store.rows import Vectors
from graphshot.serve.guards import guarded_app
from graphshot.serve.live import LiveModel, Loaded
from graphshot.serve.running import listen, run_app, url_of
from graphshot.workers.decoders import Decoders

FILES_AT_ONCE = 64
FILES_OF_A_REQUEST_AT_ONCE = 16  # A large request leaves room for the others.

# The OpenAPI page shows a file chooser only for this spelling of a list of files.
Upload = Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]


def serve(
    model: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    store: str | Path | None = None,
    device: str = "auto",
    precision: str = "auto",
    ready: Callable[[str], None] = lambda url: None,
) -> None:
    """Serve until SIGTERM or Ctrl-C. ``ready`` gets the address once the model is loaded."""
    app = guarded_app(host, "graphshot", summary="Labels videos and pictures.")
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        decoders = stack.enter_context(closing(Decoders()))
        live = LiveModel(Path(model), optional_store(store), device, precision)
        stack.callback(live.close)
        _add_routes(app, live, decoders, stack.enter_context(ThreadPoolExecutor(FILES_AT_ONCE)))
        ready(url_of(listener))
        run_app(app, listener)


def _add_routes(
    app: FastAPI, live: LiveModel, decoders: Decoders, threads: ThreadPoolExecutor
) -> None:
    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    @app.get("/health")
    async def health(request: Request) -> dict[str, Any]:
        """Whether the server is up and, for a caller with any token that it needs, its model."""
        model, _, version = live.current
        about = {
            "model": version[:12],
            "classes": model.classes,
            "backbones": [one.backbone for one in model.settings],
            "reload_error": live.problem,
        }
        return {"status": "ok", **(about if request.state.trusted else {})}

    @app.post(
        "/predict",
        response_model=Answers,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # Gives the page its token field.
    )
    async def predict(
        file: Annotated[list[Upload], File(description="Videos or pictures.")],
        top: Annotated[int, Query(ge=1, description="Labels for each file.")] = 3,
    ) -> JSONResponse:
        """Label each file. One that cannot be read is listed in `failed`; if all are, it is 422."""
        loaded, room = live.current, asyncio.Semaphore(FILES_OF_A_REQUEST_AT_ONCE)
        loop, hurry = asyncio.get_running_loop(), len(file) == 1

        async def label(upload: UploadFile) -> Prediction | Failure:
            async with room:
                arguments = upload, loaded, decoders, top, hurry
                return await loop.run_in_executor(threads, _label, *arguments)

        results = await asyncio.gather(*map(label, file))
        predictions = [result for result in results if isinstance(result, Prediction)]
        answers = Answers(predictions, [r for r in results if isinstance(r, Failure)])
        return JSONResponse(asdict(answers), 200 if predictions else 422)


def _label(
    upload: UploadFile, loaded: Loaded, decoders: Decoders, top: int, hurry: bool
) -> Prediction | Failure:
    """The file's name is only repeated in the answer. Its bytes alone decide how it is read."""
    file: Any = upload.file
    name, digest = upload.filename or "", hashlib.file_digest(file, "sha256").hexdigest()
    try:
        finish = loaded.encoder.start(decoders.open(file, loaded.encoder.settings), hurry)
        clips, times = finish()
    except BadFileError as error:
        return Failure(name, str(error))
    vectors = Vectors.pool([clips], [times])
    return answer(loaded.model, [name], vectors, [digest[:HASH_LENGTH]], top)[0]
