//! Reads the JSON that serde_json alone would refuse or misread.
//!
//! It refuses more than 127 levels, where the other languages read 512. With its feature
//! `raw_value`, which any crate in a program can switch on, it replaces an object that has its
//! reserved key with the JSON in that key's string. rmcp calls it with no way to change either.
//! So both are disguised as strings before it reads a text, and are then found in the value.

use super::{Issue, Step};
use serde_json::Value;
use std::borrow::Cow;
use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

const MAX_DEPTH: usize = 512;
const SERDE_DEPTH: usize = 127;
const RESERVED_KEY: &str = "$serde_json::private::RawValue";
/// A thread of any usual size has room for this many levels, even in a debug build.
const SHALLOW_DEPTH: usize = 32;
/// The stack on which a deep value is validated or decoded. Only what is used takes memory.
const DEEP_STACK_BYTES: usize = 64 << 20;

/// What starts a disguise. It is random, so that no text of a peer's is taken for one.
static MARK: LazyLock<String> =
    LazyLock::new(|| format!("mcpext:{:016x}:", RandomState::new().hash_one(())));

thread_local! {
    static HAS_DEEP_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Parses JSON with up to 512 levels, and refuses the key that serde_json reserves.
pub fn parse(text: impl AsRef<[u8]>) -> Result<Value, Issue> {
    let disguised = disguise(text.as_ref());
    let mut value = parse_plainly(&disguised)?;
    if let Cow::Owned(_) = disguised {
        restore(&mut value)?;
    }
    Ok(value)
}

fn parse_plainly(text: &[u8]) -> Result<Value, Issue> {
    serde_json::from_slice(text).map_err(|cause| Issue::new(format!("cannot be parsed: {cause}")))
}

/// Gives a text that serde_json reads as it is written. It is borrowed if nothing had to change.
pub(super) fn disguise(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut changed, mut copied) = (Vec::new(), 0);
    let mut replace = |start: usize, end: usize, hidden: &str| {
        changed.extend(&text[copied..start]);
        changed.extend(Value::from(MARK.clone() + hidden).to_string().bytes());
        copied = end;
    };
    let (mut depth, mut deep_start, mut at) = (0_usize, 0, 0);
    while let Some(&byte) = text.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => {
                at = find_string_end(text, at);
                let is_key = text[at..].trim_ascii_start().starts_with(b":");
                if is_key && depth <= SERDE_DEPTH && is_reserved(&text[start..at]) {
                    replace(start, at, "");
                }
            }
            b'[' | b'{' => {
                if depth == SERDE_DEPTH {
                    deep_start = start;
                }
                depth += 1;
            }
            b']' | b'}' => {
                depth = depth.saturating_sub(1);
                if depth == SERDE_DEPTH
                    && let Ok(deep) = str::from_utf8(&text[deep_start..at])
                {
                    replace(deep_start, at, deep);
                }
            }
            _ => {}
        }
    }
    if copied == 0 {
        return Cow::Borrowed(text);
    }
    changed.extend(&text[copied..]);
    Cow::Owned(changed)
}

/// The place after the quote that ends a string, or else the end of the text.
fn find_string_end(text: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = text.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' {
            break;
        }
    }
    at.min(text.len())
}

fn is_reserved(quoted: &[u8]) -> bool {
    quoted.len() > RESERVED_KEY.len()
        && matches!(quoted[1], b'$' | b'\\')
        && serde_json::from_slice::<String>(quoted).is_ok_and(|key| key == RESERVED_KEY)
}

/// Puts back what [`disguise`] has hidden in a value, or says why that cannot be.
pub(super) fn restore(value: &mut Value) -> Result<(), Issue> {
    restore_within(value, MAX_DEPTH)
}

fn restore_within(value: &mut Value, levels: usize) -> Result<(), Issue> {
    if let Some(hidden) = value.as_str().and_then(|text| text.strip_prefix(&*MARK)) {
        *value = parse_plainly(&disguise(hidden.as_bytes()))?;
    }
    let descend = |inner| restore_within(inner, levels.checked_sub(1).ok_or_else(refuse_depth)?);
    match value {
        Value::Array(items) => (items.iter_mut().enumerate()).try_for_each(|(index, item)| {
            descend(item).map_err(|issue| place(issue, Step::Index(index)))
        }),
        Value::Object(fields) => fields.iter_mut().try_for_each(|(key, field)| {
            if *key == *MARK {
                return Err(refuse_key());
            }
            descend(field).map_err(|issue| place(issue, Step::Key(key.clone())))
        }),
        _ => Ok(()),
    }
}

/// How large a value is.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// How many values it consists of.
    pub parts: usize,
    is_deep: bool,
}

impl Size {
    /// Refuses a value that [`parse`] would refuse as text.
    pub fn measure(value: &Value) -> Result<Self, Issue> {
        let mut size = Self::default();
        size.add(value, 0).map(|()| size)
    }

    fn add(&mut self, value: &Value, depth: usize) -> Result<(), Issue> {
        if depth > MAX_DEPTH {
            return Err(refuse_depth());
        }
        self.parts += 1;
        self.is_deep |= depth > SHALLOW_DEPTH;
        match value {
            Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
                (self.add(item, depth + 1)).map_err(|issue| place(issue, Step::Index(index)))
            }),
            Value::Object(fields) => fields.iter().try_for_each(|(key, field)| {
                if key == RESERVED_KEY {
                    return Err(refuse_key());
                }
                (self.add(field, depth + 1)).map_err(|issue| place(issue, Step::Key(key.clone())))
            }),
            _ => Ok(()),
        }
    }

    /// Runs work that recurses through the value. A deep one gets a thread
    /// with a large stack, since overflowing a stack ends the whole process.
    pub fn make_room<T: Send>(self, work: impl FnOnce() -> T + Send) -> Result<T, Issue> {
        if !self.is_deep || HAS_DEEP_STACK.get() {
            return Ok(work());
        }
        let mut output = None;
        run_on_deep_stack(Box::new(|| output = Some(work())));
        output.ok_or_else(|| Issue::new("cannot be read, since no thread could be started"))
    }
}

fn run_on_deep_stack(work: Box<dyn FnOnce() + Send + '_>) {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES);
        let started = builder.spawn_scoped(scope, || {
            HAS_DEEP_STACK.set(true);
            work();
        });
        if let Ok(Err(thrown)) = started.map(|thread| thread.join()) {
            std::panic::resume_unwind(thrown);
        }
    });
}

fn refuse_depth() -> Issue {
    Issue::new(format!(
        "must not be nested more than {MAX_DEPTH} levels deep"
    ))
}

fn refuse_key() -> Issue {
    Issue {
        path: vec![Step::Key(RESERVED_KEY.to_owned())],
        message: "is a key that serde_json reserves".to_owned(),
    }
}

/// Only the reserved key has a place. Every other issue here is one of the whole value.
fn place(mut issue: Issue, step: Step) -> Issue {
    if !issue.path.is_empty() {
        issue.path.insert(0, step);
    }
    issue
}
