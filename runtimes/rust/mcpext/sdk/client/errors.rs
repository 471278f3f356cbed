use super::super::super::Issue;
use super::super::{Declared, MAX_WAITING};
use rmcp::{ErrorData, ServiceError};
use serde_json::Value;
use std::convert::Infallible;
use std::fmt;

/// Why a call failed. `E` is the extension's `DeclaredError`, if it has any.
#[derive(Debug)]
#[non_exhaustive]
pub enum ClientError<E = Infallible> {
    /// One of the errors that the extension declares.
    Declared(E),
    /// Any other error of the server's.
    Server(ErrorData),
    /// The server lacks the extension, or has switched the method off. Nothing was sent.
    Unsupported(String),
    /// The params fail their schema. Nothing was sent.
    InvalidParams { method: String, issue: Issue },
    /// The result has a kind that the method does not.
    UnknownKind { method: String, result: Value },
    /// A result or a notification fails its schema.
    Malformed { method: String, issue: Issue },
    /// Too many notifications were waiting to be read.
    Overflow,
    /// The client's handler did not answer a question of the server's.
    Unanswered(ErrorData),
    /// The connection failed or closed.
    Transport(Box<ServiceError>),
}

impl<E: Declared> From<ServiceError> for ClientError<E> {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => {
                E::recognise(&error).map_or(Self::Server(error), Self::Declared)
            }
            other => Self::Transport(other.into()),
        }
    }
}

impl<E: fmt::Display> fmt::Display for ClientError<E> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Declared(error) => error.fmt(out),
            Self::Server(error) => write!(
                out,
                "the server answered with the error {}: {}",
                error.code.0, error.message
            ),
            Self::Unsupported(cause) => out.write_str(cause),
            Self::InvalidParams { method, issue } => {
                write!(out, "{method}: invalid params: {issue}")
            }
            Self::UnknownKind { method, result } => write!(
                out,
                "{method}: the result has the unknown kind {:.80}",
                result["resultType"].to_string()
            ),
            Self::Malformed { method, issue } => {
                write!(out, "{method}: the server's message is malformed: {issue}")
            }
            Self::Overflow => write!(
                out,
                "{MAX_WAITING} notifications were waiting to be read, and the next was missed"
            ),
            Self::Unanswered(error) => write!(
                out,
                "the server's question got no answer: {}",
                error.message
            ),
            Self::Transport(error) => match &**error {
                ServiceError::TransportSend(failure) => {
                    write!(out, "the request failed: {}", failure.error)
                }
                other => other.fmt(out),
            },
        }
    }
}

impl<E: fmt::Debug + fmt::Display> std::error::Error for ClientError<E> {}
