"""A company's network on loopback: a private CA, servers with its certificate, and a proxy that alone finds them."""

import base64
import os
import select
import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from goldenapp.demo.agent import Server

HOST = "inside.golden.test"
PASSWORD = "pr0xy-pa55"
_PEM = serialization.Encoding.PEM


def _certificate(name, key, issuer_key, *extensions):
    subject, issuer = (x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, one)]) for one in (name, "Test CA"))
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
    builder = builder.not_valid_before(now - timedelta(days=1)).not_valid_after(now + timedelta(days=1))
    identifiers = (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
    )
    for extension in (*extensions, *identifiers):
        builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(_PEM)


def _make_ca(folder):
    """Its file, and a server's context with a certificate that it signed."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    (folder / "ca.pem").write_bytes(_certificate("Test CA", ca_key, ca_key, x509.BasicConstraints(True, None), signs))
    names = x509.SubjectAlternativeName([x509.DNSName(HOST), x509.DNSName("localhost")])
    private = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "server.pem").write_bytes(_certificate(HOST, key, ca_key, names) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem")
    return folder / "ca.pem", context


def _proxy(seen):
    class Proxy(BaseHTTPRequestHandler):
        rbufsize = 0

        def do_CONNECT(self):
            if inside := self.dial(urlsplit(f"//{self.path}")):
                self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
                self.relay(inside)

        def do_POST(self):
            if inside := self.dial(url := urlsplit(self.path)):
                headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
                inside.sendall(f"POST {url.path or '/'} HTTP/1.0\r\n{headers}\r\n".encode())
                self.relay(inside)

        def dial(self, url):
            if self.headers["Proxy-Authorization"] != "Basic " + base64.b64encode(f"ops:{PASSWORD}".encode()).decode():
                self.wfile.write(b"HTTP/1.1 407 -\r\nConnection: close\r\nContent-Length: 0\r\n")
                self.wfile.write(b'Proxy-Authenticate: Basic realm="x"\r\n\r\n')
                return None
            seen.append(f"{self.requestline}\n{self.headers}")
            if url.hostname != HOST:
                return self.send_error(502)
            return socket.create_connection(("127.0.0.1", url.port))

        def relay(self, inside):
            other = {inside: self.connection, self.connection: inside}
            with inside:
                while ready := select.select(list(other), [], [], 10)[0]:
                    if not (data := ready[0].recv(65536)):
                        return
                    other[ready[0]].sendall(data)

    return Proxy


class CompanyNetwork:
    def __init__(self, folder, serve_handler):
        self.ca_file, self.server_context = _make_ca(folder)
        #: Each request that the proxy let through, as it saw it.
        self.seen = []
        self.proxy = serve_handler(_proxy(self.seen)).replace("//", f"//ops:{PASSWORD}@")
        self.servers = []

    def serve(self, handler):
        """As `serve_handler`, over TLS and under a name that only the proxy knows."""
        server = Server(("127.0.0.1", 0), type("Quiet", (handler,), {"log_message": lambda *_: None}))
        server.socket = self.server_context.wrap_socket(server.socket, server_side=True)
        self.servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return f"https://{HOST}:{server.server_port}"


@pytest.fixture
def company(tmp_path_factory, serve_handler, monkeypatch):
    """Sets the variables too. No name but loopback's is looked up, so nothing can leave this machine."""
    made, look_up = CompanyNetwork(tmp_path_factory.mktemp("ca"), serve_handler), socket.getaddrinfo

    def only_loopback(host, *arguments, **named):
        if host not in ("localhost", "127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return look_up("127.0.0.1", *arguments, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE", "_CAINFO")) or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    for name, value in {"HTTPS_PROXY": made.proxy, "HTTP_PROXY": made.proxy, "GOLDEN_CA_FILE": made.ca_file}.items():
        monkeypatch.setenv(name, str(value))
    yield made
    for server in made.servers:
        server.shutdown()
        server.server_close()
