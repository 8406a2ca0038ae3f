"""Says which parts of saved files were not read, so that none is passed over in silence."""

from kube_headroom.sources.inventory import Inventory
from kube_headroom.sources.saved.contents import Contents, other_kinds
from kube_headroom.sources.saved.plain_text import SAVE_ALL
from kube_headroom.text import count, some


def left_out(files: list[Contents], other_warnings: set[str]) -> list[str]:
    found = {what: (each.file, instead) for each in files for what, instead in each.text.not_read.items()}
    notes = [f"Not read in {file}: {what}. Save {instead} instead." for what, (file, instead) in found.items()]
    read = [each for each in files if each.recognised]
    if skipped := [each.file.path.name for each in files if not (each.recognised or each.text.not_read)]:
        notes.append(f"Skipped {count(len(skipped), 'file')}, such as {skipped[0]}.")
    if damaged := [str(each.file) for each in read if each.damage]:
        notes.append(f"Skipped a part of {some(damaged)} that cannot be read.")
    if lines := [(each.file, number) for each in read for number in each.text.other_lines]:
        notes.append(f"Skipped {count(len(lines), 'line')} of other text, from line {lines[0][1]} of {lines[0][0]}.")
    if kinds := other_kinds(files):
        notes.append(f"Objects of kind {kinds} are not read.")
    if other_warnings:
        notes.append(f"Events with the reason {some(sorted(other_warnings), 5)} are not judged.")
    return notes


def nothing_to_tell(inventory: Inventory) -> str:
    """Why files give no answer."""
    advice = "" if any(" Save " in note for note in inventory.skipped) else f"Save {SAVE_ALL}."
    return " ".join(
        filter(None, ["there is no Node in it, and no OOM kill or eviction was read.", *inventory.skipped, advice])
    )
