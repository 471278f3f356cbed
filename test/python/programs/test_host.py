"""`ExtendedServer` as a real process, with clients that write the protocol by hand."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from select import select

import pytest

ARCHIVE, NOTES = "com.example/archive", "com.example/notes"
MODERN, LEGACY = "2026-07-28", "2025-11-25"
META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {
        "extensions": {ARCHIVE: {"formats": []}, NOTES: {}}
    },
}
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"


def request(method, params, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def tool_call(name, arguments, meta=META):
    params = {"name": name, "arguments": arguments}
    return request("tools/call", {**params, "_meta": {**meta, "progressToken": 1}})


def messages(response):
    """The messages of a response, as they come."""
    if "event-stream" not in response.headers["content-type"]:
        yield json.load(response)
    for line in response:
        if line.startswith(b"data: {"):
            yield json.loads(line[6:])


def answer(response):
    return [*messages(response)][-1]


class Host:
    def __init__(self, process, port, stack):
        self.process, self.port, self.stack = process, port, stack

    def connect(self):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        return self.stack.enter_context(closing(connection))

    def post(self, message, token=None, session=None, connection=None):
        params = message.get("params", {})
        modern = META.keys() <= params.get("_meta", {}).keys()
        headers = {
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
            "mcp-protocol-version": MODERN if modern else LEGACY,
            "mcp-method": message["method"],
            "mcp-name": params.get("name"),
            "mcp-session-id": session,
            "authorization": token and f"Bearer {token}",
        }
        connection = connection or self.connect()
        given = {key: value for key, value in headers.items() if value}
        connection.request(
            "POST", "/mcp", json.dumps(message, separators=(",", ":")), given
        )
        return self.stack.enter_context(connection.getresponse())

    def call(self, name, token=None, **arguments):
        return answer(self.post(tool_call(name, arguments), token))["result"]

    def listen(self, filter, token=None):
        params = {"notifications": filter, "_meta": META}
        return messages(self.post(request("subscriptions/listen", params), token))

    def initialize(self, token=None, **capabilities):
        info = {"name": "test", "version": "1"}
        params = {
            "protocolVersion": LEGACY,
            "capabilities": capabilities,
            "clientInfo": info,
        }
        response = self.post(request("initialize", params), token)
        response.read()
        return response

    def open_session(self, token=None):
        session = self.initialize(token).headers["mcp-session-id"]
        initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        assert self.post(initialized, token, session).status == 202
        return session

    def is_alive(self, session, token=None):
        response = self.post(request("ping", {}), token, session)
        response.read()
        return response.status == 200

    def send_raw(self, text):
        raw = self.stack.enter_context(
            socket.create_connection(("127.0.0.1", self.port), 60)
        )
        raw.sendall(text.encode())
        return raw


@contextmanager
def started(*arguments):
    command = [sys.executable, "host.py", *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        log = []
        reader = threading.Thread(target=process.stderr.read)
        try:
            for line in process.stderr:
                log.append(line)
                if found := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    break
            assert found, "".join(log)
            reader.start()
            yield process, int(found[1])
        finally:
            process.kill()
            if reader.ident:
                reader.join()


@contextmanager
def connected(server):
    with ExitStack() as stack:
        yield Host(*server, stack)


@pytest.fixture(scope="module")
def guarded_process():
    with started("guarded") as server:
        yield server


@pytest.fixture(scope="module")
def open_process():
    with started("open") as server:
        yield server


@pytest.fixture
def guarded(guarded_process):
    with connected(guarded_process) as host:
        yield host


@pytest.fixture
def unguarded(open_process):
    with connected(open_process) as host:
        yield host


class TestSubscriptions:
    def test_a_verified_caller_needs_accept(self, guarded, unguarded):
        error = next(guarded.listen({"noteIds": ["a"]}, "eve"))["error"]
        assert error["code"] == -32603
        assert "accept_subscription" in error["message"]
        assert next(unguarded.listen({"noteIds": ["a"]}))["method"] == ACKNOWLEDGED

    @pytest.mark.parametrize("filter", [{"shelves": ["a"]}, {"toolsListChanged": True}])
    def test_one_ends_with_its_token(self, guarded, filter):
        *_, last = guarded.listen(filter, "ada::1")
        assert last["error"]["data"] == {"reason": "token_expired"}

    def test_one_caller_leaves_room_for_others(self, guarded):
        core = {"toolsListChanged": True}
        opened = [guarded.listen(core, "greedy") for _ in range(256)]
        assert {next(each)["method"] for each in opened} == {ACKNOWLEDGED}
        refusal = next(guarded.listen(core, "greedy"))
        assert refusal["error"]["data"] == {"reason": "limit"}
        assert next(guarded.listen(core, "ada"))["method"] == ACKNOWLEDGED

    def test_one_that_stops_reading_is_ended_by_bytes(self, unguarded):
        stuck = unguarded.listen({"shelves": ["a"]})
        assert next(stuck)["method"] == ACKNOWLEDGED
        unguarded.call("flood", count=100, size=1_000_000)
        numbers = []
        for message in stuck:
            if "error" in message:
                break
            numbers.append(int(message["params"]["name"].split()[0]))
            assert len(numbers) < 100
        assert message["error"]["data"] == {"reason": "overflow"}
        assert numbers == [*range(len(numbers))]


class TestSessions:
    def test_the_longest_idle_makes_room(self, unguarded):
        busy, used, idle = (unguarded.open_session() for _ in range(3))
        waiting = unguarded.post(tool_call("wait", {"gate": "busy"}, {}), session=busy)
        for _ in range(45):
            assert unguarded.initialize().status == 200
            assert unguarded.is_alive(used)
        assert not unguarded.is_alive(idle)
        unguarded.call("release", gate="busy")
        assert "result" in answer(waiting)

    def test_one_caller_ends_only_its_own(self, guarded):
        others = guarded.open_session("ada")
        for _ in range(45):
            assert guarded.initialize("greedy").status == 200
        assert guarded.is_alive(others, "ada")

    def test_heavy_capabilities_are_refused(self, unguarded):
        heavy = {"a": {"b": [{}] * 300_000}}
        assert unguarded.initialize(experimental=heavy).status == 413

    def test_each_request_has_its_own_token(self, guarded):
        session = guarded.open_session("ada:admin")
        response = guarded.post(tool_call("scope", {}, {}), "ada:guest", session)
        assert answer(response)["result"]["content"][0]["text"] == "guest"

    def test_a_dropped_connection_leaves_its_call_running(self, unguarded):
        session, connection = unguarded.open_session(), unguarded.connect()
        call = tool_call("wait", {"gate": "dropped"}, {})
        response = unguarded.post(call, session=session, connection=connection)
        assert next(messages(response))["method"] == "notifications/progress"
        response.close()
        connection.close()
        assert unguarded.is_alive(session)
        assert unguarded.call("release", gate="dropped")["structuredContent"]["result"]


class TestBodies:
    def test_the_size_follows_its_option(self, unguarded):
        assert not unguarded.call("wait", seconds=0, gate='{":,' * 900_000)["isError"]
        head = (
            "POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:1\r\nContent-Length: 5000001\r\n\r\n"
        )
        assert unguarded.send_raw(head).recv(12) == b"HTTP/1.1 413"

    def test_one_of_countless_values_is_refused(self, unguarded):
        call = tool_call("wait", {"seconds": 0, "more": [{}] * 1_300_000})
        response = unguarded.post(call)
        assert response.status == 413
        assert "too many JSON values" in answer(response)["error"]["message"]

    def test_one_caller_leaves_room_for_others(self, guarded):
        heavy = tool_call("wait", {"more": [{}] * 400_000})
        assert guarded.post(heavy, "greedy").status == 200
        assert guarded.post(heavy, "greedy").status == 429
        assert not guarded.call("wait", "ada", seconds=0)["isError"]

    def test_unread_results_count_against_their_caller(self, guarded):
        large = tool_call("repeat", {"count": 24_000_000})
        statuses = [guarded.post(large, "slow").status for _ in range(4)]
        assert statuses == [200, 200, 200, 429]

    def test_an_upload_without_a_token_is_not_read(self, guarded):
        head = "POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:1\r\nContent-Length: 4000000\r\n\r\n{"
        assert guarded.send_raw(head).recv(12) == b"HTTP/1.1 401"

    def test_unfinished_uploads_share_a_budget(self, unguarded):
        head = (
            "POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:1\r\nContent-Length: 4000000\r\n\r\n"
        )
        uploads = []
        with suppress(ConnectionError):
            for _ in range(25):
                uploads.append(unguarded.send_raw(head + " " * 3_900_000))
        assert len(uploads) < 25 or select(uploads, [], [], 30)[0]
        assert not unguarded.call("wait", seconds=0)["isError"]


@pytest.mark.parametrize(
    ("line", "host"),
    [
        ("POST /healthz", "localhost/mcp?"),
        ("POST /mcp", "[::1"),
        ("POST http://127.0.0.1/mcp", "127.0.0.1:1"),
        ("OPTIONS *", "127.0.0.1:1"),
    ],
)
def test_an_odd_target_or_host_is_the_clients_error(unguarded, line, host):
    head = f"{line} HTTP/1.1\r\nHost: {host}\r\nContent-Type: application/json\r\nContent-Length: 0\r\n\r\n"
    assert unguarded.send_raw(head).recv(10) == b"HTTP/1.1 4"


class TestStopping:
    def test_calls_finish_and_then_subscriptions_end(self):
        with started("open") as server, connected(server) as host:
            subscription = host.listen({"shelves": ["a"]})
            next(subscription)
            # This call keeps the server draining for as long as its connection is open.
            holder = host.connect()
            held = host.post(tool_call("wait", {}), connection=holder)
            short = {"seconds": 1}
            calls = [
                host.post(tool_call("wait", short)),
                host.post(tool_call("wait", short, {}), session=host.open_session()),
            ]
            host.process.terminate()
            while (
                status := host.post(request("tools/list", {"_meta": META})).status
            ) == 200:
                time.sleep(0.02)
            assert status == 503
            held.close()
            holder.close()
            for call in calls:
                assert answer(call)["result"]["content"][0]["text"] == "done"
            assert next(subscription)["result"]["resultType"] == "complete"
            host.process.wait(30)

    def test_a_slow_reader_gets_all_of_a_finished_result(self):
        with started("open") as server, connected(server) as host:
            response = host.post(tool_call("repeat", {"count": 24_000_000}))
            host.process.terminate()
            time.sleep(2)
            assert len(answer(response)["result"]["content"][0]["text"]) == 24_000_000

    def test_a_call_that_outlasts_the_drain_gets_an_error(self):
        with started("open", "0.1") as server, connected(server) as host:
            calls = [
                host.post(tool_call("wait", {})),
                host.post(tool_call("wait", {}, {}), session=host.open_session()),
            ]
            host.process.terminate()
            for call in calls:
                assert answer(call)["error"]["data"] == {"reason": "interrupted"}
            host.process.wait(30)

    def test_stdio_drains_on_sigterm_while_its_input_stays_open(self):
        command = [sys.executable, "host.py", "stdio", "3"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, **pipes, text=True) as process:

            def send(message, id):
                print(json.dumps({**message, "id": id}), file=process.stdin, flush=True)

            try:
                lines = map(json.loads, process.stdout)
                send(tool_call("wait", {"seconds": 1}), "short")
                send(tool_call("wait", {}), "endless")
                assert ["progress" in next(lines)["method"] for _ in "ab"] == [True] * 2
                process.terminate()
                answers = {}
                while "error" not in answers.get("late", {}):
                    answers.pop("late", None)
                    send(request("tools/list", {"_meta": META}), "late")
                    while "late" not in answers:
                        answers.update({(each := next(lines))["id"]: each})
                answers.update({each["id"]: each for each in lines})
                assert process.wait(30) == 0
            finally:
                process.kill()
        assert answers["late"]["error"]["data"] == {"reason": "closing"}
        assert answers["short"]["result"]["content"][0]["text"] == "done"
        assert answers["endless"]["error"]["data"] == {"reason": "interrupted"}

    def test_stdio_finishes_its_calls_when_the_input_ends(self):
        sent = [
            tool_call("wait", {"seconds": 0.1}),
            {**tool_call("wait", {}), "id": 2},
            request(
                "subscriptions/listen",
                {"notifications": {"shelves": ["a"]}, "_meta": META},
                3,
            ),
        ]
        ran = subprocess.run(
            [sys.executable, "host.py", "stdio", "3"],
            input="".join(f"{json.dumps(each)}\n" for each in sent),
            capture_output=True,
            text=True,
            timeout=60,
            check=True,
        )
        received = [json.loads(line) for line in ran.stdout.splitlines()]
        answers = {each["id"]: each for each in received if "id" in each}
        assert answers[1]["result"]["content"][0]["text"] == "done"
        assert "outcome is unknown" in answers[2]["error"]["message"]
        assert answers[3]["result"]["resultType"] == "complete"
