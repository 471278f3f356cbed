"""host.py guarded|open|stdio [DRAIN_SECONDS]: a server to be run as a process.

A token is `NAME`, `NAME:SCOPE` or `NAME:SCOPE:SECONDS_TO_LIVE`.
"""

import sys
import time

import anyio
from archive import Archive
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import Context
from server import Notes

from bindings.archive.server import ArchiveExtension, ExtendedServer
from bindings.archive.types import Named


class Verifier:
    async def verify_token(self, token):
        name, scope, seconds, *_ = *token.split(":"), "", ""
        return AccessToken(
            token=token,
            client_id="shared",
            subject=name,
            scopes=[scope],
            expires_at=int(time.time()) + int(seconds or 3600),
        )


class Shelves(Archive):
    around_tool_call = ArchiveExtension.around_tool_call

    def matches_subscription(self, notification, filter, context):
        return True


mode, drain_seconds, *_ = *sys.argv[1:], "60"
archive, gates, finished = Shelves(), {}, []
guard = {
    "token_verifier": Verifier(),
    "auth": AuthSettings(issuer_url="http://127.0.0.1/", resource_server_url=None),
}
server = ExtendedServer(
    "host", extensions=[archive, Notes()], **(guard if mode == "guarded" else {})
)


@server.tool()
async def wait(context: Context, gate: str = "", seconds: float = 600) -> str:
    await context.report_progress(0)
    with anyio.move_on_after(seconds):
        await gates.setdefault(gate, anyio.Event()).wait()
    finished.append(gate)
    return "done"


@server.tool()
async def release(gate: str) -> bool:
    """Whether the call that waited at the gate went on to its end."""
    gates[gate].set()
    await anyio.sleep(0.05)
    return gate in finished


@server.tool()
async def scope(context: Context) -> str:
    return archive.context(context).caller.scopes[0]


@server.tool()
async def flood(count: int, size: int) -> None:
    for n in range(count):
        await archive.publish_shelved(Named(name=f"{n} ".ljust(size, "x")))


@server.tool(structured_output=False)
async def repeat(count: int) -> str:
    return "x" * count


if __name__ == "__main__":
    server.drain_seconds = float(drain_seconds)
    if mode == "stdio":
        server.run("stdio")
    else:
        server.run(
            "streamable-http", port=0, max_sessions=40, max_request_body_size=5_000_000
        )
