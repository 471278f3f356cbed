//! The types of a schema's constants. Each has one value, so it cannot be given a wrong one.

use super::{Number, decode::present};
use serde::de::{self, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use std::fmt;

/// Declares a unit struct that is a constant on the wire. `mcpext` must be in scope.
#[allow(unused_macros)]
macro_rules! constant {
    ($name:ident: &str = $value:expr) => {
        mcpext::wire::constant!($name, &str, $value, |it| {
            mcpext::wire::expect_text(it, $value).map(|()| $name)
        });
    };
    ($name:ident: $type:ty = $value:expr) => {
        mcpext::wire::constant!($name, $type, $value, |it| mcpext::wire::choose(
            it,
            &[$name]
        ));
    };
    ($name:ident, $type:ty, $value:expr, |$source:ident| $decode:expr) => {
        #[doc = concat!("Always `", stringify!($value), "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name;

        impl serde::Serialize for $name {
            fn serialize<S_: serde::Serializer>(
                &self,
                serializer: S_,
            ) -> mcpext::wire::Encoded<S_> {
                let value: $type = $value;
                value.serialize(serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D_: serde::Deserializer<'de>>(
                $source: D_,
            ) -> std::result::Result<Self, D_::Error> {
                $decode
            }
        }
    };
}

#[allow(unused_imports)]
pub(crate) use constant;

pub type Encoded<S> = Result<<S as Serializer>::Ok, <S as Serializer>::Error>;

/// Decodes a string that must be this one.
pub fn expect_text<'de, D: Deserializer<'de>>(
    deserializer: D,
    constant: &'static str,
) -> Result<(), D::Error> {
    struct Text(&'static str);

    impl de::Visitor<'_> for Text {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(formatter, "{:?}", self.0)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
            if text == self.0 {
                return Ok(());
            }
            Err(E::invalid_value(de::Unexpected::Str(text), &self))
        }
    }

    deserializer.deserialize_str(Text(constant))
}

/// Decodes a number or a boolean as the first of these that is encoded as it. `1.0` is the same as `1`.
pub fn choose<'de, D: Deserializer<'de>, T: Serialize + Copy>(
    deserializer: D,
    all: &[T],
) -> Result<T, D::Error> {
    let given = Value::deserialize(deserializer)?;
    let to_number = |value: &Value| Number::deserialize(value).ok();
    let is_given =
        |own: Value| own == given || (own.is_number() && to_number(&own) == to_number(&given));
    let mut all = all.iter().copied();
    all.find(|each| serde_json::to_value(each).is_ok_and(is_given))
        .ok_or_else(|| D::Error::custom("the value is none of the schema's constants"))
}

/// An optional constant that tells a union's members apart.
///
/// One that is made in code is always sent. One that is decoded remembers whether it was there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tag<T>(Option<T>);

impl<T> Tag<T> {
    #[doc(hidden)]
    pub fn absent() -> Self {
        Self(None)
    }

    /// Whether the value was decoded without it.
    pub fn is_absent(&self) -> bool {
        self.0.is_none()
    }
}

impl<T: Default> Default for Tag<T> {
    fn default() -> Self {
        Self(Some(T::default()))
    }
}

impl<T: Serialize> Serialize for Tag<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Tag<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        present(deserializer).map(Self)
    }
}
