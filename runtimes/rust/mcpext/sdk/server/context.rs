//! A request that is being served, and what it has negotiated.

use super::super::extension::{describe_revision, encode_object};
use super::super::{CAPABILITIES_KEY, Extension, MODERN, Object, VERSION_KEY, lock, pick, put};
use super::errors::refuse_method;
use super::plugin::Advertised;
use super::tap::LegacySession;
use super::{Error, Server};
use http::request::Parts;
use rmcp::model::ErrorCode;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

/// Who sent a request. HTTP middleware that has verified a token puts one in the request's extensions.
#[derive(Clone, Debug)]
pub struct Caller {
    /// What tells callers apart, for their limits and their legacy sessions.
    pub id: String,
    /// When the token expires, which ends the caller's subscriptions.
    pub expires_at: Option<SystemTime>,
}

/// What a message came with, beside its method and its params.
pub(super) enum Origin {
    Request(RequestContext<RoleServer>),
    Notification { meta: Object, http: Option<Parts> },
}

pub(super) struct Request {
    pub server: Server,
    pub method: String,
    pub origin: Origin,
    pub session: Option<Arc<LegacySession>>,
    pub is_legacy: bool,
    /// They are set once they are normalised and checked.
    pub params: OnceLock<Value>,
    /// For each plugin, its settings if it is on for this request.
    offered: OnceLock<Vec<Option<Arc<Value>>>>,
    /// The result that stands for whatever one of rmcp's handlers gives.
    pub answer: Mutex<Option<Value>>,
    /// Why a notification of the request's stream was not sent.
    pub missed: OnceLock<String>,
}

/// A request that is being served. It is cheap to clone, and it serializes as an object with the request's `_meta`.
#[derive(Clone)]
pub struct Context(pub(super) Arc<Request>);

/// A plugin that could serve a message.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub plugin: usize,
    pub must_declare: bool,
}

impl Serialize for Context {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("_meta", self.meta())])
    }
}

impl Context {
    pub(super) fn new(
        server: &Server,
        method: String,
        origin: Origin,
        session: Option<Arc<LegacySession>>,
    ) -> Self {
        let is_legacy = match &origin {
            Origin::Request(_) if method == "initialize" => true,
            Origin::Request(sdk) => {
                sdk.meta.get(VERSION_KEY).and_then(Value::as_str) < Some(MODERN)
            }
            Origin::Notification { .. } => session.is_some(),
        };
        let (params, offered, answer, missed) = Default::default();
        Self(Arc::new(Request {
            server: server.clone(),
            method,
            origin,
            session,
            is_legacy,
            params,
            offered,
            answer,
            missed,
        }))
    }

    /// Gives the context of a request that one of rmcp's handlers is serving, such as `call_tool`.
    pub fn from_rmcp(context: &RequestContext<RoleServer>) -> Result<&Self, ErrorData> {
        context.extensions.get().ok_or_else(|| {
            ErrorData::internal_error("The handler is not served through Extended", None)
        })
    }

    /// rmcp's own context, with the peer and the token that tells of cancellation. A notification has none.
    pub fn rmcp(&self) -> Option<&RequestContext<RoleServer>> {
        match &self.0.origin {
            Origin::Request(sdk) => Some(sdk),
            Origin::Notification { .. } => None,
        }
    }

    pub fn server(&self) -> &Server {
        &self.0.server
    }

    pub fn method(&self) -> &str {
        &self.0.method
    }

    /// The checked params. They are null while settings are chosen, which comes before the check.
    pub fn params(&self) -> &Value {
        self.0.params.get().unwrap_or(&Value::Null)
    }

    /// The `_meta` of the params, as it came.
    pub fn meta(&self) -> &Object {
        match &self.0.origin {
            Origin::Request(sdk) => &sdk.meta,
            Origin::Notification { meta, .. } => meta,
        }
    }

    /// Whether the connection opened with `initialize`.
    pub fn is_legacy(&self) -> bool {
        self.0.is_legacy
    }

    /// The head of the HTTP request, with what middleware has put in its extensions.
    pub fn http(&self) -> Option<&Parts> {
        match &self.0.origin {
            Origin::Request(sdk) => sdk.extensions.get(),
            Origin::Notification { http, .. } => http.as_ref(),
        }
    }

    pub fn caller(&self) -> Option<&Caller> {
        self.http()?.extensions.get()
    }

    /// Ends when the client cancels the request or leaves.
    pub async fn cancelled(&self) {
        match self.rmcp() {
            Some(sdk) => sdk.ct.cancelled().await,
            None => std::future::pending().await,
        }
    }

