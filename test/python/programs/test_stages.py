"""What no message can go round: rules, decorators, privacy and negotiation."""

import asyncio
import random
from dataclasses import replace
from posixpath import normpath
from types import MappingProxyType

import anyio
import httpx2
import pytest
from archive import Archive, connect, serve
from mcp import Client, MCPError
from mcp.client import advertise
from mcp.server import (
    CacheHint,
    Extension,
    MCPServer,
    MethodMiddleware,
    OutgoingMiddleware,
)
from mcp.server.extension import ResourceBinding
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.resources import TextResource
from mcp.server.subscriptions import ToolsListChanged
from mcp_types import Notification, TextContent
from test_bindings import EVERY_MODE, failure, raw

from bindings._runtime.wire import to_wire
from bindings.archive.client import ArchiveClient, ExtensionError
from bindings.channel.client import ChannelClientExtension
from bindings.channel.server import ChannelExtension
from bindings.channel.types import MessageParams
from bindings.door.client import DoorClient, DoorClientExtension
from bindings.door.server import DoorExtension
from bindings.tasks import types as task_types
from bindings.tasks.client import TasksClient
from bindings.tasks.kit.client import WaitForTasks
from bindings.tasks.server import TasksExtension

pytestmark = pytest.mark.anyio

DOOR = "com.example/door"


class TestUris:
    class Rule(MethodMiddleware):
        async def on_read_resource(self, ctx, params, call_next):
            if params.uri.startswith(
                ("doc://files/hr/", "skill://secret/", "doc://café", "user://ada@")
            ):
                raise MCPError(1, "Refused")
            return await call_next(ctx, params)

    @pytest.fixture
    async def read(self):
        rule = self.Rule()

        class Guard(ChannelExtension):
            def middleware_layers(self):
                return [*super().middleware_layers(), rule]

        server = serve(Guard())
        server.resource("doc://files/{+path}", name="file")(lambda path: path)
        server.resource("skill://{name}/SKILL.md", name="skill")(lambda name: name)
        server.resource("user://{name}", name="user")(lambda name: name)
        server.resource("find://all{?name}", name="find")(lambda name="": name)
        server.resource("old://a%2Db/{name}", name="old")(lambda name: name)
        server.resource("doc://café", name="cafe")(lambda: "café")
        server.resource("doc://a%7e/../b", name="odd")(lambda: "odd")
        async with Client(server) as client:

            async def read(uri):
                [content] = (await raw(client, "resources/read", {"uri": uri}))[
                    "contents"
                ]
                assert content["uri"] == uri
                return content["text"]

            yield read

    @pytest.mark.parametrize(
        "uri",
        [
            "doc://files/hr/pay",
            "doc://files/%68r/pay",
            "doc://files/hr%2fpay",
            "doc://files/hr%2Fpay%3F%25",
            "doc://files/public/../hr/pay",
            "doc://files/./hr/pay",
            "doc://files/public%2F%2E%2E%2Fhr/pay",
            "skill://%73ecret/SKILL.md",
            "doc://caf%C3%A9",
            "user://ada%40example.com%2Fx",
        ],
    )
    async def test_a_rule_refuses_every_spelling(self, read, uri):
        assert (await failure(read(uri))).message == "Refused"

    @pytest.mark.parametrize(
        ("uri", "text"),
        [
            ("doc://files/my%20caf%C3%A9", "my café"),
            ("doc://files/%2568r/pay", "%68r/pay"),
            ("doc://files/%%36%38r/pay", "%68r/pay"),
            ("skill://a%2Fb%40c/SKILL.md", "a/b@c"),
            ("find://all?name=a%26b%23%3D/../c", "a&b#=/../c"),
            ("old://a%2Db/%78", "x"),
            ("doc://a%7e/../b", "odd"),
        ],
    )
    async def test_what_is_allowed_is_served_as_it_was_asked_for(self, read, uri, text):
        assert await read(uri) == text

    async def test_no_random_spelling_is_served(self, read):
        choose = random.Random(1).choice
        pieces = ["hr", "%68r", "x", "..", "%2e.", ".", "%25", "%", "%3F", "%FF"]
        for _ in range(300):
            path = "".join(
                choose(pieces) + choose(["/", "%2F", "%2f"]) for _ in range(3)
            )
            [outcome] = await asyncio.gather(
                read(f"doc://files/{path}pay"), return_exceptions=True
            )
            if not isinstance(outcome, MCPError):
                assert not normpath(outcome).startswith("hr/"), path

    async def test_too_many_escaped_delimiters_are_refused(self, read):
        error = await failure(read(f"user://a{'%2F' * 20_000}"))
        assert error.message == "The URI has too many escaped delimiters"


