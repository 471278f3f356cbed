//! What the contract cannot state, since it belongs to Rust or to rmcp.

use futures::{StreamExt, TryStreamExt};
use notes_mcp::core::{CallToolRequestParams, CallToolResult};
use notes_mcp::mcpext::{ClientError, Connector, Context, Error, Extended, Server, Session};
use notes_mcp::tasks::{TaskError, Waiter};
use notes_mcp::{awkward, notes, tasks};
use rmcp::model::{
    ClientCapabilities, ElicitRequestParams, ElicitResult, InitializeRequestParams,
    ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{ClientLifecycleMode, RequestContext, SubscriptionContext};
use rmcp::{ClientHandler, ErrorData, RoleClient, ServerHandler};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;

struct App;

impl ServerHandler for App {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            serde_json::from_value::<ServerCapabilities>(
                json!({ "tools": { "listChanged": true } }),
            )
            .unwrap(),
        )
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        let region = json!({ "type": "string", "x-mcp-header": "Region" });
        serde_json::from_value(json!({ "name": name, "inputSchema": { "type": "object", "properties": { "region": region } } })).ok()
    }

    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(asked.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        context.sink().notify_tool_list_changed().await.unwrap();
        Ok(())
    }
}

/// It says what happens on the server.
struct Handlers(mpsc::UnboundedSender<String>);

impl awkward::Handlers for Handlers {
    async fn clone_2(&self, _: &Context) -> Result<awkward::Client, Error> {
        Err("the password is wrong".into())
    }

    async fn r#type(
        &self,
        context: &Context,
        params: awkward::Count,
        stream: awkward::TypeStream,
    ) -> Result<awkward::Client, Error> {
        for count in 0..params.count.abs() {
            stream.self_(awkward::Count::new(count)).await?;
        }
        if params.count < 0 {
            context.cancelled().await;
            self.0.send("cancelled".to_owned())?;
        }
        Ok(awkward::Client::new(Vec::new(), params.count))
    }

    async fn new_2(&self, _: &Context) -> Result<awkward::Client, Error> {
        Err(awkward::DeclaredError::gone().into())
    }
}

fn build() -> (Server, mpsc::UnboundedReceiver<String>) {
    let (sender, events) = mpsc::unbounded_channel();
    let extension = awkward::extension(Default::default(), Handlers(sender.clone()));
    let report = move |_: &str, error: &Error| _ = sender.send(error.to_string());
    (
        Extended::new(App)
            .with(extension)
            .on_error(report)
            .build()
            .unwrap(),
        events,
    )
}

async fn serve_http(server: &Server) -> std::net::SocketAddr {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let routes = axum::Router::new().route_service("/mcp", server.http_service());
    tokio::spawn(async { axum::serve(listener, routes).await });
    address
}

/// Connects over HTTP and over a pipe, as a modern client and as a legacy one.
async fn connect_each_way(server: &Server) -> Vec<Session> {
    let url = format!("http://{}/mcp", serve_http(server).await);
    let mut sessions = Vec::new();
    for is_legacy in [false, true] {
        let start = || {
            let connector = Connector::new(()).with(awkward::declare());
            if is_legacy {
                connector.lifecycle(ClientLifecycleMode::Initialize)
            } else {
                connector
            }
        };
        let (near, far) = tokio::io::duplex(1024);
        let (server, near, far) = (
            server.clone(),
            tokio::io::split(near),
            tokio::io::split(far),
        );
        tokio::spawn(async move { server.serve(far.0, far.1).await });
        sessions.push(start().connect(near.0, near.1).await.unwrap());
        sessions.push(start().connect_http(&url).await.unwrap());
    }
    sessions
}

#[tokio::test(flavor = "multi_thread")]
async fn twenty_streams_keep_their_order_and_results_their_fields() {
    for session in connect_each_way(&build().0).await {
        let client = awkward::Client2::new(&session);
        let check = async |_| {
            let mut stream = client.type_stream(awkward::Count::new(30));
            let counts: Vec<_> = (&mut stream)
                .map_ok(|awkward::Notification::Self_(sent)| sent.count)
                .try_collect()
                .await
                .unwrap();
            assert_eq!(counts, Vec::from_iter(0..30));
            assert_eq!(stream.result().await.unwrap().total, 30);
        };
        futures::future::join_all((0..20).map(check)).await;
    }
}

#[tokio::test]
async fn dropping_a_call_cancels_it() {
    let (server, mut events) = build();
    for session in connect_each_way(&server).await {
        awkward::Client2::new(&session)
            .type_stream(awkward::Count::new(-1))
            .next()
            .await
            .unwrap()
            .unwrap();
        assert_eq!(events.recv().await.unwrap(), "cancelled");
    }
}

