//! The streams of a server that is written on rmcp alone.

use super::*;
use rmcp::model::{CustomNotification, CustomRequest, CustomResult};
use rmcp::{RoleServer, ServiceExt};

/// It sends a request's count back in one notification. It never answers a negative count, and is silent for 0.
#[derive(Clone)]
struct Plain {
    names_request: bool,
}

impl ServerHandler for Plain {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(convert(json!({ "extensions": { awkward::ID: {} } })))
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        let count = request.params.unwrap()["count"].as_i64().unwrap();
        let mut params = json!({ "count": count });
        if self.names_request {
            params["_meta"] = json!({ "io.modelcontextprotocol/subscriptionId": context.id });
        }
        if count != 0 {
            let name = "notifications/com.example/awkward.self";
            let sent = CustomNotification::new(name, Some(params));
            context.peer.send_notification(sent.into()).await.unwrap();
        }
        if count < 0 {
            context.ct.cancelled().await;
        }
        Ok(CustomResult(
            json!({ "resultType": "complete", "content": [], "total": count }),
        ))
    }
}

async fn connect_by_pipe(names_request: bool) -> awkward::Client2 {
    let (near, far) = tokio::io::duplex(1024);
    tokio::spawn(async move {
        Plain { names_request }
            .serve(far)
            .await
            .unwrap()
            .waiting()
            .await
    });
    let (reader, writer) = tokio::io::split(near);
    let connector = Connector::new(()).lifecycle(ClientLifecycleMode::Initialize);
    awkward::Client2::new(&connector.connect(reader, writer).await.unwrap())
}

/// Gives the count of a stream's next notification, or the text of its error.
async fn read_next<E: std::fmt::Display>(
    stream: &mut (impl futures::Stream<Item = Result<awkward::Notification, E>> + Unpin),
) -> String {
    match stream.next().await.unwrap() {
        Ok(sent) => json!(sent)["count"].to_string(),
        Err(error) => error.to_string(),
    }
}

const CONTESTED: &str = "does not say which of several open requests it is for";

#[tokio::test]
async fn a_stream_never_gets_the_notifications_of_a_call_beside_it() {
    let client = connect_by_pipe(false).await;
    client.r#type(awkward::Count::new(1)).await.unwrap();
    let mut stream = client.type_stream(awkward::Count::new(-1));
    assert_eq!(read_next(&mut stream).await, "-1");
    client.r#type(awkward::Count::new(2)).await.unwrap();
    let next = read_next(&mut stream).await;
    assert!(next.ends_with(CONTESTED), "{next}");
}

#[tokio::test]
async fn after_a_dropped_stream_a_notification_must_name_its_request() {
    for (names_request, expected) in [(false, CONTESTED), (true, "-2")] {
        let client = connect_by_pipe(names_request).await;
        let start = |count| client.type_stream(awkward::Count::new(count));
        assert_eq!(read_next(&mut start(-1)).await, "-1");
        let next = read_next(&mut start(-2)).await;
        assert!(next.ends_with(expected), "{next}");
    }
}

#[tokio::test]
async fn a_stream_fails_if_its_result_can_overtake_its_notifications() {
    use rmcp::transport::StreamableHttpService;
    use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
    for names_request in [false, true] {
        let service = StreamableHttpService::<_, LocalSessionManager>::new(
            move || Ok(Plain { names_request }),
            Default::default(),
            Default::default(),
        );
        let session = connect_legacy(axum::Router::new().route_service("/mcp", service)).await;
        let client = awkward::Client2::new(&session);
        // The second sends nothing, which the client cannot tell from having been overtaken.
        for count in [-1, 0] {
            let next = read_next(&mut client.type_stream(awkward::Count::new(count))).await;
            assert!(next.ends_with("the result can overtake it"), "{next}");
        }
        assert_eq!(
            client.r#type(awkward::Count::new(3)).await.unwrap().total,
            3
        );
    }
}

/// Its server ends a call's response at once, and gives the rest to a GET that resumes it.
#[tokio::test]
async fn a_resumed_response_is_the_streams_own() {
    let respond = |body: String| {
        (
            [
                ("content-type", "text/event-stream"),
                ("mcp-session-id", "a"),
            ],
            body,
        )
    };
    let call = std::sync::Arc::new(std::sync::OnceLock::new());
    let known = call.clone();
    let post = async move |request: String| {
        let request: Value = serde_json::from_str(&request).unwrap();
        let (status, body) = match request["method"].as_str().unwrap() {
            "initialize" => {
                let result = json!({ "protocolVersion": "2025-11-25", "capabilities": { "extensions": { awkward::ID: {} } }, "serverInfo": { "name": "a", "version": "1" } });
                (
                    200,
                    format!(
                        "data: {}\n\n",
                        json!({ "jsonrpc": "2.0", "id": request["id"], "result": result })
                    ),
                )
            }
            "com.example/awkward.type" => {
                known.set(request["id"].clone()).unwrap();
                (200, "id: first\nretry: 1\ndata:\n\n".to_owned())
            }
            _ => (202, String::new()),
        };
        (
            axum::http::StatusCode::from_u16(status).unwrap(),
            respond(body),
        )
    };
    let get = async move |headers: axum::http::HeaderMap| {
        if !headers.contains_key("last-event-id") {
            return Err(axum::http::StatusCode::METHOD_NOT_ALLOWED);
        }
        let sent = json!({ "jsonrpc": "2.0", "method": "notifications/com.example/awkward.self", "params": { "count": 7 } });
        let answer =
            json!({ "jsonrpc": "2.0", "id": call.get(), "result": { "content": [], "total": 1 } });
        Ok(respond(format!("data: {sent}\n\ndata: {answer}\n\n")))
    };
    let routes = axum::Router::new().route("/mcp", axum::routing::post(post).get(get));
    let client = awkward::Client2::new(&connect_legacy(routes).await);
    let mut stream = client.type_stream(awkward::Count::new(1));
    assert_eq!(read_next(&mut stream).await, "7");
    assert_eq!(stream.result().await.unwrap().total, 1);
}

async fn connect_legacy(routes: axum::Router) -> Session {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, routes).await });
    let connector = Connector::new(()).lifecycle(ClientLifecycleMode::Initialize);
    connector.connect_http(&url).await.unwrap()
}
