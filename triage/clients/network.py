"""How every outward call leaves this machine: by which proxy, trusting whom, and never to a link-local address.

Each HTTP library reads the proxy and CA variables in a way of its own, so none is left to: they all ask here.
"""

import os
import socket
import ssl
import urllib.request
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from triage.core.connections.allowed_urls import is_link_local, names_a_metadata_service
from triage.core.connections.proxies import NoRoute, choose_proxy

#: Names a PEM file of certificates to trust beside the machine's own.
CA_VARIABLE = "GOLDEN_CA_FILE"
CA_ADVICE = f"If a private CA signed it, set {CA_VARIABLE} to that CA's PEM file"
LINK_LOCAL = "it is a link-local address, which Golden never calls"


def proxy_for(url: str) -> str | None:
    return choose_proxy(url, os.environ)


def check_destination(host: str) -> None:
    """The address guard, for a call that a proxy or git will dial, where Golden cannot watch the socket.

    A name that only the proxy can look up is let through, since on many networks that is every outside name.
    """
    if is_link_local(host) or names_a_metadata_service(host):
        raise NoRoute(LINK_LOCAL)
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return
    for *_, address in found:
        if is_link_local(str(address[0])):
            raise NoRoute(LINK_LOCAL)


def private_ca() -> str:
    """The path of its file, or "" if there is none."""
    return os.path.expanduser(os.environ.get(CA_VARIABLE, "").strip())


def new_tls_context(ca_file: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except ssl.SSLError:
            raise NoRoute(f"{CA_VARIABLE}: {ca_file} holds no certificate in PEM form") from None
        except OSError as error:
            raise NoRoute(f"{CA_VARIABLE}: {ca_file} cannot be read: {error.strerror}") from None
    return context


_kept_tls_context = lru_cache(maxsize=1)(new_tls_context)


def tls_context() -> ssl.SSLContext:
    """Shared, since making one reads every certificate that the machine has. Do not change it."""
    return _kept_tls_context(private_ca())


def ca_bundle(usual: str | None) -> bytes:
    """For a program that takes one file of certificates: its `usual` ones, or the machine's, and the private CA."""
    tls_context()  # says what is wrong with the file
    bundle = b""
    for name in (usual or ssl.get_default_verify_paths().cafile, private_ca()):
        if name and Path(name).is_file():
            bundle += Path(name).read_bytes() + b"\n"
    return bundle


def post_json(url: str, body: str, timeout: float) -> tuple[int, bytes]:
    """A blocking call that needs no event loop, for code inside a user's agent. No redirect is followed."""
    opener, scheme = urllib.request.OpenerDirector(), urlsplit(url).scheme
    if proxy := proxy_for(url):
        opener.add_handler(urllib.request.ProxyHandler({scheme: proxy}))
    if scheme == "https":
        opener.add_handler(urllib.request.HTTPSHandler(context=tls_context()))
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    request = urllib.request.Request(url, body.encode(), {"Content-Type": "application/json"})
    with opener.open(request, timeout=timeout) as response:
        return response.status, response.read()
