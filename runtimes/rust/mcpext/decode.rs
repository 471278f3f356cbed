//! Decodes the fields that serde's own rules would change or refuse.

use super::{Number, schema::parse_schema};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Decodes an optional field that may be null. By default, serde takes null for an absent field.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Decodes a type that holds integers. JSON Schema counts `1.0` as one, and `i64` refuses it.
pub fn whole<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    decode_whole(Value::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// Both [`present`] and [`whole`].
pub fn present_whole<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    whole(deserializer).map(Some)
}

/// Decodes a value that is parsed already.
pub fn decode<T: DeserializeOwned>(value: Value) -> serde_json::Result<T> {
    T::deserialize(value)
}

/// [`whole`] for a value that is parsed already.
pub fn decode_whole<T: DeserializeOwned>(mut value: Value) -> serde_json::Result<T> {
    match T::deserialize(&value) {
        // If each level of a nested value tried again regardless, a failure would take exponential time.
        Err(_) if make_whole(&mut value) => T::deserialize(&value),
        outcome => outcome,
    }
}

/// Turns each whole float into an integer, and says whether there was one.
fn make_whole(value: &mut Value) -> bool {
    let visit = |changed, inner| make_whole(inner) | changed;
    match value {
        Value::Array(items) => items.iter_mut().fold(false, visit),
        Value::Object(fields) => fields.values_mut().fold(false, visit),
        Value::Number(number) if number.is_f64() => {
            // From 2^53 on, parsing may have rounded the integer that was written.
            let exact = number.as_f64().filter(|float| float.abs() < 2_f64.powi(53));
            let whole = exact.and_then(|float| Number::from(float).as_i64());
            whole.map(|whole| *value = whole.into()).is_some()
        }
        _ => false,
    }
}

/// Decodes a default of the schema. The generator gives an accessor only to one that fits its type.
pub fn decode_default<T: DeserializeOwned>(json: &str) -> T {
    decode_whole(parse_schema(json)).expect("the schema's default must fit its type")
}
