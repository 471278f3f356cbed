//! Limits the time that backtracking takes over one value.
//!
//! The library limits only each match, so a list of many texts could take hours. The generator
//! therefore puts each schema with a pattern that may backtrack under the condition [`IN_TIME`].
//! That tries the same matches first, with a clock, and keeps the library from them once time is up.

use super::Issue;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Keyword, PatternOptions, ValidationError, ValidationOptions, Validator};
use serde_json::{Value, json};
use std::cell::Cell;
use std::time::{Duration, Instant};

const IN_TIME: &str = "x-inTime";
const MAX_TIME: Duration = Duration::from_secs(1);
/// A match cannot be interrupted, so each has a limit too.
const MAX_BACKTRACKING: usize = 1_000_000;
/// The default would refuse to compile a pattern such as `^\p{L}{1,10000}$`.
const MAX_PATTERN_BYTES: usize = 1 << 30;

thread_local! {
    /// What is left for the value that this thread is validating.
    static TIME_LEFT: Cell<Duration> = const { Cell::new(MAX_TIME) };
}

/// Runs the validation of one value. If time runs out, its verdict is void, since some patterns were skipped.
pub(super) fn limit_time<T>(validate: impl FnOnce() -> T) -> Result<T, Issue> {
    TIME_LEFT.set(MAX_TIME);
    let verdict = validate();
    match TIME_LEFT.get() {
        Duration::ZERO => Err(Issue::new("takes too long to match against a pattern")),
        _ => Ok(verdict),
    }
}

/// The library's options, with our limits on patterns.
pub(super) fn create_options<'a>() -> ValidationOptions<'a> {
    let patterns = PatternOptions::fancy_regex()
        .backtrack_limit(MAX_BACKTRACKING)
        .size_limit(MAX_PATTERN_BYTES);
    jsonschema::options()
        .offline()
        .with_pattern_options(patterns)
        .with_keyword(IN_TIME, |_, patterns, _| {
            Ok(Box::new(InTime {
                text: compile_all(&patterns["text"])?,
                keys: compile_all(&patterns["keys"])?,
            }))
        })
}

fn compile_all(patterns: &Value) -> Result<Vec<Validator>, ValidationError<'static>> {
    let compile = |pattern| create_options().build(&json!({ "pattern": pattern }));
    let all = patterns.as_array().into_iter().flatten();
    all.map(compile).collect()
}

/// The patterns that a schema matches against a string, and against each key of an object.
struct InTime {
    text: Vec<Validator>,
    keys: Vec<Validator>,
}

impl<'i> Keyword<'i> for InTime {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        let in_time = self.is_valid(value).then_some(());
        in_time.ok_or_else(|| ValidationError::custom("takes too long"))
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        match value {
            Value::String(_) => self.text.iter().all(|pattern| try_match(pattern, value)),
            Value::Object(fields) => (self.keys.iter())
                .all(|pattern| (fields.keys()).all(|key| try_match(pattern, &key.as_str().into()))),
            _ => true,
        }
    }
}

/// Says whether a match ends in time, whatever its outcome.
fn try_match(pattern: &Validator, text: &Value) -> bool {
    let (left, start) = (TIME_LEFT.get(), Instant::now());
    let is_unfinished = |error: ValidationError| !matches!(error.kind(), Kind::Pattern { .. });
    if left.is_zero() || pattern.validate(text).is_err_and(is_unfinished) {
        TIME_LEFT.set(Duration::ZERO);
    } else {
        TIME_LEFT.set(left.saturating_sub(start.elapsed()));
    }
    !TIME_LEFT.get().is_zero()
}
