//! Calls that are open when their connection ends.

use super::*;

/// Serves on a runtime of its own, whose end breaks every connection as the end of a process does.
fn serve_apart(
    server: Server,
    address: std::net::SocketAddr,
) -> (tokio::runtime::Runtime, std::net::SocketAddr) {
    let listener = std::net::TcpListener::bind(address).unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.spawn(async move {
        let routes = axum::Router::new().route_service("/mcp", server.http_service());
        axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
    });
    (runtime, address)
}

#[tokio::test]
async fn a_call_fails_when_its_server_dies_or_restarts() {
    let check = async |is_legacy, restarts: bool| {
        let (server, mut events) = build();
        let (runtime, address) = serve_apart(server, ([127, 0, 0, 1], 0).into());
        let mut connector = Connector::new(()).with(awkward::declare());
        if is_legacy {
            connector = connector.lifecycle(ClientLifecycleMode::Initialize);
        }
        let url = format!("http://{address}/mcp");
        let client = awkward::Client2::new(&connector.connect_http(&url).await.unwrap());
        let mut stream = client.type_stream(awkward::Count::new(-1));
        stream.next().await.unwrap().unwrap();
        let caller = client.clone();
        let call =
            tokio::spawn(async move { caller.echo(convert(json!({ "any": "wait" }))).await });
        assert_eq!(events.recv().await.unwrap(), "waiting");
        // The handler may start before the event that makes its response resumable has been sent.
        client.echo(Default::default()).await.unwrap();
        tokio::task::spawn_blocking(|| drop(runtime)).await.unwrap();
        let next = restarts.then(|| serve_apart(build().0, address).0);
        let ended = [
            stream.result().await.map(drop),
            call.await.unwrap().map(drop),
        ];
        if let Some(runtime) = next {
            client.echo(Default::default()).await.unwrap();
            runtime.shutdown_background();
        }
        for ended in ended {
            assert!(matches!(ended, Err(ClientError::Transport(_))), "{ended:?}");
        }
    };
    tokio::join!(
        check(true, false),
        check(true, true),
        check(false, false),
        check(false, true)
    );
}

/// rmcp's server also cancels a handler some seconds after its client has left, so the test reads what the client sends.
#[tokio::test]
async fn closing_or_dropping_a_session_tells_the_server_to_cancel() {
    use tokio::io::AsyncBufReadExt;
    for closes in [true, false] {
        let (writer, sent) = tokio::io::duplex(4096);
        let (mut relay, input) = tokio::io::duplex(4096);
        let (output, reader) = tokio::io::duplex(4096);
        tokio::spawn(async move { build().0.serve(input, output).await });
        let cancellations = tokio::spawn(async move {
            let (mut lines, mut count) = (tokio::io::BufReader::new(sent).lines(), 0);
            while let Some(line) = lines.next_line().await.unwrap() {
                count += line.matches("notifications/cancelled").count();
                relay.write_all((line + "\n").as_bytes()).await.unwrap();
            }
            count
        });
        let session = Connector::new(()).connect(reader, writer).await.unwrap();
        let mut stream = awkward::Client2::new(&session).type_stream(awkward::Count::new(-1));
        stream.next().await.unwrap().unwrap();
        if closes {
            session.close().await;
        }
        drop((session, stream));
        assert_eq!(cancellations.await.unwrap(), 1);
    }
}

#[tokio::test]
async fn closing_cancels_each_open_call() {
    let (server, mut events) = build();
    for session in connect_each_way(&server).await {
        let mut stream = awkward::Client2::new(&session).type_stream(awkward::Count::new(-1));
        stream.next().await.unwrap().unwrap();
        session.close().await;
        assert_eq!(events.recv().await.unwrap(), "cancelled");
        let ended = stream.result().await;
        assert!(matches!(ended, Err(ClientError::Transport(_))), "{ended:?}");
    }
}
