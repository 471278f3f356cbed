//! Finds a value's member of a union. An untagged enum would take the first that happens to decode.

use super::Schema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::cmp::Reverse;

pub const NULL: u8 = 1;
pub const BOOLEAN: u8 = 1 << 1;
pub const NUMBER: u8 = 1 << 2;
pub const STRING: u8 = 1 << 3;
pub const ARRAY: u8 = 1 << 4;
pub const OBJECT: u8 = 1 << 5;

/// One member of the union `T`.
pub struct Member<T> {
    json_types: u8,
    decode: fn(Value) -> serde_json::Result<T>,
    has_tag: Option<fn(&Value) -> bool>,
    check: Option<(&'static Schema, &'static str)>,
    keys: &'static [&'static str],
}

impl<T> Member<T> {
    pub fn new(json_types: u8, decode: fn(Value) -> serde_json::Result<T>) -> Self {
        Self {
            json_types,
            decode,
            has_tag: None,
            check: None,
            keys: &[],
        }
    }

    /// An object is this member if its tag passes the test.
    pub fn tagged(self, has_tag: fn(&Value) -> bool) -> Self {
        let has_tag = Some(has_tag);
        Self { has_tag, ..self }
    }

    /// A value can be this member only if a definition accepts it.
    pub fn checked(self, schema: &'static Schema, definition: &'static str) -> Self {
        let check = Some((schema, definition));
        Self { check, ..self }
    }

    /// Of several members that accept an object, the one that knows most of its keys is chosen.
    pub fn knowing(self, keys: &'static [&'static str]) -> Self {
        Self { keys, ..self }
    }
}

pub fn decode_union<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    name: &str,
    members: &[Member<T>],
) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let member = find_member(&value, members)
        .ok_or_else(|| D::Error::custom(format!("the value is no member of {name}")))?;
    (member.decode)(value).map_err(D::Error::custom)
}

fn find_member<'a, T>(value: &Value, members: &'a [Member<T>]) -> Option<&'a Member<T>> {
    let json_type = match value {
        Value::Null => NULL,
        Value::Bool(_) => BOOLEAN,
        Value::Number(_) => NUMBER,
        Value::String(_) => STRING,
        Value::Array(_) => ARRAY,
        Value::Object(_) => OBJECT,
    };
    let of_type = || members.iter().filter(|it| it.json_types & json_type != 0);
    if of_type().nth(1).is_none() {
        return of_type().next();
    }
    if value.is_object() && of_type().any(|member| member.has_tag.is_some()) {
        return of_type().find(|member| member.has_tag.is_some_and(|test| test(value)));
    }
    let find_best = |accepts: &dyn Fn(&Schema, &str) -> bool| {
        of_type()
            .filter(|it| it.check.is_none_or(|(schema, name)| accepts(schema, name)))
            .min_by_key(|it| Reverse(it.keys.iter().filter_map(|key| value.get(key)).count()))
    };
    // A newer peer's settings may have keys that no closed member allows.
    find_best(&|schema, name| schema.accepts(name, value))
        .or_else(|| find_best(&|schema, name| schema.validate_peer(name, value).is_empty()))
}
