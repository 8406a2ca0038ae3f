import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_headroom.errors import HeadroomError
from kube_headroom.yaml_text import load_documents

TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=6).filter(lambda text: text != "<<")
DATA = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers(-(2**63), 2**64),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=150)
@given(DATA, st.booleans())
def test_reads_back_what_pyyaml_writes(data, flow):
    document = {"first": data, "again": data}  # the second becomes an alias
    assert load_documents(yaml.safe_dump(document, default_flow_style=flow)) == [document]


def test_merge_keys_give_way_to_the_mappings_own():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}"
    assert load_documents(text) == [yaml.safe_load(text)]


def test_timestamps_stay_text_and_empty_documents_are_skipped():
    assert load_documents("---\n---\nat: 2026-01-02T03:04:05Z\n---\n") == [{"at": "2026-01-02T03:04:05Z"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n  b: 1\n  b: 2", "line 3, column 3: the key 'b' is given twice"),
        ("a: &a [*a]", "no finished anchor"),
        ("[a]: 1", "a key must be text"),
        ("a: {<<: 1}", "takes a mapping"),
        ("a: 1\nb: \0", "line 2: control characters"),
        ("- " * 100_000 + "a", "limit of 64 levels"),
        ("a: &a " + "[" * 40 + "]" * 40 + "\nb: " + "[" * 40 + "*a" + "]" * 40, "limit of 64 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_refusal(text, message):
    with pytest.raises(HeadroomError, match=message):
        load_documents(text)
