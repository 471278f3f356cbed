//! Validates values with the jsonschema crate, against the schema that a module embeds.

use super::issues::{Issue, Search};
use super::multiples::MultipleOf;
use jsonschema::{PatternOptions, Registry, Validator};
use serde_json::{Value, value::RawValue};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

const URI: &str = "urn:mcp-extgen:schema";

/// A deeper value could exhaust the stack. serde_json parses none.
const MAX_DEPTH: usize = 128;
/// The library makes all of its errors before it gives one, so a value with more parts gets only its first.
const MAX_PARTS_FOR_ALL_ISSUES: usize = 1_000;
/// A match that backtracks for longer fails the value.
const MAX_BACKTRACKING: usize = 1_000_000;
/// The default would refuse to compile a pattern such as `^\p{L}{1,10000}$`.
const MAX_PATTERN_BYTES: usize = 1 << 30;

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
        let validator = self.compile_definition(definition);
        count_parts(value, MAX_DEPTH).is_some() && validator.is_ok_and(|it| it.is_valid(value))
    }

    fn find_issues(&self, definition: &str, value: &Value, is_peer: bool) -> Vec<Issue> {
        let Some(parts) = count_parts(value, MAX_DEPTH) else {
            let message = format!("must not be nested more than {MAX_DEPTH} levels deep");
            return vec![Issue::new(message)];
        };
        match self.compile_definition(definition) {
            Err(issue) => vec![issue],
            Ok(validator) if validator.is_valid(value) => Vec::new(),
            Ok(_) => {
                let only_first = parts > MAX_PARTS_FOR_ALL_ISSUES && !is_peer;
                Search::new(self, only_first, is_peer).list_issues(&locate(definition), value)
            }
        }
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
            let patterns = PatternOptions::fancy_regex()
                .backtrack_limit(MAX_BACKTRACKING)
                .size_limit(MAX_PATTERN_BYTES);
            let options = jsonschema::options()
                .offline()
                .with_registry(registry.as_ref().map_err(refuse)?)
                .with_keyword("multipleOf", |_, divisor, _| {
                    Ok(Box::new(MultipleOf(divisor.clone())))
                })
                .with_pattern_options(patterns);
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

/// How many values a value consists of, unless it has more levels than this.
fn count_parts(value: &Value, levels: usize) -> Option<usize> {
    let add = |sum, inner| Some(sum + count_parts(inner, levels.checked_sub(1)?)?);
    match value {
        Value::Array(items) => items.iter().try_fold(1, add),
        Value::Object(fields) => fields.values().try_fold(1, add),
        _ => Some(1),
    }
}

/// serde_json refuses deep nesting and a number such as 1e400, so such a schema is parsed in pieces.
fn parse_schema(text: &str) -> Value {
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
