//! An extension as data. Generated modules fill in these tables.

use super::super::{Issue, text::Size};
use super::{Error, Object, put, remove};
use rmcp::ErrorData;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::convert::Infallible;

/// The fields that the protocol adds to a message, whatever its schema says.
const ENVELOPE: [&str; 3] = ["_meta", "ttlMs", "cacheScope"];

/// How an extension is offered on a connection that opens with `initialize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Legacy {
    Offered,
    Withheld,
    Experimental,
}

/// All that a server or a client needs to know of an extension.
pub struct Extension {
    pub id: &'static str,
    /// What both sides add to their settings. It is absent for the first revision.
    pub revision: Option<&'static str>,
    /// Whether the settings' schemas alone decide which revisions a peer may have.
    pub settings_declare_revision: bool,
    pub legacy: Legacy,
    /// Whether notifications and the filter are only for a client that has declared it.
    pub client_must_declare: bool,
    pub requires: &'static [&'static Extension],
    /// The core's capabilities that a server advertises beside it.
    pub capabilities: &'static [&'static str],
    pub server_settings: Option<Settings>,
    pub client_settings: Option<Settings>,
    pub methods: &'static [&'static Method],
    pub from_client: &'static [&'static Message],
    pub additions: &'static [Addition],
    /// What it adds to the filter of `subscriptions/listen`.
    pub filter: Option<Fields>,
    /// Gives a handler's error as a response holds it, if it is one of the extension's.
    pub find_declared: fn(&Error) -> Option<ErrorData>,
}

/// A definition of a module's schema: the module's `validate`, and the definition's name.
#[derive(Clone, Copy)]
pub struct Rule(pub fn(&str, &Value) -> Vec<Issue>, pub &'static str);

/// The schema of one side's settings.
pub struct Settings {
    pub own: Rule,
    /// The same, but that a newer peer's unknown keys are allowed.
    pub peer: Rule,
}

/// The schema of params or of a result.
pub struct Payload {
    pub rule: Rule,
    /// The protocol's own fields that the schema declares. It never sees the others.
    pub envelope: &'static [&'static str],
    /// Whether params may be left out, although they have required fields.
    pub optional: bool,
}

/// A request or a notification.
pub struct Message {
    pub name: &'static str,
    pub params: Option<Payload>,
}

/// A request that a client sends.
pub struct Method {
    pub message: Message,
    pub outcomes: &'static [Outcome],
    pub cacheable: bool,
    pub client_must_declare: bool,
    /// The server setting that switches the method on.
    pub when: Option<&'static str>,
    /// The param that is also sent as the `Mcp-Name` header.
    pub name_header: Option<&'static str>,
    /// The notifications that are sent while the request is open.
    pub streams: &'static [&'static Message],
}

/// A method with the type of its outcomes.
pub struct Call<R> {
    pub method: Method,
    pub find_kind: fn(&R) -> &'static str,
    /// Decodes a result of the given kind.
    pub decode: fn(&str, &Value) -> serde_json::Result<R>,
}

/// One of the result kinds that a method can give.
pub struct Outcome {
    pub kind: &'static str,
    pub result: Payload,
    /// The required extension that owns the kind, where it is not the method's own.
    pub owner: Option<&'static Extension>,
}

/// What an extension adds to a core method.
pub struct Addition {
    pub method: &'static str,
    pub outcomes: &'static [Outcome],
    pub params: Option<Fields>,
}

/// Fields that an extension adds to an object of the core's. The rule sees only these.
pub struct Fields {
    pub rule: Rule,
    pub names: &'static [&'static str],
}

/// The enum of an extension's notifications from a server.
pub trait Notifications: Serialize + Sized + Send + Sync + 'static {
    /// The name and the schema of this notification.
    fn describe(&self) -> &'static Message;
    /// Decodes the params of the notification with this name.
    fn decode(name: &str, params: &Value) -> serde_json::Result<Self>;
}

/// The enum of an extension's errors.
pub trait Declared: std::error::Error + Sized + Send + Sync + 'static {
    /// Gives the error that a response holds, if its code and its data are those of a declared one.
    fn recognise(error: &ErrorData) -> Option<Self>;
}

impl Declared for Infallible {
    fn recognise(_: &ErrorData) -> Option<Self> {
        None
    }
}

/// Says why a type cannot hold a value, or JSON cannot.
pub(super) fn to_issue(cause: serde_json::Error) -> Issue {
    Issue::new(format!("cannot be converted: {cause}"))
}

/// Encodes what this side's own code has made. `None` and `()` give an empty object.
pub(super) fn encode_object(value: &impl Serialize) -> Result<Value, Issue> {
    match serde_json::to_value(value).map_err(to_issue)? {
        Value::Null => Ok(Value::Object(Object::new())),
        object @ Value::Object(_) => Ok(object),
        _ => Err(Issue::new("must be an object")),
    }
}

