"""Which proxy, if any, the usual variables choose for an address. Nothing here connects or looks a name up."""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit

from triage.core.connections.allowed_urls import is_loopback, spelt_address

_DEFAULT_PORTS = {"http": 80, "https": 443}


class NoRoute(ValueError):
    """This machine's network settings, or the address guard, rule a call out. Its text holds no credential."""


def choose_proxy(url: str, variables: Mapping[str, str]) -> str | None:
    """The proxy's URL, or None to call directly. Loopback is never proxied: there it would mean another machine."""
    parts = urlsplit(url)
    host = (parts.hostname or "").rstrip(".")
    if parts.scheme not in _DEFAULT_PORTS or is_loopback(host):
        return None
    port = parts.port or _DEFAULT_PORTS[parts.scheme]
    for entry in _variable(variables, "no_proxy").lower().replace(",", " ").split():
        if _covers(entry, host, port):
            return None
    name = f"{parts.scheme}_proxy"
    if proxy := _variable(variables, name):
        return _read_proxy(name.upper(), proxy)
    proxy = _variable(variables, "all_proxy")
    if proxy.startswith("http"):
        return _read_proxy("ALL_PROXY", proxy)
    return None


def _variable(variables: Mapping[str, str], name: str) -> str:
    """The lower-case spelling wins, as it does for curl and Python."""
    return variables.get(name, "").strip() or variables.get(name.upper(), "").strip()


def _read_proxy(name: str, proxy: str) -> str:
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    try:
        parts = urlsplit(proxy)
        usable = parts.hostname and parts.port != 0 and parts.path in ("", "/") and not parts.query + parts.fragment
    except ValueError:
        usable = False
    if not usable:
        raise NoRoute(f"{name}: should be like http://proxy.example.com:3128. Percent-encode any sign in a password")
    return proxy


def _covers(entry: str, host: str, port: int) -> bool:
    """An entry is `*`, a range of addresses, or an address or domain with an optional port."""
    if entry == "*":
        return True
    name, colon, its_port = entry.rpartition(":")
    if colon and (":" not in name or name.endswith("]")):
        if its_port != str(port):
            return False
        entry = name
    if address := spelt_address(host):
        try:
            return address in ipaddress.ip_network(entry.strip("[]"), strict=False)
        except ValueError:
            return False
    domain = entry.lstrip("*").strip(".")
    return host == domain or host.endswith(f".{domain}")
