//! rmcp guesses a result's type from its fields, drops those that the type lacks, and handles each
//! notification in a task of its own. So the router reads each message before rmcp does.

use super::super::super::Issue;
use super::super::super::text::{disguise, restore};
use super::super::extension::to_issue;
use super::super::{
    ACKNOWLEDGED, CAPABILITIES_KEY, Extension, MAX_WAITING, Message, SUBSCRIPTION_KEY, lock,
    parse_meta, refuse_answer, start,
};
use super::{Declaration, declare};
use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture, Shared};
use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, GetExtensions, GetMeta,
    JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use tokio::sync::{Notify, OwnedMutexGuard, mpsc, watch};

/// What a reader of notifications is given.
pub(super) enum Heard {
    Notification(String, Value),
    Overflow,
    /// One came that cannot be read, or that may have been for this reader and did not say.
    Malformed(String, Issue),
}

/// The notifications that wait for one reader.
pub(super) struct Inbox {
    extension: &'static Extension,
    names: Vec<&'static str>,
    /// It is gone once a notification has been missed.
    sender: Mutex<Option<mpsc::Sender<Heard>>>,
}

impl Inbox {
    pub fn open(
        extension: &'static Extension,
        messages: &[&Message],
        is_subscription: bool,
    ) -> (Arc<Self>, mpsc::Receiver<Heard>) {
        let names = messages
            .iter()
            .map(|message| message.name)
            .chain(is_subscription.then_some(ACKNOWLEDGED))
            .collect();
        // The last place is for the news of an overflow.
        let (sender, receiver) = mpsc::channel(MAX_WAITING + 1);
        (
            Arc::new(Self {
                extension,
                names,
                sender: Mutex::new(Some(sender)),
            }),
            receiver,
        )
    }

