//! Turns the errors of the jsonschema crate into issues, at the paths that TypeScript gives.

use super::Schema;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{ValidationError, paths::LocationSegment};
use serde::Serialize;
use serde_json::Value;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fmt;

const MAX_ISSUES: usize = 100;
const MAX_NESTED_UNIONS: usize = 32;
const MAX_SUMMARY: usize = 300;
const CONSTANTS_SHOWN: usize = 20;

/// One way in which a value fails a schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Issue {
    /// The way from the root of the value to the place.
    pub path: Vec<Step>,
    /// What is wrong there. It never quotes the value, which may be large or secret.
    pub message: String,
}

/// A step into an object or an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl Issue {
    /// An issue of the whole value.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            path: Vec::new(),
            message: message.into(),
        }
    }

    /// Says why a valid value does not fit its type. serde gives no place, but it quotes an integer that is too large.
    pub fn from_decoding(cause: serde_json::Error, value: &Value) -> Self {
        let text = cause.to_string();
        let quoted: Option<serde_json::Number> =
            text.split('`').nth(1).and_then(|it| it.parse().ok());
        let is_inexact = (quoted.as_ref().filter(|number| number.is_f64()))
            .and_then(serde_json::Number::as_f64)
            .is_some_and(|float| (2_f64.powi(53)..2_f64.powi(63)).contains(&float.abs()));
        let message = if is_inexact {
            "is too large to be exact with a decimal point or an exponent"
        } else {
            "does not fit in a 64-bit integer"
        };
        match quoted.and_then(|number| find_number(value, &number)) {
            Some(path) => Self {
                path,
                message: message.into(),
            },
            None => Self::new(format!("cannot be converted: {text}")),
        }
    }
}

fn find_number(value: &Value, wanted: &serde_json::Number) -> Option<Vec<Step>> {
    let descend = |step, inner| Some([vec![step], find_number(inner, wanted)?].concat());
    match value {
        Value::Array(items) => {
            (items.iter().enumerate()).find_map(|(index, item)| descend(Step::Index(index), item))
        }
        Value::Object(fields) => {
            (fields.iter()).find_map(|(key, field)| descend(Step::Key(key.clone()), field))
        }
        _ => (value.as_number() == Some(wanted)).then(Vec::new),
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(formatter),
            Self::Index(index) => index.fmt(formatter),
        }
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.is_empty() {
            true => write!(formatter, "it {}", self.message),
            false => write!(formatter, "{} {}", join(&self.path, "."), self.message),
        }
    }
}

impl std::error::Error for Issue {}

#[derive(Clone)]
struct Found {
    issue: Issue,
    /// How far into the value the check came: two for each level, and one for a missing key.
    reach: usize,
}

impl Found {
    fn new(message: impl Into<String>) -> Self {
        let issue = Issue::new(message);
        Self { issue, reach: 0 }
    }

    fn at_key(message: impl Into<String>, key: &str, reach: usize) -> Self {
        let found = Self::new(message).under(&[Step::Key(key.to_owned())]);
        Self { reach, ..found }
    }

    fn under(mut self, path: &[Step]) -> Self {
        self.issue.path.splice(..0, path.iter().cloned());
        self.reach += 2 * path.len();
        self
    }
}

