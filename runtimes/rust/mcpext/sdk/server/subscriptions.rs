//! `subscriptions/listen`: the extensions' part of a filter, beside the core's.

use super::super::{
    ACKNOWLEDGED, COMPLETE, Extension, LISTEN, MAX_WAITING, Notifications, Object,
    SUBSCRIPTION_KEY, lock, pick,
};
use super::budget::{Lease, weigh_json};
use super::core_methods::parse_request;
use super::errors::{catch_panic, create_reasoned_error, describe_panic, refuse_method};
use super::notifications::{Channel, encode};
use super::plugin::Matches;
use super::{Context, Error, Sender, Server};
use futures::future::OptionFuture;
use rmcp::model::{
    ClientNotification, ClientRequest, GetExtensions, GetMeta, JsonRpcMessage, ServerConfig,
    ServerJsonRpcMessage, ServerNotification, ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext, serve_directly_with_ct};
use rmcp::transport::OneshotTransport;
use rmcp::{ErrorData, RoleServer, Service};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::SystemTime;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

/// The notifications that wait for one subscription's client.
pub(super) struct Queue {
    context: Context,
    waiting: mpsc::Sender<Waiting>,
    /// Ends the subscription at once, whatever waits.
    overflow: mpsc::Sender<()>,
}

enum Waiting {
    Notification {
        name: &'static str,
        params: Arc<Value>,
        sent: Option<oneshot::Sender<()>>,
        _lease: Option<Lease>,
    },
    /// It comes after all that was sent before.
    Failure(Error),
}

/// One plugin's part of a subscription.
pub(super) struct Subscriber {
    matches: Matches,
    queue: Arc<Queue>,
}

impl Queue {
    /// Ends the subscription with an error if there is no room, since nothing may be dropped in silence.
    fn push(&self, entry: Result<Waiting, ErrorData>) {
        if entry
            .ok()
            .and_then(|entry| self.waiting.try_send(entry).ok())
            .is_none()
        {
            // If this fails, the subscription is ending already.
            _ = self.overflow.try_send(());
        }
    }

    fn publish(&self, name: &'static str, params: Arc<Value>, weight: usize) {
        // After an overflow nothing more may be sent, or the client would get what came after a gap.
        if self.overflow.capacity() == 0 {
            return;
        }
        // A client that keeps up takes nothing from the budget, and so never suffers for one that does not.
        let is_behind = self.waiting.capacity() < MAX_WAITING;
        let lease = is_behind
            .then(|| {
                self.context
                    .server()
                    .0
                    .backlogs
                    .take(self.context.caller(), weight)
            })
            .transpose();
        self.push(lease.map(|_lease| Waiting::Notification {
            name,
            params,
            sent: None,
            _lease,
        }));
    }

    fn fail(&self, error: Error) {
        self.push(Ok(Waiting::Failure(error)));
    }

    pub async fn send(
        &self,
        name: &'static str,
        params: Result<Value, Error>,
    ) -> Result<(), Error> {
        let params = Arc::new(params.inspect_err(|error| self.fail(error.to_string().into()))?);
        let (sent, is_sent) = oneshot::channel();
        self.push(Ok(Waiting::Notification {
            name,
            params,
            sent: Some(sent),
            _lease: None,
        }));
        is_sent
            .await
            .map_err(|_| "the subscription has ended".into())
    }
}

impl Server {
    #[doc(hidden)]
    pub fn publish(
        &self,
        extension: &Extension,
        notification: impl Notifications,
    ) -> Result<(), Error> {
        let plugin = self
            .find_plugin(extension)
            .ok_or_else(|| format!("{:?} is not mounted", extension.id))?;
        let params = Arc::new(encode(&notification)?);
        let subscribers = lock(&self.0.plugins[plugin].subscribers).clone();
        let mut weight = None;
        for subscriber in subscribers {
            // If the author's code fails for one subscription, only that one ends.
            match catch_unwind(AssertUnwindSafe(|| (subscriber.matches)(&notification))) {
                Ok(true) => {
                    let weight =
                        *weight.get_or_insert_with(|| weigh_json(params.to_string().as_bytes()));
                    subscriber
                        .queue
                        .publish(notification.describe().name, params.clone(), weight);
                }
                Ok(false) => {}
                Err(thrown) => subscriber.queue.fail(describe_panic(thrown)),
            }
        }
        Ok(())
    }
}

