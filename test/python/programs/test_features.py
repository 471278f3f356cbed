"""Revisions, shared methods, settings functions, `_meta`, added fields, and what must not fail in silence."""

import asyncio
from dataclasses import replace
from typing import Literal

import anyio
import pytest
from archive import serve
from mcp import Client
from mcp.client import advertise
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.session import ServerSession
from mcp_types import TextContent, ToolAnnotations
from pydantic import BaseModel, create_model
from test_bindings import EVERY_MODE, Tasks, failure, listen, raw
from ticker import Collecting, Ticker, later, list_ticks

from bindings._runtime import sdk_private
from bindings.channel.client import ChannelClientExtension
from bindings.channel.server import ChannelExtension
from bindings.channel.types import MessageParams
from bindings.relay.client import RelayClient, RelayClientExtension
from bindings.relay.server import RelayExtension
from bindings.rival.client import RivalClient, RivalClientExtension
from bindings.rival.server import RivalExtension
from bindings.ticker import meta, types
from bindings.ticker.client import (
    BusyError,
    ExtensionError,
    TickerClient,
    TickerClientExtension,
)

pytestmark = pytest.mark.anyio

TICKER, RIVAL = "com.example/ticker", "com.example/rival"
COUNT = f"{TICKER}.count"


def connect(server, *others, **options):
    return Client(server, extensions=[Collecting(), *others], **options)


def serve_plainly(*extensions, **options):
    return MCPServer(extensions=extensions, log_level=None, **options)


EVERY_HOST = pytest.mark.parametrize("host", [serve, serve_plainly])


@EVERY_MODE
class TestRevisions:
    async def test_both_sides_add_theirs_to_closed_settings(self, mode):
        ticker = Ticker(settings=types.Pace(per_second=1))
        async with connect(serve(ticker), mode=mode) as client:
            settings = TickerClient(client).server_settings()
            assert settings.to_wire() == {"revision": "2", "perSecond": 1}
            assert (await TickerClient(client).count(to=1)).sent == 1

    @pytest.mark.parametrize(
        ("declared", "named"),
        [({}, "the first revision"), ({"revision": 2}, "revision 2")],
    )
    async def test_a_server_names_both(self, mode, declared, named):
        other = [advertise(TICKER, declared)]
        async with Client(serve(Ticker()), extensions=other, mode=mode) as client:
            error = await failure(raw(client, COUNT, {"to": 1}))
            call = {"name": "echo", "arguments": {"text": "a"}}
            assert "content" in await raw(client, "tools/call", call)
            seated = await failure(raw(client, "tools/call", {**call, "seat": "a"}))
        assert (error.code, seated.message) == (-32021, error.message)
        assert error.message == (
            f'The client declares {named} of the extension "{TICKER}", and the server has revision "2"'
        )
        required = {"extensions": {TICKER: {"revision": "2"}}}
        assert error.data == {"requiredCapabilities": required}

    async def test_a_client_sends_nothing_to_another(self, mode):
        class First(Ticker):
            descriptor = replace(Ticker.descriptor, revision=None)

        async with connect(serve(First()), mode=mode) as client:
            assert TickerClient(client).server_settings() is None
            error = await failure(TickerClient(client).count(to=1), ExtensionError)
            with client.extensions[0].tools_call_params(types.Seat(seat="a")):
                await failure(client.call_tool("echo", {"text": ""}), ExtensionError)
        assert str(error).endswith(
            'the server has the first revision, and the client has revision "2"'
        )


class Rival(RivalExtension):
    async def count(self, context):
        return {"said": "rival"}

    async def pet(self, params, context):
        return None if params.name is None else {"kind": "dog"}


class TestSharedMethods:
    async def test_a_client_that_declares_both_can_call_either(self):
        server = serve(Ticker(), Rival())
        async with connect(server, RivalClientExtension()) as client:
            assert (await RivalClient(client).count()).said == "rival"
            assert await list_ticks(TickerClient(client)) == [0, 1, 2]
            error = await failure(raw(client, COUNT, {"to": 1}))
        assert error.code == -32602
        assert error.data == {"reason": "ambiguous", "extensions": [TICKER, RIVAL]}

    async def test_a_request_that_declares_neither_is_told_of_both(self):
        async with Client(serve(Rival(), Ticker())) as client:
            error = await failure(raw(client, COUNT))
        assert (error.code, error.data["extensions"]) == (-32021, [RIVAL, TICKER])
        assert error.data["requiredCapabilities"] == {"extensions": {RIVAL: {}}}

    async def test_one_that_is_switched_off_is_no_candidate(self):
        server = serve(Ticker(settings=lambda context: None), Rival())
        async with connect(server, RivalClientExtension()) as client:
            assert (await raw(client, COUNT))["said"] == "rival"


