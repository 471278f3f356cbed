//! Typed access to what an extension adds to the core's objects, whether rmcp's or generated ones.

use super::super::Issue;
use super::extension::{encode_object, to_issue};
use super::{Rule, pick, put, remove};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::marker::PhantomData;

/// Where the `_meta` of one of rmcp's tools, resources or prompts holds its added fields.
const FIELDS_KEY: &str = "mcpext/fields";

/// Reads and sets one typed key of `_meta`. Its holder is whatever has a `_meta`: a value of a
/// generated type, one of rmcp's such as `Tool`, or for reading a [`Context`](super::Context).
pub struct MetaKey<T> {
    pub key: &'static str,
    rule: Rule,
    value: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned + Send> MetaKey<T> {
    pub const fn new(key: &'static str, rule: Rule) -> Self {
        Self {
            key,
            rule,
            value: PhantomData,
        }
    }

    /// Gives `None` if the key is absent, and an issue if its value fails the schema.
    pub fn get(&self, holder: &impl Serialize) -> Result<Option<T>, Issue> {
        encode_object(holder)?["_meta"]
            .get(self.key)
            .map(|value| self.rule.read(value))
            .transpose()
    }

    /// Fails if the value does not fit the schema, or the holder has no `_meta`.
    pub fn set<H: Serialize + DeserializeOwned>(
        &self,
        holder: &mut H,
        value: &T,
    ) -> Result<(), Issue> {
        let mut fields = encode_object(holder)?;
        put(&mut fields, &["_meta", self.key], self.rule.write(value)?);
        let changed = H::deserialize(fields).map_err(to_issue)?;
        if encode_object(&changed)?["_meta"].get(self.key).is_none() {
            return Err(Issue::new("has no _meta that can be set"));
        }
        *holder = changed;
        Ok(())
    }
}

/// Reads and sets the fields that an extension adds to a tool, a resource or a prompt.
/// rmcp's client drops them, so list the entries with [`Session::request`](super::Session::request) to read them.
pub struct AddedFields<T> {
    names: &'static [&'static str],
    /// The keys that it adds inside the core's `annotations`.
    annotations: &'static [&'static str],
    rule: Rule,
    value: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned + Send> AddedFields<T> {
    pub const fn new(
        names: &'static [&'static str],
        annotations: &'static [&'static str],
        rule: Rule,
    ) -> Self {
        Self {
            names,
            annotations,
            rule,
            value: PhantomData,
        }
    }

    fn pick(&self, entry: &Value) -> Option<Value> {
        let mut picked = pick(entry, self.names);
        let annotations = pick(&entry["annotations"], self.annotations);
        if !annotations.is_empty() {
            picked.insert("annotations".to_owned(), annotations.into());
        }
        (!picked.is_empty()).then(|| picked.into())
    }

    /// Gives `None` if the entry has none of the fields, and an issue if they fail the schema.
    pub fn get(&self, entry: &impl Serialize) -> Result<Option<T>, Issue> {
        let mut fields = encode_object(entry)?;
        lift_fields(&mut fields);
        self.pick(&fields)
            .map(|picked| self.rule.read(&picked))
            .transpose()
    }

    /// Fails if the value does not fit the schema.
    pub fn set<E: Serialize + DeserializeOwned>(
        &self,
        entry: &mut E,
        value: &T,
    ) -> Result<(), Issue> {
        let Some(added) = self.pick(&self.rule.write(value)?) else {
            return Ok(());
        };
        let mut fields = encode_object(entry)?;
        add_fields(&mut fields, &added);
        *entry = E::deserialize(&fields).map_err(to_issue)?;
        if self.pick(&encode_object(entry)?) != self.pick(&fields) {
            // rmcp's types have no room for the fields, so they wait in `_meta` until the entry is listed.
            let mut waiting = fields["_meta"][FIELDS_KEY].clone();
            add_fields(&mut waiting, &added);
            put(&mut fields, &["_meta", FIELDS_KEY], waiting);
            *entry = E::deserialize(fields).map_err(to_issue)?;
        }
        Ok(())
    }
}

/// Moves an entry's added fields out of its `_meta`.
pub(super) fn lift_fields(entry: &mut Value) {
    let Some(added) = entry
        .get_mut("_meta")
        .and_then(|meta| remove(meta, FIELDS_KEY))
    else {
        return;
    };
    if entry["_meta"]
        .as_object()
        .is_some_and(|meta| meta.is_empty())
    {
        remove(entry, "_meta");
    }
    add_fields(entry, &added);
}

/// Joins two objects, and the annotations inside them.
fn add_fields(entry: &mut Value, added: &Value) {
    for (name, value) in added.as_object().into_iter().flatten() {
        match value.as_object().filter(|_| name == "annotations") {
            Some(keys) => keys
                .iter()
                .for_each(|(key, value)| put(entry, &[name, key], value.clone())),
            None => put(entry, &[name], value.clone()),
        }
    }
}
