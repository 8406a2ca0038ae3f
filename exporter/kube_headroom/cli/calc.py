"""`calc`: allocatable for a machine before it exists."""

import re
from typing import Annotated

from typer import Option

from kube_headroom.cli import options
from kube_headroom.errors import HeadroomError
from kube_headroom.text import shorten


def calc(
    profile: Annotated[str | None, Option(metavar="NAME", help="The platform. With none, all are compared.")] = None,
    cpu: Annotated[str | None, Option(metavar="CORES", help="The machine's vCPUs, such as 8.")] = None,
    memory: Annotated[str | None, Option(metavar="SIZE", help="The machine's memory, such as 32Gi.")] = None,
    disk: Annotated[str | None, Option(metavar="SIZE", help="The root disk, such as 100Gi.")] = None,
    instance_type: Annotated[
        list[str] | None,
        Option(
            metavar="TYPE", help="An EC2 type gives CPU, memory and pods. Others need --cpu and --memory. Repeatable."
        ),
    ] = None,
    max_pods: Annotated[
        int | None, Option(min=1, max=100_000, metavar="N", help="Default: 110, or on EKS the instance type's limit.")
    ] = None,
    kubernetes: Annotated[str, Option(metavar="VERSION", help="The kubelet's version.")] = "1.34",
    os_image: Annotated[str, Option(metavar="TEXT", help="As a Node shows it, such as 'Bottlerocket OS'.")] = "",
    label: Annotated[
        list[str] | None, Option(metavar="KEY[=VALUE]", help="A node label that the formula tests. Repeatable.")
    ] = None,
    policy: options.PolicyOption = None,
    output: options.OutputOption = options.Output.TABLE,
) -> None:
    """Work out allocatable for a machine before it exists.

    \b
    Examples:
      kube-headroom calc --cpu 8 --memory 32Gi
      kube-headroom calc --profile gke --cpu 8 --memory 32Gi --disk 100Gi
      kube-headroom calc --profile eks --instance-type m5.large \\
          --instance-type m5.xlarge
      kube-headroom calc --profile nova --cpu 4 --memory 8Gi \\
          --label node-role.kubernetes.io/control-plane
    """
    from kube_headroom.cli.terminal import show, show_json
    from kube_headroom.policy.calculator import MachineSpec, calculate
    from kube_headroom.policy.policy import load_policy
    from kube_headroom.report import calculation
    from kube_headroom.units.resources import CPU, MEMORY, STORAGE

    if not re.fullmatch(r"v?[0-9]{1,3}\.[0-9]{1,3}(\.[0-9]{1,3})?", kubernetes):
        raise HeadroomError(f"--kubernetes: {shorten(kubernetes)!r} is not a version; write it like 1.34")
    types = list(dict.fromkeys(instance_type or [""]))
    if len(types) > 1 and (cpu or memory):
        raise HeadroomError("--cpu and --memory describe one machine; give them with one --instance-type at most")
    library = load_policy(policy or (), profile=profile).library
    machines = []
    for each_type in types:
        cores, size = (cpu, memory) if cpu and memory else _sizes_of(each_type)
        spec = MachineSpec(
            millicores=_size("--cpu", CPU, cpu or cores),
            memory=_size("--memory", MEMORY, memory or size),
            disk=None if disk is None else _size("--disk", STORAGE, disk),
            pods=max_pods,
            instance_type=each_type,
            version=f"v{kubernetes.removeprefix('v')}",
            os_image=os_image,
            labels={key: value for key, _, value in (each.partition("=") for each in label or ())},
        )
        results = {name: calculate(library.profile(name), spec) for name in ([profile] if profile else library.entries)}
        if profile and not results[profile]:
            raise HeadroomError(f"the profile {profile} has no exact formula for {each_type or 'this machine'}")
        machines.append(calculation.MachineResults(spec, results))
    if output == options.Output.JSON:
        show_json(calculation.calculation_data(machines))
    elif profile:
        show(calculation.one_profile(profile, machines))
    else:
        show(calculation.side_by_side(machines))


def _sizes_of(name: str) -> tuple[str, str]:
    from kube_headroom.policy.inputs import instance_type, instance_type_names
    from kube_headroom.policy.source_location import nearest

    if not name:
        raise HeadroomError("give --cpu and --memory, or an EC2 --instance-type")
    known = instance_type(name)
    if known is None or known.cores is None:
        guess = None if known else nearest(name, instance_type_names())
        advice = f"did you mean {guess!r}? Otherwise add" if guess else "add"
        raise HeadroomError(
            f"the size of {shorten(name)!r} is not in the table of EC2 types; {advice} --cpu and --memory"
        )
    return str(known.cores), f"{known.memory_mib}Mi"


def _size(flag: str, resource: str, text: str) -> int:
    from kube_headroom.units.resources import CPU, GI, MI, amount

    try:
        value = amount(resource, text)
    except HeadroomError as error:
        raise HeadroomError(f"{flag}: {error}") from None
    least, most, example = (1000, 10**8, "8") if resource == CPU else (64 * MI, 1024**2 * GI, "32Gi, with its unit")
    if not least <= value <= most:
        raise HeadroomError(f"{flag}: no machine has {text!r}; write it like {example}")
    return value