class TestSettingsFunctions:
    @EVERY_MODE
    async def test_each_client_gets_settings_made_from_its_own(self, mode):
        async def choose(context):
            asked = ticker.client_settings(context)
            return asked and types.Pace(per_second=asked.per_second * 2)

        ticker = Ticker(settings=choose)
        server = serve(ticker)

        async def read(per_second):
            declared = TickerClientExtension(settings={"perSecond": per_second})
            async with Client(server, extensions=[declared], mode=mode) as client:
                return TickerClient(client).server_settings().per_second

        assert await asyncio.gather(read(1), read(5)) == [2, 10]
        async with Client(server, mode=mode) as client:
            assert not client.server_capabilities.extensions
            assert (await failure(raw(client, COUNT, {"to": 1}))).code == -32601

    async def test_an_exception_is_kept_from_the_client(self):
        def choose(context):
            if context.request.method == COUNT:
                raise OSError("hunter2")
            return {}

        async with connect(serve(Ticker(settings=choose))) as client:
            error = await failure(TickerClient(client).count(to=1))
        assert error.message == "Internal error"


class TestMeta:
    def test_reads_and_writes_models_and_dictionaries(self):
        tick, block = types.Tick(n=1), TextContent(text="a", meta={"other": 0})
        marked = meta.CONTENT_TICK.set(block, tick)
        assert marked.meta == {"other": 0, "com.example/tick": {"n": 1}}
        assert meta.CONTENT_TICK.get(block) is None
        for target in (block, {}, types.CountResult(sent=1)):
            assert meta.CONTENT_TICK.get(meta.CONTENT_TICK.set(target, tick)) == tick
        assert meta.TOOL_TICK.get({"_meta": {"com.example/tick": {"n": "1"}}}) is None
        with pytest.raises(ValueError, match="com.example/tick"):
            meta.TOOL_TICK.entry({"n": "1"})

    async def test_a_tool_can_require_a_requests_key(self):
        server = serve(Ticker())

        @server.tool(meta=meta.TOOL_TICK.entry(types.Tick(n=7)))
        def read(context: Context) -> int:
            return meta.REQUEST_TICK.require(context).n

        async with Client(server) as client:
            given = meta.REQUEST_TICK.entry(types.Tick(n=3))
            assert (await client.call_tool("read", meta=given)).content[0].text == "3"
            error = await failure(client.call_tool("read"))
            assert meta.TOOL_TICK.get((await client.list_tools()).tools[-1]).n == 7
        assert error.code == -32602
        assert error.data == {"path": ["_meta", "com.example/tick"]}


class TestAddedFields:
    COST = types.ToolCost.from_wire(
        {"cost": 1, "annotations": {"com.example/risk": "low"}}
    )

    def add_priced(self, server):
        hints = ToolAnnotations(read_only_hint=True)
        fields = meta.TOOL_FIELDS.entry(self.COST)
        server.tool("priced", meta=fields, annotations=hints)(lambda: "")
        fields = meta.RESOURCE_FIELDS.entry(types.Cost(cost=2))
        server.resource("doc://a", name="a", meta=fields)(lambda: "")
        return server

    @EVERY_MODE
    async def test_they_are_real_fields_on_the_wire(self, mode):
        async with Client(self.add_priced(serve(Ticker())), mode=mode) as client:
            *_, tool = (await raw(client, "tools/list"))["tools"]
            [resource] = (await raw(client, "resources/list"))["resources"]
            read = await raw(client, "resources/read", {"uri": "doc://a"})
        assert (tool["cost"], resource["cost"]) == (1, 2)
        assert tool["annotations"] == {"readOnlyHint": True, "com.example/risk": "low"}
        assert "mcp-extgen" not in str([tool, resource, read])

    async def test_a_client_reads_them_from_the_sdks_models(self):
        async with connect(self.add_priced(serve(Ticker()))) as client:
            tools = (await client.list_tools()).tools
        assert [*map(meta.TOOL_FIELDS.get, tools)] == [None, self.COST]

    async def test_a_plain_server_does_not_drop_them_in_silence(self):
        async with Client(self.add_priced(serve_plainly(Ticker()))) as client:
            assert "ExtendedServer" in (await failure(client.list_tools())).message


@EVERY_HOST
class TestToolsThatReturnAKind:
    async def test_the_kind_arrives(self, host):
        server = host(Ticker())
        server.tool()(later)
        async with connect(server) as client:
            assert (await client.call_tool("later")).content[0].text == "collected t-1"
        async with Client(server) as client:
            assert (await failure(client.call_tool("later"))).code == -32603

    async def test_the_teams_own_model_of_it_arrives(self, host):
        class Later(BaseModel):
            resultType: Literal["com.example/ticker.later"] = "com.example/ticker.later"
            ticket: str

        server = host(Ticker())
        server.tool("own")(lambda: Later(ticket="t-2"))
        async with connect(server) as client:
            assert (await client.call_tool("own")).content[0].text == "collected t-2"

    @pytest.mark.parametrize(
        "make", [dict, create_model("Row", resultType=str, ticket=str)]
    )
    async def test_data_that_looks_like_one_stays_data(self, host, make):
        server = host(Ticker())
        server.tool("data")(lambda: make(**later().to_wire()))
        async with connect(server) as client:
            assert '"ticket"' in (await client.call_tool("data")).content[0].text


