//! Serves and calls extensions of the Model Context Protocol on rmcp, the official Rust SDK.
//!
//! A program starts with [`Extended`] or [`Connector`], and uses the generated module of each
//! extension. Only rmcp's public API is used. What its types would drop, such as added params
//! or a result's other fields, is carried past them by a tap on the transport.

mod accessors;
mod client;
mod extension;
mod lines;
mod server;

pub use accessors::{AddedFields, MetaKey};
pub use client::{ClientError, Connector, Declaration, Feed, Pages, Session, Subscription};
pub use extension::{
    Addition, Call, Declared, Extension, Fields, Legacy, Message, Method, Notifications, Outcome,
    Payload, Rule, Settings,
};
pub use server::{
    Binding, Caller, Context, Error, Extended, HttpService, Limits, Next, Sender, Server,
    not_implemented,
};

use futures::FutureExt;
use serde_json::Value;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Object = serde_json::Map<String, Value>;

/// The first revision of the protocol in which each request declares its extensions.
const MODERN: &str = "2026-07-28";
const COMPLETE: &str = "complete";
const LISTEN: &str = "subscriptions/listen";
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
/// What surrounds the value of a header that is written in Base64.
const BASE64_MARKS: (&str, &str) = ("=?base64?", "?=");
/// How many notifications may wait for one client, or for one stream in a client.
const MAX_WAITING: usize = 10_000;

/// No lock here is held while the author's code runs, so a poisoned one still has whole data.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs work until it first has to wait, and gives its output if it never does.
/// Handlers that are started in turn begin in order, and a slow one holds up no other.
fn start<F: Future + Unpin>(work: &mut F) -> Option<F::Output> {
    tokio::task::unconstrained(work).now_or_never()
}

/// The answer that stands for one which rmcp would misread.
fn refuse_answer(id: impl std::fmt::Display) -> String {
    let message =
        "The answer is nested more than 127 levels deep, or has a key that serde_json reserves";
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":-32700,"message":"{message}"}}}}"#)
}

/// Copies those of the named fields that an object has.
fn pick(object: &Value, names: &[&str]) -> Object {
    let copy = |name: &&str| Some((name.to_string(), object.get(name)?.clone()));
    names.iter().filter_map(copy).collect()
}

/// Sets the field at a path. Whatever is on the way and is no object becomes one.
fn put(mut holder: &mut Value, path: &[&str], value: Value) {
    for key in path {
        if !holder.is_object() {
            *holder = Value::Object(Object::new());
        }
        holder = &mut holder[key];
    }
    *holder = value;
}

fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.remove(key)
}

/// Reads only the `_meta` of params, which works even where a `Value` cannot hold the rest.
fn parse_meta(params: &serde_json::value::RawValue) -> Option<Object> {
    #[derive(serde::Deserialize)]
    struct Params {
        _meta: Object,
    }
    serde_json::from_str(params.get())
        .ok()
        .map(|Params { _meta }| _meta)
}
