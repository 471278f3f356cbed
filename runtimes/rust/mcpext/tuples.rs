//! Reads and writes an array whose items have types of their own, and may be absent.

use super::decode::decode_whole;
use serde::de::{self, DeserializeOwned};
use serde::ser::{self, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// Gives the items of an array in order.
pub struct ItemReader(std::vec::IntoIter<Value>);

impl ItemReader {
    pub fn new<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Vec::deserialize(deserializer)?.into_iter()))
    }

    pub fn required<T: DeserializeOwned, E: de::Error>(&mut self) -> Result<T, E> {
        self.optional()?
            .ok_or_else(|| E::custom("the array has too few items"))
    }

    pub fn optional<T: DeserializeOwned, E: de::Error>(&mut self) -> Result<Option<T>, E> {
        let item = self.0.next().map(decode_whole);
        item.transpose().map_err(E::custom)
    }

    pub fn rest<T: DeserializeOwned, E: de::Error>(&mut self) -> Result<Vec<T>, E> {
        let items = self.0.by_ref().map(decode_whole);
        items.collect::<Result<_, _>>().map_err(E::custom)
    }

    /// Refuses items that are left over, which would be lost.
    pub fn finish<T, E: de::Error>(self, tuple: T) -> Result<T, E> {
        match self.0.len() {
            0 => Ok(tuple),
            _ => Err(E::custom("the array has too many items")),
        }
    }
}

/// Takes the items of an array in order.
pub struct ItemWriter<S: Serializer> {
    array: S::SerializeSeq,
    has_gap: bool,
}

impl<S: Serializer> ItemWriter<S> {
    pub fn new(serializer: S) -> Result<Self, S::Error> {
        Ok(Self {
            array: serializer.serialize_seq(None)?,
            has_gap: false,
        })
    }

    /// Refuses an item after an absent one, since it would take that one's place.
    pub fn required(&mut self, item: &impl Serialize) -> Result<(), S::Error> {
        if self.has_gap {
            return Err(ser::Error::custom("an item follows an absent one"));
        }
        self.array.serialize_element(item)
    }

    pub fn optional(&mut self, item: &Option<impl Serialize>) -> Result<(), S::Error> {
        self.has_gap |= item.is_none();
        item.iter().try_for_each(|item| self.required(item))
    }

    pub fn rest(&mut self, items: &[impl Serialize]) -> Result<(), S::Error> {
        items.iter().try_for_each(|item| self.required(item))
    }

    pub fn finish(self) -> Result<S::Ok, S::Error> {
        self.array.end()
    }
}
