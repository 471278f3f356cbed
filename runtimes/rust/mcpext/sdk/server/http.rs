//! The tap in front of rmcp's HTTP service.

use super::super::{BASE64_MARKS, MODERN, lock};
use super::budget::{Lease, weigh_json};
use super::errors::catch_panic;
use super::standalone::Reader;
use super::tap::{ALIAS, Connection, Head, LegacySession, disguise_message, insert_alias};
use super::{Caller, Server};
use bytes::{BufMut, Bytes};
use futures::future::BoxFuture;
use http::request::Parts;
use http::{HeaderValue, Method, Request, StatusCode, header};
use http_body::{Body, Frame};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use rmcp::ErrorData;
use rmcp::model::ErrorCode;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt::Display;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::task::Poll;
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};

/// How long a client may take to send a body.
const TRANSFER_TIME: Duration = Duration::from_secs(60);
/// About what an open request takes beside its body.
const REQUEST_BYTES: usize = 48 << 10;
const SESSION_HEADER: &str = "mcp-session-id";

type Response = http::Response<BoxBody<Bytes, Infallible>>;
/// An event for a response's stream, and who waits until it has been taken.
type Event = (Bytes, oneshot::Sender<()>);

/// What the tap hands to the stages with a request. Its body counts against a budget until it has been served.
pub(super) struct Arrival {
    /// In a legacy session rmcp would send a stream's notifications apart from its result, and so out of order.
    pub events: Option<mpsc::Sender<Event>>,
    /// The session that the request has opened.
    pub opened: OnceLock<Weak<LegacySession>>,
    _lease: Lease,
}

/// Serves modern and legacy clients over HTTP, as a `tower` service.
/// A legacy client has a session, so all its requests must reach the same process.
#[derive(Clone)]
pub struct HttpService(Arc<Tap>);

struct Tap {
    server: Server,
    sdk: StreamableHttpService<Connection, LocalSessionManager>,
    sessions: Mutex<HashMap<HeaderValue, Weak<LegacySession>>>,
}

impl Server {
    /// Serves requests whose `Host` is a loopback name, and refuses any that a browser sends with an `Origin`.
    pub fn http_service(&self) -> HttpService {
        self.http_service_with(StreamableHttpServerConfig::default().enforce_origin_validation())
    }

    /// Serves with rmcp's own configuration, such as other hosts and origins.
    pub fn http_service_with(&self, config: StreamableHttpServerConfig) -> HttpService {
        let server = self.clone();
        let sdk = StreamableHttpService::new(
            move || Ok(Connection::new(server.clone())),
            Arc::default(),
            config,
        );
        HttpService(Arc::new(Tap {
            server: self.clone(),
            sdk,
            sessions: Mutex::default(),
        }))
    }
}

impl<B> tower_service::Service<Request<B>> for HttpService
where
    B: Body<Data: Send, Error: Display + Send> + Send + 'static,
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut std::task::Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let tap = self.0.clone();
        Box::pin(async move {
            let (mut parts, body) = request.into_parts();
            if is_modern(&parts) {
                // A modern request belongs to no session, whatever it says.
                parts.headers.remove(SESSION_HEADER);
            }
            if !tap.owns_session(&parts) {
                return Ok(respond(
                    StatusCode::NOT_FOUND,
                    "Not Found: Session not found",
                ));
            }
            if parts.method != Method::POST {
                return Ok(tap.serve_without_body(parts).await);
            }
            Ok(
                match tokio::time::timeout(TRANSFER_TIME, tap.read_body(&parts, body)).await {
                    Ok(Ok((text, lease))) => tap.serve_message(parts, text, lease).await,
                    Ok(Err(refusal)) => *refusal,
                    Err(_) => respond(StatusCode::REQUEST_TIMEOUT, "The body took too long"),
                },
            )
        })
    }
}

impl Tap {
    async fn pass_on(&self, parts: Parts, text: Vec<u8>) -> Response {
        self.sdk
            .handle(Request::from_parts(parts, Full::<Bytes>::from(text)))
            .await
    }

    async fn serve_without_body(&self, mut parts: Parts) -> Response {
        let Some(session) = self.find_session(&parts) else {
            return self.pass_on(parts, Vec::new()).await;
        };
        let is_standalone = parts.method == Method::GET
            && (session.standalone.as_ref()).is_some_and(|stream| stream.prepare(&mut parts));
        let response = self.pass_on(parts, Vec::new()).await;
        let known = Arc::downgrade(&session);
        let reader = (is_standalone && response.status() == StatusCode::OK)
            .then(|| Reader::open(&self.server, session))
            .flatten();
        let note = move |frame: Frame<Bytes>| {
            if let (Some(reader), Some(event)) = (&reader, frame.data_ref()) {
                reader.note(event);
            }
            frame
        };
        response.map(|body| end_with_session(body, known).map_frame(note).boxed())
    }