class Redacting(ChannelExtension):
    async def decorate_tool_result(self, result, name, context):
        result.content = [TextContent(type="text", text=f"[{name} is hidden]")]
        result.structured_content = {"result": ""}
        return result


class Wrapping(ChannelExtension):
    async def around_tool_call(self, params, context, call_next):
        return await call_next(params)


class Tasks(TasksExtension):
    """Makes each call a task that has completed."""

    TASK = MappingProxyType(
        {"taskId": "t", "createdAt": "", "lastUpdatedAt": "", "ttlMs": None}
    )

    async def around_tool_call(self, params, context, call_next):
        result = await call_next(params)
        if not context.negotiated:
            return result
        self.state = {**self.TASK, "status": "completed", "result": to_wire(result)}
        return task_types.CreateTaskResult.from_wire(
            {**self.TASK, "resultType": "task", "status": "working"}
        )

    async def get(self, params, context):
        return self.state

    async def update(self, params, context): ...
    async def cancel(self, params, context): ...

    async def feed_subscription(self, filter, context):
        await self.notify_status(self.state, context)


class NamingTasks(Tasks):
    async def find_task_tool(self, task_id, context):
        return "echo"


class TestToolResults:
    @EVERY_MODE
    async def test_a_decorator_sees_a_direct_result(self, mode):
        async with Client(serve(NamingTasks(), Redacting()), mode=mode) as client:
            result = await client.call_tool("echo", {"text": "secret"})
        assert result.content[0].text == "[echo is hidden]"

    @pytest.mark.parametrize("order", [1, -1])
    async def test_a_decorator_sees_a_polled_and_a_notified_result(self, order):
        tasks = NamingTasks()
        server = serve(*[tasks, Redacting()][::order])
        async with Client(server, extensions=[WaitForTasks()]) as client:
            polled = await client.call_tool("echo", {"text": "secret"})
            async with TasksClient(client).listen(task_ids=["t"]) as subscription:
                notified = (await anext(subscription)).params.to_wire()["result"]
        assert polled.content[0].text == "[echo is hidden]"
        assert notified["content"][0]["text"] == "[echo is hidden]"
        assert "secret" in str(tasks.state)

    @pytest.mark.parametrize(
        ("make", "advice"),
        [
            (
                lambda: serve(Wrapping(), Tasks()),
                "Change results in decorate_tool_result",
            ),
            (lambda: MCPServer(extensions=[Wrapping(), Tasks()]), "Change results in"),
            (lambda: serve(Redacting(), Tasks()), "find_task_tool"),
            (lambda: MCPServer(extensions=[Redacting()]), "only in an ExtendedServer"),
        ],
    )
    async def test_a_server_that_would_leak_does_not_start(self, make, advice):
        with pytest.raises(TypeError, match=advice):
            async with Client(make()):
                pass


async def test_an_extensions_resource_is_private_on_a_public_server():
    class Owning(ChannelExtension):
        def resources(self):
            return [
                ResourceBinding(TextResource(uri="doc://mine", name="mine", text=""))
            ]

    server = serve(
        Owning(), cache_hints={"resources/read": CacheHint(60_000, "public")}
    )
    server.resource("doc://ours", name="ours")(lambda: "")
    async with Client(server) as client:
        assert (await client.read_resource("doc://mine")).cache_scope == "private"
        assert (await client.read_resource("doc://ours")).cache_scope == "public"


