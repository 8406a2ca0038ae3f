"""Decides whether an address may be dialled. A node writes its own, so it could name anything."""

import asyncio
import socket
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address

from kube_headroom.sources.replies import ReadError
from kube_headroom.text import shorten

Address = IPv4Address | IPv6Address

# Cloud metadata services outside the link-local ranges: AWS and Google over IPv6, and Alibaba.
_METADATA = {ip_address("fd00:ec2::254"), ip_address("fd20:ce::254"), ip_address("100.100.100.200")}


def may_dial(address: Address, *, allow_loopback: bool) -> bool:
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or IPv6Address(address.packed)  # without its scope
    if address.is_loopback:
        return allow_loopback
    return not (address.is_link_local or address.is_multicast or address.is_unspecified or address in _METADATA)


async def safe_address(named: str, *, allow_loopback: bool) -> str:
    """A name is resolved here, so that what was checked is what is dialled."""
    try:
        return _checked(named, allow_loopback)
    except ValueError:
        return _checked(await _resolve(named), allow_loopback)


@lru_cache(maxsize=8192)
def _checked(numeric: str, allow_loopback: bool) -> str:
    address = ip_address(numeric)
    if not may_dial(address, allow_loopback=allow_loopback):
        raise ReadError("bad_address", f"the node names {address} as its address")
    return str(address)


async def _resolve(name: str) -> str:
    if not name:
        raise ReadError("bad_address", "the node names no address")
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        raise ReadError("bad_address", f"the node's address {shorten(name)!r} does not resolve") from None
    return str(found[0][4][0])
