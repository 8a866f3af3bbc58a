"""Django's SMTP backend, trusting the private CA as every other outward call does."""

import ssl
from functools import cached_property

from django.core.mail.backends import smtp

from triage.clients.network import tls_context


class EmailBackend(smtp.EmailBackend):
    @cached_property
    def ssl_context(self) -> ssl.SSLContext:
        return tls_context()
