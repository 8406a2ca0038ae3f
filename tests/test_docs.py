"""The manual's links lead somewhere, and the names that it gives exist."""

import json
import re
from pathlib import Path

import pytest
import typer.main
import yaml
from typer.testing import CliRunner

from kube_headroom.cli.main import build_app

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("tests/*/README.md")])
MANUAL = "\n".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_pages_that_the_code_and_the_chart_name_exist():
    files = [*ROOT.glob("exporter/**/*.py"), *ROOT.glob("rules/*.yaml"), *ROOT.glob("helm/*/*.yaml")]
    named = {page for file in files for page in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text())}
    assert "docs/install.md" in named
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_the_manuals_commands_take_the_flags_that_it_shows():
    commands = typer.main.get_command(build_app("kube-headroom")).commands
    examples = re.findall(rf"(?:kube-headroom |`)({'|'.join(commands)}) ([^`#|\n]*)", MANUAL)
    assert len(examples) > 20
    for name, words in examples:
        flags = {flag for option in commands[name].params for flag in (*option.opts, *option.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", words)) <= {*flags, "--help"}, f"{name} {words}"


def test_the_manuals_metrics_exist():
    declared = set(re.findall(r"^\| `(headroom_\w+)`", (ROOT / "docs/metrics.md").read_text(), re.MULTILINE))
    assert set(re.findall(r"`(headroom_\w*[a-z])[`{]", MANUAL)) == declared


def test_the_manuals_chart_values_exist():
    values = yaml.safe_load((ROOT / "helm/kube-headroom/values.yaml").read_text())
    named = re.findall(rf"`(?:--set-file )?({'|'.join(values)})\.(\w+)", MANUAL)
    assert ("kubelet", "access") in named
    file_names = {("tls", "crt"), ("tls", "key")}
    assert {(section, key) for section, key in named if key not in values[section]} <= file_names


def test_the_manual_names_each_key_of_the_json():
    arguments = ["check", str(ROOT / "tests/captures/before-eviction"), "-o", "json"]
    data = json.loads(CliRunner().invoke(build_app("kube-headroom"), arguments).stdout)
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs/cli.md").read_text().partition("## JSON")[2]))
    assert {*data, *data["nodes"][0]} <= named
