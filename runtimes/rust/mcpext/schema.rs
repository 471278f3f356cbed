//! Validates values with the jsonschema crate, against the schema that a module embeds.

use super::issues::{Issue, Search};
use super::multiples::MultipleOf;
use super::patterns::{create_options, limit_time};
use super::text::Size;
use jsonschema::{Registry, Validator};
use serde_json::{Value, value::RawValue};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

const URI: &str = "urn:mcp-extgen:schema";

/// The library makes all of its errors before it gives one, so a value with more parts gets only its first.
const MAX_PARTS_FOR_ALL_ISSUES: usize = 1_000;

/// A module's definitions. Each is compiled when it is first used.
pub struct Schema {
    text: &'static str,
    document: OnceLock<Value>,
    registry: OnceLock<Result<Registry<'static>, String>>,
    definitions: Compiled,
    parts: Compiled,
}

type Compiled = RwLock<BTreeMap<String, Arc<Validator>>>;

impl Schema {
    /// Takes JSON Schema whose definitions are in `$defs`.
    pub const fn new(text: &'static str) -> Self {
        Self {
            text,
            document: OnceLock::new(),
            registry: OnceLock::new(),
            definitions: RwLock::new(BTreeMap::new()),
            parts: RwLock::new(BTreeMap::new()),
        }
    }

    /// Says what is wrong with a value. An unknown definition is an issue too.
    pub fn validate(&self, definition: &str, value: &Value) -> Vec<Issue> {
        self.find_issues(definition, value, false)
    }

    /// The same for a peer's settings. A peer may be newer, so a closed object may have unknown keys.
    pub fn validate_peer(&self, definition: &str, value: &Value) -> Vec<Issue> {
        self.find_issues(definition, value, true)
    }

    /// The verdict alone, which is quicker to give for a value that is not valid.
    pub fn accepts(&self, definition: &str, value: &Value) -> bool {
        let verdict = self.judge(definition, value, |validator, _| validator.is_valid(value));
        verdict.unwrap_or(false)
    }

    fn find_issues(&self, definition: &str, value: &Value, is_peer: bool) -> Vec<Issue> {
        let issues = self.judge(definition, value, |validator, size| {
            if validator.is_valid(value) {
                return Vec::new();
            }
            let only_first = size.parts > MAX_PARTS_FOR_ALL_ISSUES && !is_peer;
            Search::new(self, only_first, is_peer).list_issues(&locate(definition), value)
        });
        issues.unwrap_or_else(|issue| vec![issue])
    }

    /// Runs a definition's validator within the limits on depth and time.
    fn judge<T: Send>(
        &self,
        definition: &str,
        value: &Value,
        work: impl FnOnce(&Validator, Size) -> T + Send,
    ) -> Result<T, Issue> {
        let (size, validator) = (Size::measure(value)?, self.compile_definition(definition)?);
        size.make_room(|| limit_time(|| work(&validator, size)))?
    }

    fn compile_definition(&self, definition: &str) -> Result<Arc<Validator>, Issue> {
        remember(&self.definitions, definition, || {
            if self.read_document()["$defs"].get(definition).is_none() {
                return Err(refuse(format!("there is no definition {definition:?}")));
            }
            self.compile(&locate(definition))
        })
    }

    /// The library's validator for the schema at a JSON Pointer.
    pub(super) fn compile(&self, pointer: &str) -> Result<Arc<Validator>, Issue> {
        remember(&self.parts, pointer, || {
            let registry = self.registry.get_or_init(|| {
                let added = Registry::new().add(URI, self.read_document().clone());
                (added.and_then(|it| it.prepare())).map_err(|error| error.to_string())
            });
            let options = create_options()
                .with_registry(registry.as_ref().map_err(refuse)?)
                .with_keyword("multipleOf", |_, divisor, _| {
                    Ok(Box::new(MultipleOf(divisor.clone())))
                });
            options.build_at(URI, pointer).map(Arc::new).map_err(refuse)
        })
    }

    pub(super) fn read_document(&self) -> &Value {
        self.document.get_or_init(|| parse_schema(self.text))
    }
}

fn remember(
    compiled: &Compiled,
    key: &str,
    compile: impl FnOnce() -> Result<Arc<Validator>, Issue>,
) -> Result<Arc<Validator>, Issue> {
    let known = compiled.read().unwrap_or_else(PoisonError::into_inner);
    if let Some(validator) = known.get(key) {
        return Ok(validator.clone());
    }
    drop(known);
    let validator = compile()?;
    let mut known = compiled.write().unwrap_or_else(PoisonError::into_inner);
    Ok(known.entry(key.to_owned()).or_insert(validator).clone())
}

fn refuse(cause: impl std::fmt::Display) -> Issue {
    Issue::new(format!("cannot be checked, since {cause}"))
}

fn locate(definition: &str) -> String {
    let key = definition.replace('~', "~0").replace('/', "~1");
    format!("/$defs/{key}")
}

/// serde_json refuses deep nesting and a number such as 1e400, so such a schema is parsed in pieces.
pub(super) fn parse_schema(text: &str) -> Value {
    let parse = |raw: &RawValue| parse_schema(raw.get());
    if let Ok(value) = serde_json::from_str(text) {
        value
    } else if let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(text) {
        let fields = fields.into_iter();
        fields.map(|(key, raw)| (key, parse(raw))).collect()
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) {
        items.into_iter().map(parse).collect()
    } else {
        let number = text.parse().unwrap_or(f64::NAN);
        number.clamp(f64::MIN, f64::MAX).into()
    }
}
