from support.captures import CAPTURES
from support.command import report


def messages(path):
    return [each["message"] for each in report(path)["nodes"][0]["findings"] if each["check"] == "gc_fell_short"]


def test_a_gc_that_found_nothing_is_a_warning():
    (message,) = messages(CAPTURES / "image-gc")
    assert message.startswith("Image GC will not save this disk: it wants 128.9Mi")  # the kubelet's 135194214 bytes
    assert not messages(CAPTURES / "before-eviction")


def test_describe_text_alone_shows_it():
    assert messages(CAPTURES / "image-gc/describe.txt") == [
        "Image GC fell short: it freed nothing of the 128.9Mi that it wanted."
    ]
