"""A real bare repository, with an engineer's clone of it."""

import os
import subprocess
from http.server import BaseHTTPRequestHandler

_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{part}": "engineer" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
}


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, env=os.environ | _SETTINGS, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


class Remote:
    def __init__(self, folder):
        self.path, self.work = folder / "remote.git", folder / "work"
        git(folder, "init", "--bare", "--initial-branch=trunk", self.path)
        git(folder, "init", "--initial-branch=trunk", self.work)

    def git(self, *arguments):
        return git(self.path, *arguments)

    def push(self, files, links=(), branch="trunk"):
        """Commit as an engineer would, on top of the branch."""
        if self.git("branch", "--list", branch):
            git(self.work, "pull", self.path, branch)
        for name, text in (files | dict(links)).items():
            (path := self.work / name).parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(text) if name in links else path.write_text(text)
        git(self.work, "add", "--all")
        git(self.work, "commit", "--message=Work")
        git(self.work, "push", self.path, f"HEAD:refs/heads/{branch}")

    def handler(self, authorization, root=None):
        """Serves it over HTTP to those who send this header, and repeats a wrong one, as a careless host might."""
        root = root or self.path.parent

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if (given := self.headers["Authorization"]) != authorization:
                    return self.answer(403, b"Content-Type: text/plain\r\n\r\n" + f"Who is {given}?".encode())
                path, _, query = self.path.partition("?")
                request = {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command}
                request |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "REMOTE_USER": "golden"}
                env = os.environ | request | {"GIT_PROJECT_ROOT": str(root), "GIT_HTTP_EXPORT_ALL": "1"}
                return self.answer(200, subprocess.check_output(["git", "http-backend"], input=body, env=env))

            do_POST = do_GET

            def answer(self, status, headers_and_body):
                """With its length, or over TLS git takes the closed connection for a reply that was cut off."""
                length = len(headers_and_body.partition(b"\r\n\r\n")[2])
                self.wfile.write(f"HTTP/1.0 {status} -\r\nContent-Length: {length}\r\n".encode() + headers_and_body)

        return Handler
