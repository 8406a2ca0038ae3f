"""A finding's fix, tried on the node before it is shown. Nothing here runs until a fix is asked for."""

import dataclasses
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.change.changed_settings import assumed_settings, with_changes
from kube_headroom.change.costs import TOLD_BY_RESOURCE, most_to_free, new_findings
from kube_headroom.change.preview import Preview, baseline, preview
from kube_headroom.checks.drift import POOL_DRIFT, PROFILE_DRIFT
from kube_headroom.checks.gc import GC_FELL_SHORT
from kube_headroom.checks.settings_drift import SETTINGS_DRIFT
from kube_headroom.kubelet.change import Change
from kube_headroom.policy.forms.settable import accepted, settable_on
from kube_headroom.units.resources import CPU, MEMORY

_MOST_ROUNDS = 3
DRIFT_CHECKS = (PROFILE_DRIFT, SETTINGS_DRIFT)
_AVERTED = (*TOLD_BY_RESOURCE, GC_FELL_SHORT)  # by freeing enough beforehand


class FixPreview(Struct, frozen=True):
    changes: Sequence[Change]  # the finding's, and those that they call for in turn
    preview: Preview
    raises: Sequence[Finding]  # the new findings that neither draining nor freeing room would avert
    leaves_profile: bool  # a drift check would ask to undo it
    not_settable: Sequence[str] = ()  # sentences on the changes that the platform does not take

    @property
    def possible(self) -> bool:
        after = self.preview.after
        if after is None or not all(after.node.allocatable.get(name, 1) for name in (CPU, MEMORY)):
            return False
        return all(each.threshold < each.capacity for each in after.outlooks.values())

    @property
    def drain(self) -> bool:
        return any(cost.needs_drain for cost in self.preview.costs)

    @property
    def to_free(self) -> dict[str, int]:
        return most_to_free(self.preview.costs)


def try_fix(assessment: Assessment, finding: Finding) -> FixPreview:
    """Where the changes would raise a finding that has changes of its own, those become part of the fix."""
    running = assessment.reserve.running
    before = assessment
    if running is None or _past_matters(assessment):
        before = baseline(assessment, running or assumed_settings(assessment.reserve))
    assert before.reserve.running is not None
    platform = settable_on(assessment.reserve.expectation.platform.name)
    take = partial(accepted, platform, exact=finding.check in (*DRIFT_CHECKS, POOL_DRIFT))
    changes, not_settable = take(finding.changes)
    trial = _try(assessment, before, changes)
    # A node that is to match its peers cannot take further changes.
    for _ in range(0 if finding.check == POOL_DRIFT else _MOST_ROUNDS):
        if not (further := take([change for each in trial.raises for change in each.changes])[0]):
            break
        trial = _try(assessment, before, _joined([*trial.changes, *further]))
    return replace(trial, not_settable=not_settable)


def _past_matters(assessment: Assessment) -> bool:
    """A past changes what a trial compares only through forecasts, last figures, and how long image GC has been due."""
    pressure = assessment.pressure
    if pressure is None or (pressure.image_gc and pressure.image_gc.due):
        return True
    return any(each.growth or each.short for each in assessment.outlooks.values())


def _try(assessment: Assessment, before: Assessment, changes: Sequence[Change]) -> FixPreview:
    assert before.reserve.running is not None
    seen = preview(before, with_changes(before.reserve.running, changes))
    if (after := seen.after) is None:
        return FixPreview(changes, seen, (), leaves_profile=False)
    if assessment.reserve.running is None:  # the checks will not see the settings afterwards either
        before, after = assessment, after.again(dataclasses.replace(after.facts, settings=None))
    settings = {change.setting for change in changes}
    raises = [each for each in new_findings(before, after) if each.check not in _AVERTED]
    # A drift check that would only undo these changes is no reason against them: `leaves_profile` reports it.
    raises = [each for each in raises if each.check not in DRIFT_CHECKS or _changes_only_others(each, settings)]
    undone = _drifted(after) - (set() if before.reserve.expectation.from_user else _drifted(before))
    return FixPreview(changes, seen, raises, not settings.isdisjoint(undone))


def _changes_only_others(finding: Finding, settings: set[str]) -> bool:
    return bool(finding.changes) and settings.isdisjoint(change.setting for change in finding.changes)


def _drifted(assessment: Assessment) -> set[str]:
    return {change.setting for each in assessment.findings if each.check in DRIFT_CHECKS for change in each.changes}


def _joined(changes: Iterable[Change]) -> list[Change]:
    """From the first value now to the last value to set."""
    joined: dict[str, Change] = {}
    for change in changes:
        joined[change.setting] = replace(joined.get(change.setting, change), value=change.value)
    return [each for each in joined.values() if each.now != each.value]
