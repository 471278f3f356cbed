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
