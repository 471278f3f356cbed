"""A server for the ticker extension, and tools for any host."""

from mcp_types import CallToolResult, TextContent

from bindings.ticker import types
from bindings.ticker.client import TickerClientExtension
from bindings.ticker.server import BusyError, TickerExtension


class Ticker(TickerExtension):
    async def count(self, params, context):
        if params.to < 0:
            raise BusyError(types.Tick(n=params.to))
        for n in range(params.to):
            await self.notify_tick(types.Tick(n=n), context)
        return types.CountResult(sent=params.to)


class Collecting(TickerClientExtension):
    async def resolve_tool_call(self, result, context):
        return CallToolResult(content=[TextContent(text=f"collected {result.ticket}")])


def later() -> types.Later:
    return types.Later(ticket="t-1")


async def list_ticks(ticker, to=3):
    async with ticker.count_stream(to=to) as stream:
        return [each.params.n async for each in stream]
