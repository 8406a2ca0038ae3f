"""The program's entry point, also for `python -m kube_headroom`."""

import gc
import sys


def start() -> None:
    gc.set_threshold(10_000)  # little here is cyclic, and a full collection stalls scrapes
    try:
        from kube_headroom.cli.main import main  # takes long enough for a Ctrl-C to arrive

        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    start()
