//! Notifications on a request's stream, and on a legacy connection.

use super::super::extension::encode_object;
use super::super::{Extension, Legacy, Notifications, SUBSCRIPTION_KEY, lock, put};
use super::http::Arrival;
use super::subscriptions::Queue;
use super::{Context, Error, Server};
use rmcp::model::CustomNotification;
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use std::sync::{Arc, Weak};
use tokio::sync::oneshot;

/// Sends notifications on one stream or subscription.
#[derive(Clone)]
pub struct Sender(pub(super) Channel);

#[derive(Clone)]
pub(super) enum Channel {
    Stream(Context),
    Subscription(Arc<Queue>),
}

impl Sender {
    /// Waits for a slow client. If the notification is not sent, the stream or the subscription ends with an error.
    pub async fn send(&self, notification: impl Notifications) -> Result<(), Error> {
        let (name, params) = (notification.describe().name, encode(&notification));
        match &self.0 {
            Channel::Subscription(queue) => queue.send(name, params).await,
            Channel::Stream(context) => {
                let sent = async { context.send_tied(name, params?).await }.await;
                // Only the text is kept, since an error of rmcp's must not pass for the handler's own.
                sent.map_err(|error| {
                    context
                        .0
                        .missed
                        .get_or_init(|| format!("sending {name}: {error}"))
                        .as_str()
                        .into()
                })
            }
        }
    }
}

/// Gives a notification's params, checked.
pub(super) fn encode(notification: &impl Notifications) -> Result<Value, Error> {
    let message = notification.describe();
    let refuse = |issue| format!("invalid params for {}: {issue}", message.name);
    let mut params = encode_object(notification).map_err(refuse)?;
    if message.declares_meta() {
        // A schema may require the subscription's id, so a stand-in is there for the check.
        let mut tied = params.clone();
        put(&mut tied, &["_meta", SUBSCRIPTION_KEY], 0.into());
        message.check_params(&mut tied).map_err(refuse)?;
    } else {
        message.check_params(&mut params).map_err(refuse)?;
    }
    Ok(params)
}

pub(super) async fn send_to(
    peer: &Peer<RoleServer>,
    name: &str,
    params: Value,
) -> Result<(), Error> {
    Ok(peer
        .send_notification(CustomNotification::new(name, Some(params)).into())
        .await?)
}

fn may_hear(extension: &Extension, capabilities: &Value) -> bool {
    match extension.find_settings(capabilities, true) {
        Some(declared) => !extension.has_other_revision(&extension.client_settings, declared),
        None => !extension.client_must_declare && extension.legacy != Legacy::Withheld,
    }
}

impl Context {
    #[doc(hidden)]
    pub fn open_stream(&self) -> Sender {
        Sender(Channel::Stream(self.clone()))
    }

    /// Names the open request in the notification, since stdio has one channel for all.
    pub(super) async fn send_tied(&self, name: &str, mut params: Value) -> Result<(), Error> {
        let sdk = self
            .rmcp()
            .filter(|sdk| !sdk.ct.is_cancelled())
            .ok_or("the request has ended")?;
        put(&mut params, &["_meta", SUBSCRIPTION_KEY], json!(sdk.id));
        match self.send_on_response(name, &params).await {
            Some(sent) => sent,
            None => send_to(&sdk.peer, name, params).await,
        }
    }

    /// Gives `None` unless the request came over HTTP in a legacy session.
    async fn send_on_response(&self, name: &str, params: &Value) -> Option<Result<(), Error>> {
        let events = self
            .http()?
            .extensions
            .get::<Arc<Arrival>>()?
            .events
            .as_ref()?;
        let event = format!(
            "data: {}\n\n",
            json!({ "jsonrpc": "2.0", "method": name, "params": params })
        );
        let (taken, is_taken) = oneshot::channel();
        let is_sent = events.send((event.into(), taken)).await.is_ok() && is_taken.await.is_ok();
        Some(if is_sent {
            Ok(())
        } else {
            Err("the client has left".into())
        })
    }

    #[doc(hidden)]
    pub async fn notify(
        &self,
        extension: &Extension,
        notification: impl Notifications,
    ) -> Result<(), Error> {
        let name = notification.describe().name;
        let session = self.0.session.as_ref().filter(|_| self.is_legacy());
        let session = session.ok_or_else(|| format!("{name} needs a lasting legacy connection"))?;
        let params = encode(&notification)?;
        if !may_hear(extension, &session.capabilities) {
            return Ok(());
        }
        match self.send_on_response(name, &params).await {
            Some(Ok(())) => Ok(()),
            _ => session.send(self.server(), name, params).await,
        }
    }
}

impl Server {
    #[doc(hidden)]
    pub async fn broadcast(
        &self,
        extension: &Extension,
        notification: impl Notifications,
    ) -> Result<(), Error> {
        let (name, params) = (notification.describe().name, encode(&notification)?);
        let sessions: Vec<_> = lock(&self.0.legacy_sessions)
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        let hearing = (sessions.iter())
            .filter(|session| !session.has_ended() && may_hear(extension, &session.capabilities));
        let sends: Vec<_> = hearing
            .map(|session| session.send(self, name, params.clone()))
            .collect();
        // One client's failure is no failure of the broadcast, which the others have heard.
        for failure in futures::future::join_all(sends)
            .await
            .into_iter()
            .filter_map(Result::err)
        {
            (self.0.report)(name, &failure);
        }
        Ok(())
    }
}
