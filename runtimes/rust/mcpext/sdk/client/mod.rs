//! A client: the author's own `ClientHandler`, with extensions declared.

mod calls;
mod errors;
mod feeds;
mod http;
mod router;

pub use calls::Pages;
pub use errors::ClientError;
pub use feeds::{Feed, Subscription};

use super::extension::describe_revision;
use super::lines::tap_lines;
use super::{Error, Extension, MODERN, Object, start};
use futures::future::{OptionFuture, join_all};
use rmcp::model::{
    ClientResult, InitializeRequestParams, ProtocolVersion, ServerNotification, ServerRequest,
};
use rmcp::service::{
    ClientLifecycleMode, DynService, NotificationContext, RequestContext, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use rmcp::{ClientHandler, ErrorData, Peer, RoleClient};
use router::{Router, Source, Tapped, Turn};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::Command;

/// An extension with a client's settings. A generated module's `declare` makes it.
#[derive(Clone)]
pub struct Declaration {
    extension: &'static Extension,
    settings: Result<Value, String>,
}

impl Declaration {
    #[doc(hidden)]
    pub fn new(extension: &'static Extension, settings: &impl Serialize) -> Self {
        Self {
            extension,
            settings: extension.complete_settings(&extension.client_settings, settings),
        }
    }
}

/// Adds an extension and all that it requires, with empty settings where they have none yet.
fn add_required(declared: &mut Vec<Declaration>, extension: &'static Extension) {
    if declared
        .iter()
        .all(|each| each.extension.id != extension.id)
    {
        declared.push(Declaration::new(extension, &()));
    }
    extension
        .requires
        .iter()
        .for_each(|required| add_required(declared, required));
}

fn declare<'a>(
    capabilities: &mut Value,
    is_legacy: bool,
    declared: impl IntoIterator<Item = &'a Declaration>,
) -> Result<(), String> {
    for Declaration {
        extension,
        settings,
    } in declared
    {
        extension.place(capabilities, is_legacy, settings.as_ref()?);
    }
    Ok(())
}

/// The author's `ClientHandler`. With the bare box in its place, the compiler cannot tell that a connecting future is `Send`.
struct Handler(Box<dyn DynService<RoleClient>>);

impl rmcp::Service<RoleClient> for Handler {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        DynService::handle_request(&*self.0, request, context).await
    }

    async fn handle_notification(
        &self,
        notification: ServerNotification,
        mut context: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        let turn = OptionFuture::from(context.extensions.remove::<Turn>()).await;
        let mut work = DynService::handle_notification(&*self.0, notification, context);
        let ended = start(&mut work);
        drop(turn);
        match ended {
            Some(ended) => ended,
            None => work.await,
        }
    }

    fn get_info(&self) -> InitializeRequestParams {
        DynService::get_info(&*self.0)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        DynService::supported_protocol_versions(&*self.0)
    }
}

/// Connects a client that declares extensions, and those that they require.
#[must_use]
pub struct Connector {
    handler: Handler,
    declared: Vec<Declaration>,
    lifecycle: ClientLifecycleMode,
    http: reqwest::ClientBuilder,
}

