//! The notifications of a stream, a subscription or a legacy connection, in order.

use super::super::super::Issue;
use super::super::extension::encode_object;
use super::super::{
    ACKNOWLEDGED, Call, Declared, Extension, LISTEN, MODERN, Message, Notifications, lock, pick,
};
use super::calls::{read_result, refuse_malformed, refuse_params};
use super::router::{Heard, Inbox};
use super::{ClientError, Session};
use futures::future::BoxFuture;
use futures::{FutureExt, Stream, StreamExt};
use rmcp::ServiceError;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use tokio::sync::mpsc;

/// A `Stream` of an open request's notifications `N`, and then its result `R`. If they end with an
/// error, that is the last item. A stream's request is sent when it is first polled. Dropping it cancels the request.
#[must_use]
pub struct Feed<N, R, E> {
    messages: &'static [&'static Message],
    heard: mpsc::Receiver<Heard>,
    /// It is gone once it has ended.
    request: Option<BoxFuture<'static, Result<R, ClientError<E>>>>,
    /// How the request ended, until that has been given.
    ended: Option<Box<Result<R, ClientError<E>>>>,
    item: PhantomData<fn() -> N>,
}

impl<N: Notifications, R, E> Feed<N, R, E> {
    fn new(
        messages: &'static [&'static Message],
        heard: mpsc::Receiver<Heard>,
        request: impl Future<Output = Result<R, ClientError<E>>> + Send + 'static,
    ) -> Self {
        Self {
            messages,
            heard,
            request: Some(request.boxed()),
            ended: None,
            item: PhantomData,
        }
    }

    /// Waits for the result, and passes over the notifications that have not been read.
    /// It fails as cancelled if the stream has given its error already.
    pub async fn result(mut self) -> Result<R, ClientError<E>> {
        while self.next().await.transpose()?.is_some() {}
        self.ended.map_or_else(
            || {
                Err(ClientError::Transport(
                    ServiceError::Cancelled { reason: None }.into(),
                ))
            },
            |ended| *ended,
        )
    }

    /// What came before the end is still given.
    fn poll_heard(&mut self, task: &mut Context<'_>) -> Poll<Option<Heard>> {
        if let Some(Poll::Ready(ended)) = self
            .request
            .as_mut()
            .map(|request| request.poll_unpin(task))
        {
            (self.request, self.ended) = (None, Some(ended.into()));
            self.heard.close();
        }
        match ready!(self.heard.poll_recv(task)) {
            None if self.request.is_some() => Poll::Pending,
            heard => Poll::Ready(heard),
        }
    }

    fn read(&self, heard: Heard) -> Result<N, ClientError<E>> {
        let (name, mut params) = match heard {
            Heard::Notification(name, params) => (name, params),
            Heard::Overflow => return Err(ClientError::Overflow),
            Heard::Malformed(name, issue) => return Err(refuse_malformed(&name)(issue)),
        };
        let message = self
            .messages
            .iter()
            .find(|message| message.name == name)
            .ok_or_else(|| Issue::new("was not expected"));
        let read = message.and_then(|message| {
            message.check_params(&mut params)?;
            message.decode_params(&params, |params| N::decode(&name, params))
        });
        read.map_err(refuse_malformed(&name))
    }
}

impl<N: Notifications, R, E> Stream for Feed<N, R, E> {
    type Item = Result<N, ClientError<E>>;

    fn poll_next(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let feed = self.get_mut();
        let Some(heard) = ready!(feed.poll_heard(task)) else {
            return Poll::Ready(
                feed.ended
                    .take_if(|ended| ended.is_err())
                    .and_then(|ended| ended.err())
                    .map(Err),
            );
        };
        let item = feed.read(heard);
        if item.is_err() {
            // A notification that was refused or missed fails the call, although its result may have come.
            (feed.request, feed.ended, feed.heard) = (None, None, mpsc::channel(1).1);
        }
        Poll::Ready(Some(item))
    }
}

/// An open subscription, which is a `Stream` of its notifications. Dropping it closes it.
#[must_use]
pub struct Subscription<F, N, E> {
    /// The part of the filter that the server agreed to, unless that is none of it.
    pub filter: Option<F>,
    feed: Feed<N, (), E>,
}

impl<F: Unpin, N: Notifications, E> Stream for Subscription<F, N, E> {
    type Item = Result<N, ClientError<E>>;

    fn poll_next(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.get_mut().feed.poll_next_unpin(task)
    }
}

impl Session {
    #[doc(hidden)]
    pub fn call_stream<N: Notifications, R: Send, E: Declared>(
        &self,
        extension: &'static Extension,
        call: &'static Call<R>,
        params: impl Serialize,
    ) -> Feed<N, R, E> {
        let (session, outgoing) = (self.clone(), self.prepare(extension, &call.method, &params));
        let (inbox, heard) = Inbox::open(extension, call.method.streams, false);
        Feed::new(call.method.streams, heard, async move {
            let outgoing = outgoing?;
            read_result(call, session.send(outgoing, Some(inbox)).await?)
        })
    }

    #[doc(hidden)]
    pub async fn listen<F: Serialize + DeserializeOwned + Send, N: Notifications, E: Declared>(
        &self,
        extension: &'static Extension,
        messages: &'static [&'static Message],
        filter: F,
    ) -> Result<Subscription<F, N, E>, ClientError<E>> {
        let fields = extension.filter.as_ref().filter(|_| !self.is_legacy()).ok_or_else(|| {
            ClientError::Unsupported(format!("{LISTEN} needs revision {MODERN} of the protocol, and the connection uses an earlier one"))
        })?;
        self.require(extension, LISTEN)?;
        let asked = encode_object(&filter)
            .and_then(|asked| fields.rule.write(&asked))
            .map_err(refuse_params(LISTEN))?;
        let outgoing = self.address(Some(extension), LISTEN, json!({ "notifications": asked }))?;
        let (session, (inbox, heard)) = (self.clone(), Inbox::open(extension, messages, true));
        let mut feed = Feed::new(messages, heard, async move {
            session.send(outgoing, Some(inbox)).await.map(drop)
        });

        let agreed = match std::future::poll_fn(|task| feed.poll_heard(task)).await {
            Some(Heard::Notification(name, params)) if name == ACKNOWLEDGED => {
                pick(&params["notifications"], fields.names)
            }
            _ => {
                let unacknowledged = || {
                    refuse_malformed(LISTEN)(Issue::new("does not start with an acknowledgement"))
                };
                return Err(feed
                    .ended
                    .and_then(|ended| ended.err())
                    .unwrap_or_else(unacknowledged));
            }
        };
        let filter = (!agreed.is_empty())
            .then(|| fields.rule.read(&Value::from(agreed)))
            .transpose();
        Ok(Subscription {
            filter: filter.map_err(refuse_malformed(ACKNOWLEDGED))?,
            feed,
        })
    }

    #[doc(hidden)]
    pub fn hear<N: Notifications, E>(
        &self,
        extension: &'static Extension,
        messages: &'static [&'static Message],
    ) -> Feed<N, (), E> {
        let (inbox, heard) = Inbox::open(extension, messages, false);
        let mut listeners = lock(&self.0.router.listeners);
        listeners.retain(|each| each.strong_count() > 0);
        listeners.push(Arc::downgrade(&inbox));
        let mut closed = self.0.router.closed.subscribe();
        Feed::new(messages, heard, async move {
            _ = closed.wait_for(|is_closed| *is_closed).await;
            drop(inbox);
            Ok(())
        })
    }
}
