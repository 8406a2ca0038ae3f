"""What a screen opens with: which node, how soon, why, who goes first and what to do."""

from collections import Counter
from itertools import islice

from msgspec.structs import replace

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.state import State
from kube_headroom.assessment.workloads.fix import Blame
from kube_headroom.change.fixes import fix_commands, fix_text
from kube_headroom.checks.shortages import NEAR_EVICTION, NODE_PRESSURE, outlook_finding
from kube_headroom.facts.pod import PodName
from kube_headroom.history.incidents import Incident, Kind
from kube_headroom.history.shortage import Shortage, Stage
from kube_headroom.report.blocks import Answer, Tone
from kube_headroom.report.headline import (
    at_risk,
    danger_words,
    leading_incident,
    level_words,
    node_headline,
    opening_outlook,
    why_not_measured,
)
from kube_headroom.report.node_incidents import Fix, incident_fix
from kube_headroom.text import count, listed
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.causes import cause_in_words, cause_title, certainty
from kube_headroom.wording.figures import ago, figure, paragraph
from kube_headroom.wording.incidents import repeats, victims_figures, what_happened
from kube_headroom.wording.outlook import how_soon, what_holds_it, what_is_left
from kube_headroom.wording.shortages import shortage_summary

STATE_TONES: dict[State, Tone] = {
    State.EVICTING: "danger",
    State.NOT_READY: "danger",
    State.NEAR_EVICTION: "danger",
    State.RECENT_INCIDENT: "warning",
    State.WARNINGS: "warning",
    State.NOT_MEASURED: "quiet",
    State.OK: "good",
}

_TO_DO, _GOES_FIRST = "What to do", "Goes first"


def node_answers(assessment: Assessment, victim: PodName | None = None) -> list[Answer]:
    """One for the node, and one for each further resource that is short. Pass the `victim` if the node is calm."""
    name, outlook = assessment.node.name, opening_outlook(assessment)
    if assessment.virtual:
        return [Answer(name, "is a virtual node", "quiet", "Its capacity is nominal, so nothing is judged or counted.")]
    first = _of_outlook(assessment, outlook, victim) if outlook else _without_outlook(assessment)
    now = None
    if incident := leading_incident(assessment):
        now = _what_is_happening(assessment)
        first = _of_incident(assessment, incident, {} if now else {"Now": first.text})
    elif outlook:
        first = _with_fix(first, _fix_for(assessment, outlook))
    elif assessment.shortages:
        first = _with_known_causes(first, assessment)
    first = _with_conditions(first, assessment, short=bool(outlook and outlook.short))
    headline, tone = node_headline(assessment, outlook), STATE_TONES[assessment.state]
    if now:
        answers = [now, replace(first, headline=f"Earlier, it {headline}", tone=tone)]
    else:
        answers = [replace(first, node=name, headline=headline, tone=tone)]
    for other in assessment.outlooks_by_urgency:
        if other is not outlook and other.short:
            further = _with_fix(_of_outlook(assessment, other), _fix_for(assessment, other))
            answers.append(replace(further, headline=f"And it {danger_words(other)}", tone="danger"))
    return answers


def cluster_answers(cluster: ClusterAssessment, limit: int, *, complete: bool = True) -> list[Answer]:
    """The first is of the table's first node. Unless all are measured and the rest is `complete`, none is green."""
    real = cluster.real_nodes
    # A node that has been down for days comes first, but must not hide one that is about to evict.
    first = [each for each in real[:1] if each.state in (State.NOT_READY, State.RECENT_INCIDENT) and not at_risk(each)]
    if urgent := [*first, *islice(filter(at_risk, real), limit)]:
        return [answer for each in urgent for answer in node_answers(each)]
    if not real:
        return [Answer("", "There is no node to judge", "quiet")]
    states = Counter(cluster.state_counts)
    warned = states[State.WARNINGS]
    warnings = f"{warned:,} {'has' if warned == 1 else 'have'} warnings"
    outlooks = [(each.nearest, each.node.name) for each in real if each.nearest]
    if not outlooks:
        title = "No node is measured" + (f", and {warnings}" if warned else "")
        return [replace(_without_outlook(real[0]), headline=title, tone="warning" if warned else "quiet")]
    outlook, name = min(outlooks, key=lambda pair: pair[0].urgency)
    whole = len(outlooks) == len(real) and not states[State.NOT_MEASURED]
    title = f"No {'' if whole else 'measured '}node is near eviction"
    tone: Tone = "warning" if warned else "good" if whole and complete else "quiet"
    text = paragraph(f"The nearest is {name}, {level_words(outlook)}.", how_soon(outlook))
    return [Answer("", f"{title}, but {warnings}" if warned else title, tone, text)]