impl Rule {
    pub(super) fn check(self, value: &Value) -> Result<(), Issue> {
        self.0(self.1, value).into_iter().next().map_or(Ok(()), Err)
    }

    /// Checks a value, and decodes it.
    pub fn read<T: DeserializeOwned + Send>(self, value: &Value) -> Result<T, Issue> {
        self.check(value)?;
        let decoded = Size::measure(value)?.make_room(|| T::deserialize(value))?;
        decoded.map_err(|cause| Issue::from_decoding(cause, value))
    }

    /// Encodes a value, and checks it.
    pub fn write(self, value: &impl Serialize) -> Result<Value, Issue> {
        let encoded = serde_json::to_value(value).map_err(to_issue)?;
        self.check(&encoded).map(|()| encoded)
    }

    /// Gives a declared error as a response holds it. If its data is malformed, it is an internal error.
    pub fn write_error(self, code: i32, message: &str, data: &impl Serialize) -> ErrorData {
        match self.write(data) {
            Ok(data) => {
                ErrorData::new(rmcp::model::ErrorCode(code), message.to_owned(), Some(data))
            }
            Err(issue) => {
                eprintln!("The error {code} was not sent, since its data is invalid: {issue}");
                ErrorData::internal_error("Internal error", None)
            }
        }
    }
}

impl Payload {
    /// Shows `look` the fields without those of the envelope that the schema does not declare.
    fn hide<T>(&self, fields: &mut Value, envelope: &[&str], look: impl FnOnce(&Value) -> T) -> T {
        let undeclared = envelope.iter().filter(|key| !self.envelope.contains(key));
        let hidden: Vec<_> = undeclared
            .filter_map(|key| Some((*key, remove(fields, key)?)))
            .collect();
        let seen = look(fields);
        for (key, value) in hidden {
            put(fields, &[key], value);
        }
        seen
    }

    pub(super) fn check_result(&self, fields: &mut Value) -> Result<(), Issue> {
        self.hide(fields, &ENVELOPE, |bare| self.rule.check(bare))
    }

    /// The protocol's fields are kept where the type can hold them.
    pub(super) fn read_result<T: Send>(
        &self,
        fields: &mut Value,
        decode: impl Fn(&Value) -> serde_json::Result<T> + Send,
    ) -> Result<T, Issue> {
        self.check_result(fields)?;
        Size::measure(fields)?
            .make_room(|| decode(fields).or_else(|_| self.hide(fields, &ENVELOPE, decode)))?
            .map_err(|cause| Issue::from_decoding(cause, fields))
    }

    /// Fills in the hints of a cacheable result, and removes them from any other unless its schema declares them.
    pub(super) fn apply_cache_hints(&self, fields: &mut Value, is_cacheable: bool) {
        for (key, default) in [
            ("ttlMs", Value::from(0)),
            ("cacheScope", Value::from("private")),
        ] {
            if is_cacheable && fields.get(key).is_none() {
                put(fields, &[key], default);
            } else if !is_cacheable && !self.envelope.contains(&key) {
                remove(fields, key);
            }
        }
    }
}

impl Message {
    /// Gives the schema of these params, unless the message has none or they are optional and left out.
    fn find_payload(&self, params: &Value) -> Option<&Payload> {
        let is_empty = params
            .as_object()
            .is_some_and(|all| all.keys().all(|key| key == "_meta"));
        self.params
            .as_ref()
            .filter(|payload| !(payload.optional && is_empty))
    }

    pub(super) fn declares_meta(&self) -> bool {
        self.params
            .as_ref()
            .is_some_and(|payload| payload.envelope.contains(&"_meta"))
    }

    pub(super) fn check_params(&self, params: &mut Value) -> Result<(), Issue> {
        let Some(payload) = self.find_payload(params) else {
            return Ok(());
        };
        payload.hide(params, &["_meta"], |bare| payload.rule.check(bare))
    }

    /// Decodes params that have been checked. Absent ones are null, which is `None` or `()`.
    pub(super) fn decode_params<T: Send>(
        &self,
        params: &Value,
        decode: impl Fn(&Value) -> serde_json::Result<T> + Sync,
    ) -> Result<T, Issue> {
        let Some(payload) = self.find_payload(params) else {
            return decode(&Value::Null).map_err(to_issue);
        };
        let retry = |_| payload.hide(&mut params.clone(), &["_meta"], &decode);
        Size::measure(params)?
            .make_room(|| decode(params).or_else(retry))?
            .map_err(|cause| Issue::from_decoding(cause, params))
    }
}

impl Method {
    /// Whether the server's settings switch the method on, as JavaScript would read them.
    pub(super) fn is_on(&self, settings: &Value) -> bool {
        self.when.is_none_or(|when| match &settings[when] {
            Value::Null | Value::Bool(false) => false,
            value => value.as_f64() != Some(0.0) && value != "",
        })
    }

