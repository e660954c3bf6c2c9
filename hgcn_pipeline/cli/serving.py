"""The commands that start a server."""

import logging
import os
import re
import socket
import sys
import webbrowser
from pathlib import Path
from threading import Thread
from typing import Annotated

from typer import Argument, Option

from hgcn_pipeline.cli import options, reading_options, setting_options
from hgcn_pipeline.cli.building import check_destination, settings_of
from hgcn_pipeline.cli.option_groups import option_groups
from hgcn_pipeline.registry import MODELS, NETWORK
from hgcn_pipeline.settings import Changes
from stages.errors import InputError
from stages.progress import Occasional, log
from stages.tables.options import ReadOptions

_APP_PORT, _SERVE_PORT = 8750, 8000
_ANY_ADDRESS = r"(?<=//)(0\.0\.0\.0|\[::\])"
_SECONDS_BETWEEN_WARNINGS = 600
_SECONDS_A_TURN = 0.0005  # a request waits this long for a fit in the background, whenever it has called NumPy


@option_groups(
    label_changes=setting_options.label_changes, changes=setting_options.graph_changes, reading=reading_options.reading
)
def app(
    data: Annotated[
        str | None, Argument(metavar="[FILE|DIR]", help="Your file, a graph, a run, or `demo`. If none, the page asks.")
    ] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help=f"By default {_APP_PORT}, or any free one.")] = None,
    host: Annotated[
        str | None, Option(help="Share the app at this address, such as 0.0.0.0. Colleagues join by its link.")
    ] = None,
    new_token: Annotated[bool, Option("--new-token", help="Make a new link. Earlier ones stop working.")] = False,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default artifacts/<data>-hgcn-rn, or the run.")] = None,
    annotator: options.Annotator = None,
    device: options.Device = options.DeviceName.auto,
    preset: setting_options.Preset = None,
    *,
    label_changes: Changes,
    changes: Changes,
    reading: ReadOptions,
) -> None:
    """Label, browse and check your texts in the browser. The same command carries on where you stopped."""
    from hgcn_pipeline.web.listening import LOOPBACK, answer_on, listen, url_of

    changes |= label_changes
    settings_of(MODELS[NETWORK], data or "demo", preset, changes)  # a mistake in the command shows here, and at once
    if out:
        check_destination(out, "run")
    with listen(host or LOOPBACK, port, _APP_PORT) as listener:
        from hgcn_pipeline.web.app.access import Access, kept_token
        from hgcn_pipeline.web.app.opening import Launch
        from hgcn_pipeline.web.app.server import make_app

        token, url = kept_token(host or LOOPBACK, renew=new_token), url_of(listener)
        link = f"{re.sub(_ANY_ADDRESS, socket.gethostname(), url)}/?token={token}"
        access = Access(token, link if host else None)
        page = make_app(Launch(data, out, preset, changes, reading.keywords, device, annotator), access)
        print(f"The app is at {link} (Ctrl-C stops it)", flush=True)
        if host:
            print("Whoever has this link can read and change your projects. Pass it on to your colleagues.", flush=True)
        if not no_browser:  # a browser in the terminal would keep the server from starting
            own = f"{re.sub(_ANY_ADDRESS, 'localhost', url)}/?token={access.ticket}"
            Thread(target=webbrowser.open, args=(own,), daemon=True).start()
        sys.setswitchinterval(_SECONDS_A_TURN)
        answer_on(listener, page)
    if page.state.session.has_jobs:  # all is saved, and Python's own way out would crash the thread that is in torch
        os._exit(0)


def serve(
    run: Annotated[Path, Argument(help="A folder that `hgcn train` or `hgcn app` wrote.")],
    host: Annotated[str, Option(help="The address to listen on. Any but this machine's needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port. 0 takes any free one.")] = _SERVE_PORT,
    token: Annotated[str | None, Option(envvar="HGCN_TOKEN", help="Clients must send this as a bearer token.")] = None,
    top_k: Annotated[int, Option(min=1, help="Give this many of the likeliest classes.")] = 1,
    min_confidence: Annotated[float | None, Option(min=0, max=1, help="Leave less confident labels blank.")] = None,
    precision: Annotated[
        float | None, Option(min=0, max=1, help="Leave labels blank unless the audit shows this precision.")
    ] = None,
    fast: Annotated[bool, Option("--fast", help="Use a small distilled model: faster, less accurate.")] = False,
    device: options.Device = options.DeviceName.auto,
    encoder: options.MovedEncoder = None,
) -> None:
    """Answer POST /predict with a trained run. A request may set predict's options for itself."""
    from graph_builders.artifact import read_manifest
    from hgcn_pipeline.web.listening import answer_on, is_loopback, listen, url_of

    if not token and not is_loopback(host):
        raise InputError(f"Other machines can reach {host}, so it needs a token. Set HGCN_TOKEN, or give --token.")
    if precision in (0, 1):
        raise InputError("--precision must lie between 0 and 1, and be neither. Try 0.95.")
    read_manifest(run, "run")
    given = {"top_k": top_k, "min_confidence": min_confidence, "precision": precision, "fast": fast or None}
    with listen(host, port, _SERVE_PORT) as listener:
        from threadpoolctl import threadpool_limits

        from hgcn_pipeline.web.api import make_api
        from hgcn_pipeline.web.served import open_served

        served = open_served(run, {name: value for name, value in given.items() if value is not None}, device, encoder)
        log.setLevel(logging.WARNING)  # no progress bar for each request
        log.addFilter(Occasional(_SECONDS_BETWEEN_WARNINGS))
        threadpool_limits(1, "blas")  # its idle threads would spin on the cores that the encoders need
        print(f"Serving {served.model_name} at {url_of(listener)} (POST /predict; Ctrl-C stops it)", flush=True)
        answer_on(listener, make_api(served, token))