def _what_is_happening(assessment: Assessment) -> Answer | None:
    """Growth, or high use of memory that one look cannot tell from it, comes before an older incident."""
    for outlook in assessment.outlooks_by_urgency:
        if outlook.growth or (outlook.resource == MEMORY and outlook.named and not assessment.has_history):
            headline = f"is {level_words(outlook)}" + (", and growing" if outlook.growth else "")
            return replace(
                _of_outlook(assessment, outlook), node=assessment.node.name, headline=headline, tone="warning"
            )
    return None


def _fix_for(assessment: Assessment, outlook: Outlook) -> Fix | None:
    """The cause of an open shortage keeps its fix while its next pod is awaited."""
    causes = [
        replace(each.cause, pod="") for each in assessment.shortages if each.cause and each.resource == outlook.resource
    ]
    if outlook.age:  # a silent kubelet would not stop a pod that is deleted
        outlook = replace(outlook, causes=tuple(replace(each, pod="") for each in outlook.causes))
    sure = any(each.sure for each in outlook.causes)
    if causes and not sure:
        outlook = replace(outlook, causes=tuple(causes))
    elif not (outlook.short or outlook.growth or sure):
        return None
    finding = outlook_finding(NEAR_EVICTION, [outlook])
    return (fix_text(assessment, finding), fix_commands(assessment, finding)) if finding else None


def _with_known_causes(answer: Answer, assessment: Assessment) -> Answer:
    """An open shortage keeps its cause and its fix where the kubelet gives no figures."""
    blamed = tuple([Blame.of(each.cause, each.resource) for each in assessment.shortages if each.cause])
    silent = assessment.state is not State.NOT_READY and any(
        each.stage == Stage.SILENT for each in assessment.shortages
    )
    restart = "A silent kubelet stops no pod, so restart the node if it does not answer again." if silent else ""
    finding = Finding(NEAR_EVICTION, "warning", "", "", blamed=blamed)
    facts = {"Cause": listed([cause_title(each.cause) for each in blamed])} if blamed else {}
    text = paragraph(restart, fix_text(assessment, finding))
    answer = replace(answer, facts=facts | answer.facts)
    return _with_fix(answer, (text, fix_commands(assessment, finding)) if text else None)


def _with_fix(answer: Answer, fix: Fix | None) -> Answer:
    return replace(answer, facts=answer.facts | {_TO_DO: fix[0]}, commands=fix[1]) if fix else answer


def _with_conditions(answer: Answer, assessment: Assessment, *, short: bool) -> Answer:
    """Adds what the Node itself reports, and the open shortages that the figures of the moment do not show."""
    text, facts = answer.text, answer.facts
    if pressure := next((each for each in assessment.findings if each.check == NODE_PRESSURE), None):
        if short:
            text = paragraph(text, f"The Node reports {listed(assessment.node.pressures)}.")
        else:
            text = paragraph("Its kubelet is evicting pods, or did so in the last minutes.", text)
            if _TO_DO not in facts:  # nothing grows either, so no pod is about to go
                facts = {label: fact for label, fact in facts.items() if label != _GOES_FIRST}
        facts = facts | {_TO_DO: facts.get(_TO_DO, pressure.fix)}
    if untold := [each for each in assessment.shortages if not _is_told(each, assessment)]:
        facts = {"Open shortage": " ".join(_of_shortage(each, assessment.now) for each in untold)} | facts
    if assessment.state is State.NOT_READY:
        why, advice = _why_not_ready(assessment)
        text, facts = paragraph(why, text), facts | {_TO_DO: paragraph(advice, facts.get(_TO_DO, ""))}
    return replace(answer, text=text, facts=facts)