/// One search for the issues of a value.
pub(super) struct Search<'a> {
    schema: &'a Schema,
    only_first: bool,
    allows_unknown_keys: bool,
    /// Without these, the members of a recursive union would repeat each other's work.
    outcomes: HashMap<(String, *const Value), Vec<Found>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(schema: &'a Schema, only_first: bool, allows_unknown_keys: bool) -> Self {
        Self {
            schema,
            only_first,
            allows_unknown_keys,
            outcomes: HashMap::new(),
        }
    }

    /// Gives one issue for each path, with the shortest paths first.
    pub(super) fn list_issues(mut self, pointer: &str, value: &Value) -> Vec<Issue> {
        let found = self.find(pointer, value, MAX_NESTED_UNIONS);
        let mut issues: Vec<_> = found.into_iter().map(|found| found.issue).collect();
        let mut paths = HashSet::new();
        issues.retain(|issue| paths.insert(issue.path.clone()));
        issues.sort_by_key(|issue| issue.path.len());
        if issues.is_empty() && !self.allows_unknown_keys {
            issues.push(Issue::new("is not allowed"));
        }
        issues
    }

    /// What the schema at a pointer finds in a value.
    fn find(&mut self, pointer: &str, value: &Value, levels: usize) -> Vec<Found> {
        let key = (pointer.to_owned(), std::ptr::from_ref(value));
        if let Some(known) = self.outcomes.get(&key) {
            return known.clone();
        }
        let validator = match self.schema.compile(pointer) {
            Ok(validator) => validator,
            Err(issue) => return vec![Found::new(issue.message)],
        };
        let errors: Vec<_> = match self.only_first {
            true => validator.validate(value).err().into_iter().collect(),
            false => validator.iter_errors(value).collect(),
        };
        let mut all = Vec::new();
        for error in drop_consequences(errors) {
            let (path, inner) = follow(&error, value);
            let found = self.explain(&error, inner, levels).into_iter();
            all.extend(found.map(|found| found.under(&path)));
            if all.len() >= MAX_ISSUES {
                all.truncate(MAX_ISSUES);
                break;
            }
        }
        self.outcomes.insert(key, all.clone());
        all
    }

    fn explain(&mut self, error: &ValidationError, value: &Value, levels: usize) -> Vec<Found> {
        let pointer = error.schema_path().as_str();
        let is_closed =
            || self.schema.read_document().pointer(pointer) == Some(&Value::Bool(false));
        let is_about_keys = ["/additionalProperties", "/unevaluatedProperties"]
            .iter()
            .any(|keyword| pointer.ends_with(keyword));
        if self.allows_unknown_keys && is_about_keys && is_closed() {
            return Vec::new();
        }
        let mut find_inside = |step: Step, inner: &Value| {
            let found = self.find(pointer, inner, levels.saturating_sub(1));
            let path = [step];
            found.into_iter().map(move |found| found.under(&path))
        };
        match error.kind() {
            Kind::Required { property } => {
                let key = property.as_str().unwrap_or_default();
                vec![Found::at_key("is required", key, 1)]
            }
            Kind::PropertyNames { error } => {
                let message = format!("has a name that {}", describe(error.kind()));
                let key = error.instance().as_str().unwrap_or_default();
                vec![Found::at_key(message, key, 1)]
            }
            Kind::AdditionalProperties { unexpected } => (unexpected.iter().take(MAX_ISSUES))
                .map(|key| Found::at_key("is not allowed", key, 2))
                .collect(),
            Kind::UnevaluatedProperties { unexpected } => (unexpected.iter().take(MAX_ISSUES))
                .flat_map(|key| find_inside(Step::Key(key.clone()), &value[key]))
                .collect(),
            Kind::UnevaluatedItems { unexpected } => (find_indexes(value, unexpected).into_iter())
                .take(MAX_ISSUES)
                .flat_map(|index| find_inside(Step::Index(index), &value[index]))
                .collect(),
            Kind::FalseSchema => match self.list_members(pointer) {
                Some(members) => self.explain_union(&members, value, levels),
                None => vec![Found::new("is not allowed")],
            },
            kind => vec![Found::new(describe(kind))],
        }
    }

    /// The pointers to a union's members, if this is the `else` that the generator puts beside them.
    fn list_members(&self, pointer: &str) -> Option<Vec<String>> {
        let parent = pointer.strip_suffix("/else")?;
        let union = self.schema.read_document().pointer(parent);
        let test = &union.filter(|union| union["$comment"] == "union")?["if"];
        let (keyword, members) = test.as_object()?.iter().next()?;
        let locate = |index| format!("{parent}/if/{keyword}/{index}");
        Some((0..members.as_array()?.len()).map(locate).collect())
    }

    /// Blames the member that the value was most likely meant for, or else names them all.
    fn explain_union(&mut self, members: &[String], value: &Value, levels: usize) -> Vec<Found> {
        let Some(levels) = levels.checked_sub(1) else {
            return vec![Found::new("must match an alternative")];
        };
        let find = |member: &String| self.find(member, value, levels);
        let mut outcomes: Vec<_> = members.iter().map(find).collect();
        let passed = outcomes.iter().filter(|found| found.is_empty()).count();
        if passed > 0 && self.allows_unknown_keys {
            return Vec::new();
        } else if passed > 0 {
            let message = format!("must match one alternative, not {passed}");
            return vec![Found::new(message)];
        }
        let find_reach = |all: &[Found]| all.iter().map(|found| found.reach).min().unwrap_or(0);
        let measure = |all: &Vec<Found>| (Reverse(find_reach(all)), all.len());
        let distance = outcomes.iter().map(measure).min();
        let mut seen = HashSet::new();
        outcomes.retain(|all| Some(measure(all)) == distance);
        outcomes.retain(|all| seen.insert(all[0].issue.to_string()));
        if outcomes.len() < 2 {
            return outcomes.concat();
        }
        let complaints = join(outcomes.iter().map(|all| &all[0].issue), ", or ");
        let summary = format!("must match an alternative: {complaints:.MAX_SUMMARY$}");
        let reach = find_reach(&outcomes[0]);
        vec![Found {
            reach,
            ..Found::new(summary)
        }]
    }
}

