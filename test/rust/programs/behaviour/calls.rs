//! Calls, streams and pages, and what is malformed in them.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn twenty_streams_keep_their_order_and_results_their_fields() {
    for session in connect_each_way(&build().0).await {
        let client = awkward::Client2::new(&session);
        let check = async |_| {
            let mut stream = client.type_stream(awkward::Count::new(30));
            let counts: Vec<_> = (&mut stream)
                .map_ok(|sent| json!(sent)["count"].as_i64().unwrap())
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
            tasks::Client::new(&session).server_settings(),
            Err(ClientError::Unsupported(_))
        ));
    }
}

fn add_envelope(params: &mut Value) {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
}

/// Sends a line by hand, and gives all that the server writes.
async fn send_line(line: String) -> String {
    let (mut near, far) = tokio::io::duplex(4096);
    build()
        .0
        .serve(std::io::Cursor::new(line + "\n"), far)
        .await
        .unwrap();
    let mut answer = String::new();
    near.read_to_string(&mut answer).await.unwrap();
    answer
}

/// Posts a modern request by hand, and gives the whole response.
async fn post(headers: &str, method: &str, mut params: Value) -> String {
    add_envelope(&mut params);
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
    );
    let answer = send_line(line).await;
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
        format!("{start}{}{}}}}}", "[".repeat(600), "]".repeat(600)),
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

/// A tree with this many levels, which passes through its types and through any JSON.
fn grow(levels: usize) -> awkward::Echo {
    let any = (0..9).fold(json!(1), |inner, _| Value::Array(vec![inner]));
    let tree = (11..levels).fold(convert(json!({ "any": any })), |inner, _| awkward::Tree {
        branch: Some(awkward::TreeBranch::Tree(Box::new(inner))),
        ..Default::default()
    });
    awkward::Echo {
        tree: Some(tree),
        ..Default::default()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_value_with_512_levels_travels() {
    for session in connect_each_way(&build().0).await {
        let client = awkward::Client2::new(&session);
        for levels in [124, 125, 126, 127, 128, 512] {
            let echoed = client.echo(grow(levels)).await.unwrap();
            assert!(echoed.tree == grow(levels).tree);
        }
    }
}

#[tokio::test]
async fn what_serde_json_cannot_hold_is_refused_by_both_sides() {
    let first = json!({ "$serde_json::private::RawValue": "1" });
    let second = json!({ "#": 0, "$serde_json::private::RawValue": "1" });
    let cause = "$serde_json::private::RawValue is a key that serde_json reserves";
    let session = connect_each_way(&build().0).await.remove(0);
    for (mut params, cause) in [
        (json!({ "arguments": first }), cause),
        (json!({ "arguments": second }), cause),
        (json!({ "_meta": { "a": first } }), cause),
        (json!(grow(513)), "more than 512 levels deep"),
    ] {
        params["name"] = json!("a");
        let refused = session.request::<Value>("tools/call", &params).await;
        assert!(
            matches!(&refused, Err(ClientError::InvalidParams { issue, .. }) if issue.to_string().ends_with(cause)),
            "{refused:?}"
        );
        add_envelope(&mut params);
        let line = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let headers = "Mcp-Method: tools/call\r\nMcp-Name: a";
        for answer in [
            send_line(line.to_string()).await,
            post(headers, "tools/call", params).await,
        ] {
            assert!(
                answer.contains("-32602") && answer.contains(cause),
                "{answer}"
            );
        }
    }
    let body = format!(r#"{{"jsonrpc":"2.0","id":ID,"result":{{"any":{first}}}}}"#);
    let client = connect_to_mock(200, "application/json", body).await;
    let refused = client.echo(Default::default()).await.unwrap_err();
    assert!(refused.to_string().ends_with(cause), "{refused}");
}

#[tokio::test]
async fn pages_follow_their_cursors_but_not_in_a_circle() {
    for session in connect_each_way(&build().0).await {
        let list = async |last| -> Vec<_> {
            let pages = awkward::Client2::new(&session).list_pages(awkward::Cursor::new(last));
            pages
                .map(|page| page.ok().map(|page| page.count))
                .collect()
                .await
        };
        assert_eq!(list(2).await, [Some(0), Some(1), Some(2)]);
        assert_eq!(
            list(9).await,
            [Some(0), Some(1), Some(2), Some(3), Some(0), None]
        );
    }
}

#[tokio::test]
async fn slow_calls_hold_up_no_other() {
    let (server, mut events) = build();
    for session in connect_each_way(&server).await {
        let client = awkward::Client2::new(&session);
        for _ in 0..40 {
            let client = client.clone();
            tokio::spawn(async move { client.echo(convert(json!({ "any": "wait" }))).await });
            assert_eq!(events.recv().await.unwrap(), "waiting");
        }
        client.echo(Default::default()).await.unwrap();
    }
}

#[tokio::test]
async fn a_panic_in_get_tool_is_an_internal_error() {
    // The second name is in Base64, so it is rmcp that looks the tool up.
    for name in ["broken", "=?base64?YnJva2Vu?="] {
        let headers = format!("Mcp-Method: tools/call\r\nMcp-Name: {name}");
        let response = post(&headers, "tools/call", json!({ "name": "broken" })).await;
        assert!(
            response.contains(r#""message":"Internal error""#) && !response.contains("password"),
            "{response}"
        );
    }
}

#[tokio::test]
async fn a_transport_error_gives_its_cause_and_no_type_name() {
    let client = connect_to_mock(400, "text/plain", "No".to_owned()).await;
    assert_eq!(
        client.new_2().await.unwrap_err().to_string(),
        "the request failed: unexpected server response: HTTP 400 Bad Request: No"
    );
}
