//! A server: the author's own `ServerHandler`, with extensions around it.

mod budget;
mod context;
mod core_methods;
mod errors;
mod http;
mod notifications;
mod plugin;
mod stages;
mod standalone;
mod subscriptions;
mod tap;

pub use context::{Caller, Context};
pub use errors::{Error, not_implemented};
pub use http::HttpService;
pub use notifications::Sender;
pub use plugin::Binding;
pub use stages::Next;

use super::lines::tap_lines;
use super::{Extension, Fields, Object};
use budget::Budget;
use futures::FutureExt;
use futures::future::BoxFuture;
use plugin::Plugin;
use rmcp::model::{SubscriptionFilter, Tool};
use rmcp::service::{DynService, ServerInitializeError};
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use std::sync::{Arc, Mutex, Weak};
use tap::{Connection, LegacySession};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;

/// What a server keeps at most. A verified [`Caller`] may take only a share, so that it leaves room for the others.
#[derive(Clone, Debug)]
pub struct Limits {
    /// How many subscriptions may be open. Default: 1,024.
    pub subscriptions: usize,
    /// How many of them one caller may have. Default: a quarter.
    pub subscriptions_per_caller: Option<usize>,
    /// How many legacy sessions may be open, of which one caller may have a quarter. Default: 1,000.
    pub sessions: usize,
    /// About how much memory open HTTP requests may take, and also how much waiting
    /// notifications may. One caller may take a quarter of each. Default: 512 MiB.
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            subscriptions: 1024,
            subscriptions_per_caller: None,
            sessions: 1000,
            bytes: 512 << 20,
        }
    }
}

/// What the stages need of the author's `ServerHandler`.
trait App: DynService<RoleServer> {
    fn find_tool(&self, name: &str) -> Option<Tool>;
    fn serves_filter(&self, filter: &SubscriptionFilter) -> bool;
}

impl<H: ServerHandler> App for H {
    fn find_tool(&self, name: &str) -> Option<Tool> {
        self.get_tool(name)
    }

    fn serves_filter(&self, filter: &SubscriptionFilter) -> bool {
        self.accepted_subscription_filter(filter).is_some()
    }
}

type Around = Box<dyn Fn(Context, Next) -> BoxFuture<'static, Result<Value, Error>> + Send + Sync>;
type Reporter = Box<dyn Fn(&str, &Error) + Send + Sync>;

/// Builds a [`Server`].
#[must_use]
pub struct Extended {
    app: Box<dyn App>,
    plugins: Vec<Plugin>,
    arounds: Vec<Around>,
    limits: Limits,
    report: Reporter,
}

impl Extended {
    /// Starts from the handler of the core's methods, which serves every connection.
    pub fn new(app: impl ServerHandler) -> Self {
        Self {
            app: Box::new(app),
            plugins: Vec::new(),
            arounds: Vec::new(),
            limits: Limits::default(),
            report: Box::new(|method, error| eprintln!("{method} failed: {error}")),
        }
    }

    /// Mounts what a generated module's `extension` gives.
    pub fn with<H, S>(mut self, binding: Binding<H, S>) -> Self {
        self.plugins.push(binding.plugin);
        self
    }

