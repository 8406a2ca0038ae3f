"""Fills the page's templates, in which all that comes from a cluster stays text."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import jinja2
from aiohttp import web
from markupsafe import Markup, escape

from kube_headroom import __version__
from kube_headroom.report.answer import STATE_TONES
from kube_headroom.report.overview import counted_state, without_shared_domain
from kube_headroom.text import printable
from kube_headroom.wording.figures import COMPONENTS
from kube_headroom.wording.incidents import KIND_NOUNS


def render(template: str = "base.html", *, code: int = 200, **values: Any) -> web.Response:
    html = _templates().get_template(template).render(template=template, **values)
    return web.Response(text=html, status=code, content_type="text/html", headers=_headers())


@cache
def _headers() -> dict[str, str]:
    style, script = (
        f"'sha256-{base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()}'"
        for name in ("style.css", "refresh.js")
    )
    return {
        "Content-Security-Policy": f"default-src 'none'; style-src {style}; script-src {script}; "
        "connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }


@cache
def _asset(name: str) -> Markup:
    return Markup((files("kube_headroom.server") / "templates" / name).read_text(encoding="utf-8"))


def _prose(text: str) -> Markup:
    """What is between backticks is shown as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kube_headroom.server"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"prose": _prose, "grouped": "{:,}".format}
    environment.globals |= {
        "version": __version__,
        "components": COMPONENTS,
        "kinds": KIND_NOUNS,
        "state_tones": STATE_TONES,
        "counted_state": counted_state,
        "without_shared_domain": without_shared_domain,
        "asset": _asset,
        "kind_of": lambda block: type(block).__name__,
        "query": lambda view=(), **fields: urlencode({key: each for key, each in dict(view, **fields).items() if each}),
    }
    return environment
