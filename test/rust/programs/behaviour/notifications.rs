//! The notifications that belong to no call.

use super::*;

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

#[tokio::test]
async fn a_legacy_client_that_stops_reading_loses_its_session() {
    let (server, mut events) = build();
    let address = serve_http(&server).await;
    let send = async |method: &str, session: &str, body: &str| {
        let mut stream = tokio::net::TcpStream::connect(address).await.unwrap();
        let request = format!(
            "{method} /mcp HTTP/1.1\r\nHost: localhost\r\nAccept: application/json, text/event-stream\r\n\
             Content-Type: application/json\r\n{session}Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut head = vec![0; 1024];
        let length = stream.read(&mut head).await.unwrap();
        (
            String::from_utf8_lossy(&head[..length]).into_owned(),
            stream,
        )
    };
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": { "extensions": { awkward::ID: {} } }, "clientInfo": { "name": "a", "version": "1" } });
    let opening = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
    let (head, _) = send("POST", "", &opening.to_string()).await;
    let mut headers = head.split_inclusive('\n');
    let session = headers
        .find(|line| line.starts_with("mcp-session-id"))
        .unwrap();
    send(
        "POST",
        session,
        r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
    )
    .await;
    let _unread = send("GET", session, "").await;

    let large: awkward::Count = convert(json!({ "count": 1, "more": "a".repeat(100_000) }));
    while events.is_empty() {
        awkward::broadcast_rang(&server, large.clone())
            .await
            .unwrap();
    }
    assert!(events.recv().await.unwrap().contains("stopped reading"));
    awkward::broadcast_rang(&server, large).await.unwrap();
    assert!(events.is_empty());
    assert!(send("GET", session, "").await.0.starts_with("HTTP/1.1 404"));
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
