//! rmcp's HTTP client has read a JSON response before anyone else can. So a generated client's requests are posted here.

use super::super::{BASE64_MARKS, lock};
use super::router::{Exchange, Router, Source};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use http::{HeaderName, HeaderValue, StatusCode, header};
use rmcp::model::{
    ClientJsonRpcMessage, GetExtensions, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::streamable_http_client::{
    AuthRequiredError, HttpStatusError, InsufficientScopeError, SseError, StreamableHttpClient,
    StreamableHttpError, StreamableHttpPostResponse, StreamableHttpResponseLimits,
};
use sse_stream::{Sse, SseStream};
use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;
type Failure = StreamableHttpError<reqwest::Error>;

#[derive(Clone)]
pub(super) struct HttpClient {
    pub inner: reqwest::Client,
    pub router: Arc<Router>,
}

impl HttpClient {
    fn tap(&self, events: Events, source: Source) -> Events {
        let router = self.router.clone();
        let route = move |mut event: Sse| {
            let (router, source) = (router.clone(), source.clone());
            async move {
                if let Source::Response(Some(exchange)) = &source {
                    if let Some(inbox) = &exchange.inbox {
                        inbox.wait_for_room().await;
                    }
                    if event.id.is_some() {
                        lock(&exchange.last_event).clone_from(&event.id);
                    }
                }
                if let Some(text) = event
                    .data
                    .as_ref()
                    .and_then(|data| router.route(data.as_bytes(), &source))
                {
                    // An event without data still tells rmcp where to resume.
                    event.data = Some(text).filter(|text| !text.is_empty());
                }
                Ok(event)
            }
        };
        events.and_then(route).boxed()
    }

    async fn read_response(
        &self,
        mut response: reqwest::Response,
        (id, exchange): (&RequestId, &Arc<Exchange>),
        has_session: bool,
        limits: StreamableHttpResponseLimits,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        let read = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let (status, session, retry_after) = (
            response.status(),
            read("mcp-session-id"),
            read("retry-after"),
        );
        match (status, read("www-authenticate")) {
            (StatusCode::UNAUTHORIZED, Some(challenge)) => {
                return Err(Failure::AuthRequired(AuthRequiredError::new(challenge)));
            }
            (StatusCode::FORBIDDEN, Some(challenge)) => {
                return Err(Failure::InsufficientScope(InsufficientScopeError::new(
                    challenge, None,
                )));
            }
            (StatusCode::NOT_FOUND, _) if has_session => return Err(Failure::SessionExpired),
            _ => {}
        }
        if status.is_success()
            && read("content-type")
                .is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"))
        {
            let events = read_events(response, limits.max_sse_event_size);
            return Ok(StreamableHttpPostResponse::Sse(
                self.tap(events, Source::Response(Some(exchange.clone()))),
                session,
            ));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend(chunk);
            if body.len() > limits.max_json_response_size {
                return Err(Failure::ResponseBodyTooLarge {
                    max_size: limits.max_json_response_size,
                });
            }
        }
        let body = self
            .router
            .route(&body, &Source::Response(None))
            .map_or(body, String::into_bytes);
        // No other answer can come, so one with another id is a failure. An error may have none.
        match serde_json::from_slice::<ServerJsonRpcMessage>(&body) {
            Ok(JsonRpcMessage::Error(refusal))
                if refusal.id.as_ref().is_none_or(|own| own == id) =>
            {
                exchange.is_answered.store(true, Ordering::Relaxed);
                Ok(StreamableHttpPostResponse::Json(
                    JsonRpcMessage::error(refusal.error, Some(id.clone())),
                    session,
                ))
            }
            Ok(JsonRpcMessage::Response(answer)) if status.is_success() && answer.id == *id => Ok(
                StreamableHttpPostResponse::Json(JsonRpcMessage::Response(answer), session),
            ),
            _ if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() => {
                Err(HttpStatusError::new(status.as_u16(), retry_after).into())
            }
            _ => Err(Failure::UnexpectedServerResponse(
                format!("HTTP {status}: {:.500}", String::from_utf8_lossy(&body)).into(),
            )),
        }
    }
}

/// Fails once an event has more than `limit` bytes.
fn read_events(response: reqwest::Response, limit: usize) -> Events {
    let (mut size, mut is_line_empty) = (0, true);
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(io::Error::other)?;
        for &byte in chunk.iter().filter(|byte| **byte != b'\r') {
            size = if byte == b'\n' && is_line_empty {
                0
            } else {
                size + 1
            };
            is_line_empty = byte == b'\n';
            if size > limit {
                return Err(io::Error::other(format!(
                    "an event has more than {limit} bytes"
                )));
            }
        }
        Ok(chunk)
    });
    SseStream::from_bytes_stream(chunks).boxed()
}

/// Writes a name in Base64 unless a header can hold it as it is.
fn encode_name(name: &str) -> String {
    let (start, end) = BASE64_MARKS;
    let is_plain = name.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && name.trim() == name
        && !name.starts_with(start);
    if is_plain {
        name.to_owned()
    } else {
        format!("{start}{}{end}", BASE64_STANDARD.encode(name))
    }
}

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        self.post_message_with_response_limits(
            uri,
            message,
            session,
            token,
            headers,
            Default::default(),
        )
        .await
    }

    async fn post_message_with_response_limits(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
        limits: StreamableHttpResponseLimits,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        let exchange = match &message {
            JsonRpcMessage::Request(sent) => {
                Some(&sent.id).zip(sent.request.extensions().get::<Arc<Exchange>>())
            }
            _ => None,
        };
        let Some((id, exchange)) = exchange else {
            return Ok(
                match self
                    .inner
                    .post_message_with_response_limits(
                        uri, message, session, token, headers, limits,
                    )
                    .await?
                {
                    StreamableHttpPostResponse::Sse(events, session) => {
                        StreamableHttpPostResponse::Sse(
                            self.tap(events, Source::Response(None)),
                            session,
                        )
                    }
                    other => other,
                },
            );
        };
        let mut request = self
            .inner
            .post(&*uri)
            .header(header::ACCEPT, "text/event-stream, application/json");
        if let Some(name) = exchange
            .name
            .as_deref()
            .filter(|_| !headers.contains_key(&HeaderName::from_static("mcp-name")))
        {
            request = request.header("mcp-name", encode_name(name));
        }
        if let Some(session) = &session {
            request = request.header("mcp-session-id", &**session);
        }
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        let response = request
            .headers(headers.into_iter().collect())
            .json(&message)
            .send()
            .await?;
        self.read_response(response, (id, exchange), session.is_some(), limits)
            .await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), Failure> {
        self.inner
            .delete_session(uri, session, token, headers)
            .await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Events, Failure> {
        let limit = StreamableHttpResponseLimits::default().max_sse_event_size;
        self.get_stream_with_max_sse_event_size(uri, session, last_event, token, headers, limit)
            .await
    }

    async fn get_stream_with_max_sse_event_size(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
        limit: usize,
    ) -> Result<Events, Failure> {
        let resumed = (last_event.as_deref()).and_then(|event| self.router.find_resumed(event));
        let events = self
            .inner
            .get_stream_with_max_sse_event_size(uri, session, last_event, token, headers, limit)
            .await
            .inspect_err(|_| resumed.iter().for_each(|own| own.lost.notify_one()))?;
        let source = resumed.map_or(Source::Standalone, |own| Source::Response(Some(own)));
        Ok(self.tap(events, source))
    }
}
