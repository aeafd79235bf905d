"""Reads an address as gRPC does."""

import ipaddress
import re


def is_on_this_machine(address: str) -> bool:
    """False if in doubt, since a key goes to this machine unencrypted."""
    scheme, _, rest = address.partition(":")
    if scheme in ("unix", "unix-abstract"):
        return True
    if scheme not in ("dns", "ipv4", "ipv6"):
        return _is_loopback(address)
    if re.match("//[^/]", rest):  # names a DNS server, which may answer anything
        return False
    return all(map(_is_loopback, rest.lstrip("/").split(",")))


def _is_loopback(host_and_port: str) -> bool:
    # Without brackets, the end of an IPv6 address is not a port.
    with_port = re.fullmatch(r"(\[.*\]|[^:]*):\w+", host_and_port)
    host = with_port[1] if with_port else host_and_port
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
