"""Generated servers and clients on the standalone fastmcp."""

import fastmcp
import httpx2
import pytest
import test_stages
from archive import READER, Archive, serve
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
from fastmcp.server.middleware import Middleware
from mcp import Client
from server import Notes
from test_bindings import Tasks, failure, listen, raw
from ticker import Collecting, Ticker, later, list_ticks

from bindings.archive.client import ArchiveClient, ArchiveClientExtension
from bindings.channel.server import ChannelExtension
from bindings.notes.client import NotesClient, NotesClientExtension
from bindings.notes.types import Note
from bindings.tasks.kit.client import WaitForTasks
from bindings.ticker import meta, types
from bindings.ticker.client import BusyError, TickerClient
from bindings.ticker.fastmcp import ExtendedClient, ExtendedFastMCP

pytestmark = pytest.mark.anyio

EVERY_CLIENT = pytest.mark.parametrize("connect", [fastmcp.Client, ExtendedClient])


def extend(*extensions, **options):
    server = ExtendedFastMCP("test", **options)
    for extension in extensions:
        server.add_extension(extension)
    return server


def test_a_plain_fastmcp_says_what_to_use():
    with pytest.raises(TypeError, match="Use ExtendedFastMCP"):
        fastmcp.FastMCP().add_extension(Notes())


@pytest.mark.parametrize(
    ("connect", "mode"),
    [(fastmcp.Client, "auto"), (ExtendedClient, "auto"), (ExtendedClient, "legacy")],
)
@pytest.mark.parametrize("host", [extend, serve])
async def test_calls_streams_and_declared_errors(host, connect, mode):
    async with connect(host(Ticker()), extensions=[Collecting()], mode=mode) as client:
        ticker = TickerClient(client)
        assert await list_ticks(ticker) == [0, 1, 2]
        assert (await failure(ticker.count(to=-1), BusyError)).data.n == -1


@EVERY_CLIENT
async def test_subscriptions_over_http(connect):
    async with (
        listen(extend(Notes()).http_app()) as url,
        connect(url, extensions=[NotesClientExtension()]) as client,
    ):
        notes = NotesClient(client)
        async with notes.listen(note_ids=["a"]) as subscription:
            await notes.save(note=Note(id="a", text="tea"))
            assert (await anext(subscription)).params.note.text == "tea"


async def test_the_sdks_client_is_heard_and_its_tool_call_wrapped():
    archive = Archive()
    server = extend(archive)
    server.tool(lambda text: text, name="echo")
    declared = [ArchiveClientExtension(settings=READER)]
    async with (
        listen(server.http_app()) as url,
        Client(url, extensions=declared) as client,
    ):
        await ArchiveClient(client).notify_seen(name="a")
        await archive.heard.wait()
        assert (await client.call_tool("echo", {"text": "a"})).content[0].text == "a!"


async def test_a_tool_has_the_context_kinds_errors_and_fields():
    ticker, declaration = Ticker(), Collecting()
    server = extend(ticker)
    server.tool(later)

    @server.tool(meta=meta.TOOL_FIELDS.entry(types.ToolCost(cost=1)))
    def seat(context: fastmcp.Context) -> str:
        if meta.REQUEST_TICK.require(context).n < 0:
            raise BusyError(types.Tick(n=0))
        return ticker.tools_call_params(ticker.context(context)).seat

    def tick(n):
        return meta.REQUEST_TICK.entry(types.Tick(n=n))

    async with ExtendedClient(server, extensions=[declaration]) as client:
        assert (await client.call_tool("later")).content[0].text == "collected t-1"
        with declaration.tools_call_params(types.Seat(seat="4a")):
            assert (await client.call_tool("seat", meta=tick(1))).data == "4a"
        await failure(client.call_tool("seat", meta=tick(-1)), BusyError)
        assert (await failure(client.call_tool("seat"))).code == -32602
        assert meta.TOOL_FIELDS.get((await client.list_tools())[1]).cost == 1


async def test_a_plain_client_refuses_params_that_it_would_not_send():
    declaration = Collecting()
    async with fastmcp.Client(extend(Ticker()), extensions=[declaration]):
        with pytest.raises(TypeError, match="ExtendedClient"):
            declaration.tools_call_params(types.Seat(seat="4a")).__enter__()


async def test_a_client_waits_for_a_task():
    async with ExtendedClient(
        serve(test_stages.Tasks()), extensions=[WaitForTasks()]
    ) as client:
        assert (await client.call_tool("echo", {"text": "tea"})).content[
            0
        ].text == "tea"


async def test_a_legacy_client_is_not_offered_a_modern_extension():
    async with fastmcp.Client(extend(Tasks(), Notes()), mode="legacy") as client:
        advertised = client.server_capabilities.extensions
    assert "com.example/notes" in advertised
    assert "io.modelcontextprotocol/tasks" not in advertised


async def test_fastmcps_middleware_and_our_decorator_both_run():
    seen = []

    class Recording(Middleware):
        async def on_request(self, context, call_next):
            seen.append(context.method)
            return await call_next(context)

    server = extend(Notes(), test_stages.Redacting(), middleware=[Recording()])
    server.tool(lambda: "secret", name="tell")
    async with ExtendedClient(server, extensions=[NotesClientExtension()]) as client:
        await NotesClient(client).get(id="a")
        assert (await client.call_tool("tell")).content[0].text == "[tell is hidden]"
    assert "com.example/notes.get" in seen


@pytest.mark.parametrize("path", ["%68r/pay", "hr%2Fpay", "public/../hr/pay"])
async def test_a_rule_sees_the_uri_that_is_served(path):
    class Guard(ChannelExtension):
        def middleware_layers(self):
            return [*super().middleware_layers(), test_stages.TestUris.Rule()]

    server = extend(Guard())
    server.resource("doc://files/{path*}", name="file")(lambda path: path)
    async with fastmcp.Client(server) as client:
        error = await failure(
            raw(client, "resources/read", {"uri": f"doc://files/{path}"})
        )
        [content] = await client.read_resource("doc://files/my%20file")
    assert (error.message, content.text) == ("Refused", "my file")


async def test_a_handler_sees_the_caller_and_a_body_has_a_budget():
    class Naming(Notes):
        async def get(self, params, context):
            return {"note": {"id": params.id, "text": context.caller.client_id}}

    tokens = StaticTokenVerifier({"t": {"client_id": "ada", "scopes": []}})
    async with (
        listen(extend(Naming(), auth=tokens).http_app()) as url,
        ExtendedClient(url, auth="t", extensions=[NotesClientExtension()]) as client,
        httpx2.AsyncClient(headers={"authorization": "Bearer t"}, timeout=60) as http,
    ):
        assert (await NotesClient(client).get(id="a")).note.text == "ada"
        heavy = await http.post(url, content=f"[{'{},' * 1_300_000}0]")
    assert "too many JSON values" in heavy.text
