//! The support code that the generated modules share.

mod constants;
mod decode;
mod issues;
mod multiples;
mod number;
mod patterns;
mod schema;
mod text;
mod tuples;
mod unions;

pub use constants::Tag;
pub use issues::{Issue, Step};
pub use number::Number;
pub use schema::Schema;
pub use text::parse;

/// What only generated code calls.
#[doc(hidden)]
pub mod wire {
    pub use super::constants::*;
    pub use super::decode::*;
    pub use super::tuples::*;
    pub use super::unions::*;
}

#[cfg(feature = "rmcp")]
pub mod sdk;
#[cfg(feature = "rmcp")]
pub use sdk::*;
