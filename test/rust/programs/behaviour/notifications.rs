//! The notifications that belong to no call.

use super::*;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;

async fn expect_counts(events: &mut mpsc::UnboundedReceiver<String>) {
    for count in 0..500 {
        assert_eq!(events.recv().await.unwrap(), count.to_string());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_servers_handlers_start_in_order() {
    let (server, mut events) = build();
    for session in connect_each_way(&server).await {
        let client = awkward::Client2::new(&session);
        for count in 0..500 {
            client
                .notify_ticked(awkward::Count::new(count))
                .await
                .unwrap();
        }
        expect_counts(&mut events).await;
    }
}

struct Listener(mpsc::UnboundedSender<String>);

impl ClientHandler for Listener {
    async fn on_custom_notification(
        &self,
        notification: rmcp::model::CustomNotification,
        _: rmcp::service::NotificationContext<RoleClient>,
    ) {
        self.0
            .send(notification.params.unwrap()["count"].to_string())
            .unwrap();
        std::future::pending().await
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clients_handler_starts_in_order() {
    let (sender, mut events) = mpsc::unbounded_channel();
    for session in connect_each_way_as(&build().0, || Listener(sender.clone())).await {
        session.request::<Value>("prompts/list", ()).await.unwrap();
        expect_counts(&mut events).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_broadcast_reaches_each_legacy_client_in_order() {
    let server = build().0;
    let mut sessions = connect_each_way(&server).await;
    sessions.extend(connect_each_way(&server).await);
    sessions.retain(Session::is_legacy);
    // Those that have left do not fail it.
    for session in sessions.split_off(2) {
        session.close().await;
    }
    let mut feeds = Vec::new();
    for session in &sessions {
        let client = awkward::Client2::new(session);
        let mut feed = client
            .notifications()
            .map(|sent| json!(sent.unwrap())["count"].clone());
        client
            .echo(convert(json!({ "any": "ring" })))
            .await
            .unwrap();
        assert_eq!(feed.next().await.unwrap(), -1);
        feeds.push(feed);
    }
    for count in 0..100 {
        awkward::broadcast_rang(&server, awkward::Count::new(count))
            .await
            .unwrap();
    }
    for feed in feeds {
        assert_eq!(
            feed.take(100).collect::<Vec<_>>().await,
            Vec::from_iter(0..100)
        );
    }
}

/// A legacy session over HTTP, whose requests are written by hand.
struct RawSession {
    address: std::net::SocketAddr,
    header: String,
}

impl RawSession {
    async fn open(server: &Server) -> Self {
        let mut session = Self {
            address: serve_http(server).await,
            header: String::new(),
        };
        let params = json!({ "protocolVersion": "2025-11-25", "capabilities": { "extensions": { awkward::ID: {} } }, "clientInfo": { "name": "a", "version": "1" } });
        let opening =
            json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
        let (head, _) = session.send("POST", &opening.to_string()).await;
        let mut headers = head.split_inclusive('\n');
        session.header = headers
            .find(|line| line.starts_with("mcp-session-id"))
            .unwrap()
            .to_owned();
        session
            .send(
                "POST",
                r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
            )
            .await;
        session
    }

    /// Gives the response's head, and the connection with its body.
    async fn send(&self, method: &str, body: &str) -> (String, BufReader<TcpStream>) {
        let mut stream = BufReader::new(TcpStream::connect(self.address).await.unwrap());
        let request = format!(
            "{method} /mcp HTTP/1.1\r\nHost: localhost\r\nAccept: application/json, text/event-stream\r\n\
             Content-Type: application/json\r\n{}Content-Length: {}\r\n\r\n{body}",
            self.header,
            body.len()
        );
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut head = String::new();
        while stream.read_line(&mut head).await.unwrap() > 2 {}
        (head, stream)
    }
}

#[tokio::test]
async fn broadcasts_wait_for_the_get_stream_and_come_once() {
    let (server, events) = build();
    let session = RawSession::open(&server).await;
    for counts in [0..40, 40..45, 45..90] {
        for count in counts.clone() {
            awkward::broadcast_rang(&server, awkward::Count::new(count))
                .await
                .unwrap();
        }
        let mut lines = session.send("GET", "").await.1.lines();
        for count in counts {
            let sent: Value = loop {
                let line = lines.next_line().await.unwrap().unwrap();
                if let Some(Ok(sent)) = line.strip_prefix("data:").map(serde_json::from_str) {
                    break sent;
                }
            };
            assert_eq!(sent["params"]["count"], count);
        }
        // The server closes its side once it has seen that the client has left.
        lines.get_mut().shutdown().await.unwrap();
        while let Ok(Some(_)) = lines.next_line().await {}
    }
    assert!(events.is_empty());
}

#[tokio::test]
async fn a_legacy_client_for_which_too_much_waits_loses_its_session() {
    let (server, mut events) = build_with(Limits {
        bytes: 256 << 10,
        ..Limits::default()
    });
    let session = RawSession::open(&server).await;
    for count in 0..5000 {
        awkward::broadcast_rang(&server, awkward::Count::new(count))
            .await
            .unwrap();
    }
    assert!(
        events
            .try_recv()
            .unwrap()
            .contains("too many notifications")
    );
    assert!(events.is_empty());
    assert!(session.send("GET", "").await.0.starts_with("HTTP/1.1 404"));
}

#[tokio::test]
async fn a_legacy_client_that_stops_reading_loses_its_session() {
    let (server, mut events) = build();
    let session = RawSession::open(&server).await;
    let _unread = session.send("GET", "").await;

    let large: awkward::Count = convert(json!({ "count": 1, "more": "a".repeat(100_000) }));
    while events.is_empty() {
        awkward::broadcast_rang(&server, large.clone())
            .await
            .unwrap();
    }
    assert!(events.recv().await.unwrap().contains("stopped reading"));
    awkward::broadcast_rang(&server, large).await.unwrap();
    assert!(events.is_empty());
    assert!(session.send("GET", "").await.0.starts_with("HTTP/1.1 404"));
}

#[tokio::test]
async fn closing_ends_each_subscription_after_what_was_published() {
    let server = build().0;
    let sessions = connect_each_way(&server).await;
    let mut subscriptions = Vec::new();
    for session in sessions.iter().filter(|session| !session.is_legacy()) {
        subscriptions.push(listen(session).await);
    }
    (0..50).for_each(|_| publish(&server));
    server.close();
    for subscription in subscriptions {
        assert_eq!(
            subscription.try_collect::<Vec<_>>().await.unwrap().len(),
            50
        );
    }
    // One that opens later must not hold up the shutdown either.
    assert!(listen(&sessions[0]).await.next().await.is_none());
}

#[tokio::test]
async fn only_a_response_without_a_stream_can_be_resumed() {
    let session = RawSession::open(&build().0).await;
    for (name, has_ids) in [("type", false), ("echo", true)] {
        let method = format!("com.example/awkward.{name}");
        let call =
            json!({ "jsonrpc": "2.0", "id": name, "method": method, "params": { "count": 2 } });
        let (mut body, mut text) = (
            session.send("POST", &call.to_string()).await.1,
            String::new(),
        );
        while !text.ends_with("\r\n0\r\n") {
            assert_ne!(body.read_line(&mut text).await.unwrap(), 0);
        }
        assert!(text.contains(r#""result""#), "{text}");
        assert_eq!(text.contains("\nid:"), has_ids, "{text}");
    }
}
