"""The web server, which only its own pages can use."""

import logging
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import pandas as pd
import waitress
from flask import Flask, Response, abort, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from bandpick import __version__
from bandpick._files import only_writer
from bandpick._labels import id_text
from bandpick.app._uploads import MOST_FILES, MOST_MEGABYTES
from bandpick.app._workspace import REFUSALS, Workspace
from bandpick.app.pages import PAGES

_HOST, _USUAL_PORT = "127.0.0.1", 8642
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_SENTENCES = {
    403: "Another web page asked for this. The app answers only its own pages, and addresses that you open yourself.",
    404: "There is no such page. The study or the file may have been deleted.",
    413: f"An upload may have at most {MOST_MEGABYTES} MB and {MOST_FILES:,} files. The command line has no limit.",
    500: "Something went wrong inside bandpick. Your files and studies are safe, and the terminal shows the details.",
}


def serve(folder: Path, commands: click.Group, port: int | None, announce: Callable[[str], object]) -> None:
    """Serve the app until Ctrl-C. `announce` gets its address."""
    folder.mkdir(parents=True, exist_ok=True)
    with _listening(port) as listener, only_writer(folder, folder / ".bandpick-app-lock"):
        app = create_app(folder, commands)
        workspace: Workspace = app.extensions["workspace"]
        workspace.tidy()
        tempfile.tempdir = str(workspace.uploads.scratch)  # the server spools large uploads
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(app, sockets=[listener], threads=8, max_request_body_size=2**40)
        address = f"http://{_HOST}:{listener.getsockname()[1]}/"
        threading.Thread(target=announce, args=[address], daemon=True).start()  # opening a browser can block
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the studies are stopped then too
        try:
            server.run()
        finally:
            workspace.stop_all()


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_HOST, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        raise OSError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another `port`."
        ) from None


def create_app(folder: Path, commands: click.Group) -> Flask:
    """The app for the studies in `folder`. `commands` are those of the command line."""
    app = Flask(__package__)
    app.extensions["workspace"] = workspace = Workspace(folder, commands)
    app.config.update(MAX_CONTENT_LENGTH=MOST_MEGABYTES * 10**6, MAX_FORM_PARTS=MOST_FILES + 10)
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(version=__version__, most_megabytes=MOST_MEGABYTES, most_files=MOST_FILES)
    app.jinja_env.filters.update(plain=workspace.plain, id=id_text, cell=_cell)
    for page in PAGES:
        app.register_blueprint(page)
    app.before_request(_refuse_strangers)
    app.after_request(_with_headers)
    app.register_error_handler(HTTPException, _explain)
    for kind in REFUSALS:
        app.register_error_handler(kind, lambda error: _failure(workspace.plain(error), 400))
    return app


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "none"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:#.4g}" if abs(value) < 999 else f"{value:.0f}"
    return str(value)


def _refuse_strangers() -> None:
    """A foreign name that was rebound to this address shows in Host. A foreign page shows in the other two headers."""
    own = f"http://{request.host}"
    is_local = request.host.partition(":")[0] in (_HOST, "localhost")
    origin = request.headers.get("Origin", own if request.method in ("GET", "HEAD") else None)
    if not is_local or origin != own or request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
        abort(403)


def _with_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _explain(error: HTTPException) -> Any:
    code = error.code or 500
    return _failure(_SENTENCES.get(code, error.description or ""), code)


def _failure(sentence: str, code: int) -> Any:
    """The pages' script shows the sentence in place, so that the form keeps what was entered."""
    if request.method == "POST" or "X-In-Place" in request.headers:
        return {"error": sentence}, code
    return render_template("failure.html", sentence=sentence), code
