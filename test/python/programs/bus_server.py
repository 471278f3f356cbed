"""bus_server.py DATABASE_URL OUTAGE_SECONDS: a notes server that is one of several instances."""

import sys

from mcp.server.mcpserver import Context
from server import Notes

from bindings.notes.server import CoreChanges, ExtendedServer, PostgresBus

bus = PostgresBus(sys.argv[1], outage_seconds=float(sys.argv[2]))
server = ExtendedServer(
    "notes",
    extensions=[Notes(bus)],
    subscriptions=CoreChanges(bus),
    lifespan=lambda _: bus,
)


@server.tool()
async def touch(context: Context) -> None:
    await context.notify_resource_updated("doc://a")


@server.tool()
async def is_ready() -> bool:
    return bus.is_ready


server.run("streamable-http", port=0)
