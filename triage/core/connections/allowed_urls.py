"""Which addresses and headers an admin may have Golden send to. Nothing here connects."""

import ipaddress
import re
import socket
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from triage.core.errors import InvalidInput

#: Clouds' metadata services that lie outside the link-local ranges.
_METADATA = frozenset(map(ipaddress.ip_address, ("fd00:ec2::254", "100.100.100.200")))
_METADATA_NAMES = frozenset(
    {"metadata", "metadata.google.internal", "metadata.goog", "instance-data", "instance-data.ec2.internal"}
)
#: Wildcard DNS services answer with the address that a name holds, written with dots or dashes.
_HELD_ADDRESS = re.compile(r"(?<!\d)(?=(\d{1,3}(?:[.-]\d{1,3}){3})(?!\d))")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[ -~]+")
_OUR_HEADERS = frozenset({"host", "content-length", "transfer-encoding", "connection"})


def spelt_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The address that `host` spells, in any of the ways that a resolver takes. None for a name."""
    try:
        address = ipaddress.ip_address(host.partition("%")[0])
    except ValueError:
        try:
            return ipaddress.IPv4Address(socket.inet_aton(host.rstrip(".")))  # decimal, octal and hex
        except (OSError, ValueError):
            return None
    if isinstance(address, ipaddress.IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        return ipaddress.IPv4Address(address.packed[-4:])
    return address


def is_link_local(host: str) -> bool:
    """Whether `host` spells an address at which a cloud gives out its credentials. A name does not."""
    address = spelt_address(host)
    return address is not None and (address.is_link_local or address in _METADATA)


def names_a_metadata_service(host: str) -> bool:
    """Whether a name shows by itself that it leads to such an address: a cloud's own, or one that holds the address."""
    name = host.lower().rstrip(".")
    if name in _METADATA_NAMES:
        return True
    return any(is_link_local(held.replace("-", ".")) for held in _HELD_ADDRESS.findall(name))


def is_loopback(host: str) -> bool:
    if address := spelt_address(host):
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def check_host(host: str) -> None:
    if is_link_local(host):
        raise InvalidInput("That is a link-local address, which Golden never calls.")


def check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        usable = False
    if not usable or not parts.hostname:
        raise InvalidInput("The address should be an http:// or https:// URL.")
    if parts.username or parts.password:
        raise InvalidInput("Leave the user name and password out of the address, and send them in a secret header.")
    check_host(parts.hostname)


def check_headers(headers: Mapping[str, str]) -> None:
    """A message gives a header's place and never its text, which may be a secret however it is malformed."""
    for number, (name, value) in enumerate(headers.items(), 1):
        if not _HEADER_NAME.fullmatch(name) or not _HEADER_VALUE.fullmatch(value):
            raise InvalidInput(f"Header {number} should be like Name: value, on one line and in plain ASCII.")
        if name.lower() in _OUR_HEADERS:
            raise InvalidInput(f"Header {number}: Golden sets {name} itself.")


def read_headers(lines: Iterable[str]) -> dict[str, str]:
    """From lines of `Name: value`."""
    parts = (line.partition(":") for line in lines if line.strip())
    headers = {name.strip(): value.strip() for name, _, value in parts}
    check_headers(headers)
    return headers
