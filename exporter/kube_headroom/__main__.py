"""`python -m kube_headroom`."""

from kube_headroom.cli.main import main

main()
