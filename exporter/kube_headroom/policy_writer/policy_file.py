"""The adopted policy as YAML."""

import yaml

from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.policy.policy import Policy
from kube_headroom.policy_writer.pool_profiles import adopt_policy
from kube_headroom.text import yaml_comments

_WIDTH = 80


def policy_text(reserves: list[Reserve], policy: Policy, *, freeze: bool = False) -> str:
    """The text is ASCII, so that no label can drive a terminal."""
    notes = ["Written by `kube-headroom adopt`. Use it with --policy, and without --profile."]
    if unread := sum(reserve.running is None for reserve in reserves):
        notes.append(
            f"The kubelet's settings were not read on {unread} of {len(reserves)} nodes. What they hold back is exact "
            "in total, but its split into reserves and thresholds is assumed."
        )
    return yaml_comments(notes, _WIDTH) + yaml.dump(
        adopt_policy(reserves, policy, freeze=freeze), Dumper=_Dumper, sort_keys=False, width=_WIDTH
    )


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indents lists under their key, as the manual's examples do."""
        super().increase_indent(flow, False)