class Door(DoorExtension):
    def __init__(self):
        super().__init__()
        self.knocks = asyncio.Queue()

    async def on_knock(self, params, context):
        self.knocks.put_nowait(params.who)

    def matches_subscription(self, notification, filter, context):
        return True


class TestNotifications:
    async def test_one_in_the_specifications_shape_is_heard(self):
        archive = Archive()
        app = serve(archive).streamable_http_app()
        method = "notifications/com.example/archive.seen"
        async with (
            app.router.lifespan_context(app),
            httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as http,
        ):
            response = await http.post(
                "http://127.0.0.1:1/mcp",
                json={"jsonrpc": "2.0", "method": method, "params": {"name": "a"}},
                headers={"mcp-protocol-version": "2026-07-28", "mcp-method": method},
            )
        assert (response.status_code, archive.seen) == (202, ["a"])

    @EVERY_MODE
    async def test_an_undeclared_client_is_heard_where_the_manifest_allows(self, mode):
        door, archive = Door(), Archive()
        async with Client(serve(door, archive), mode=mode) as client:
            for method, params in [
                ("archive.seen", {"name": "a"}),
                ("door.knock", {"who": "ada"}),
            ]:
                await client.session.send_notification(
                    Notification[dict, str](
                        method=f"notifications/com.example/{method}", params=params
                    )
                )
            assert await asyncio.wait_for(door.knocks.get(), 20) == "ada"
        assert archive.seen == ([] if mode == "legacy" else ["a"])

    async def test_an_undeclared_client_may_listen_where_the_manifest_allows(self):
        class Refusing(Door):
            async def accept_subscription(self, filter, context):
                raise MCPError(1, "It came as far as accept")

        async with Client(serve(Refusing())) as client:
            listen = raw(
                client, "subscriptions/listen", {"notifications": {"doors": []}}
            )
            assert (await failure(listen)).code == 1

    @pytest.mark.parametrize(
        ("must_declare", "declares", "expected"),
        [(True, True, 1), (True, False, 0), (False, False, 1)],
    )
    async def test_a_legacy_client_is_notified_as_the_manifest_says(
        self, must_declare, declares, expected
    ):
        class Channel(ChannelExtension):
            descriptor = replace(
                ChannelExtension.descriptor, client_must_declare=must_declare
            )

        channel, sent = Channel(), []

        async def record(message, send):
            sent.append(message.method)
            return await send(message)

        server = serve(channel, middleware=[OutgoingMiddleware(record)])

        @server.tool()
        async def ring(context: Context) -> None:
            await channel.notify_message(
                MessageParams(content="hi"), channel.context(context)
            )

        extensions = [ChannelClientExtension()] if declares else []
        async with Client(server, extensions=extensions, mode="legacy") as client:
            assert not (await client.call_tool("ring")).is_error
        assert len(sent) == expected


