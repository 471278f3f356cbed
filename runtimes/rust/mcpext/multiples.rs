//! The keyword `multipleOf`, on numbers as they are written.
//!
//! The library's own takes a large float for its binary value, so that 3e30 is no multiple of 3.

use jsonschema::{Keyword, ValidationError};
use serde_json::Value;

pub(super) struct MultipleOf(pub Value);

impl<'i> Keyword<'i> for MultipleOf {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(value) {
            return Ok(());
        }
        let message = format!("must be a multiple of {}", self.0);
        Err(ValidationError::custom(message))
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        let (Some((digits, power)), Some((divisor, own_power))) = (split(value), split(&self.0))
        else {
            return true;
        };
        let shift = |rest: u128, _| (rest * 10).checked_rem(divisor).unwrap_or(1);
        let rest = digits.checked_rem(divisor).unwrap_or(1);
        digits == 0 || (power >= own_power && (own_power..power).fold(rest, shift) == 0)
    }
}

/// A number's digits, with no zero at their end, and its power of ten.
fn split(value: &Value) -> Option<(u128, i32)> {
    let text = match value.as_number()?.as_i128() {
        Some(whole) => format!("{:e}", whole.unsigned_abs()),
        None => format!("{:e}", value.as_f64()?.abs()),
    };
    let (digits, power) = text.split_once('e')?;
    let digits = digits.replace('.', "");
    let power = power.parse::<i32>().ok()? + 1 - digits.len() as i32;
    Some((digits.parse().ok()?, power))
}