/// Takes a subscription's subscribers from their plugins when it ends.
struct Membership(Arc<Queue>);

impl Drop for Membership {
    fn drop(&mut self) {
        for plugin in &self.0.context.server().0.plugins {
            lock(&plugin.subscribers).retain(|each| !Arc::ptr_eq(&each.queue, &self.0));
        }
    }
}

impl Context {
    pub(super) async fn listen(&self) -> Result<Value, Error> {
        let shared = &self.server().0;
        let sdk = self.rmcp().ok_or_else(refuse_method)?;
        let _lease = shared.subscriptions.take(self.caller(), 1)?;
        let request = parse_request(LISTEN, self.params())?;
        let serves_core = matches!(&request, ClientRequest::SubscriptionsListenRequest(asked) if shared.app.serves_filter(&asked.params.notifications));
        if !serves_core
            && self
                .list_offered()
                .all(|(_, extension, _)| extension.filter.is_none())
        {
            return Err(refuse_method().into());
        }

        let ((waiting, entries), (overflow, mut overflowed)) =
            (mpsc::channel(MAX_WAITING), mpsc::channel(1));
        let queue = Arc::new(Queue {
            context: self.clone(),
            waiting,
            overflow,
        });
        let _membership = Membership(queue.clone());
        let (mut agreed, mut openers) = (Object::new(), Vec::new());
        for (index, plugin) in shared.plugins.iter().enumerate() {
            let (Some(filter), Some(accept), Some(_)) = (
                &plugin.extension.filter,
                &plugin.accept,
                self.find_offered(index),
            ) else {
                continue;
            };
            let asked = pick(&self.params()["notifications"], filter.names);
            if asked.is_empty() {
                continue;
            }
            let Some(accepted) = accept(self.clone(), asked.into()).await? else {
                continue;
            };
            // This comes before the acknowledgement, so that nothing falls between that and the first delivery.
            lock(&plugin.subscribers).push(Arc::new(Subscriber {
                matches: accepted.matches,
                queue: queue.clone(),
            }));
            agreed.extend(accepted.fields);
            openers.push(accepted.open);
        }

        let mut core = serves_core.then(|| self.listen_to_app(request, sdk));
        match OptionFuture::from(core.as_mut().map(mpsc::Receiver::recv))
            .await
            .flatten()
        {
            Some(JsonRpcMessage::Notification(first)) => {
                if let ServerNotification::SubscriptionsAcknowledgedNotification(acknowledged) =
                    first.notification
                {
                    agreed.extend(serde_json::from_value::<Object>(json!(
                        acknowledged.params.notifications
                    ))?);
                }
            }
            Some(JsonRpcMessage::Error(refusal)) => return Err(refusal.error.into()),
            _ => {}
        }
        self.send_tied(ACKNOWLEDGED, json!({ "notifications": agreed }))
            .await?;

        // Dropping the set stops the feeders.
        let mut feeders = JoinSet::new();
        for open in openers {
            let queue = queue.clone();
            feeders.spawn(async move {
                let sender = Sender(Channel::Subscription(queue.clone()));
                catch_panic(async { open(sender).await })
                    .await
                    .unwrap_or_else(|error| queue.fail(error));
            });
        }
        let expiry = self.caller().and_then(|caller| caller.expires_at);
        let expiry = expiry.map(|time| {
            tokio::time::sleep(time.duration_since(SystemTime::now()).unwrap_or_default())
        });
        let end =
            |reason, message: &str| Err(create_reasoned_error(reason, message.to_owned()).into());
        let delivery = async {
            let forwarding = forward(core, sdk);
            if feeders.is_empty() {
                return tokio::select! { ended = forwarding => ended, ended = self.deliver(entries) => ended };
            }
            tokio::select! { Err(error) = forwarding => Err(error), ended = self.deliver(entries) => ended }
        };
        let ended: Result<(), Error> = tokio::select! {
            biased;
            () = self.cancelled() => Ok(()),
            _ = overflowed.recv() => end("overflow", "The client fell too far behind, and missed notifications"),
            Some(()) = OptionFuture::from(expiry) => end("token_expired", "The subscription's token has expired. Listen again with a new one"),
            ended = delivery => ended,
        };
        ended.map(|()| json!({ "resultType": COMPLETE, "_meta": { SUBSCRIPTION_KEY: sdk.id } }))
    }

