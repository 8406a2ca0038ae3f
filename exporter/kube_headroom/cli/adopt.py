"""`adopt`: a policy that accepts the cluster as it is today."""

from kube_headroom.cli import options
from kube_headroom.cli.access import with_access
from kube_headroom.errors import HeadroomError
from kube_headroom.sources.options import Access


@with_access
def adopt(
    access: Access,
    paths: options.PathsArgument = None,
    profile: options.ProfileOption = None,
    pool_label: options.PoolLabelOption = None,
) -> None:
    """Print a policy that accepts the cluster as it is today.

    It has one profile a pool. From then on, any change to a reserve is a warning.

    \b
    Examples:
      kube-headroom adopt > policy.yaml
      kube-headroom check --policy policy.yaml
      kube-headroom adopt nodes.json --pool-label team.example/pool
    """
    from kube_headroom.cli.look import look, read_policy
    from kube_headroom.policy_writer.text import policy_text

    built_in = read_policy((), profile, pool_label)
    seen = look(paths, access, built_in)
    if problem := next(iter(seen.problems), None):
        raise HeadroomError(problem)
    reserves = [each.reserve for each in seen.audit(built_in).assessments.values() if not each.virtual]
    if not reserves:
        raise HeadroomError("there is no real node to adopt")
    print(policy_text(reserves, built_in), end="")
