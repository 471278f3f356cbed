use super::super::super::Issue;
use super::Server;
use futures::FutureExt;
use rmcp::ErrorData;
use rmcp::model::ErrorCode;
use serde_json::json;
use std::any::Any;
use std::panic::AssertUnwindSafe;

/// What a handler fails with. The client gets the code, message and data of an extension's
/// `DeclaredError` or of rmcp's `ErrorData`. Any other error reaches it as "Internal error".
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// What a handler fails with until it is written.
pub fn not_implemented(method: &str) -> Error {
    ErrorData::internal_error(format!("{method} is not implemented"), None).into()
}

/// An internal error that a client can tell apart by `data.reason`.
pub(super) fn create_reasoned_error(reason: &str, message: String) -> ErrorData {
    ErrorData::internal_error(message, Some(json!({ "reason": reason })))
}

pub(super) fn refuse_params(method: &str, issue: Issue) -> Error {
    let data = json!({ "path": issue.path });
    ErrorData::invalid_params(format!("Invalid params for {method}: {issue}"), Some(data)).into()
}

pub(super) fn refuse_method() -> ErrorData {
    ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "Method not found", None)
}

pub(super) fn describe_panic(thrown: Box<dyn Any + Send>) -> Error {
    let text = thrown
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(thrown.downcast_ref::<&str>().copied());
    format!("panic: {}", text.unwrap_or("its value is no text")).into()
}

pub(super) async fn catch_panic<T>(
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    AssertUnwindSafe(work)
        .catch_unwind()
        .await
        .map_err(describe_panic)?
}

impl Server {
    /// Gives what the client may see of an error. An unexpected one is reported, and its text is kept back.
    pub(super) fn to_public_error(&self, method: &str, error: Error) -> ErrorData {
        let find_declared = || {
            self.0
                .plugins
                .iter()
                .find_map(|plugin| (plugin.extension.find_declared)(&error))
        };
        error
            .downcast_ref()
            .cloned()
            .or_else(find_declared)
            .unwrap_or_else(|| {
                (self.0.report)(method, &error);
                ErrorData::internal_error("Internal error", None)
            })
    }
}
