"""`python -m goldenapp.adapters module:agent` serves an adapted agent."""

import argparse
import os
import pkgutil
from contextlib import suppress

from goldenapp.adapters.server import AgentServer


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m goldenapp.adapters", description="Serve an adapted agent.")
    parser.add_argument("agent", metavar="module:agent")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8100)
    given, token = parser.parse_args(), os.environ.get("GOLDEN_AGENT_TOKEN", "").strip()
    if given.host not in ("127.0.0.1", "localhost") and not token:
        parser.error("set GOLDEN_AGENT_TOKEN before serving beyond this machine: a caller could run real tools")
    try:
        server = AgentServer(pkgutil.resolve_name(given.agent), given.host, given.port, token)
    except (ImportError, AttributeError, ValueError, OSError) as error:
        parser.error(f"{given.agent} cannot be served: {error}")
    print(f"Serving {given.agent} at http://{given.host}:{server.server_port}", flush=True)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