def _of_incident(assessment: Assessment, incident: Incident, facts: dict[str, str]) -> Answer:
    cause, victim, allocatable = incident.cause, incident.victim, assessment.node.allocatable.get(MEMORY)
    text = paragraph(what_happened(incident), repeats(incident), victims_figures(incident))
    if victim and victim.use and allocatable and incident.resource == MEMORY and incident.victim_role == "cause":
        text += f" {'' if victim.limit else 'It has no limit. '}The node has {figure(MEMORY, allocatable)} for pods."
    named = {certainty(cause).title(): cause_title(cause)} if cause else {}
    return _with_fix(Answer(text=text, facts=named | facts), incident_fix(incident, assessment))


def _is_told(shortage: Shortage, assessment: Assessment) -> bool:
    """Whether the present outlook says all that there is to say of it."""
    outlook, cause = assessment.outlooks.get(shortage.resource), shortage.cause
    if outlook is None or not outlook.short or shortage.kills or shortage.stage == Stage.ENDING:
        return False
    return cause is None or outlook.is_sure_of(cause)


def _of_shortage(shortage: Shortage, now: float) -> str:
    """It begins as the alert does."""
    text = f"{shortage_summary(shortage, 'this node')}. The shortage began {ago(shortage.opened, now)}"
    if shortage.killed_at:
        text += f", and has cost that workload {count(shortage.kills, 'pod')}"
    return f"{text}. Its next pod is awaited." if shortage.stage == Stage.RETURNING else f"{text}."


def _why_not_ready(assessment: Assessment) -> tuple[str, str]:
    """And what to do."""
    node, harm = assessment.node, assessment.incidents.harm if assessment.incidents else []
    if not node.silent:
        why = f'Its Ready condition says: "{node.why_not_ready}"' if node.why_not_ready else ""
        return why, "Read the kubelet's log on the node, with `journalctl -u kubelet`."
    kinds = {each.kind for each in harm if each.resource == MEMORY}
    if ((killed := Kind.NODE_OOM in kinds) or Kind.FREEZE in kinds) and MEMORY in assessment.reserve.budgets:
        held = f"The node holds back {figure(MEMORY, node.held_by_settings(MEMORY))} of memory from its pods."
        to_do = "Read `journalctl -k` on the node, which shows what took the memory. Reboot it if it stays frozen."
        return f"Its kubelet went silent {'after OOM kills' if killed else 'as memory ran short'}. {held}", to_do
    return "Its kubelet has stopped reporting.", "Check that the machine is up, and that its kubelet runs."


def _of_outlook(assessment: Assessment, outlook: Outlook, victim: PodName | None = None) -> Answer:
    facts = {}
    if outlook.cause:
        # An open shortage still knows its cause when the figures of the moment would only make it a suspect.
        known = {
            each.cause.identity: each.cause
            for each in assessment.shortages
            if each.cause and each.resource == outlook.resource
        }
        label = certainty(known.get(outlook.cause.identity, outlook.cause)).title()
        facts[f"{label}s" if outlook.causes[1:] else label] = "; and ".join(
            cause_in_words(each, outlook.resource) for each in outlook.causes
        )
    if outlook.mode != "none" and (victim := outlook.victim or victim):
        facts[_GOES_FIRST] = victim.title
    text = paragraph(what_is_left(outlook), what_holds_it(outlook) if outlook.short else how_soon(outlook))
    return Answer(text=text, facts=facts)


def _without_outlook(assessment: Assessment) -> Answer:
    """The fix for a kubelet that fails stands with what could not be read."""
    if assessment.nearest and assessment.state is State.WARNINGS:
        return Answer(text="It is not near eviction.")
    sentence = f"Use, headroom and the eviction order are unknown ({why_not_measured(assessment)})."
    fault = assessment.endpoints.get("summary")
    switched_off = fault is not None and fault.reason == "disabled"
    facts = {_TO_DO: "Set `--kubelet-access` to `direct` or `proxy`."} if switched_off else {}
    return Answer(text=sentence, facts=facts)