    /// Wraps each request once it is negotiated and its params are checked. The first to be added is
    /// the outermost. It gives the result as JSON, which is then checked like a handler's.
    pub fn around<F>(mut self, around: impl Fn(Context, Next) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Value, Error>> + Send + 'static,
    {
        self.arounds
            .push(Box::new(move |context, next| around(context, next).boxed()));
        self
    }

    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Is told the method and the error, of each error and panic that is kept from the client.
    /// By default they are printed to stderr.
    pub fn on_error(self, report: impl Fn(&str, &Error) + Send + Sync + 'static) -> Self {
        Self {
            report: Box::new(report),
            ..self
        }
    }

    /// Fails if the extensions cannot be mounted together, if one that they require is missing,
    /// or if their settings are malformed.
    pub fn build(self) -> Result<Server, Error> {
        let Self {
            app,
            plugins,
            arounds,
            limits,
            report,
        } = self;
        for (index, plugin) in plugins.iter().enumerate() {
            let extension = plugin.extension;
            let refuse = |cause: String| format!("cannot mount {:?}: {cause}", extension.id);
            plugin.check_settings().map_err(refuse)?;
            for earlier in &plugins[..index] {
                check_pair(extension, earlier.extension).map_err(refuse)?;
            }
            let is_missing = |id| plugins.iter().all(|each| each.extension.id != id);
            if let Some(required) = extension.requires.iter().find(|each| is_missing(each.id)) {
                return Err(refuse(format!(
                    "it requires {:?}, which is not mounted",
                    required.id
                ))
                .into());
            }
        }
        Ok(Server(Arc::new(Shared {
            app,
            plugins,
            arounds,
            report,
            requests: Budget::new("bytes of open requests", limits.bytes, None),
            backlogs: Budget::new("bytes of waiting notifications", limits.bytes, None),
            subscriptions: Budget::new(
                "subscriptions",
                limits.subscriptions,
                limits.subscriptions_per_caller,
            ),
            sessions: Budget::new("sessions", limits.sessions, None),
            legacy_sessions: Mutex::default(),
            closing: watch::Sender::new(false),
        })))
    }
}

fn check_pair(one: &Extension, other: &Extension) -> Result<(), String> {
    if one.id == other.id {
        return Err("it is mounted already".to_owned());
    }
    let check = |own: Option<&Fields>, others: Option<&Fields>, place: &str| {
        let shared = own
            .zip(others)
            .and_then(|(own, others)| own.names.iter().find(|name| others.names.contains(name)));
        shared.map_or(Ok(()), |name| {
            Err(format!("{:?} adds {name:?} to {place} too", other.id))
        })
    };
    check(one.filter.as_ref(), other.filter.as_ref(), "the filter")?;
    one.additions.iter().try_for_each(|each| {
        check(
            each.params.as_ref(),
            other.find_added_params(each.method),
            each.method,
        )
    })
}

struct Shared {
    app: Box<dyn App>,
    plugins: Vec<Plugin>,
    arounds: Vec<Around>,
    report: Reporter,
    requests: Arc<Budget>,
    backlogs: Arc<Budget>,
    subscriptions: Arc<Budget>,
    sessions: Arc<Budget>,
    legacy_sessions: Mutex<Vec<Weak<LegacySession>>>,
    closing: watch::Sender<bool>,
}

/// A server with extensions. It is cheap to clone.
#[derive(Clone)]
pub struct Server(Arc<Shared>);

impl Server {
    /// Serves one client on stdin and stdout, until it leaves.
    pub async fn serve_stdio(&self) -> Result<(), Error> {
        let (stdin, stdout) = rmcp::transport::stdio();
        self.serve(stdin, stdout).await
    }

    /// Serves one client that sends and reads a message on each line, until it leaves.
    pub async fn serve(
        &self,
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Result<(), Error> {
        let connection = Connection::new(self.clone());
        let (server, session) = (self.clone(), connection.session.clone());
        let reader = tap_lines(reader, move |line| server.tap_line(line, &session));
        match connection.serve((reader, writer)).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Ends each subscription once it has been sent what was published.
    /// Call it before a graceful shutdown, which would otherwise wait for them.
    pub fn close(&self) {
        self.0.closing.send_replace(true);
    }

    fn find_plugin(&self, extension: &Extension) -> Option<usize> {
        self.0
            .plugins
            .iter()
            .position(|plugin| plugin.extension.id == extension.id)
    }

    fn defines(&self, method: &str) -> bool {
        self.0
            .plugins
            .iter()
            .any(|plugin| plugin.extension.find_method(method).is_some())
    }

    fn streams(&self, method: &str) -> bool {
        (self.0.plugins.iter())
            .filter_map(|plugin| plugin.extension.find_method(method))
            .any(|method| !method.streams.is_empty())
    }

    fn hears(&self, method: &str) -> bool {
        self.0
            .plugins
            .iter()
            .any(|plugin| plugin.extension.find_heard(method).is_some())
    }
}

/// A message without params has empty ones.
fn fill_params(params: Option<Value>) -> Value {
    params
        .filter(|params| !params.is_null())
        .unwrap_or_else(|| Object::new().into())
}
