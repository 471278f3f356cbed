//! The type of a schema's `number`.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use std::{cmp::Ordering, fmt};

/// A float or a 64-bit integer. Make one with `into`, and read it with [`Number::as_f64`].
///
/// An `f64` would round an integer past 2^53, write `1` as `1.0`, and send NaN as null.
#[derive(Clone, Copy, Debug)]
pub struct Number(Held);

#[derive(Clone, Copy, Debug)]
enum Held {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl Number {
    /// The nearest float.
    pub fn as_f64(self) -> f64 {
        match self.0 {
            Held::Signed(value) => value as f64,
            Held::Unsigned(value) => value as f64,
            Held::Float(value) => value,
        }
    }

    /// The number, if it is whole and fits.
    pub fn as_i64(self) -> Option<i64> {
        self.as_whole()?.try_into().ok()
    }

    /// The number, if it is whole and fits.
    pub fn as_u64(self) -> Option<u64> {
        self.as_whole()?.try_into().ok()
    }

    fn as_whole(self) -> Option<i128> {
        match self.0 {
            Held::Signed(value) => Some(value.into()),
            Held::Unsigned(value) => Some(value.into()),
            Held::Float(value) => {
                (value.fract() == 0.0 && value.abs() < 1e38).then_some(value as i128)
            }
        }
    }
}

impl Default for Number {
    fn default() -> Self {
        0.into()
    }
}

macro_rules! convert {
    ($($source:ty => $held:ident),*) => {$(
        impl From<$source> for Number {
            fn from(value: $source) -> Self {
                Self(Held::$held(value.into()))
            }
        }
    )*};
}

convert!(i32 => Signed, i64 => Signed, u32 => Unsigned, u64 => Unsigned, f64 => Float);

impl From<Number> for f64 {
    fn from(number: Number) -> Self {
        number.as_f64()
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self.as_whole(), other.as_whole()) {
            (Some(one), Some(other)) => one.partial_cmp(&other),
            _ => self.as_f64().partial_cmp(&other.as_f64()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Held::Signed(value) => value.fmt(formatter),
            Held::Unsigned(value) => value.fmt(formatter),
            Held::Float(value) => value.fmt(formatter),
        }
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Held::Signed(value) => serializer.serialize_i64(value),
            Held::Unsigned(value) => serializer.serialize_u64(value),
            Held::Float(value) if value.is_finite() => serializer.serialize_f64(value),
            Held::Float(value) => Err(ser::Error::custom(format!("JSON has no {value}"))),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = serde_json::Number::deserialize(deserializer)?;
        (number.as_i64().map(Self::from))
            .or_else(|| number.as_u64().map(Self::from))
            .or_else(|| number.as_f64().map(Self::from))
            .ok_or_else(|| de::Error::custom("the number is too large"))
    }
}