    fn find_session(&self, parts: &Parts) -> Option<Arc<LegacySession>> {
        let id = parts.headers.get(SESSION_HEADER)?;
        lock(&self.sessions).get(id)?.upgrade()
    }

    /// A session is only for the caller that opened it, and only until it has ended.
    fn owns_session(&self, parts: &Parts) -> bool {
        self.find_session(parts).is_none_or(|session| {
            !session.has_ended()
                && session.caller.as_ref().map(|caller| &caller.id)
                    == parts.extensions.get::<Caller>().map(|caller| &caller.id)
        })
    }

    async fn read_body(
        &self,
        parts: &Parts,
        body: impl Body,
    ) -> Result<(Vec<u8>, Lease), Box<Response>> {
        let refuse = |shortage: ErrorData| {
            let mut response = respond_json(
                StatusCode::TOO_MANY_REQUESTS,
                json!({ "jsonrpc": "2.0", "error": shortage }),
            );
            response
                .headers_mut()
                .insert(header::RETRY_AFTER, HeaderValue::from(1));
            response
        };
        let limit = self.sdk.config.max_request_body_bytes;
        let mut lease = self
            .server
            .0
            .requests
            .take(parts.extensions.get(), REQUEST_BYTES)
            .map_err(refuse)?;
        let (mut text, mut body) = (Vec::new(), pin!(body));
        while let Some(frame) = body.frame().await {
            let frame = frame
                .map_err(|_| respond(StatusCode::BAD_REQUEST, "The body could not be read"))?;
            let Ok(chunk) = frame.into_data() else {
                continue;
            };
            let before = text.len();
            text.put(chunk);
            if text.len() > limit {
                return Err(respond(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    format!("The body has more than {limit} bytes"),
                )
                .into());
            }
            lease.grow(text.len() - before).map_err(refuse)?;
        }
        lease.grow(weigh_json(&text) - text.len()).map_err(refuse)?;
        Ok((text, lease))
    }

    async fn serve_message(&self, mut parts: Parts, mut text: Vec<u8>, lease: Lease) -> Response {
        disguise_message(&mut text);
        let is_modern = is_modern(&parts);
        let has_session = !is_modern && self.sdk.config.legacy_session_mode;
        let Some((method, head)) =
            Head::parse(&text).and_then(|head| Some((head.read_method()?, head)))
        else {
            // rmcp takes a response, and says what is wrong with anything malformed.
            return self.pass_on(parts, text).await;
        };
        let (events, waiting) = (has_session && parts.headers.contains_key(SESSION_HEADER))
            .then(|| mpsc::channel(1))
            .unzip();
        let arrival = Arc::new(Arrival {
            events,
            opened: OnceLock::new(),
            _lease: lease,
        });
        parts.extensions.insert(arrival.clone());
        if head.id.is_none() && self.server.hears(&method) {
            // rmcp checks the request. The handler starts before the client is answered, and so before its next one.
            let response = self.pass_on(parts.clone(), text.clone()).await;
            if response.status() == StatusCode::ACCEPTED {
                let session = self.find_session(&parts);
                self.server.hear(method, head.params, Some(parts), session);
            }
            return response;
        }
        if let Some(at) = head.find_alias_place(&text) {
            // Both checks call the author's `get_tool`.
            let check = async {
                if !is_modern || self.has_plain_headers(&parts, &method, &head) {
                    return Ok(None);
                }
                Ok(Box::pin(self.check_headers(&parts, &text)).await)
            };
            match catch_panic(check).await {
                Ok(None) => {}
                Ok(Some(refusal)) => return refusal,
                Err(panic) => {
                    let error = self.server.to_public_error(&method, panic);
                    let answer = json!({ "jsonrpc": "2.0", "id": head.id, "error": error });
                    return respond_json(StatusCode::OK, answer);
                }
            }
            if let Ok(alias) = HeaderValue::try_from(format!("{ALIAS}{method}")) {
                parts.headers.insert("mcp-method", alias);
            }
            insert_alias(&mut text, at);
        }

        let response = self.pass_on(parts, text).await;
        if let (Some(id), Some(session)) =
            (response.headers().get(SESSION_HEADER), arrival.opened.get())
        {
            let mut sessions = lock(&self.sessions);
            sessions.retain(|_, each| each.strong_count() > 0);
            sessions.insert(id.clone(), session.clone());
        }
        match waiting {
            Some(waiting) if response.status() == StatusCode::OK => {
                let streams = self.server.streams(&method);
                response.map(|body| {
                    merge_events(if streams { forbid_resuming(body) } else { body }, waiting)
                })
            }
            _ => response,
        }
    }

