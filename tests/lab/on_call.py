"""Sets the lab up for a bad night by hand, with the shipped settings, and prints each message as it arrives."""

import json
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lab import image
from lab.driver import Lab, script
from lab.monitoring import follow, notifying, scraping
from lab.node import booted
from lab.release import Release, restricted_namespace

SHIPPED_INTERVAL = 30
LONGEST_NIGHT_SECONDS = 8 * 3600


def text_of(request):
    body = json.loads(request["body"])
    if "attachments" in body:
        return "\n".join(f"{each['title']}\n{each['text'].strip()}" for each in body["attachments"])
    return "\n".join(
        f"({each['status']}) {each['annotations']['summary']}\n{each['annotations']['description']}"
        for each in body["alerts"]
    )


def main():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        print("Building the image and starting the lab, which takes about five minutes.", flush=True)
        archive = image.build(folder)
        script("up")
        stack.callback(script, "down")
        lab = Lab()
        stack.enter_context(booted(lab, 1, 2, 2048, {}, LAB_IMAGES=str(archive)))
        stack.enter_context(restricted_namespace(lab))
        release = Release(lab)
        exporter = release.upgrade(intervalSeconds=SHIPPED_INTERVAL)
        receiver = stack.enter_context(notifying(lab, folder, hurried=False, as_slack=True))
        stack.enter_context(scraping(lab, folder, exporter, release.rules({}), f"{SHIPPED_INTERVAL}s"))
        lab.kubectl("apply", "--filename", Path(__file__).with_name("shop.yaml"))
        print("Ready. Messages will show here. Stop with Ctrl-C.", flush=True)
        shown, end = 0, time.monotonic() + LONGEST_NIGHT_SECONDS
        while time.monotonic() < end:
            for request in receiver.requests()[shown:]:
                print(f"\n{time.strftime('%T')} {request['path'][1:]}\n{text_of(request)}", flush=True)
                shown += 1
            follow(folder, release.addresses())
            time.sleep(3)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
