"""From a file's text to its documents. Scripts, Terraform and templates are named, and never interpreted."""

import json
import re
import tomllib

from kube_headroom.errors import HeadroomError
from kube_headroom.policy.forms.coverage import Doubt
from kube_headroom.policy.source_location import SourceLocation
from kube_headroom.yaml_text import load_documents

Documents = list[tuple[object, SourceLocation]]

SCRIPT = "this is a script, which is not interpreted; pass the settings that it writes as a file of their own"

_MIME_PART = re.compile(r"(?ims)^content-type: application/node\.eks\.aws(?:[^\n]*\n){1,8}?\r?\n(.*?)(?=^--[^-]|\Z)")
_CONTENT = re.compile(r"(?im)^[ \t]*(?!#|--|mime-version:|content-[\w-]+:)\S")  # not a comment, boundary or header
_TOML = re.compile(r"""(?m)^[ \t]*(\[[ \t]*["']?settings\b|settings\.[^:\n]*=)""")
_SCRIPT_START = re.compile(r"(?i)\s*(#!|#cloud-config|<powershell>|mime-version:|content-type:)")
_NOT_YAML = (
    (
        r'(?m)^(resource|module|variable|locals|provider|terraform|data)\b[^:\n]*\{|^[ \t]*[\w-]+ += +[{"<\[]',
        "this looks like Terraform, which is not interpreted; pass the user data or kubelet settings that it renders",
    ),
    (r"\{\{|\{%|%\{|(?m:^[ \t]*\$\{)|<%", "this looks like a template; render it, and pass the result"),
    (r"(?m)^(set -|cat |echo |sudo |export |/\w+/)", SCRIPT),
)


def has_content(text: str) -> bool:
    return bool(_CONTENT.search(text))


def documents_in(text: str, name: str) -> tuple[Documents, list[Doubt]]:
    """Of user data in MIME, the NodeConfigs are read and any other part is in doubt."""
    if _MIME_PART.search(text) and not text.lstrip().startswith("#!"):
        rest = _MIME_PART.sub(lambda part: "\n" * part[0].count("\n"), text)
        script = _CONTENT.search(rest)
        lines_above = "\n" * rest.count("\n", 0, script.start()) if script else ""
        doubts = [Doubt(SourceLocation(name, f"{lines_above}script"), SCRIPT)] if script else []
        return _yaml(_node_configs(text), name), doubts
    if _SCRIPT_START.match(text):
        raise HeadroomError(SCRIPT)
    try:
        documents = _yaml(text, name)
        if all(isinstance(written, dict) for written, _ in documents):
            return documents, []
        problem = None
    except HeadroomError as error:
        problem = error
    if _TOML.search(text) and not re.search(r"(?m)^(kind:|resource |module |locals )", text):
        return [(_toml(text), SourceLocation(name, text, is_yaml=False))], []
    if kind := next((kind for sign, kind in _NOT_YAML if re.search(sign, text)), None):
        raise HeadroomError(f"{problem}; {kind}" if problem and "template" in kind else kind)
    if problem:
        raise problem
    return documents, []


def _yaml(text: str, name: str) -> Documents:
    return [(each, SourceLocation(name, text, index)) for index, each in enumerate(load_documents(text, typed=False))]


def _toml(text: str) -> object:
    """By way of JSON, so that it has the limits and the untyped values of YAML."""
    try:
        return load_documents(json.dumps(tomllib.loads(text), default=str, ensure_ascii=False), typed=False)[0]
    except (ValueError, RecursionError) as error:
        raise HeadroomError(f"this is not valid TOML: {error}") from None


def _node_configs(text: str) -> str:
    """Each on the lines that it had."""
    kept, end = [], 0
    for part in _MIME_PART.finditer(text):
        kept += ["\n" * (text.count("\n", end, part.start(1)) - 1), "---\n", part[1]]
        end = part.end(1)
    return "".join(kept)
