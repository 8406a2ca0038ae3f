"""`advise`: reserves and cluster size from history."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kube_headroom.cli import options
from kube_headroom.cli.access import with_access
from kube_headroom.cli.messages import print_error
from kube_headroom.errors import HeadroomError
from kube_headroom.sources.options import Access


@with_access
def advise(
    access: Access,
    prometheus: Annotated[str, Option(metavar="URL", help="The Prometheus that scrapes the exporter.")],
    paths: options.PathsArgument = None,
    window: Annotated[str, Option(metavar="DURATION", help="How far back to look.")] = "7d",
    margin: Annotated[int, Option(min=0, max=1000, metavar="PERCENT", help="What to add to each peak.")] = 25,
    selector: Annotated[
        str, Option(metavar="MATCHERS", help='The cluster\'s series, such as cluster="prod".', show_default=False)
    ] = "",
    token_file: Annotated[Path | None, Option(metavar="FILE", help="A file with a bearer token.")] = None,
    header: Annotated[
        list[str] | None,
        Option(metavar="'NAME: VALUE'", help="An HTTP header, such as Mimir's X-Scope-OrgID. Repeatable."),
    ] = None,
    ca: Annotated[Path | None, Option(metavar="FILE", help="Further authorities to trust, as PEM.")] = None,
    output: options.OutputOption = options.Output.TABLE,
    form: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="Only the settings, for kubelet, openshift, karpenter, nodeadm, eksctl, talos, kops, k3s, gke or aks.",
        ),
    ] = None,
) -> None:
    """Size each pool's reserve and threshold, and the cluster's memory.

    The settings are tried as by `plan`, on the cluster or on saved files of it.

    \b
    Examples:
      kube-headroom advise --prometheus http://localhost:9090
      kube-headroom advise --prometheus http://localhost:9090 --format karpenter
      kube-headroom advise --prometheus https://thanos.example --window 30d \\
          --selector 'cluster="prod"' --context prod --token-file token
    """
    import asyncio
    import time

    from kube_headroom.cli.look import look, read_policy
    from kube_headroom.cli.progress import progress_bar
    from kube_headroom.cli.terminal import show, show_json
    from kube_headroom.policy.forms.writing import FORMATS
    from kube_headroom.policy.source_location import not_known
    from kube_headroom.sizing.advice import advise_on
    from kube_headroom.sizing.advice_report import advice_data, advice_sections, settings_file
    from kube_headroom.sizing.cluster_history import ClusterHistory, read_history
    from kube_headroom.sizing.prometheus import open_prometheus, parse_matchers, parse_window
    from kube_headroom.sizing.vetting import vet

    if form is not None and form not in FORMATS:
        raise HeadroomError(f"--format: {not_known('format', form, FORMATS)}")
    seconds, matchers = parse_window(window), parse_matchers(selector)

    async def read() -> ClusterHistory:
        async with open_prometheus(prometheus, token_file, ca, header or ()) as server:
            with progress_bar() as progress:
                return await read_history(server, seconds, matchers, time.time(), progress)

    history = asyncio.run(read())
    advice = advise_on(history, margin)
    policy, names = read_policy((), None, None), {node.name for node in history.nodes}
    try:
        seen = look(paths, access, policy, choose=lambda nodes: [node for node in nodes if node.name in names])
        assessments = seen.audit(policy, deletions=False).assessments
    except HeadroomError as error:  # the peaks are still worth showing
        print_error(f"the advice cannot be tried: {error}")
        assessments = {}
    vetted = vet(advice, history, assessments, form)
    if output == options.Output.JSON:
        show_json(advice_data(advice, vetted))
    elif form:
        print(settings_file(advice, vetted), end="")
    else:
        show(advice_sections(advice, vetted))
    if not any(pool.peak for pool in advice.pools) and not advice.complete:
        raise HeadroomError("no pool was measured well enough for advice; `check` tells why kubelets cannot be read")
    if form and vetted and not any(each.text for each in vetted.values()):
        raise HeadroomError("there are no settings, since they could not be tried on any node")
