//! rmcp's types drop what extensions add to the core's requests and results. So the method of each
//! request gains a prefix before rmcp reads it, which makes it arrive whole, as a custom request.
//! A request that has not passed the tap reaches no handler.

use super::super::super::Issue;
use super::super::super::text::{disguise, restore};
use super::super::{Object, lock, parse_meta, refuse_answer, remove, start};
use super::budget::{Lease, weigh_json};
use super::context::Origin;
use super::errors::{refuse_method, refuse_params};
use super::http::Arrival;
use super::standalone::Standalone;
use super::{Caller, Context, Server, fill_params};
use futures::FutureExt;
use http::request::Parts;
use rmcp::model::{
    CancelledNotificationParam, ClientNotification, CustomNotification, CustomRequest,
    CustomResult, DiscoverResult, InitializeRequestParams, InitializeResult, Notification,
    NotificationMetaObject, NotificationNoParam, ProgressNotificationParam, ProtocolVersion,
    ServerConfig, Tool,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

pub(super) const ALIAS: &str = "mcpext/";
/// The method that stands for a request whose params cannot be parsed.
const UNREADABLE: &str = "mcpext-unreadable";

/// The outline of a message, borrowed from its text.
#[derive(Deserialize)]
pub(super) struct Head<'a> {
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    #[serde(borrow)]
    pub method: &'a RawValue,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
}

impl<'a> Head<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        // rmcp allows a byte order mark before a line.
        serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)).ok()
    }

    pub fn read_method(&self) -> Option<String> {
        serde_json::from_str(self.method.get()).ok()
    }

    /// Where in its text the prefix goes, unless rmcp must know the message for what it is.
    pub fn find_alias_place(&self, text: &[u8]) -> Option<usize> {
        let is_rmcps = self.id.is_none()
            || matches!(
                &*self.read_method()?,
                "initialize" | "server/discover" | "ping"
            );
        (!is_rmcps).then(|| self.method.get().as_ptr().addr() - text.as_ptr().addr() + 1)
    }
}

pub(super) fn insert_alias(text: &mut Vec<u8>, at: usize) {
    text.splice(at..at, ALIAS.bytes());
}

/// Disguises what rmcp would refuse or misread in a message, for the stages to restore.
/// An answer to a request of the server's passes no stage, so it becomes an error.
pub(super) fn disguise_message(text: &mut Vec<u8>) {
    #[derive(Deserialize)]
    struct Answer {
        id: Value,
        method: Option<IgnoredAny>,
    }
    if let Cow::Owned(disguised) = disguise(text) {
        *text = match serde_json::from_slice(&disguised) {
            Ok(Answer { id, method: None }) => (refuse_answer(id) + "\n").into_bytes(),
            _ => disguised,
        };
    }
}

/// Restores the params of a message, and the `_meta` that rmcp has taken out of them.
fn restore_params(params: &mut Value, meta: &mut Object) -> Result<(), Issue> {
    restore(params)?;
    let mut holder = Value::from_iter([("_meta", std::mem::take(meta))]);
    restore(&mut holder)?;
    *meta = take_meta(&mut holder);
    Ok(())
}

fn take_meta(params: &mut Value) -> Object {
    match remove(params, "_meta") {
        Some(Value::Object(meta)) => meta,
        _ => Object::new(),
    }
}

impl Server {
    /// Starts the handler of a client's notification. rmcp would give each to a task of
    /// its own, and so lose their order, and over modern HTTP it would give them to none.
    pub(super) fn hear(
        &self,
        method: String,
        params: Option<&RawValue>,
        http: Option<Parts>,
        session: Option<Arc<LegacySession>>,
    ) {
        let mut params =
            fill_params(params.and_then(|params| serde_json::from_str(params.get()).ok()));
        if let Err(issue) = restore(&mut params) {
            return (self.0.report)(&method, &refuse_params(&method, issue));
        }
        let meta = take_meta(&mut params);
        let context = Context::new(self, method, Origin::Notification { meta, http }, session);
        let mut work = context.hear(params).boxed();
        if start(&mut work).is_none() {
            tokio::spawn(work);
        }
    }

