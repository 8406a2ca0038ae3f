"""A shortage as its alerts tell it. The words go into labels, so they hold no figure that changes."""

from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.history.shortage import Cause, MemoryKind, Shortage, Stage
from kube_headroom.wording.causes import cause_name, cause_title
from kube_headroom.wording.figures import RESOURCE_WORDS, paragraph
from kube_headroom.wording.outlook import who_goes_first

# With a cause, and without one. The alert adds the time left to the first.
_SUMMARIES = {
    Stage.GROWING: ("{who} will fill {node}'s {what}", "{node} will run out of {what}"),
    Stage.MET: ("{who} has filled {node}'s {what}", "{node} has run out of {what}"),
    Stage.RETURNING: ("{who} filled {node}'s {what} and was killed", ""),
    Stage.SLOWED: ("{who} is taking more of {node}'s {what}", ""),
    Stage.SILENT: ("{node} went silent while {who} filled its {what}", "{node} went silent while short of {what}"),
    Stage.STALLING: ("", "{node} is stalling for want of {what}"),
    Stage.PRESSURE: ("", "{node} keeps reporting that it is short of {what}"),
    Stage.UNSEEN: ("{who} was filling {node}'s {what}", "{node} was running short of {what}"),
    Stage.ENDING: ("{who} has stopped filling {node}'s {what}", "{node} has stopped running short of {what}"),
}
_NOTES = {
    Stage.SLOWED: "No kill is foreseen at present.",
    Stage.SILENT: "Its kubelet does not answer, so the node may have run out.",
    Stage.UNSEEN: "There are too few new figures to tell whether that goes on.",
}


def shortage_summary(shortage: Shortage, node: str) -> str:
    cause, (caused, unexplained) = shortage.cause, _SUMMARIES[shortage.stage]
    who = (
        f"{cause.workload.namespace}/{cause.workload.name}" if cause and cause.workload else cause and cause_name(cause)
    )
    text = (cause and caused) or unexplained
    again = " again" if shortage.kills and shortage.is_due else ""
    return text.format(who=who, node=node, what=RESOURCE_WORDS[shortage.resource]) + again


def shortage_details(shortage: Shortage, outlook: Outlook | None) -> str:
    stage, sentences = shortage.stage, [_NOTES.get(shortage.stage, "")]
    if stage == Stage.SILENT and shortage.least_time_left:
        sentences = ["Its kubelet does not answer. At the last known pace, the node has not run out yet."]
    if shortage.cause:
        ended = stage in (Stage.RETURNING, Stage.ENDING)
        sentences.append(f"The cause {'was' if ended else 'is'} {cause_title(shortage.cause)}{_where(shortage.cause)}.")
    elif outlook and outlook.cause and stage != Stage.ENDING:
        sentences.append(f"The cause is not known. A suspect is {cause_title(outlook.cause)}.")
    else:
        sentences.append("The cause is not known.")
    if shortage.is_loop:
        sentences.append("This is a loop: it is killed, comes back and grows again.")
    if outlook and shortage.is_due:
        if outlook.uneven and stage == Stage.GROWING:
            sentences.append("The growth is uneven, so it may take several times as long.")
        sentences.append("No eviction threshold guards it." if outlook.mode == "none" else who_goes_first(outlook))
        if outlook.assumed:
            sentences.append("The kubelet's thresholds were not read, and are assumed.")
    return paragraph(*sentences)


def _where(cause: Cause) -> str:
    kinds = {
        MemoryKind.CACHE: ", through page cache or shared memory",
        MemoryKind.VOLUME: f", through its volume {cause.volume} in memory",
    }
    pod = f" in pod {cause.pod}" if cause.workload and cause.workload.kind != "Pod" else ""
    return pod + (kinds.get(cause.kind, "") if cause.kind else "")
