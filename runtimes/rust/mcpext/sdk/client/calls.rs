//! A request, from its params to its checked result.

use super::super::super::{Issue, text::Size};
use super::super::extension::{encode_object, to_issue};
use super::super::{
    CAPABILITIES_KEY, COMPLETE, Call, Declared, Extension, MODERN, Message, Method, Object,
    VERSION_KEY, lock, pick, put, remove,
};
use super::router::{Exchange, Inbox};
use super::{ClientError, Session, add_required, declare};
use futures::StreamExt;
use futures::stream::BoxStream;
use rmcp::model::{
    CancelledNotificationParam, CustomNotification, CustomRequest, GetExtensions, GetMeta,
    RequestId, RequestMetaObject, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{ErrorData, ServiceError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// How often one call may be answered with `input_required`.
const MAX_ROUNDS: usize = 10;
/// How long a cancellation keeps a session open for a server that does not take it.
const CANCEL_TIME: Duration = Duration::from_secs(5);

/// Each page of a method in turn. It ends after an error.
pub type Pages<R, E> = BoxStream<'static, Result<R, ClientError<E>>>;

/// The request for the next page, if there is one, and the cursors that have been sent.
type Paging<E> = (
    Session,
    Option<Result<Outgoing, ClientError<E>>>,
    HashSet<String>,
);

/// A message that is ready to be sent.
#[derive(Clone)]
pub(super) struct Outgoing {
    method: String,
    pub params: Value,
    /// What the message declares, on a modern connection.
    capabilities: Option<Value>,
    name: Option<String>,
}

/// Cancels a request that is dropped before its answer.
struct Pending {
    session: Session,
    id: RequestId,
    is_answered: bool,
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let (false, Ok(runtime)) = (self.is_answered, tokio::runtime::Handle::try_current()) {
            // This may be the session's last clone, and it must stay open until the server has been told.
            let (session, id) = (self.session.clone(), self.id.clone());
            runtime.spawn(async move { session.cancel(id).await });
        }
    }
}

pub(super) fn refuse_params<E>(method: &str) -> impl Fn(Issue) -> ClientError<E> {
    move |issue| ClientError::InvalidParams {
        method: method.to_owned(),
        issue,
    }
}

pub(super) fn refuse_malformed<E>(method: &str) -> impl Fn(Issue) -> ClientError<E> {
    move |issue| ClientError::Malformed {
        method: method.to_owned(),
        issue,
    }
}

fn encode_params<E>(message: &Message, params: &impl Serialize) -> Result<Value, ClientError<E>> {
    let mut params = encode_object(params).map_err(refuse_params(message.name))?;
    // The protocol's own keys are added last, so stand-ins are there for the check.
    let own = params.get("_meta").cloned();
    if message.declares_meta() {
        put(&mut params, &["_meta", VERSION_KEY], MODERN.into());
        put(&mut params, &["_meta", CAPABILITIES_KEY], json!({}));
    }
    message
        .check_params(&mut params)
        .map_err(refuse_params(message.name))?;
    remove(&mut params, "_meta");
    if let Some(mut meta) = own {
        remove(&mut meta, VERSION_KEY);
        remove(&mut meta, CAPABILITIES_KEY);
        put(&mut params, &["_meta"], meta);
    }
    Ok(params)
}

/// Checks a result against the schema for its kind. Its shape never decides the kind.
pub(super) fn read_result<R: Send, E>(
    call: &Call<R>,
    mut result: Value,
) -> Result<R, ClientError<E>> {
    let method = call.method.message.name;
    let Some(outcome) = call
        .method
        .outcomes
        .iter()
        .find(|outcome| result["resultType"] == outcome.kind)
    else {
        return Err(ClientError::UnknownKind {
            method: method.to_owned(),
            result,
        });
    };
    let is_cacheable = call.method.cacheable && outcome.kind == COMPLETE;
    outcome.result.apply_cache_hints(&mut result, is_cacheable);
    // The specification tells clients to read a negative time to live as 0.
    if is_cacheable && result["ttlMs"].as_f64().is_some_and(|ttl| ttl < 0.0) {
        put(&mut result, &["ttlMs"], 0.into());
    }
    outcome
        .result
        .read_result(&mut result, |fields| (call.decode)(outcome.kind, fields))
        .map_err(refuse_malformed(method))
}

impl Session {
    /// Tells the server to stop a request. A failure is not reported, since it means that the server cannot be reached.
    pub(super) async fn cancel(&self, id: RequestId) {
        let params = CancelledNotificationParam::new(Some(id), None);
        _ = tokio::time::timeout(CANCEL_TIME, self.peer().notify_cancelled(params)).await;
    }

    /// Starts a message that declares an extension. It leaves out any other
    /// that could claim the method, or answer it with a kind that the caller does not know.
    pub(super) fn address<E>(
        &self,
        extension: Option<&'static Extension>,
        method: &str,
        mut params: Value,
    ) -> Result<Outgoing, ClientError<E>> {
        for (key, value) in self.1.iter() {
            if params["_meta"].get(key).is_none() {
                put(&mut params, &["_meta", key], value.clone());
            }
        }
        // rmcp decodes the `_meta` that it sends, which could change it.
        Size::measure(&params).map_err(refuse_params(method))?;
        let mut capabilities = (!self.is_legacy()).then(|| self.0.own_capabilities.clone());
        if let Some(capabilities) = &mut capabilities {
            let mut declared = self.0.declared.clone();
            extension
                .into_iter()
                .for_each(|extension| add_required(&mut declared, extension));
            let is_own = |other| extension.is_some_and(|extension| extension.needs(other));
            let is_rival = |other: &Extension| {
                let defines =
                    other.find_method(method).is_some() || other.find_heard(method).is_some();
                (defines && extension.is_some())
                    || other.list_added_outcomes(method).next().is_some()
            };
            let kept = declared
                .iter()
                .filter(|each| is_own(each.extension) || !is_rival(each.extension));
            declare(capabilities, false, kept).map_err(|cause| {
                ClientError::Unsupported(format!(
                    "{method}: give the Connector a declaration: {cause}"
                ))
            })?;
        }
        Ok(Outgoing {
            method: method.to_owned(),
            params,
            capabilities,
            name: None,
        })
    }

    pub(super) fn require<E>(
        &self,
        extension: &Extension,
        method: &str,
    ) -> Result<&Value, ClientError<E>> {
        self.find_settings(extension)
            .map_err(|cause| ClientError::Unsupported(format!("{method}: {cause}")))
    }

    /// Checks that one of an extension's own methods can be called, and encodes its params.
    pub(super) fn prepare<E>(
        &self,
        extension: &'static Extension,
        method: &Method,
        params: &impl Serialize,
    ) -> Result<Outgoing, ClientError<E>> {
        let name = method.message.name;
        if !method.is_on(self.require(extension, name)?) {
            return Err(ClientError::Unsupported(format!(
                "{name}: the server's setting {:?} is off",
                method.when.unwrap_or_default()
            )));
        }
        let outgoing = self.address(
            Some(extension),
            name,
            encode_params(&method.message, params)?,
        )?;
        Ok(Outgoing {
            name: method
                .read_name(&outgoing.params)
                .filter(|_| !self.is_legacy()),
            ..outgoing
        })
    }

    /// Makes a request, and gives its result as an object with a `resultType`.
    pub(super) async fn send<E: Declared>(
        &self,
        outgoing: Outgoing,
        inbox: Option<Arc<Inbox>>,
    ) -> Result<Value, ClientError<E>> {
        let Outgoing {
            method,
            params,
            capabilities,
            name,
        } = outgoing;
        let exchange = Arc::new(Exchange {
            name,
            inbox,
            shares_result: method == "tools/list",
            ..Exchange::default()
        });
        let mut request = CustomRequest::new(&method, Some(params));
        request.extensions.insert(exchange.clone());
        let meta = Object::from_iter(
            capabilities.map(|capabilities| (CAPABILITIES_KEY.to_owned(), capabilities)),
        );
        let options = PeerRequestOptions::no_options().with_meta(RequestMetaObject::from(meta));
        let handle = self
            .peer()
            .send_cancellable_request(request.into(), options)
            .await?;
        let mut pending = Pending {
            session: self.clone(),
            id: handle.id.clone(),
            is_answered: false,
        };
        let answered = tokio::select! {
            biased;
            answered = handle.await_response() => answered,
            () = exchange.lost.notified() => return Err(ServiceError::TransportClosed.into()),
        };
        pending.is_answered = true;
        answered.map_err(|error| match error {
            ServiceError::McpError(_) if !exchange.is_answered.load(Ordering::Relaxed) => {
                ServiceError::TransportClosed
            }
            other => other,
        })?;
        let result = lock(&exchange.result)
            .take()
            .transpose()
            .map_err(refuse_malformed(&method))?;
        let mut result = result
            .filter(Value::is_object)
            .ok_or_else(|| refuse_malformed(&method)(Issue::new("must be an object")))?;
        // A legacy server sends no kind, and the specification reads that as complete.
        if result.get("resultType").is_none() {
            put(&mut result, &["resultType"], COMPLETE.into());
        }
        Ok(result)
    }

    /// Makes a request of the core's, and repeats it with answers for as long as the server has questions.
    async fn send_and_answer<E: Declared>(
        &self,
        mut outgoing: Outgoing,
    ) -> Result<Value, ClientError<E>> {
        for _ in 0..MAX_ROUNDS {
            let mut result = self.send(outgoing.clone(), None).await?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            let mut answers = Object::new();
            if let Some(Value::Object(questions)) = remove(&mut result, "inputRequests") {
                for (key, question) in questions {
                    let answer = self
                        .ask(&key, &question)
                        .await
                        .map_err(ClientError::Unanswered)?;
                    answers.insert(key, answer);
                }
            }
            if answers.is_empty() {
                // The server has only asked to be called again.
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
            let answers = (!answers.is_empty()).then(|| answers.into());
            for (key, value) in [
                ("inputResponses", answers),
                ("requestState", remove(&mut result, "requestState")),
            ] {
                remove(&mut outgoing.params, key);
                value
                    .into_iter()
                    .for_each(|value| put(&mut outgoing.params, &[key], value));
            }
        }
        Err(ServiceError::InputRequiredRoundsExceeded {
            max_rounds: MAX_ROUNDS,
        }
        .into())
    }

    /// Has the client's handler answer one of a server's `inputRequests`, such as an elicitation.
    pub async fn ask(&self, key: &str, question: &Value) -> Result<Value, ErrorData> {
        let mut request = ServerRequest::deserialize(question)
            .map_err(|cause| ErrorData::invalid_request(cause.to_string(), None))?;
        let mut context = RequestContext::new(RequestId::String(key.into()), self.peer().clone());
        context.meta = std::mem::take(request.get_meta_mut());
        context.extensions = std::mem::take(request.extensions_mut());
        let answer = self
            .0
            .running
            .service()
            .0
            .handle_request(request, context)
            .await?;
        Ok(json!(answer))
    }

    /// Makes any request, and decodes its complete result, as into a generated `core::ListToolsResult`.
    /// Unlike rmcp's own calls it keeps the fields that extensions add. It does not validate the result.
    pub async fn request<R: DeserializeOwned + Send>(
        &self,
        method: &str,
        params: impl Serialize,
    ) -> Result<R, ClientError> {
        let outgoing = self.address(
            None,
            method,
            encode_object(&params).map_err(refuse_params(method))?,
        )?;
        let mut result = self.send_and_answer(outgoing).await?;
        if result["resultType"] != COMPLETE {
            return Err(ClientError::UnknownKind {
                method: method.to_owned(),
                result,
            });
        }
        let size = Size::measure(&result).map_err(refuse_malformed(method))?;
        let decode = || {
            R::deserialize(&result).or_else(|_| {
                // A legacy server sends no cache hints, which the core's types require.
                for (key, default) in [("ttlMs", json!(0)), ("cacheScope", json!("private"))] {
                    let value = remove(&mut result, key).unwrap_or(default);
                    put(&mut result, &[key], value);
                }
                R::deserialize(&result)
            })
        };
        (size.make_room(decode))
            .and_then(|decoded| decoded.map_err(to_issue))
            .map_err(refuse_malformed(method))
    }

    #[doc(hidden)]
    pub async fn call<R: Send, E: Declared>(
        &self,
        extension: &'static Extension,
        call: &Call<R>,
        params: impl Serialize,
    ) -> Result<R, ClientError<E>> {
        let outgoing = self.prepare(extension, &call.method, &params)?;
        read_result(call, self.send(outgoing, None).await?)
    }

    /// `added` has the params that the extension, and those that it requires, add.
    #[doc(hidden)]
    pub async fn call_core<R: Send, E: Declared>(
        &self,
        extension: &'static Extension,
        call: &Call<R>,
        params: impl Serialize,
        added: Vec<(&Extension, serde_json::Result<Value>)>,
    ) -> Result<R, ClientError<E>> {
        let method = call.method.message.name;
        let mut params = encode_params(&call.method.message, &params)?;
        for (owner, given) in added {
            let Some(fields) = owner.find_added_params(method) else {
                continue;
            };
            let given = pick(
                &given.map_err(to_issue).map_err(refuse_params(method))?,
                fields.names,
            );
            if !given.is_empty() {
                fields
                    .rule
                    .check(&given.clone().into())
                    .map_err(refuse_params(method))?;
                // A server without the extension would ignore them in silence.
                self.require(owner, method)?;
                given
                    .into_iter()
                    .for_each(|(name, value)| put(&mut params, &[&name], value));
            }
        }
        let outgoing = self.address(Some(extension), method, params)?;
        read_result(call, self.send_and_answer(outgoing).await?)
    }

    #[doc(hidden)]
    pub fn call_pages<R: Send, E: Declared>(
        &self,
        extension: &'static Extension,
        call: &'static Call<R>,
        params: impl Serialize,
    ) -> Pages<R, E> {
        let first = Some(self.prepare(extension, &call.method, &params));
        let turn = move |(session, next, mut seen): Paging<E>| async move {
            let Some(mut outgoing) = next.transpose()? else {
                return Ok(None);
            };
            seen.insert(outgoing.params["cursor"].to_string());
            let result = session.send(outgoing.clone(), None).await?;
            let next = result
                .get("nextCursor")
                .filter(|cursor| !cursor.is_null())
                .map(|cursor| {
                    if seen.contains(&cursor.to_string()) {
                        return Err(refuse_malformed(&outgoing.method)(Issue::new(
                            "repeats an earlier nextCursor",
                        )));
                    }
                    put(&mut outgoing.params, &["cursor"], cursor.clone());
                    Ok(outgoing)
                });
            Ok(Some((read_result(call, result)?, (session, next, seen))))
        };
        futures::stream::try_unfold((self.clone(), first, HashSet::new()), turn).boxed()
    }

    #[doc(hidden)]
    pub async fn notify<E: Declared>(
        &self,
        extension: &'static Extension,
        message: &Message,
        params: impl Serialize,
    ) -> Result<(), ClientError<E>> {
        self.require(extension, message.name)?;
        let Outgoing {
            mut params,
            capabilities,
            ..
        } = self.address(
            Some(extension),
            message.name,
            encode_params(message, &params)?,
        )?;
        if let Some(capabilities) = capabilities {
            put(
                &mut params,
                &["_meta", VERSION_KEY],
                self.0.version.clone().into(),
            );
            put(&mut params, &["_meta", CAPABILITIES_KEY], capabilities);
        }
        Ok(self
            .peer()
            .send_notification(CustomNotification::new(message.name, Some(params)).into())
            .await?)
    }
}