    /// Whether the request declares an extension that the server offers to it, in the same revision.
    pub fn negotiated(&self, extension: &Extension) -> bool {
        self.server()
            .find_plugin(extension)
            .is_some_and(|plugin| self.is_negotiated(plugin))
    }

    /// Gives the error -32021 unless the extension is negotiated.
    pub fn require(&self, extension: &Extension) -> Result<(), ErrorData> {
        let checked = match self.server().find_plugin(extension) {
            Some(plugin) => self.check_usable(Candidate {
                plugin,
                must_declare: true,
            }),
            None => Err(format!("{:?} is required, and is not mounted", extension.id).into()),
        };
        checked.map_err(|error| self.server().to_public_error(self.method(), error))
    }

    #[doc(hidden)]
    pub fn read_client_settings<T: DeserializeOwned + Send>(
        &self,
        extension: &Extension,
    ) -> Option<T> {
        let declared = self
            .find_declared(extension)
            .filter(|_| self.negotiated(extension))?;
        extension
            .read_peer_settings(&extension.client_settings, declared)
            .ok()
    }

    #[doc(hidden)]
    pub fn read_added_params<T: DeserializeOwned + Send>(
        &self,
        extension: &Extension,
        method: &str,
    ) -> Option<T> {
        self.find_offered(self.server().find_plugin(extension)?)
            .filter(|_| self.method() == method)?;
        let fields = extension.find_added_params(method)?;
        let given = pick(self.params(), fields.names);
        let given = (!given.is_empty()).then(|| Value::from(given))?;
        fields.rule.read(&given).ok()
    }

    #[doc(hidden)]
    pub fn encode_outcome(kind: &str, result: &impl Serialize) -> Result<Value, Error> {
        let mut fields = encode_object(result)?;
        put(&mut fields, &["resultType"], kind.into());
        Ok(fields)
    }

    /// Lets one of rmcp's handlers, such as `call_tool`, give a result that its type cannot hold.
    /// Unless the handler then fails, this is sent in place of what it returns.
    pub fn answer_with(&self, result: Value) {
        *lock(&self.0.answer) = Some(result);
    }

    #[doc(hidden)]
    pub fn accept_unverified<F>(
        &self,
        extension: &Extension,
        filter: F,
    ) -> Result<Option<F>, Error> {
        if self.caller().is_none() {
            return Ok(Some(filter));
        }
        let message = format!(
            "The server has not said who may hear what: {:?} needs `accept` for a verified caller's filter",
            extension.id
        );
        Err(ErrorData::internal_error(message, None).into())
    }

    /// The client's capabilities, unchecked. A notification or a legacy request outside a session has none.
    pub(super) fn find_capabilities(&self) -> Option<&Value> {
        match &self.0.session {
            Some(session) if self.is_legacy() => Some(&session.capabilities),
            _ => self.meta().get(CAPABILITIES_KEY),
        }
    }

    pub(super) fn find_version(&self) -> String {
        let known = self.rmcp().and_then(RequestContext::protocol_version);
        known.map(|version| version.to_string()).unwrap_or_default()
    }