#[tokio::test]
async fn only_a_declared_error_reaches_the_client() {
    let (server, mut events) = build();
    for session in connect_each_way(&server).await {
        let client = awkward::Client2::new(&session);
        assert!(matches!(
            client.new_2().await,
            Err(ClientError::Declared(awkward::DeclaredError::Gone { .. }))
        ));
        assert!(
            matches!(client.clone_2().await, Err(ClientError::Server(error)) if error.message == "Internal error")
        );
        assert_eq!(events.recv().await.unwrap(), "the password is wrong");
        assert!(matches!(
            notes::Client::new(&session).server_settings(),
            Err(ClientError::Unsupported(_))
        ));
    }
}

/// Posts a modern request by hand, and gives the whole response.
async fn post(headers: &str, method: &str, mut params: Value) -> String {
    params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAccept: application/json, text/event-stream\r\n\
         Content-Type: application/json\r\nMcp-Protocol-Version: 2026-07-28\r\nContent-Length: {}\r\n{headers}\r\n\r\n{body}",
        body.len()
    );
    let mut stream = tokio::net::TcpStream::connect(serve_http(&build().0).await)
        .await
        .unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    response
}

#[tokio::test]
async fn the_checks_of_headers_still_hold() {
    let call = json!({ "name": "a", "arguments": { "region": "north" } });
    for (headers, method, code) in [
        (
            "Mcp-Method: tools/call\r\nMcp-Name: a\r\nMcp-Param-Region: north",
            "tools/call",
            "-32601",
        ),
        (
            "Mcp-Method: tools/call\r\nMcp-Name: a\r\nMcp-Param-Region: south",
            "tools/call",
            "-32020",
        ),
        (
            "Mcp-Method: tools/call\r\nMcp-Name: b\r\nMcp-Param-Region: north",
            "tools/call",
            "-32020",
        ),
        (
            "Mcp-Method: tools/list",
            "com.example/awkward.new",
            "-32020",
        ),
        (
            "Mcp-Method: mcpext/tools/list",
            "mcpext/tools/list",
            "-32601",
        ),
    ] {
        let response = post(headers, method, call.clone()).await;
        assert!(response.contains(code), "{headers}: {response}");
    }
}

#[tokio::test]
async fn the_handler_serves_the_cores_part_of_a_filter() {
    let filter = json!({ "notifications": { "toolsListChanged": true } });
    let response = post(
        "Mcp-Method: subscriptions/listen",
        "subscriptions/listen",
        filter,
    )
    .await;
    let places = [
        r#""toolsListChanged":true"#,
        "notifications/tools/list_changed",
        r#""resultType":"complete""#,
    ]
    .map(|text| response.find(text));
    assert!(places[0].is_some() && places.is_sorted(), "{response}");
}

#[tokio::test]
async fn a_line_that_cannot_be_parsed_gets_an_answer() {
    let meta = r#"{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}"#;
    let line = format!(
        r#"{{"jsonrpc":"2.0","id":7,"method":"tools/list","params":{{"cursor":"\ud83d","_meta":{meta}}}}}"#
    ) + "\n";
    let (mut near, far) = tokio::io::duplex(4096);
    build()
        .0
        .serve(std::io::Cursor::new(line), far)
        .await
        .unwrap();
    let mut answer = String::new();
    near.read_to_string(&mut answer).await.unwrap();
    assert!(
        answer.contains(r#""id":7"#) && answer.contains("-32700"),
        "{answer}"
    );
}

/// Connects to a server that answers each call with this status, type and body. `ID` stands for the request's id.
async fn connect_to_mock(status: u16, kind: &'static str, body: String) -> awkward::Client2 {
    let capabilities = json!({ "extensions": { awkward::ID: {} } });
    let result = json!({ "resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private" });
    let answer = move |request: String| {
        let request: Value = serde_json::from_str(&request).unwrap();
        let (status, kind, body) = match request["method"].as_str() {
            Some("server/discover") => (
                200,
                "application/json",
                json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }).to_string(),
            ),
            _ => (status, kind, body.replace("ID", &request["id"].to_string())),
        };
        std::future::ready((
            axum::http::StatusCode::from_u16(status).unwrap(),
            [("content-type", kind)],
            body,
        ))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let routes = axum::Router::new().route("/", axum::routing::post(answer));
    tokio::spawn(async { axum::serve(listener, routes).await });
    awkward::Client2::new(&Connector::new(()).connect_http(&url).await.unwrap())
}

