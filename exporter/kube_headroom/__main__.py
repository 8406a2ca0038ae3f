"""The program's entry point, also for `python -m kube_headroom`."""

import sys


def start() -> None:
    try:
        from kube_headroom.cli.main import main  # takes long enough for a Ctrl-C to arrive

        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    start()
