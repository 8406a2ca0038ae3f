"""`adopt`: a policy that accepts the cluster as it is today."""

from pathlib import Path
from typing import Annotated

from typer import Option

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
    freeze: Annotated[
        bool, Option("--freeze", help="Write today's figures and follow no platform's formula, as before an upgrade.")
    ] = False,
) -> None:
    """Print a policy that accepts the cluster as it is today.

    It has one profile a pool. From then on, a change to a reserve is a warning, unless the platform's formula
    explains it.

    \b
    Examples:
      kube-headroom adopt > policy.yaml
      kube-headroom check --policy policy.yaml
      kube-headroom adopt nodes.json --pool-label team.example/pool
    """
    from kube_headroom.cli.look import look, read_policy
    from kube_headroom.policy_writer.policy_file import policy_text

    built_in = read_policy((), profile, pool_label)
    seen = look(paths, access, built_in)
    if problem := next(iter(seen.problems), None):
        raise HeadroomError(problem)
    reserves = [each.reserve for each in seen.audit(built_in).assessments.values() if not each.virtual]
    if not reserves:
        raise HeadroomError("there is no real node to adopt")
    text = policy_text(reserves, built_in, freeze=freeze)
    _check_that_it_loads(text)
    print(text, end="")


def _check_that_it_loads(text: str) -> None:
    from tempfile import TemporaryDirectory

    from kube_headroom.cli.look import read_policy

    with TemporaryDirectory() as folder:
        path = Path(folder, "policy.yaml")
        path.write_text(text)
        try:
            read_policy([path], None, None)
        except HeadroomError as error:
            cause = str(error).removeprefix(str(path)).lstrip(":, ")
            raise HeadroomError(f"the policy would be refused ({cause}); make fewer pools with --pool-label") from None