    /// The text of the `Mcp-Name` header, if the param is a string, a number or a boolean.
    pub(super) fn read_name(&self, params: &Value) -> Option<String> {
        match &params[self.name_header?] {
            Value::String(text) => Some(text.clone()),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Some(scalar.to_string()),
            _ => None,
        }
    }
}

impl Extension {
    /// The capability under which a connection negotiates the extension, if it can.
    pub(super) fn find_capability(&self, is_legacy: bool) -> Option<&'static str> {
        match self.legacy {
            Legacy::Withheld if is_legacy => None,
            // A key with a second slash is not allowed in `extensions`.
            Legacy::Experimental if is_legacy || self.id.matches('/').count() > 1 => {
                Some("experimental")
            }
            _ => Some("extensions"),
        }
    }

    /// A peer's settings for the extension, unchecked.
    pub(super) fn find_settings<'a>(
        &self,
        capabilities: &'a Value,
        is_legacy: bool,
    ) -> Option<&'a Value> {
        let settings = &capabilities[self.find_capability(is_legacy)?][self.id];
        settings.is_object().then_some(settings)
    }

    /// Puts this side's settings among its capabilities.
    pub(super) fn place(&self, capabilities: &mut Value, is_legacy: bool, settings: &Value) {
        if let Some(capability) = self.find_capability(is_legacy) {
            put(capabilities, &[capability, self.id], settings.clone());
        }
    }

    /// Checks this side's settings, and adds the manifest's revision.
    pub(super) fn complete_settings(
        &self,
        schema: &Option<Settings>,
        given: &impl Serialize,
    ) -> Result<Value, String> {
        let refuse = |issue: Issue| format!("invalid settings for {:?}: {issue}", self.id);
        let mut settings = encode_object(given).map_err(refuse)?;
        let own = remove(&mut settings, "revision");
        let check = |settings: &Value| {
            schema
                .as_ref()
                .map_or(Ok(()), |schema| schema.own.check(settings))
        };
        let mut verdict = check(&settings);
        if let Some(revision) = own.or(self.revision.map(Value::from)) {
            put(&mut settings, &["revision"], revision);
        }
        // The schema that declares the key may be the other side's, and this one closed.
        if verdict.is_err() && self.settings_declare_revision {
            verdict = check(&settings);
        }
        verdict.map_err(refuse)?;
        if self.has_other_revision(schema, &settings) {
            return Err(refuse(Issue::new(
                "has a revision that the manifest does not allow",
            )));
        }
        Ok(settings)
    }

    /// Whether settings name a revision that this side does not know (SEP-3392).
    pub(super) fn has_other_revision(&self, schema: &Option<Settings>, settings: &Value) -> bool {
        if !self.settings_declare_revision {
            return settings.get("revision").map(Value::as_str) != self.revision.map(Some);
        }
        let Some(Settings {
            peer: Rule(validate, name),
            ..
        }) = schema
        else {
            return false;
        };
        let is_of_revision = |issue: &Issue| serde_json::json!(issue.path)[0] == "revision";
        validate(name, settings).iter().any(is_of_revision)
    }

    /// Decodes a peer's settings, in which keys that the schema lacks do no harm.
    pub(super) fn read_peer_settings<T: DeserializeOwned + Send>(
        &self,
        schema: &Option<Settings>,
        settings: &Value,
    ) -> Result<T, Issue> {
        let mut settings = settings.clone();
        if !self.settings_declare_revision {
            remove(&mut settings, "revision");
        }
        match schema {
            Some(schema) => schema.peer.read(&settings),
            None => T::deserialize(settings).map_err(to_issue),
        }
    }

    /// Whether it is the other extension, or builds on it.
    pub(super) fn needs(&self, other: &Extension) -> bool {
        self.id == other.id || self.requires.iter().any(|required| required.needs(other))
    }

    pub(super) fn find_method(&self, name: &str) -> Option<&'static Method> {
        self.methods
            .iter()
            .copied()
            .find(|method| method.message.name == name)
    }

    pub(super) fn find_heard(&self, name: &str) -> Option<&'static Message> {
        self.from_client
            .iter()
            .copied()
            .find(|message| message.name == name)
    }

    pub(super) fn find_added_params(&self, method: &str) -> Option<&'static Fields> {
        self.additions
            .iter()
            .filter(|each| each.method == method)
            .find_map(|each| each.params.as_ref())
    }

    pub(super) fn list_added_outcomes(
        &self,
        method: &str,
    ) -> impl Iterator<Item = &'static Outcome> {
        self.additions
            .iter()
            .filter(move |each| each.method == method)
            .flat_map(|each| each.outcomes)
    }
}

pub(super) fn describe_revision(settings: &Value) -> String {
    match settings.get("revision") {
        Some(revision) => format!("revision {:.80}", revision.to_string()),
        None => "the first revision".to_owned(),
    }
}