    pub(super) fn get_extension(&self, plugin: usize) -> &'static Extension {
        self.server().0.plugins[plugin].extension
    }

    fn find_declared(&self, extension: &Extension) -> Option<&Value> {
        extension.find_settings(self.find_capabilities()?, self.is_legacy())
    }

    pub(super) fn find_offered(&self, plugin: usize) -> Option<&Value> {
        self.0.offered.get()?[plugin].as_deref()
    }

    /// The plugins that are on for this request, with their settings.
    pub(super) fn list_offered(&self) -> impl Iterator<Item = (usize, &'static Extension, &Value)> {
        let plugins = 0..self.server().0.plugins.len();
        plugins.filter_map(|plugin| {
            Some((
                plugin,
                self.get_extension(plugin),
                self.find_offered(plugin)?,
            ))
        })
    }

    /// While settings are being chosen every plugin counts as offered, since they may depend on the client's.
    pub(super) fn is_negotiated(&self, plugin: usize) -> bool {
        let extension = self.get_extension(plugin);
        let is_same =
            |declared| !extension.has_other_revision(&extension.client_settings, declared);
        self.0
            .offered
            .get()
            .is_none_or(|offered| offered[plugin].is_some())
            && self.find_declared(extension).is_some_and(is_same)
    }

    /// Finds what the server offers to this request.
    pub(super) fn negotiate(&self) -> Result<(), Error> {
        let offered = self
            .server()
            .0
            .plugins
            .iter()
            .map(|plugin| match &plugin.settings {
                _ if plugin.extension.find_capability(self.is_legacy()).is_none() => Ok(None),
                Advertised::Fixed(settings) => settings.clone().map(Some),
                Advertised::PerRequest(find) => find(self)
                    .map(|settings| settings.map(Arc::new))
                    .transpose(),
            });
        let offered = offered.collect::<Result<_, String>>()?;
        self.0.offered.get_or_init(|| offered);
        Ok(())
    }

    /// Lets the declaration decide between extensions that define one method.
    pub(super) fn choose(&self, candidates: &[Candidate]) -> Result<Candidate, ErrorData> {
        match candidates {
            [] => return Err(refuse_method()),
            [only] => return Ok(*only),
            _ => {}
        }
        let method = self.method();
        let extension = |each: &Candidate| self.get_extension(each.plugin);
        let keep = |test: &dyn Fn(&Candidate) -> bool| {
            candidates.iter().copied().filter(test).collect::<Vec<_>>()
        };
        let list_ids = |some: &[Candidate]| {
            let ids: Vec<_> = some.iter().map(|each| extension(each).id).collect();
            (
                format!("\"{}\"", ids.join("\" and \"")),
                json!({ "reason": "ambiguous", "extensions": ids }),
            )
        };
        let declared = keep(&|each| self.is_negotiated(each.plugin));
        // A request that declares an extension also declares those that it requires.
        let is_implied = |each: &Candidate| {
            declared
                .iter()
                .any(|other| other.plugin != each.plugin && extension(other).needs(extension(each)))
        };
        match keep(&|each| self.is_negotiated(each.plugin) && !is_implied(each))[..] {
            [] => {}
            [meant] => return Ok(meant),
            ref several => {
                let (listed, data) = list_ids(several);
                let message = format!(
                    "The method {method:?} is ambiguous: the request declares {listed}, which each define it. Declare only one"
                );
                return Err(ErrorData::invalid_params(message, Some(data)));
            }
        }
        // The stage that follows refuses this one, and names both revisions.
        if let [other, ..] = keep(&|each| self.find_declared(extension(each)).is_some())[..] {
            return Ok(other);
        }
        if let [open] = keep(&|each| !each.must_declare)[..] {
            return Ok(open);
        }
        let (listed, data) = list_ids(candidates);
        let missing = self.describe_missing(&format!("one of the extensions {listed}"));
        Err(self.refuse_undeclared(
            candidates[0].plugin,
            format!("{missing}, which each define {method:?}"),
            data,
        ))
    }

    /// Gives -32021 unless the request may use a plugin. Where a client need not declare it, one
    /// that declares another revision is still refused, since the two would misread each other.
    pub(super) fn check_usable(
        &self,
        Candidate {
            plugin,
            must_declare,
        }: Candidate,
    ) -> Result<(), Error> {
        if self.is_negotiated(plugin) {
            return Ok(());
        }
        let extension = self.get_extension(plugin);
        let subject = format!("the extension {:?}", extension.id);
        if extension.find_capability(self.is_legacy()).is_none() {
            return Err(self.refuse_legacy(&format!("Using {subject}")));
        }
        let offered = self
            .find_offered(plugin)
            .ok_or_else(|| format!("the server requires {subject}, which it does not advertise"))?;
        let message = match self.find_declared(extension) {
            // Where a message cannot declare anything, using an extension counts as declaring it.
            None if !must_declare || self.find_capabilities().is_none() => return Ok(()),
            None => self.describe_missing(&subject),
            Some(declared) => format!(
                "The client declares {} of {subject}, and the server has {}",
                describe_revision(declared),
                describe_revision(offered)
            ),
        };
        Err(self.refuse_undeclared(plugin, message, json!({})).into())
    }

    fn describe_missing(&self, subject: &str) -> String {
        if self.is_legacy() {
            format!("The client must declare {subject} in initialize")
        } else {
            format!("The request must declare {subject}")
        }
    }

    fn refuse_undeclared(&self, plugin: usize, message: String, mut data: Value) -> ErrorData {
        let revision = pick(
            self.find_offered(plugin).unwrap_or(&Value::Null),
            &["revision"],
        );
        self.get_extension(plugin).place(
            &mut data["requiredCapabilities"],
            self.is_legacy(),
            &revision.into(),
        );
        ErrorData::new(
            ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY,
            message,
            Some(data),
        )
    }

    /// Gives -32022, for something that no legacy connection can carry.
    pub(super) fn refuse_legacy(&self, subject: &str) -> Error {
        let version = self.find_version();
        let message = format!(
            "{subject} needs revision {MODERN} of the protocol, and this connection uses {version}"
        );
        let data = json!({ "supported": [MODERN], "requested": version });
        ErrorData::new(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION, message, Some(data)).into()
    }
}
