"""Authlib's calls to a sign-on provider, sent the way that every outward call goes."""

from typing import Any
from urllib.parse import urlsplit

from authlib.integrations.requests_client import OAuth2Session
from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter

from triage.clients.network import check_destination, new_tls_context, private_ca, proxy_for


class _Outward(HTTPAdapter):
    def build_connection_pool_key_attributes(self, *arguments: Any, **named: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **named)
        # Not the shared context: requests adds its own certificates to the one that it is given.
        return host, {**pool, "ssl_context": new_tls_context(private_ca())}

    def send(self, request: PreparedRequest, *arguments: Any, **named: Any) -> Response:
        url = request.url or ""
        check_destination(urlsplit(url).hostname or "")
        named["proxies"] = {}
        if proxy := proxy_for(url):
            named["proxies"]["all"] = proxy
        return super().send(request, *arguments, **named)


class ProviderSession(OAuth2Session):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        for prefix in ("http://", "https://"):
            self.mount(prefix, _Outward())