#[tokio::test]
async fn a_message_that_cannot_be_parsed_fails_its_call() {
    let start = r#"{"jsonrpc":"2.0","method":"notifications/com.example/awkward.self","params":{"count":1,"more":"#;
    for event in [
        format!(r#"{start}"\ud83d"}}}}"#),
        format!("{start}{}{}}}}}", "[".repeat(130), "]".repeat(130)),
        start.to_owned(),
        r#"{"jsonrpc":"2.0","id":ID,"result":{"content":["\ud83d"],"total":1}}"#.to_owned(),
    ] {
        let result = r#"{"jsonrpc":"2.0","id":ID,"result":{"content":[],"total":1}}"#;
        let rest = if event.contains("result") {
            String::new()
        } else {
            format!("data: {result}\n\n")
        };
        let client =
            connect_to_mock(200, "text/event-stream", format!("data: {event}\n\n{rest}")).await;
        let outcome = client.type_stream(awkward::Count::new(1)).result().await;
        assert!(
            matches!(outcome, Err(ClientError::Malformed { .. })),
            "{event}: {outcome:?}"
        );
    }
}

#[tokio::test]
async fn a_whole_response_ends_its_call_whatever_its_id() {
    let answer = async |status, message: Value| {
        connect_to_mock(status, "application/json", message.to_string())
            .await
            .new_2()
            .await
    };
    let other = answer(200, json!({ "jsonrpc": "2.0", "id": 999, "result": {} })).await;
    assert!(matches!(other, Err(ClientError::Transport(_))), "{other:?}");
    let none = answer(400, json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32700, "message": "Parse error" } })).await;
    assert!(
        matches!(&none, Err(ClientError::Server(error)) if error.code.0 == -32700),
        "{none:?}"
    );
}

/// It confirms, or else refuses to answer.
struct User(bool);

impl ClientHandler for User {
    fn get_info(&self) -> InitializeRequestParams {
        let capabilities: ClientCapabilities =
            serde_json::from_value(json!({ "elicitation": { "form": {} } })).unwrap();
        InitializeRequestParams::new(capabilities, Default::default())
    }

    async fn create_elicitation(
        &self,
        _: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let answer = json!({ "action": "accept", "content": { "confirm": true, "name": "Ada" } });
        self.0
            .then(|| serde_json::from_value(answer).unwrap())
            .ok_or(ErrorData::internal_error("Nobody is there", None))
    }
}

/// Connects to the TypeScript server of examples/tasks.
async fn connect_to_tasks(user: User) -> Waiter {
    let connector = Connector::new(user).with(tasks::declare(Default::default()));
    Waiter::new(
        &connector
            .connect_http(&std::env::var("TASKS_URL").unwrap())
            .await
            .unwrap(),
    )
}

async fn call(waiter: &Waiter, name: &str, arguments: Value) -> Result<CallToolResult, TaskError> {
    let arguments = serde_json::from_value(arguments).unwrap();
    waiter
        .call_tool(CallToolRequestParams {
            arguments,
            ..CallToolRequestParams::new(name)
        })
        .await
}

#[tokio::test]
async fn a_call_waits_for_its_task_and_answers_its_questions() {
    let waiter = connect_to_tasks(User(true)).await;
    for (name, arguments, text) in [
        ("greet", json!({ "name": "Ada" }), "Hello, Ada!"),
        ("slow_compute", json!({ "seconds": 1 }), "Finished work."),
        ("multi_input", json!({}), "Ada said yes."),
        ("test_tool_with_task", json!({}), "Hello, Ada!"),
    ] {
        assert_eq!(
            json!(call(&waiter, name, arguments).await.unwrap())["content"][0]["text"],
            text
        );
    }
}

#[tokio::test]
async fn a_task_without_a_result_says_why() {
    let waiter = connect_to_tasks(User(false)).await;
    let failed = call(&waiter, "protocol_error_job", json!({})).await;
    assert!(
        matches!(failed, Err(TaskError::Failed { error, .. }) if error.message == "The job broke down.")
    );
    assert!(matches!(
        call(&waiter, "multi_input", json!({})).await,
        Err(TaskError::Unanswered { .. })
    ));
    assert!(matches!(
        waiter.resume("unknown").await,
        Err(TaskError::Expired { .. })
    ));
}

#[tokio::test]
async fn dropping_a_call_cancels_its_task() {
    let (sender, mut ids) = mpsc::unbounded_channel();
    let waiter = connect_to_tasks(User(true))
        .await
        .on_status(move |task| _ = sender.send(task.task_id.clone()));
    let id = tokio::select! {
        ended = call(&waiter, "slow_compute", json!({ "seconds": 600 })) => panic!("{ended:?}"),
        id = ids.recv() => id.unwrap(),
    };
    assert!(matches!(
        waiter.resume(&id).await,
        Err(TaskError::Cancelled { .. })
    ));
}