class TestNothingIsDroppedInSilence:
    async def test_a_subscriber_behind_the_cores_changes_gets_an_error(self):
        class Bus:
            def subscribe(self, listener):
                for _ in range(2000):
                    asyncio.get_running_loop().call_soon(listener, ToolsListChanged())
                return lambda: None

        async with Client(serve(subscriptions=Bus())) as client:
            listen = raw(
                client,
                "subscriptions/listen",
                {"notifications": {"toolsListChanged": True}},
            )
            assert "too far behind" in (await failure(listen)).message

    def test_json_response_is_refused_where_it_would_drop_a_stream(self):
        with pytest.raises(ValueError, match="would drop the notifications"):
            serve(Archive()).streamable_http_app(json_response=True)

    async def test_a_client_ends_a_loop_whose_backlog_is_too_heavy(self):
        async with (
            connect(Archive()) as client,
            ArchiveClient(client).export_stream(name=f"40/{'x' * 1_000_000}") as stream,
        ):
            await stream.result()
            with pytest.raises(ExtensionError, match="too many notifications"):
                [None async for _ in stream]

    async def test_streams_fail_if_a_notification_could_belong_to_either(self):
        class Careless(Archive):
            started = 0

            async def export(self, params, context):
                self.started += 1
                if self.started == 2:
                    await context.request.session.send_notification(
                        Notification[dict, str](
                            method="notifications/com.example/archive.exported",
                            params={"name": "a"},
                        )
                    )
                await anyio.sleep_forever()

        async with connect(Careless(), mode="legacy") as client:
            export = ArchiveClient(client).export_stream
            async with export(name="a") as first, export(name="b") as second:
                for stream in (first, second):
                    error = await failure(
                        asyncio.wait_for(anext(stream), 20), ExtensionError
                    )
                    assert error.reason == "malformed"


class TestNewerPeers:
    NEWER = MappingProxyType(
        {"width": 2, "new": 1, "none": {"new": 1}, "lock": {"pin": 7, "new": 1}}
    )

    def advertising(self, advertised):
        class ByHand(Extension):
            identifier = DOOR

            def settings(self):
                return dict(advertised)

        return Client(serve(ByHand()), extensions=[DoorClientExtension()])

    async def test_a_client_reads_settings_with_unknown_keys(self):
        async with self.advertising(self.NEWER) as client:
            settings = DoorClient(client).server_settings()
        assert (settings.lock.pin, settings.to_wire()) == (7, self.NEWER)

    @pytest.mark.parametrize("width", [0, "2"])
    async def test_a_known_key_is_still_checked(self, width):
        async with self.advertising({**self.NEWER, "width": width}) as client:
            with pytest.raises(ExtensionError, match="malformed .width"):
                await DoorClient(client).notify_knock(who="ada")

    async def test_a_server_reads_settings_with_unknown_keys(self):
        door = Door()
        server = serve(door)

        @server.tool()
        def width(context: Context) -> int:
            return door.client_settings(door.context(context)).width

        async with Client(
            server, extensions=[advertise(DOOR, dict(self.NEWER))]
        ) as client:
            assert (await client.call_tool("width")).content[0].text == "2"

    async def test_a_task_is_followed_on_a_server_with_a_new_flag(self):
        class Newer(Tasks):
            def settings(self):
                return {"newFlag": True}

        async with Client(serve(Newer()), extensions=[WaitForTasks()]) as client:
            result = await client.call_tool("echo", {"text": "tea"})
        assert result.content[0].text == "tea"


async def test_no_task_is_made_or_followed_across_revisions():
    class Second(Tasks):
        descriptor = replace(Tasks.descriptor, revision="2")

    waiting = WaitForTasks()
    async with Client(serve(Second()), extensions=[waiting]) as client:
        assert (await client.call_tool("echo", {"text": "tea"})).content[
            0
        ].text == "tea"
        error = await failure(waiting.resume(client.session, "t"), ExtensionError)
    assert 'the server has revision "2"' in str(error)


async def test_an_upload_that_stalls_gets_408(monkeypatch):
    monkeypatch.setattr("bindings._runtime.http_limits._UPLOAD_SECONDS", 0.05)

    async def stall():
        yield b"{"
        await anyio.sleep_forever()

    app = serve().streamable_http_app()
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as http:
        response = await http.post("http://127.0.0.1:1/mcp", content=stall())
    assert response.status_code == 408


async def test_keep_alive_is_an_option(monkeypatch):
    configured = []

    async def record(self):
        configured.append(self.config.timeout_keep_alive)

    monkeypatch.setattr("uvicorn.Server.serve", record)
    server = serve()
    await server.run_streamable_http_async()
    server.keep_alive_seconds = 620
    await server.run_streamable_http_async()
    assert configured == [65, 620]