/// The path of an error, and what is there. Only the value says whether `0` is a key or an index.
fn follow<'a>(error: &ValidationError, mut value: &'a Value) -> (Vec<Step>, &'a Value) {
    let mut path = Vec::new();
    for segment in error.instance_path().segments() {
        let step = match segment {
            LocationSegment::Index(index) if value.is_array() => Step::Index(index),
            LocationSegment::Index(index) => Step::Key(index.to_string()),
            LocationSegment::Property(key) => Step::Key(key.into_owned()),
        };
        value = match &step {
            Step::Key(key) => &value[key],
            Step::Index(index) => &value[index],
        };
        path.push(step);
    }
    (path, value)
}

/// Leaves out the errors that only follow from another one.
fn drop_consequences(mut errors: Vec<ValidationError<'_>>) -> Vec<ValidationError<'_>> {
    let is_mistyped = |error: &ValidationError| matches!(error.kind(), Kind::Type { .. });
    let is_unevaluated = |error: &ValidationError| {
        matches!(
            error.kind(),
            Kind::UnevaluatedProperties { .. } | Kind::UnevaluatedItems { .. }
        )
    };
    let mistyped: HashSet<_> = (errors.iter().filter(|error| is_mistyped(error)))
        .map(|error| error.instance_path().as_str().to_owned())
        .collect();
    let mut explained = HashSet::new();
    errors.sort_by_key(is_unevaluated);
    errors.retain(|error| {
        let path = error.instance_path().as_str();
        let above = || path.match_indices('/').map(|(end, _)| &path[..end]);
        // Nothing else matters in a value of the wrong type.
        let is_moot = above().any(|outer| mistyped.contains(outer))
            || (!is_mistyped(error) && mistyped.contains(path));
        // A schema that fails evaluates nothing, so all its fields would be blamed too.
        if is_moot || (is_unevaluated(error) && explained.contains(path)) {
            return false;
        }
        explained.extend(above().chain([path]).map(str::to_owned));
        true
    });
    errors
}

/// The library names unevaluated items by their JSON. They are the last ones with that value.
fn find_indexes(array: &Value, texts: &[String]) -> Vec<usize> {
    let mut wanted = texts.iter().rev().peekable();
    let items = array
        .as_array()
        .into_iter()
        .flat_map(|it| it.iter().enumerate());
    let mut indexes: Vec<_> = (items.rev())
        .filter_map(|(index, item)| wanted.next_if_eq(&&item.to_string()).map(|_| index))
        .collect();
    indexes.reverse();
    indexes
}

fn describe(kind: &Kind) -> String {
    match kind {
        Kind::Type { kind } => match kind {
            TypeKind::Single(only) => format!("must be of the type {only}"),
            TypeKind::Multiple(all) => format!("must be of the type {}", join(all.iter(), " or ")),
        },
        Kind::Constant { expected_value } => format!("must be {expected_value}"),
        Kind::Enum { options } => {
            let all = options.as_array().map_or(&[][..], Vec::as_slice);
            let shown = join(all.iter().take(CONSTANTS_SHOWN), ", ");
            let more = all.get(CONSTANTS_SHOWN).map_or("", |_| ", …");
            format!("must be one of {shown}{more}")
        }
        Kind::Minimum { limit } => format!("must be at least {limit}"),
        Kind::Maximum { limit } => format!("must be at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("must be greater than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("must be less than {limit}"),
        Kind::Custom { message, .. } => message.clone(),
        Kind::MinLength { limit } | Kind::MinItems { limit } | Kind::MinProperties { limit } => {
            format!("must have a length of at least {limit}")
        }
        Kind::MaxLength { limit } | Kind::MaxItems { limit } | Kind::MaxProperties { limit } => {
            format!("must have a length of at most {limit}")
        }
        Kind::Pattern { pattern } => format!("must match the pattern {pattern}"),
        Kind::UniqueItems => "must have unique items".into(),
        Kind::Contains | Kind::MinContains { .. } => {
            r#"has too few of the items that "contains" describes"#.into()
        }
        Kind::MaxContains { .. } => r#"has too many of the items that "contains" describes"#.into(),
        Kind::Not { .. } => r#"must not match what "not" describes"#.into(),
        _ => "is not allowed".into(),
    }
}

fn join(items: impl IntoIterator<Item = impl fmt::Display>, separator: &str) -> String {
    let texts: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(separator)
}
