//! rmcp's types drop what extensions add to the core's requests and results. So the method of each
//! request gains a prefix before rmcp reads it, which makes it arrive whole, as a custom request.
//! A request that has not passed the tap reaches no handler.

use super::super::{Object, lock, parse_meta};
use super::budget::{Lease, weigh_json};
use super::context::Origin;
use super::errors::refuse_method;
use super::http::Arrival;
use super::{Caller, Context, Server, fill_params};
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
use serde::de::DeserializeOwned;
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

impl Server {
    /// rmcp would pass over a line that it cannot parse, and its sender would wait for ever.
    pub(super) fn tap_line(&self, line: &mut Vec<u8>) {
        let Some(head) = Head::parse(line) else {
            return;
        };
        // The brackets stand for the message around the params, which counts towards the limit on depth.
        let parsed = head
            .params
            .map(|params| serde_json::from_str::<[Value; 1]>(&format!("[{params}]")));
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
        }
    }
}

/// What a legacy client said in `initialize`. It lasts as long as the connection.
pub(super) struct LegacySession {
    pub capabilities: Value,
    pub peer: Peer<RoleServer>,
    pub caller: Option<String>,
    _lease: Lease,
}

/// What rmcp takes for the server's handler. It makes one for each session, and for each modern HTTP request.
pub(super) struct Connection {
    server: Server,
    session: OnceLock<Arc<LegacySession>>,
}

impl Connection {
    pub fn new(server: Server) -> Self {
        Self {
            server,
            session: OnceLock::new(),
        }
    }

    async fn serve(
        &self,
        method: &str,
        params: Value,
        sdk: RequestContext<RoleServer>,
    ) -> Result<Value, ErrorData> {
        Context::new(
            &self.server,
            method.to_owned(),
            Origin::Request(sdk),
            self.session.get().cloned(),
        )
        .serve(params)
        .await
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
            caller: caller.map(|caller| caller.id.clone()),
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
        sdk: NotificationContext<RoleServer>,
    ) {
        let method = notification.method().to_owned();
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
        let params = json!(params);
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
        notification: CustomNotification,
        mut sdk: NotificationContext<RoleServer>,
    ) {
        if !self.server.hears(&notification.method) {
            return self.pass_on(notification.into(), sdk).await;
        }
        let meta: Object = sdk
            .extensions
            .remove::<NotificationMetaObject>()
            .unwrap_or(sdk.meta)
            .0
            .0;
        let origin = Origin::Notification {
            meta,
            http: sdk.extensions.remove(),
        };
        let context = Context::new(
            &self.server,
            notification.method,
            origin,
            self.session.get().cloned(),
        );
        context.hear(fill_params(notification.params)).await;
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