    /// Whether the headers of a modern request agree with its body at a glance, as those of most do.
    fn has_plain_headers(&self, parts: &Parts, method: &str, head: &Head<'_>) -> bool {
        #[derive(Deserialize)]
        struct Named<'a> {
            name: Option<&'a str>,
            uri: Option<&'a str>,
        }
        let has_only = |header, value: &str| {
            parts.headers.get_all(header).iter().eq([value]) && !value.starts_with(BASE64_MARKS.0)
        };
        let read_named = || serde_json::from_str::<Named>(head.params?.get()).ok();
        let has_param_headers = |name| {
            self.server.0.app.find_tool(name).is_some_and(|tool| {
                json!(tool.input_schema)
                    .to_string()
                    .contains("x-mcp-header")
            })
        };
        has_only("mcp-method", method)
            && match method {
                "tools/call" => read_named()
                    .and_then(|named| named.name)
                    .is_some_and(|name| has_only("mcp-name", name) && !has_param_headers(name)),
                "resources/read" => read_named()
                    .and_then(|named| named.uri)
                    .is_some_and(|uri| has_only("mcp-name", uri)),
                _ => self.server.defines(method),
            }
    }

    /// rmcp compares the headers with the body only under a method's real name. So it is
    /// first shown the request as it came, which it checks, and which then reaches no handler.
    async fn check_headers(&self, parts: &Parts, text: &[u8]) -> Option<Response> {
        let mut unmarked = parts.clone();
        unmarked.extensions.clear();
        let (parts, body) = self.pass_on(unmarked, text.to_vec()).await.into_parts();
        if parts.status != StatusCode::BAD_REQUEST {
            return None;
        }
        let Ok(text) = body.collect().await.map(|body| body.to_bytes());
        let is_mismatch = serde_json::from_slice::<Value>(&text)
            .is_ok_and(|refusal| refusal["error"]["code"] == ErrorCode::HEADER_MISMATCH.0);
        is_mismatch.then(|| Response::from_parts(parts, Full::new(text).boxed()))
    }
}

fn is_modern(parts: &Parts) -> bool {
    let version = parts.headers.get("mcp-protocol-version");
    version.is_some_and(|version| version.as_bytes() >= MODERN.as_bytes())
}

/// Each frame of rmcp's body is a whole event, so others can go between them.
fn merge_events(
    mut body: BoxBody<Bytes, Infallible>,
    mut waiting: mpsc::Receiver<Event>,
) -> BoxBody<Bytes, Infallible> {
    let frames = futures::stream::poll_fn(move |task| match waiting.poll_recv(task) {
        Poll::Ready(Some((event, taken))) => {
            // Its sender may have stopped waiting.
            _ = taken.send(());
            Poll::Ready(Some(Ok(Frame::data(event))))
        }
        _ => Pin::new(&mut body).poll_frame(task),
    });
    StreamBody::new(frames).boxed()
}

/// Takes the ids out of the events. rmcp cannot repeat a stream's notifications,
/// so a client that resumed the response would get its result without them.
fn forbid_resuming(body: BoxBody<Bytes, Infallible>) -> BoxBody<Bytes, Infallible> {
    let strip = |event: Bytes| {
        let lines = event.split_inclusive(|byte| *byte == b'\n');
        let kept: Vec<_> = lines.filter(|line| !line.starts_with(b"id:")).collect();
        Bytes::from(kept.concat())
    };
    body.map_frame(move |frame| frame.map_data(strip)).boxed()
}

/// A client that reads again after its session has ended must not wait on a stream that misses notifications.
fn end_with_session(
    body: BoxBody<Bytes, Infallible>,
    session: Weak<LegacySession>,
) -> BoxBody<Bytes, Infallible> {
    let frames = futures::StreamExt::take_while(BodyStream::new(body), move |_| {
        std::future::ready(!session.upgrade().is_some_and(|session| session.has_ended()))
    });
    StreamBody::new(frames).boxed()
}

fn respond(status: StatusCode, text: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(text.into()).boxed());
    *response.status_mut() = status;
    response
}

fn respond_json(status: StatusCode, message: Value) -> Response {
    let mut response = respond(status, message.to_string());
    response.headers_mut().insert(
        header::CONTENT_TYPE,
        HeaderValue::from_static("application/json"),
    );
    response
}