impl Connector {
    /// The handler has the client's name and capabilities, and answers the server's questions. `()` is one.
    pub fn new(handler: impl ClientHandler) -> Self {
        Self {
            handler: Handler(Box::new(handler)),
            declared: Vec::new(),
            lifecycle: ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
                legacy_version: None,
            },
            // A redirect would take the client's own headers to another server.
            http: reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()),
        }
    }

    pub fn with(mut self, declaration: Declaration) -> Self {
        self.declared.push(declaration);
        self
    }

    /// By default the connection is modern, or legacy if the server is.
    pub fn lifecycle(self, lifecycle: ClientLifecycleMode) -> Self {
        Self { lifecycle, ..self }
    }

    /// Changes the HTTP client, as for a proxy or a certificate.
    pub fn http_client(
        self,
        change: impl FnOnce(reqwest::ClientBuilder) -> reqwest::ClientBuilder,
    ) -> Self {
        Self {
            http: change(self.http),
            ..self
        }
    }

    /// Connects with no limit on open calls. Under rmcp's own limit, 16 slow calls would hold up all others.
    pub async fn connect_http(self, url: &str) -> Result<Session, Error> {
        let config = StreamableHttpClientTransportConfig::with_uri(url);
        self.connect_http_with(config.max_concurrent_requests(usize::MAX))
            .await
    }

    /// Connects with rmcp's own configuration, such as a token and other headers.
    pub async fn connect_http_with(
        mut self,
        config: StreamableHttpClientTransportConfig,
    ) -> Result<Session, Error> {
        let router = Arc::<Router>::default();
        let client = http::HttpClient {
            inner: std::mem::take(&mut self.http).build()?,
            router: router.clone(),
        };
        self.open(
            StreamableHttpClientTransport::with_client(client, config),
            router,
        )
        .await
    }

    /// Starts a server, and connects to its stdin and stdout. It is killed if it outlasts the session by five seconds.
    pub async fn spawn(self, command: impl Into<Command>) -> Result<Session, Error> {
        let mut child = command
            .into()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (reader, writer) = child
            .stdout
            .take()
            .zip(child.stdin.take())
            .ok_or("the server has no pipes")?;
        let session = self.connect(reader, writer).await?;
        let mut closed = session.0.router.closed.subscribe();
        tokio::spawn(async move {
            _ = closed.wait_for(|is_closed| *is_closed).await;
            _ = tokio::time::timeout(Duration::from_secs(5), child.wait()).await;
        });
        Ok(session)
    }

    /// Connects to a server that reads and sends a message on each line.
    pub async fn connect(
        self,
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Result<Session, Error> {
        let router = Arc::<Router>::default();
        let tap = router.clone();
        let reader = tap_lines(reader, move |line| {
            if let Some(text) = tap.route(line, &Source::Shared) {
                *line = if text.is_empty() {
                    Vec::new()
                } else {
                    (text + "\n").into_bytes()
                };
            }
        });
        self.open(AsyncRwTransport::new(reader, writer), router)
            .await
    }

    async fn open(
        self,
        inner: impl Transport<RoleClient> + 'static,
        router: Arc<Router>,
    ) -> Result<Session, Error> {
        let Self {
            handler,
            mut declared,
            lifecycle,
            ..
        } = self;
        declared
            .clone()
            .iter()
            .for_each(|each| add_required(&mut declared, each.extension));
        declare(&mut json!({}), false, &declared)?;
        let own_capabilities = json!(handler.0.get_info().capabilities);
        let transport = Tapped {
            inner,
            router: router.clone(),
            declared: declared.clone(),
            turns: Arc::default(),
        };
        let running = serve_client_with_lifecycle(handler, transport, lifecycle).await?;
        let info = running
            .peer_info()
            .ok_or("the server has not said what it is")?;
        let (version, capabilities) = (info.protocol_version.to_string(), json!(info.capabilities));
        Ok(Session(
            Arc::new(Open {
                running,
                router,
                declared,
                own_capabilities,
                capabilities,
                version,
            }),
            Arc::default(),
        ))
    }
}

struct Open {
    running: RunningService<RoleClient, Handler>,
    router: Arc<Router>,
    declared: Vec<Declaration>,
    /// The handler's capabilities, without the extensions.
    own_capabilities: Value,
    /// The server's capabilities, unchecked.
    capabilities: Value,
    version: String,
}

/// A connection to a server, for each generated module's `Client`. It is cheap to clone, and closes with its last clone.
#[derive(Clone)]
pub struct Session(Arc<Open>, Arc<Object>);

impl Session {
    /// rmcp's own client. Its calls declare only the extensions that add no result kind to their method.
    pub fn peer(&self) -> &Peer<RoleClient> {
        self.0.running.peer()
    }

    /// Gives the same session, which adds these keys to the `_meta` of each generated client's message.
    #[must_use]
    pub fn with_meta(&self, meta: Object) -> Self {
        Self(self.0.clone(), meta.into())
    }

    /// Whether the connection opened with `initialize`.
    pub fn is_legacy(&self) -> bool {
        *self.0.version < *MODERN
    }

    /// Cancels each call, stream and subscription, and waits until the connection has closed.
    pub async fn close(&self) {
        let open = self.0.router.start_closing();
        join_all(open.into_iter().map(|id| self.cancel(id))).await;
        self.0.running.cancellation_token().cancel();
        _ = self
            .0
            .router
            .closed
            .subscribe()
            .wait_for(|is_closed| *is_closed)
            .await;
    }

    /// Gives the server's settings, or why the extension cannot be used.
    fn find_settings(&self, extension: &Extension) -> Result<&Value, String> {
        let refuse = |cause: &str| format!("cannot use {:?}: {cause}", extension.id);
        if extension.find_capability(self.is_legacy()).is_none() {
            return Err(refuse(&format!(
                "it needs revision {MODERN} of the protocol, and the connection uses an earlier one"
            )));
        }
        let settings = extension.find_settings(&self.0.capabilities, self.is_legacy());
        let settings = settings.ok_or_else(|| refuse("the server does not advertise it"))?;
        if extension.has_other_revision(&extension.server_settings, settings) {
            let own = extension
                .revision
                .map_or(json!({}), |revision| json!({ "revision": revision }));
            return Err(refuse(&format!(
                "the server has {}, and the client has {}",
                describe_revision(settings),
                describe_revision(&own)
            )));
        }
        let read = extension.read_peer_settings::<Value>(&extension.server_settings, settings);
        read.map(|_| settings)
            .map_err(|issue| refuse(&format!("the server's settings are malformed: {issue}")))
    }

    #[doc(hidden)]
    pub fn read_server_settings<T: DeserializeOwned + Send, E>(
        &self,
        extension: &Extension,
    ) -> Result<T, ClientError<E>> {
        let settings = self
            .find_settings(extension)
            .map_err(ClientError::Unsupported)?;
        let read = extension.read_peer_settings(&extension.server_settings, settings);
        read.map_err(|issue| ClientError::Malformed {
            method: "server/discover".to_owned(),
            issue,
        })
    }
}