    /// rmcp would pass over a line that it cannot parse, and its sender would wait for ever.
    pub(super) fn tap_line(&self, line: &mut Vec<u8>, session: &SessionSlot) {
        disguise_message(line);
        let Some(head) = Head::parse(line) else {
            return;
        };
        let parsed = (head.params).map(|params| serde_json::from_str::<Value>(params.get()));
        if let Some(Err(cause)) = parsed {
            let cause = format!("Parse error in the params: {cause}");
            (self.0.report)(
                &head.read_method().unwrap_or_default(),
                &cause.as_str().into(),
            );
            let params = json!({ "cause": cause, "_meta": head.params.and_then(parse_meta).unwrap_or_default() });
            let stand_in = |id| {
                format!(
                    r#"{{"jsonrpc":"2.0","id":{id},"method":"{UNREADABLE}","params":{params}}}"#
                ) + "\n"
            };
            *line = head.id.map(stand_in).unwrap_or_default().into_bytes();
        } else if let Some(at) = head.find_alias_place(line) {
            insert_alias(line, at);
        } else if let (None, Some(method)) = (head.id, head.read_method())
            && self.hears(&method)
        {
            self.hear(method, head.params, None, session.get().cloned());
            line.clear();
        }
    }
}

/// What a legacy client said in `initialize`. It lasts as long as the connection.
pub(super) struct LegacySession {
    pub capabilities: Value,
    pub peer: Peer<RoleServer>,
    pub caller: Option<Caller>,
    /// Over HTTP, the stream for notifications that belong to no request.
    pub standalone: Option<Standalone>,
    _lease: Lease,
}

/// A connection's session, once it has opened with `initialize`.
pub(super) type SessionSlot = Arc<OnceLock<Arc<LegacySession>>>;

/// What rmcp takes for the server's handler. It makes one for each session, and for each modern HTTP request.
pub(super) struct Connection {
    server: Server,
    pub session: SessionSlot,
}

impl Connection {
    pub fn new(server: Server) -> Self {
        Self {
            server,
            session: Arc::default(),
        }
    }

    async fn serve(
        &self,
        method: &str,
        mut params: Value,
        mut sdk: RequestContext<RoleServer>,
    ) -> Result<Value, ErrorData> {
        restore_params(&mut params, &mut sdk.meta).map_err(|issue| self.refuse(method, issue))?;
        Context::new(
            &self.server,
            method.to_owned(),
            Origin::Request(sdk),
            self.session.get().cloned(),
        )
        .serve(params)
        .await
    }

    fn refuse(&self, method: &str, issue: Issue) -> ErrorData {
        (self.server).to_public_error(method, refuse_params(method, issue))
    }

    async fn serve_typed<R: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        sdk: RequestContext<RoleServer>,
    ) -> Result<R, ErrorData> {
        let result = self.serve(method, params, sdk).await?;
        R::deserialize(result).map_err(|error| self.server.to_public_error(method, error.into()))
    }

    fn open_session(
        &self,
        params: &Value,
        sdk: &RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        const MAX_WEIGHT: usize = 1 << 20;
        let http = sdk.extensions.get::<Parts>().map(|parts| &parts.extensions);
        let caller = http.and_then(|http| http.get::<Caller>());
        if weigh_json(params.to_string().as_bytes()) > MAX_WEIGHT {
            return Err(ErrorData::invalid_params(
                "The params of initialize are too large to keep",
                None,
            ));
        }
        let session = Arc::new(LegacySession {
            capabilities: params["capabilities"].clone(),
            peer: sdk.peer.clone(),
            caller: caller.cloned(),
            standalone: http.map(|_| Standalone::default()),
            _lease: self.server.0.sessions.take(caller, 1)?,
        });
        let known = Arc::downgrade(self.session.get_or_init(|| session));
        if let Some(arrival) = http.and_then(|http| http.get::<Arc<Arrival>>()) {
            arrival.opened.get_or_init(|| known.clone());
        }
        let mut sessions = lock(&self.server.0.legacy_sessions);
        sessions.retain(|each| each.strong_count() > 0 && !each.ptr_eq(&known));
        sessions.push(known);
        Ok(())
    }

    async fn pass_on(
        &self,
        notification: ClientNotification,
        mut sdk: NotificationContext<RoleServer>,
    ) {
        let method = notification.method().to_owned();
        let meta = sdk.extensions.get_mut::<NotificationMetaObject>();
        if let Err(issue) = restore_params(&mut Value::Null, meta.unwrap_or(&mut sdk.meta)) {
            return (self.server.0.report)(&method, &issue.into());
        }
        if let Err(error) = self
            .server
            .0
            .app
            .handle_notification(notification, sdk)
            .await
        {
            (self.server.0.report)(&method, &error.into());
        }
    }
}

