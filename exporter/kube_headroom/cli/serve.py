"""The `serve` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from kube_headroom.cli import options as shared
from kube_headroom.cli.access import with_access
from kube_headroom.errors import HeadroomError
from kube_headroom.sources.options import Access

DEFAULT_LISTEN = "127.0.0.1:9877"
MIN_INTERVAL, MAX_INTERVAL = 0.5, 300

ListenOption = Annotated[
    str, Option("--listen", metavar="HOST:PORT", help="Where to serve. With no host, as in :9877, on every address.")
]


@with_access
def serve(
    access: Access,
    listen: ListenOption = DEFAULT_LISTEN,
    policy: shared.PolicyOption = None,
    profile: shared.ProfileOption = None,
    pool_label: shared.PoolLabelOption = None,
    interval: Annotated[float, Option(metavar="SECONDS", help="How often each kubelet is read.")] = 30,
    tuned: shared.TunedOption = True,
    deletions: shared.DeletionsOption = True,
    owners: shared.OwnersOption = False,
    events: Annotated[
        bool, Option("--events/--no-events", help="Read the Nodes' warning events, for OOM kills and failures of GC.")
    ] = True,
    team_label: Annotated[
        str, Option(metavar="KEY", help="The pod label that names a workload's team.", show_default=False)
    ] = "",
    state: Annotated[
        Path | None, Option(metavar="FILE", help="Save the history here, so that it survives a restart.")
    ] = None,
    state_configmap: Annotated[
        str | None, Option(metavar="NAMESPACE/NAME", help="Save it in the existing ConfigMap NAME-SHARD instead.")
    ] = None,
    shards: Annotated[int, Option(metavar="N", help="The number of processes that share the nodes.")] = 1,
    shard: Annotated[
        str | None, Option(metavar="INDEX", help="Which of them this is, from 0, or a StatefulSet pod's name.")
    ] = None,
    tls_cert: Annotated[Path | None, Option(metavar="FILE", help="Serve TLS with this certificate.")] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="The certificate's key.")] = None,
    tls_client_ca: Annotated[
        Path | None, Option(metavar="FILE", help="Demand a client certificate from this CA, except on the probes.")
    ] = None,
) -> None:
    """Run the exporter and its status page.

    \b
    Examples:
      kube-headroom serve
      kube-headroom serve --listen :9877 --policy policy.yaml --state history.gz
    """
    from kube_headroom.server.options import Listener, Options, parse_listen
    from kube_headroom.server.process import run_until_stopped
    from kube_headroom.server.serving import run_exporter
    from kube_headroom.sources.shard import parse_shard

    if not MIN_INTERVAL <= interval <= MAX_INTERVAL:
        raise HeadroomError(f"--interval must be from {MIN_INTERVAL} to {MAX_INTERVAL} seconds")
    if state and state_configmap:
        raise HeadroomError("give --state or --state-configmap, not both")
    host, port = parse_listen(listen)
    options = Options(
        listener=Listener(host=host, port=port, certificate=tls_cert, key=tls_key, client_ca=tls_client_ca),
        access=replace(access, kubelet_timeout=min(10, max(2, interval))),
        interval=interval,
        policy_paths=tuple(policy or ()),
        profile=profile,
        pool_label=pool_label,
        team_label=team_label,
        state_file=state,
        state_configmap=state_configmap,
        shard=parse_shard(shard, shards),
        tuned=tuned,
        deletions=deletions,
        owners=owners,
        events=events,
    )
    run_until_stopped(run_exporter(options))
