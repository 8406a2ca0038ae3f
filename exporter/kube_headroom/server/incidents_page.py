"""The page at /incidents."""

from collections.abc import Mapping
from typing import Any

from kube_headroom.assessment.incidents.stories import FILTERS, stories
from kube_headroom.audit import Audit
from kube_headroom.errors import HeadroomError
from kube_headroom.report.blocks import Answer
from kube_headroom.report.incidents import FIXED_STORIES, list_answer, list_incidents, story_blocks
from kube_headroom.wording.incidents import KIND_NOUNS

ROWS, ROWS_OF_ONE_STORY = 5, 200


def incidents_page(audit: Audit, query: Mapping[str, str], *, complete: bool) -> dict[str, Any]:
    """`skip` passes over stories or, where one story is chosen, over its incidents."""
    view = {key: query.get(key, "").strip() for key in FILTERS}
    view["since"] = view["since"] or "24h"
    skip = int(query["skip"][:9]) if query.get("skip", "").isdecimal() else 0
    values = {"view": view, "kinds": KIND_NOUNS, "graph": None, "skip": skip, "stories": [], "further": 0}
    try:
        found = list_incidents(audit, view, first_story=0 if view["story"] else skip)
    except HeadroomError as error:
        return values | {"answers": [Answer("", "Cannot filter by that", "quiet", f"{error}.")], "code": 400}
    if view["story"]:
        rest, rows = list(stories(found.incidents[skip:]).items()), ROWS_OF_ONE_STORY
    else:
        rest, rows = list(stories(found.incidents).items())[skip:], ROWS
    return values | {
        "answers": [list_answer(found, view, complete=complete)],
        "stories": [(key, len(story), story_blocks(found, story, rows)) for key, story in rest[:FIXED_STORIES]],
        "further": len(rest[FIXED_STORIES:]),
    }
