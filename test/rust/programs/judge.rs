//! Gives the issues of each value on stdin, and what a valid one is after a trip through its type.
//! It speaks the protocol of an adapter for `verify`. The test writes `subjects.rs`.

#![allow(deprecated)]

mod generated;

use generated::mcpext::{Issue, wire};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

type Validate = fn(&str, &Value) -> Vec<Issue>;
type RoundTrip = fn(Value) -> serde_json::Result<Value>;

/// The key by which each is asked for, and its definition's name.
const SUBJECTS: &[(&str, &str, Validate, RoundTrip)] = &include!("subjects.rs");

fn round_trip<T: Serialize + DeserializeOwned>(value: Value) -> serde_json::Result<Value> {
    serde_json::to_value(wire::decode::<T>(value)?)
}

fn judge(mut asked: Value) -> Value {
    let found = SUBJECTS.iter().find(|(key, ..)| asked["definition"] == *key);
    let Some((_, definition, validate, round_trip)) = found else {
        return json!({"unknown": true});
    };
    let issues = validate(definition, &asked["value"]);
    if !issues.is_empty() {
        return json!({"valid": false, "issues": issues});
    }
    let raise = |error: serde_json::Error| json!({"raised": error.to_string()});
    json!({"valid": true, "value": round_trip(asked["value"].take()).unwrap_or_else(raise)})
}

fn main() {
    for line in std::io::stdin().lines() {
        let answer = match generated::mcpext::parse(line.unwrap()) {
            Ok(asked) => judge(asked),
            Err(issue) => json!({"valid": false, "issues": [issue]}),
        };
        println!("{answer}");
    }
}
