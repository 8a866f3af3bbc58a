"""Running git in a scratch repository, shut off from the machine's own settings, keys and hooks."""

import base64
import os
import shlex
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from triage.clients import network
from triage.core.connections.git_remotes import read_remote
from triage.core.connections.proxies import NoRoute
from triage.core.errors import Refusal
from triage.core.values import storable_text

_INHERITED = ("PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO")
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "credential.helper": "",
    # A redirect would take the token, and the cases, to an address that no admin chose.
    "http.followRedirects": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_SSH_OPTIONS = ("BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", "HashKnownHosts=no", "ConnectTimeout=30")
_ADVICE = {
    "could not read Username": "The remote wants a token, or did not accept this one.",
    "Authentication failed": "The remote did not accept the token.",
    "Permission denied (publickey": "The remote did not accept the key.",
    "Host key verification failed": "The host's key is not the one under Settings, Repo.",
    "[remote rejected]": "The remote refused the push.",
    "[rejected]": "The branch moved while Golden was writing to it. Try again.",
    "returned error: 30": (
        "The remote answered with a redirect, which Golden does not follow. Give the address that the host shows for "
        "cloning: GitLab's must end in .git, and a repo that has moved has a new one."
    ),
    "certificate": f"The remote's certificate is not trusted. {network.CA_ADVICE}.",
    "CONNECT": "The proxy did not let the call through.",
}


class GitFailed(Refusal):
    """Its text holds no credential."""


@dataclass(frozen=True)
class Access:
    url: str
    username: str = field(default="", repr=False)
    #: A token for HTTP, or a private key for SSH.
    secret: str = field(default="", repr=False)
    #: Lines of a known_hosts file. With none, the first key that the host shows is accepted.
    host_keys: str = ""
    timeout: float = 120

    @property
    def basic(self) -> str:
        return base64.b64encode(f"{self.username or 'x-access-token'}:{self.secret}".encode()).decode()


class Git:
    """The remote is `origin`. Its address and credentials go by the environment, and are in no argument."""

    def __init__(self, home: Path, access: Access, email: str) -> None:
        self.home, self.access = home, access
        try:
            self._proxy = network.proxy_for(access.url) if access.url.startswith("http") else None
            self._environment = self._isolated(email) | self._route()
        except NoRoute as error:
            raise GitFailed(f"The remote could not be reached: {error}.") from None
        self.run("init", "--bare", "--quiet", "--template=")

    @property
    def host_keys(self) -> str:
        file = self.home / "known_hosts"
        return file.read_text() if file.exists() else ""

    def _isolated(self, email: str) -> dict[str, str]:
        transport, settings = read_remote(self.access.url).transport, _SETTINGS | {"remote.origin.url": self.access.url}
        if transport == "http" and self.access.secret:
            settings["http.extraHeader"] = f"Authorization: Basic {self.access.basic}"
        environment = {name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
        for number, (key, value) in enumerate(settings.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "Golden", f"GIT_{role}_EMAIL": email}
        if transport == "ssh":
            environment |= {"GIT_SSH_COMMAND": self._ssh_command(), "GIT_SSH_VARIANT": "ssh"}
        return environment | {
            "HOME": str(self.home),
            "LC_ALL": "C",
            "GIT_DIR": str(self.home / "scratch.git"),
            "GIT_CONFIG_COUNT": str(len(settings)),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "https:http:ssh:file",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_LITERAL_PATHSPECS": "1",
        }

    def _route(self) -> dict[str, str]:
        """The variables that send git the way of every outward call. It is given no others to choose by."""
        remote, variables = read_remote(self.access.url), {}
        if remote.host:
            network.check_destination(remote.host)
        if self._proxy:
            variables["all_proxy"] = self._proxy
        if remote.transport == "http" and network.private_ca():
            bundle = self.home / "trusted.pem"
            bundle.write_bytes(network.ca_bundle(os.environ.get("GIT_SSL_CAINFO")))
            variables["GIT_SSL_CAINFO"] = variables["GIT_PROXY_SSL_CAINFO"] = str(bundle)
        return variables

    def _ssh_command(self) -> str:
        """Made of our own words and scratch paths only."""
        key, hosts = self.home / "key", self.home / "known_hosts"
        key.touch(0o600)
        key.write_text(self.access.secret + "\n")
        hosts.write_text(self.access.host_keys + "\n")
        checking = "yes" if self.access.host_keys else "accept-new"
        options = (*_SSH_OPTIONS, f"StrictHostKeyChecking={checking}", f'UserKnownHostsFile="{hosts}"')
        return shlex.join(["ssh", "-F", os.devnull, "-i", str(key), *(f"-o{option}" for option in options)])

    def run(self, *arguments: str, given: str = "") -> str:
        return self.exchange(*arguments, given=given)[0]

    def exchange(self, *arguments: str, given: str = "") -> tuple[str, str]:
        """What git printed, and what it and the remote remarked."""
        with self._start(arguments) as process:
            try:
                printed, remarked = process.communicate(given.encode(), self.access.timeout)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise GitFailed(f"git {arguments[0]} did not finish in {self.access.timeout:g} seconds.") from None
        remarks = self._without_secrets(remarked.decode(errors="replace"))
        if process.returncode:
            raise GitFailed(_explained(arguments[0], remarks))
        return printed.decode(errors="replace"), remarks

    def _start(self, arguments: tuple[str, ...]) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        try:
            # In a session of its own it has no terminal to prompt on, and can be ended with its helpers.
            return subprocess.Popen(
                ["git", *arguments],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=self.home,
                env=self._environment,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise GitFailed("git is not installed where the worker runs.") from None

    def _without_secrets(self, text: str) -> str:
        access, secrets = self.access, [urlsplit(self._proxy or "").password or ""]
        if access.secret:
            secrets += [access.basic, *access.secret.splitlines(), access.username]
        for secret in secrets:
            text = text.replace(secret, "[hidden]") if secret.strip() else text
        return storable_text(text)


def _explained(command: str, remarks: str) -> str:
    advice = next((advice for sign, advice in _ADVICE.items() if sign in remarks), f"git {command} failed.")
    lines = [line.strip() for line in remarks.splitlines() if line.strip() and not line.startswith("hint:")]
    return "\n".join([advice, *(line[:300] for line in lines[-12:])])