    fn takes(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    /// Whether a request for this method sends the notification too, whether or not anyone reads it.
    fn has_rival(&self, method: &str, name: &str) -> bool {
        (self.extension.find_method(method))
            .is_some_and(|method| method.streams.iter().any(|sent| sent.name == name))
    }

    fn push(&self, heard: Heard) {
        let mut held = lock(&self.sender);
        let Some(sender) = held.take() else { return };
        let is_full = sender.capacity() == 1;
        if sender
            .try_send(if is_full { Heard::Overflow } else { heard })
            .is_ok()
            && !is_full
        {
            *held = Some(sender);
        }
    }

    /// Where notifications have a channel to themselves, a slow reader holds up only its own server.
    pub async fn wait_for_room(&self) {
        let sender = lock(&self.sender).clone();
        if let Some(sender) = sender {
            _ = sender.reserve_many(2).await;
        }
    }
}

/// One request of a generated client's. It travels in the extensions of rmcp's request.
#[derive(Default)]
pub(super) struct Exchange {
    /// The text of its `Mcp-Name` header.
    pub name: Option<String>,
    pub inbox: Option<Arc<Inbox>>,
    /// Whether rmcp needs the result too, since it learns a tool's param headers from the list.
    pub shares_result: bool,
    pub result: Mutex<Option<Result<Value, Issue>>>,
    /// The id of the last event in its HTTP response, by which rmcp resumes that.
    pub last_event: Mutex<Option<String>>,
    /// Whether the server has answered. rmcp reports a lost session with errors that look like a server's.
    pub is_answered: AtomicBool,
    /// Is told when its response has broken and cannot be resumed, which rmcp would try for ever.
    pub lost: Notify,
}

/// A request that the server may be working on.
struct Sent {
    method: String,
    /// One of rmcp's own requests has none.
    exchange: Weak<Exchange>,
}

/// The way by which a message came.
#[derive(Clone)]
pub(super) enum Source {
    /// The one channel that all requests share, as on stdio.
    Shared,
    /// The HTTP response to a request, which has no exchange if it is one of rmcp's own.
    Response(Option<Arc<Exchange>>),
    /// A legacy session's GET stream, whose messages have no order with those of a response.
    Standalone,
}

#[derive(Default)]
pub(super) struct Router {
    open: Mutex<HashMap<RequestId, Sent>>,
    /// The methods of cancelled requests. Those get no answer, so nothing tells when their notifications end.
    cancelled: Mutex<HashSet<String>>,
    /// The notifications of streams that the server has sent on the GET stream.
    strays: Mutex<HashSet<&'static str>>,
    /// The notifications of every stream that has been opened, since a stray may come after its stream has ended.
    streamed: Mutex<HashSet<&'static str>>,
    /// The readers of notifications that belong to no request.
    pub listeners: Mutex<Vec<Weak<Inbox>>>,
    /// Whether the session is closing, after which no request is sent.
    is_closing: AtomicBool,
    pub closed: watch::Sender<bool>,
}

/// The outline of a message. It can be read even where a `Value` cannot hold the rest.
#[derive(Deserialize)]
struct Incoming<'a> {
    id: Option<RequestId>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Router {
    /// Gives the text that rmcp must read in place of a message, which is empty if it must read nothing.
    pub fn route(&self, text: &[u8], source: &Source) -> Option<String> {
        let text = disguise(text);
        let is_disguised = matches!(text, Cow::Owned(_));
        let incoming: Incoming = match serde_json::from_slice(&text) {
            Ok(incoming) => incoming,
            // A server may print other things than messages, but a broken message may have been anyone's.
            Err(cause) if text.trim_ascii_start().starts_with(b"{") => {
                let issue = to_issue(cause);
                let fail = |inbox: Arc<Inbox>| {
                    inbox.push(Heard::Malformed("a notification".to_owned(), issue.clone()))
                };
                self.list_inboxes(None, source).into_iter().for_each(fail);
                return None;
            }
            Err(_) => return None,
        };
        let parse = |part: &RawValue| {
            let mut value = serde_json::from_str(part.get()).map_err(to_issue)?;
            if is_disguised {
                restore(&mut value)?;
            }
            Ok(value)
        };
        match (incoming.id, incoming.method) {
            (Some(id), None) => {
                let exchange = self.forget(&id).and_then(|sent| sent.exchange.upgrade());
                if let Some(exchange) = &exchange {
                    exchange.is_answered.store(true, Ordering::Relaxed);
                }
                if is_disguised && (exchange.is_none() || incoming.error.is_some()) {
                    return Some(refuse_answer(json!(id)));
                }
                let exchange = exchange?;
                if let (Some(inbox), None) = (&exchange.inbox, incoming.error) {
                    self.refuse_strays(inbox);
                }
                let result = match incoming.error {
                    // rmcp reads an error itself, if it can be read.
                    Some(error) => Err(parse(error).err()?),
                    None => incoming.result.map_or(Ok(Value::Null), parse),
                };
                let is_shared = exchange.shares_result && result.is_ok() && !is_disguised;
                *lock(&exchange.result) = Some(result);
                (!is_shared)
                    .then(|| json!({ "jsonrpc": "2.0", "id": id, "result": {} }).to_string())
            }
            (None, Some(method)) => {
                let params = incoming.params.map_or(Ok(json!({})), parse);
                let tie = incoming.params.and_then(|params| {
                    parse_meta(params)?
                        .get(SUBSCRIPTION_KEY)
                        .and_then(|id| RequestId::deserialize(id).ok())
                });
                let is_taken = self.deliver(&method, params, tie, source);
                (is_taken || is_disguised).then(String::new)
            }
            // rmcp refuses a request for a method that it does not know, and gives its name.
            (id, _) => is_disguised.then(|| {
                json!({ "jsonrpc": "2.0", "id": id, "method": "mcpext-unreadable" }).to_string()
            }),
        }
    }

    fn find(&self, id: &RequestId) -> Option<Arc<Exchange>> {
        lock(&self.open).get(id)?.exchange.upgrade()
    }

    /// The request whose response has this event as its last.
    pub fn find_resumed(&self, event: &str) -> Option<Arc<Exchange>> {
        (lock(&self.open).values())
            .filter_map(|sent| sent.exchange.upgrade())
            .find(|exchange| lock(&exchange.last_event).as_deref() == Some(event))
    }

    /// Lets no more requests be sent, and gives those that are open.
    pub fn start_closing(&self) -> Vec<RequestId> {
        self.is_closing.store(true, Ordering::SeqCst);
        lock(&self.open).keys().cloned().collect()
    }

    fn forget(&self, id: &RequestId) -> Option<Sent> {
        lock(&self.open).remove(id)
    }

    fn note_cancelled(&self, id: &RequestId) {
        let mut open = lock(&self.open);
        lock(&self.cancelled).extend(open.remove(id).map(|sent| sent.method));
    }

    /// The readers that a notification may be for, given the request that it names and the way by which it came.
    fn list_inboxes(&self, tie: Option<RequestId>, source: &Source) -> Vec<Arc<Inbox>> {
        let exchanges = match (tie, source) {
            (Some(id), _) => Vec::from_iter(self.find(&id)),
            (None, Source::Response(exchange)) => Vec::from_iter(exchange.clone()),
            (None, _) => lock(&self.open)
                .values()
                .filter_map(|sent| sent.exchange.upgrade())
                .collect(),
        };
        exchanges
            .iter()
            .filter_map(|exchange| exchange.inbox.clone())
            .collect()
    }

    /// Whether a notification that names no request may come from another one than this reader's.
    fn is_contested(&self, inbox: &Arc<Inbox>, name: &str) -> bool {
        let is_own = |sent: &Sent| {
            let other = sent.exchange.upgrade().and_then(|each| each.inbox.clone());
            other.is_some_and(|other| Arc::ptr_eq(&other, inbox))
        };
        let (open, cancelled) = (lock(&self.open), lock(&self.cancelled));
        (open.values().filter(|sent| !is_own(sent)))
            .map(|sent| &sent.method)
            .chain(&*cancelled)
            .any(|method| inbox.has_rival(method, name))
    }

    /// Fails a stream if the server sends its notifications where the result can overtake them.
    fn refuse_strays(&self, inbox: &Inbox) {
        if let Some(name) = lock(&self.strays).iter().find(|name| inbox.takes(name)) {
            let issue = Issue::new("is sent on the GET stream, where the result can overtake it");
            inbox.push(Heard::Malformed(name.to_string(), issue));
        }
    }

    /// Gives whether a notification was for one of the readers.
    fn deliver(
        &self,
        method: &str,
        mut params: Result<Value, Issue>,
        tie: Option<RequestId>,
        source: &Source,
    ) -> bool {
        if let Source::Standalone = source {
            let stray = lock(&self.streamed).get(method).copied();
            if let Some(name) = stray {
                lock(&self.strays).insert(name);
                let inboxes = self.list_inboxes(None, source);
                inboxes.iter().for_each(|inbox| self.refuse_strays(inbox));
                return inboxes.iter().any(|inbox| inbox.takes(name));
            }
        }
        let is_guess = tie.is_none() && !matches!(source, Source::Response(_));
        let takes = |inbox: &Arc<Inbox>| inbox.takes(method);
        let mut inboxes = self.list_inboxes(tie, source);
        inboxes.retain(takes);
        let is_contested = |inbox| is_guess && self.is_contested(inbox, method);
        if inboxes.len() > 1 || inboxes.iter().any(is_contested) {
            params = Err(Issue::new(
                "does not say which of several open requests it is for",
            ));
        } else {
            inboxes.extend(
                lock(&self.listeners)
                    .iter()
                    .filter_map(Weak::upgrade)
                    .filter(takes),
            );
        }
        for inbox in &inboxes {
            inbox.push(match params.clone() {
                Ok(params) => Heard::Notification(method.to_owned(), params),
                Err(issue) => Heard::Malformed(method.to_owned(), issue),
            });
        }
        !inboxes.is_empty()
    }
}

/// A notification's place in the line for the author's `ClientHandler`.
pub(super) type Turn = Shared<BoxFuture<'static, Arc<OwnedMutexGuard<()>>>>;

/// Tells the router when each request starts and ends, and declares the extensions in rmcp's own requests.
pub(super) struct Tapped<T> {
    pub inner: T,
    pub router: Arc<Router>,
    pub declared: Vec<Declaration>,
    /// It is fair, so it is given in the order in which it was asked for.
    pub turns: Arc<tokio::sync::Mutex<()>>,
}

impl<T> Tapped<T> {
    fn prepare(&self, id: &RequestId, request: &mut ClientRequest) -> Option<()> {
        let exchange = request.extensions().get::<Arc<Exchange>>();
        // The handshake is never cancelled, and a legacy server may leave its first request unanswered.
        if !matches!(
            request,
            ClientRequest::InitializeRequest(_) | ClientRequest::DiscoverRequest(_)
        ) {
            let sent = Sent {
                method: request.method().to_owned(),
                exchange: exchange.map(Arc::downgrade).unwrap_or_default(),
            };
            lock(&self.router.open).insert(id.clone(), sent);
        }
        if let Some(exchange) = exchange {
            let names = exchange.inbox.iter().flat_map(|inbox| &inbox.names);
            lock(&self.router.streamed).extend(names);
            return Some(());
        }
        if let ClientRequest::InitializeRequest(initialize) = request {
            let mut capabilities = json!(initialize.params.capabilities);
            declare(&mut capabilities, true, &self.declared).ok()?;
            initialize.params.capabilities = serde_json::from_value(capabilities).ok()?;
        } else {
            let method = request.method().to_owned();
            let understood = self
                .declared
                .iter()
                .filter(|each| each.extension.list_added_outcomes(&method).next().is_none());
            declare(
                request.get_meta_mut().get_mut(CAPABILITIES_KEY)?,
                false,
                understood,
            )
            .ok()?;
        }
        Some(())
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tapped<T> {
    type Error = T::Error;

    /// rmcp prints this in its errors, and by default it is the whole name of the type.
    fn name() -> Cow<'static, str> {
        "MCP".into()
    }

    fn send(
        &mut self,
        mut message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let (mut request, mut cancelled) = (None, None);
        match &mut message {
            JsonRpcMessage::Request(sent) => {
                self.prepare(&sent.id, &mut sent.request);
                request = Some(sent.id.clone());
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(sent) = &sent.notification {
                    cancelled = sent.params.request_id.clone();
                }
            }
            _ => {}
        }
        let router = self.router.clone();
        // Nothing would cancel such a request. rmcp fails its call when the connection has closed.
        let is_late = request.is_some() && router.is_closing.load(Ordering::SeqCst);
        let sending = OptionFuture::from((!is_late).then(|| self.inner.send(message)));
        async move {
            let outcome = sending.await.unwrap_or(Ok(()));
            if let Some(id) = cancelled {
                router.note_cancelled(&id);
            }
            if let (Some(id), Err(_)) = (request, &outcome) {
                router.forget(&id);
            }
            outcome
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let mut message = self.inner.receive().await?;
        // Some answers have not passed the router, such as the errors that rmcp makes itself.
        let answered = match &message {
            JsonRpcMessage::Response(answer) => Some(&answer.id),
            JsonRpcMessage::Error(refusal) => refusal.id.as_ref(),
            _ => None,
        };
        if let Some(id) = answered {
            self.router.forget(id);
        }
        // rmcp queues those of its own subscriptions in order, and one that waits there must not hold the turn.
        if let JsonRpcMessage::Notification(sent) = &mut message
            && sent.notification.get_meta().subscription_id().is_none()
        {
            let turn: Turn = (self.turns.clone().lock_owned().map(Arc::new).boxed()).shared();
            start(&mut turn.clone());
            sent.notification.extensions_mut().insert(turn);
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}

impl<T> Drop for Tapped<T> {
    fn drop(&mut self) {
        self.router.closed.send_replace(true);
    }
}