impl ServerHandler for Connection {
    fn get_info(&self) -> ServerConfig {
        self.server.0.app.get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.server.0.app.supported_protocol_versions()
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.server.0.app.find_tool(name)
    }

    async fn initialize(
        &self,
        params: InitializeRequestParams,
        sdk: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let mut params = json!(params);
        restore(&mut params).map_err(|issue| self.refuse("initialize", issue))?;
        self.open_session(&params, &sdk)?;
        self.serve_typed("initialize", params, sdk).await
    }

    async fn discover(&self, sdk: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        self.serve_typed("server/discover", json!({}), sdk).await
    }

    async fn ping(&self, sdk: RequestContext<RoleServer>) -> Result<(), ErrorData> {
        self.serve("ping", json!({}), sdk).await.map(drop)
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        sdk: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        if request.method == UNREADABLE {
            let params = fill_params(request.params);
            return Err(ErrorData::parse_error(
                params["cause"].as_str().unwrap_or_default().to_owned(),
                None,
            ));
        }
        let is_tapped = sdk
            .extensions
            .get::<Parts>()
            .is_none_or(|http| http.extensions.get::<Arc<Arrival>>().is_some());
        let method = request
            .method
            .strip_prefix(ALIAS)
            .filter(|_| is_tapped)
            .ok_or_else(refuse_method)?;
        self.serve(method, fill_params(request.params), sdk)
            .await
            .map(CustomResult)
    }

    async fn on_custom_notification(
        &self,
        mut notification: CustomNotification,
        sdk: NotificationContext<RoleServer>,
    ) {
        // The tap has started an extension's handler already.
        if self.server.hears(&notification.method) {
            return;
        }
        match notification.params.as_mut().map_or(Ok(()), restore) {
            Ok(()) => self.pass_on(notification.into(), sdk).await,
            Err(issue) => (self.server.0.report)(&notification.method, &issue.into()),
        }
    }

    async fn on_cancelled(
        &self,
        params: CancelledNotificationParam,
        sdk: NotificationContext<RoleServer>,
    ) {
        self.pass_on(
            ClientNotification::CancelledNotification(Notification::new(params)),
            sdk,
        )
        .await;
    }

    async fn on_progress(
        &self,
        params: ProgressNotificationParam,
        sdk: NotificationContext<RoleServer>,
    ) {
        self.pass_on(
            ClientNotification::ProgressNotification(Notification::new(params)),
            sdk,
        )
        .await;
    }

    async fn on_initialized(&self, sdk: NotificationContext<RoleServer>) {
        self.pass_on(
            ClientNotification::InitializedNotification(NotificationNoParam::default()),
            sdk,
        )
        .await;
    }

    async fn on_roots_list_changed(&self, sdk: NotificationContext<RoleServer>) {
        self.pass_on(
            ClientNotification::RootsListChangedNotification(NotificationNoParam::default()),
            sdk,
        )
        .await;
    }
}