class TestStreams:
    @pytest.mark.parametrize(
        ("mode", "stateless"), [("auto", False), ("legacy", False), ("legacy", True)]
    )
    async def test_json_response_fails_the_call(self, mode, stateless):
        app = serve_plainly(Ticker()).streamable_http_app(
            json_response=True, stateless_http=stateless
        )
        async with listen(app) as url, connect(url, mode=mode) as client:
            error = await failure(list_ticks(TickerClient(client)))
        assert "json_response" in error.message

    async def test_they_do_not_depend_on_the_registered_declaration(self):
        async with connect(serve(Ticker())) as client:
            ticker = TickerClient(client.session, extension=TickerClientExtension())
            assert await list_ticks(ticker) == [0, 1, 2]

    async def test_a_number_in_the_name_header_and_any_code_travel(self):
        app = serve(Ticker()).streamable_http_app()
        async with listen(app) as url, connect(url) as client:
            assert await list_ticks(TickerClient(client)) == [0, 1, 2]
            error = await failure(TickerClient(client).count(to=-1), BusyError)
        assert error.code == -32002


class TestOutsideAnyRequest:
    @EVERY_HOST
    async def test_each_legacy_client_that_declares_is_notified(self, host):
        channel, heard = ChannelExtension(), asyncio.Queue()

        class Hearing(ChannelClientExtension):
            async def on_message(self, params):
                heard.put_nowait(params.content)

        async def wait_for_clients(count):
            with anyio.fail_after(30):
                while await channel.notify_message(MessageParams(content="")) != count:
                    await anyio.sleep(0.02)

        async with listen(host(channel).streamable_http_app()) as url:
            async with (
                Client(url, extensions=[Hearing()], mode="legacy"),
                Client(url, extensions=[Hearing()]),
                Client(url, mode="legacy"),
            ):
                await wait_for_clients(1)
                # The client opens its stream of notifications a moment after it has connected.
                with anyio.fail_after(30):
                    while heard.empty():
                        await wait_for_clients(1)
                        await anyio.sleep(0.02)
            await wait_for_clients(0)


class TestAdvertising:
    async def test_a_plain_server_refuses_what_it_would_advertise_wrongly(self):
        with pytest.raises(TypeError, match="only in an ExtendedServer"):
            async with Client(serve_plainly(Tasks())):
                pass
        tasks = Tasks()
        server = serve_plainly(tasks, middleware=[tasks.legacy_middleware])
        async with Client(server, mode="legacy") as client:
            assert not client.server_capabilities.extensions

    @EVERY_MODE
    async def test_an_identifier_with_two_slashes_is_experimental(self, mode):
        class Relay(RelayExtension):
            async def say(self, context):
                return {"said": ",".join(context.client_capabilities)}

        declared = [RelayClientExtension()]
        async with Client(serve(Relay()), extensions=declared, mode=mode) as client:
            advertised = client.server_capabilities
            assert advertised.experimental == {"claude/channel/relay": {}}
            assert not advertised.extensions
            assert (await RelayClient(client).say()).said == "experimental"


@pytest.mark.parametrize("member", [{}, lambda: None])
async def test_a_member_that_hides_a_handler_stops_the_start(member):
    ticker = Ticker()
    ticker.count = member
    with pytest.raises(TypeError, match=r"Ticker.count hides(?s:.*)async def count"):
        async with connect(serve(ticker)):
            pass


class TestPets:
    async def test_a_handler_must_choose_a_member_of_its_union(self):
        async with connect(serve(Rival()), RivalClientExtension()) as client:
            assert (await RivalClient(client).pet(name="a")).kind == "dog"
            assert (await failure(RivalClient(client).pet())).code == -32603

    async def test_params_that_no_model_can_hold_are_the_clients_error(self):
        params = {}
        for _ in range(300):
            params = {"parent": params}
        declared = [RivalClientExtension()]
        async with Client(serve(Rival()), extensions=declared) as client:
            error = await failure(RivalClient(client).pet(parent=params))
        assert (error.code, "cannot be read" in error.message) == (-32602, True)


def test_a_moved_private_member_stops_the_start(monkeypatch):
    monkeypatch.setattr(ServerSession, "__init__", lambda self: None)
    sdk_private.check_private_members.cache_clear()
    with pytest.raises(
        RuntimeError, match=r'no ServerSession._connection.*Install "mcp>=2'
    ):
        Ticker()
