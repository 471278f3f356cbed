//! A legacy session's GET stream. While that is not open rmcp keeps only its last 16 messages,
//! and it repeats those to a GET that names no event. So notifications wait here until it is open.

use super::super::MAX_WAITING;
use super::budget::{Lease, weigh_json};
use super::notifications::send_to;
use super::tap::LegacySession;
use super::{Error, Server};
use bytes::Bytes;
use http::HeaderValue;
use http::request::Parts;
use serde_json::Value;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

/// How long a notification waits for a client that has opened the stream.
const STALL_TIME: Duration = Duration::from_secs(10);
const LAST_EVENT_HEADER: &str = "last-event-id";

#[derive(Default)]
pub(super) struct Standalone {
    /// The notifications that wait for the stream to open. It is locked during each send, which keeps their order.
    held: tokio::sync::Mutex<VecDeque<(&'static str, Value, Lease)>>,
    is_open: AtomicBool,
    /// rmcp numbers the stream's events from 1.
    last_event: AtomicU64,
    /// Whether a notification has been missed, which ends the session.
    has_failed: AtomicBool,
}

impl Standalone {
    /// Makes a GET continue after the last event that was written, unless it names one.
    /// Gives whether it asks for this stream, since a GET may also resume a request's response.
    pub fn prepare(&self, parts: &mut Parts) -> bool {
        if let Some(named) = parts.headers.get(LAST_EVENT_HEADER) {
            return named.as_bytes().iter().all(u8::is_ascii_digit);
        }
        if let last @ 1.. = self.last_event.load(Ordering::Relaxed) {
            parts
                .headers
                .insert(LAST_EVENT_HEADER, HeaderValue::from(last));
        }
        true
    }

    fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    fn fail(&self, cause: &str) -> Error {
        self.has_failed.store(true, Ordering::Relaxed);
        format!("a legacy client {cause}, so its session was ended").into()
    }
}

/// Marks a session's stream as open until it is dropped.
pub(super) struct Reader(Weak<LegacySession>);

impl Reader {
    /// Starts to send what has waited. rmcp sends nothing on a second stream, which gets no reader.
    pub fn open(server: &Server, session: Arc<LegacySession>) -> Option<Self> {
        if session
            .standalone
            .as_ref()?
            .is_open
            .swap(true, Ordering::Relaxed)
        {
            return None;
        }
        let (server, reader) = (server.clone(), Self(Arc::downgrade(&session)));
        tokio::spawn(async move { session.send_held(&server).await });
        Some(reader)
    }

    /// Notes the id of an event that is being written.
    pub fn note(&self, event: &Bytes) -> Option<()> {
        let id = event
            .split(|byte| *byte == b'\n')
            .find_map(|line| line.strip_prefix(b"id:"))?;
        let id = str::from_utf8(id).ok()?.trim().parse().ok()?;
        self.0
            .upgrade()?
            .standalone
            .as_ref()?
            .last_event
            .fetch_max(id, Ordering::Relaxed);
        Some(())
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if let Some(session) = self.0.upgrade()
            && let Some(stream) = &session.standalone
        {
            stream.is_open.store(false, Ordering::Relaxed);
        }
    }
}

impl LegacySession {
    pub fn has_ended(&self) -> bool {
        (self.standalone.as_ref()).is_some_and(|stream| stream.has_failed.load(Ordering::Relaxed))
    }

    /// A client need not open the stream, so this does not wait until it does.
    pub async fn send(
        &self,
        server: &Server,
        name: &'static str,
        params: Value,
    ) -> Result<(), Error> {
        let Some(stream) = &self.standalone else {
            return send_to(&self.peer, name, params).await;
        };
        let mut held = stream.held.lock().await;
        if self.has_ended() {
            return Err("a legacy client's session has ended".into());
        }
        if held.is_empty() && stream.is_open() {
            return self.send_now(stream, name, params).await;
        }
        let weight = weigh_json(params.to_string().as_bytes());
        match server.0.backlogs.take(self.caller.as_ref(), weight) {
            Ok(lease) if held.len() < MAX_WAITING => {
                held.push_back((name, params, lease));
                Ok(())
            }
            _ => {
                held.clear();
                Err(stream.fail("had too many notifications waiting for its GET stream"))
            }
        }
    }

    /// Ends the session if its client has stopped reading, since it would hold up each broadcast for ever.
    async fn send_now(&self, stream: &Standalone, name: &str, params: Value) -> Result<(), Error> {
        tokio::time::timeout(STALL_TIME, send_to(&self.peer, name, params))
            .await
            .unwrap_or_else(|_| Err(stream.fail("had stopped reading")))
    }

    async fn send_held(&self, server: &Server) {
        let Some(stream) = &self.standalone else {
            return;
        };
        let mut held = stream.held.lock().await;
        while stream.is_open()
            && let Some((name, params, _lease)) = held.pop_front()
        {
            if let Err(failure) = self.send_now(stream, name, params).await {
                held.clear();
                (server.0.report)(name, &failure);
            }
        }
    }
}