    /// Writes what waits, in order, until the server closes.
    async fn deliver(&self, mut entries: mpsc::Receiver<Waiting>) -> Result<(), Error> {
        let mut closing = self.server().0.closing.subscribe();
        loop {
            let entry = tokio::select! {
                biased;
                Some(entry) = entries.recv() => entry,
                _ = closing.wait_for(|is_closing| *is_closing) => return Ok(()),
            };
            match entry {
                Waiting::Failure(error) => return Err(error),
                Waiting::Notification {
                    name,
                    params,
                    sent,
                    _lease,
                } => {
                    let missed = |_| {
                        create_reasoned_error(
                            "missed",
                            "A notification could not be sent".to_owned(),
                        )
                    };
                    self.send_tied(name, Arc::unwrap_or_clone(params))
                        .await
                        .map_err(missed)?;
                    // Its sender may have stopped waiting.
                    _ = sent.map(|sent| sent.send(()));
                }
            }
        }
    }

    /// rmcp acknowledges a subscription itself, with the core's filter alone. So the author's
    /// `ServerHandler` serves it on a connection of its own, and this gives what it sends.
    fn listen_to_app(
        &self,
        mut request: ClientRequest,
        sdk: &RequestContext<RoleServer>,
    ) -> mpsc::Receiver<ServerJsonRpcMessage> {
        *request.extensions_mut() = sdk.extensions.clone();
        request.extensions_mut().insert(self.clone());
        *request.get_meta_mut() = sdk.meta.clone();
        let (transport, sent) =
            OneshotTransport::<RoleServer>::new(JsonRpcMessage::request(request, sdk.id.clone()));
        tokio::spawn(
            serve_directly_with_ct(
                AppOnly(self.server().clone()),
                transport,
                None,
                sdk.ct.child_token(),
            )
            .waiting(),
        );
        sent
    }
}

/// Passes on the core's notifications, until the author's `ServerHandler` ends its part.
async fn forward(
    core: Option<mpsc::Receiver<ServerJsonRpcMessage>>,
    sdk: &RequestContext<RoleServer>,
) -> Result<(), Error> {
    let Some(mut core) = core else { return Ok(()) };
    loop {
        match core.recv().await {
            Some(JsonRpcMessage::Notification(sent)) => {
                sdk.peer.send_notification(sent.notification).await?
            }
            Some(JsonRpcMessage::Error(failure)) => return Err(failure.error.into()),
            _ => return Ok(()),
        }
    }
}

/// The author's `ServerHandler`, for a request that has passed the stages.
struct AppOnly(Server);

impl Service<RoleServer> for AppOnly {
    async fn handle_request(
        &self,
        request: ClientRequest,
        sdk: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        let answered =
            catch_panic(async { Ok(self.0.0.app.handle_request(request, sdk).await?) }).await;
        answered.map_err(|error| self.0.to_public_error(LISTEN, error))
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        sdk: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.0.0.app.handle_notification(notification, sdk).await
    }

    fn get_info(&self) -> ServerConfig {
        self.0.0.app.get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [rmcp::model::ProtocolVersion]> {
        self.0.0.app.supported_protocol_versions()
    }
}
