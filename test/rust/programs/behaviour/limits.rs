//! What a server keeps at most, in all and for each caller.

use super::*;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;

async fn connect_as(name: &str, url: &str, is_legacy: bool) -> Result<Session, Error> {
    let mut connector = Connector::new(()).with(awkward::declare());
    if is_legacy {
        connector = connector.lifecycle(ClientLifecycleMode::Initialize);
    }
    let config = StreamableHttpClientTransportConfig::with_uri(url).auth_header(name);
    connector.connect_http_with(config).await
}

/// Tries until the server has noticed what the test has given back.
async fn retry<T, E>(attempt: impl AsyncFn() -> Result<T, E>) -> T {
    for _ in 0..500 {
        match attempt().await {
            Ok(done) => return done,
            Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
    panic!("the server never had room again");
}

#[tokio::test]
async fn sessions_are_limited_and_given_back() {
    let server = build_with(Limits {
        sessions: 4,
        ..Limits::default()
    })
    .0;
    let url = format!("http://{}/mcp", serve_http(&server).await);
    let refusal = async |name| {
        connect_as(name, &url, true)
            .await
            .err()
            .unwrap()
            .to_string()
    };
    let ada = connect_as("ada", &url, true).await.unwrap();
    assert!(
        refusal("ada")
            .await
            .contains("The caller has its limit of 1 sessions")
    );
    let mut others = Vec::new();
    for name in ["bo", "cy", "di"] {
        others.push(connect_as(name, &url, true).await.unwrap());
    }
    assert!(
        refusal("ed")
            .await
            .contains("The server has its limit of 4 sessions")
    );
    connect_as("ed", &url, false).await.unwrap();
    ada.close().await;
    retry(async || connect_as("ed", &url, true).await).await;
}

#[tokio::test]
async fn open_requests_are_limited_in_bytes_and_given_back() {
    for is_legacy in [false, true] {
        let server = build_with(Limits {
            bytes: 4 << 20,
            ..Limits::default()
        })
        .0;
        let url = format!("http://{}/mcp", serve_http(&server).await);
        let connect =
            async |name| awkward::Client2::new(&connect_as(name, &url, is_legacy).await.unwrap());
        let (ada, bo) = (connect("ada").await, connect("bo").await);
        // Each weighs more than half of a caller's share.
        let text = "a".repeat(150_000);
        let large = || convert(json!({ "any": text }));
        for _ in 0..10 {
            retry(async || ada.echo(large()).await).await;
        }
        let mut open = retry(async || {
            let mut open = ada.type_stream(convert(json!({ "count": -1, "more": text })));
            open.next().await.unwrap().map(|_| open)
        })
        .await;
        let refused = ada.echo(large()).await;
        assert!(
            matches!(&refused, Err(ClientError::Server(error)) if error.data == Some(json!({ "reason": "limit" }))),
            "{refused:?}"
        );
        bo.echo(large()).await.unwrap();
        assert!(futures::poll!(open.next()).is_pending());
        drop(open);
        retry(async || ada.echo(large()).await).await;
    }
}

#[tokio::test]
async fn waiting_notifications_are_limited_in_bytes_and_given_back() {
    let server = build_with(Limits {
        bytes: 256 << 10,
        ..Limits::default()
    })
    .0;
    for session in &connect_each_way(&server).await[..2] {
        // The server shares this thread, so nothing is sent until the test waits.
        let subscription = listen(session).await;
        (0..5000).for_each(|_| publish(&server));
        let ended = subscription.try_collect::<Vec<_>>().await;
        assert!(
            matches!(&ended, Err(ClientError::Server(error)) if error.data == Some(json!({ "reason": "overflow" }))),
            "{ended:?}"
        );
        let subscription = listen(session).await;
        (0..300).for_each(|_| publish(&server));
        subscription
            .take(300)
            .try_collect::<Vec<_>>()
            .await
            .unwrap();
    }
}
