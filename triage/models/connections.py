import json
from collections.abc import Mapping

from django.db import models

from triage.core.errors import Refusal
from triage.core.values import dumps
from triage.models.fields import JsonText
from triage.models.sealing import seal, unseal

#: The name under which a model's key is kept, beside the names of an HTTP agent's secret headers.
API_KEY = "API key"


class Connection(models.Model):
    """An address that workers call, with its secrets."""

    url = models.TextField(blank=True)
    #: An `HttpShape` or `ModelSettings`.
    options = JsonText(default=dict)
    timeout = models.FloatField(default=120)
    sealed_secrets = models.TextField(blank=True)
    secret_names = JsonText(default=list)

    class Meta:
        abstract = True

    def keep_secrets(self, secrets: Mapping[str, str]) -> None:
        """Sealed together with the address, so that they open for no other."""
        self.sealed_secrets = seal(dumps([self.url, dict(secrets)]).encode()).decode() if secrets else ""
        self.secret_names = list(secrets)

    def open_secrets(self) -> dict[str, str]:
        url, secrets = json.loads(unseal(self.sealed_secrets)) if self.sealed_secrets else (self.url, {})
        if url != self.url:
            raise Refusal("The stored secret was entered for another address. An admin must enter it again.")
        return dict(secrets)
