"""`snapshot`: saves what `check` needs."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from kube_headroom.cli import options
from kube_headroom.cli.access import with_exporter
from kube_headroom.sources.options import Access


@with_exporter
def snapshot(
    access: Access,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    paths: options.PathsArgument = None,
    tuned: options.TunedOption = True,
    owners: options.OwnersIfSavedOption = None,
) -> None:
    """Save what check needs, safe to attach to a ticket.

    It holds names, labels, addresses, image names, resources, use and incidents, and a running exporter's forecasts.
    It holds no env values, commands, arguments or credentials. Given saved files, it makes such a folder of them.

    \b
    Examples:
      kube-headroom snapshot ./incident
      kube-headroom check ./incident
    """
    from kube_headroom.cli.look import ask_knowledge, read_policy, take_inventory
    from kube_headroom.cli.terminal import show
    from kube_headroom.report.blocks import Note, Section
    from kube_headroom.report.gaps import gap_entries, kubelet_gaps, listing_gaps
    from kube_headroom.sources.saved.snapshot import check_destination, write_snapshot
    from kube_headroom.text import count

    check_destination(folder)
    known = ask_knowledge(access, paths)
    inventory = take_inventory(paths, access, read_policy(None, None, None), tuned=tuned, owners=owners, known=known)
    write_snapshot(inventory, folder)
    kubelets = {name: record.faults for name, record in inventory.kubelets.items()}
    gaps = [*listing_gaps(inventory.unread, inventory.problems), *kubelet_gaps(kubelets)]
    answered = sum(bool(record.summary or record.configz) for record in inventory.kubelets.values())
    saved = f"{count(len(inventory.nodes), 'node')}, {count(len(inventory.pods), 'pod')}"
    summary = Note(f"Saved {saved} and the replies of {count(answered, 'kubelet')} in {folder}.")
    told = [f"It keeps what {known.source} knew.", *known.doubts] if known else []
    show([Section("Not read", gap_entries(gaps)), Section("", [summary, *map(Note, [*told, *inventory.skipped])])])
