//! Calls a tool, and waits for its task's result.

use super::super::core::{CallToolRequestParams, CallToolResult};
use super::super::mcpext::{ClientError, Issue, Session};
use super::{Client, Task, ToolsCallOutcome};
use futures::stream::{BoxStream, FuturesUnordered};
use futures::{FutureExt, StreamExt};
use rmcp::ErrorData;
use rmcp::model::ErrorCode;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// Why a call gave no result. After `Unreachable` and `Unanswered` the task can be resumed.
#[derive(Debug)]
#[non_exhaustive]
pub enum TaskError {
    /// A request failed, before there was a task or for a cause that would not pass.
    Call(Box<ClientError>),
    /// The task failed with a JSON-RPC error. A tool's own error is a result with `isError`.
    Failed {
        task_id: String,
        error: ErrorData,
    },
    Cancelled {
        task_id: String,
    },
    /// The task has expired, or the server does not know it.
    Expired {
        task_id: String,
    },
    /// The server was away for too long, or the connection has closed.
    Unreachable {
        task_id: String,
        cause: Box<ClientError>,
    },
    /// The client's handler did not answer one of the task's questions.
    Unanswered {
        task_id: String,
        error: ErrorData,
    },
}

impl fmt::Display for TaskError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Call(error) => error.fmt(out),
            Self::Failed { task_id, error } => {
                write!(out, "task {task_id} failed: {}", error.message)
            }
            Self::Cancelled { task_id } => write!(out, "task {task_id} was cancelled"),
            Self::Expired { task_id } => write!(
                out,
                "task {task_id} has expired, or the server does not know it"
            ),
            Self::Unreachable { task_id, cause } => write!(
                out,
                "the server cannot be reached about task {task_id}: {cause}"
            ),
            Self::Unanswered { task_id, error } => {
                write!(out, "task {task_id} got no answer: {}", error.message)
            }
        }
    }
}

impl std::error::Error for TaskError {}

impl From<ClientError> for TaskError {
    fn from(error: ClientError) -> Self {
        Self::Call(error.into())
    }
}

type OnStatus = Arc<dyn Fn(&Task) + Send + Sync>;

/// Follows each task to its end. Its questions go to the session's `ClientHandler`.
#[derive(Clone)]
pub struct Waiter {
    session: Session,
    on_status: Option<OnStatus>,
    retry_for: Duration,
}

impl Waiter {
    pub fn new(session: &Session) -> Self {
        Self {
            session: session.clone(),
            on_status: None,
            retry_for: Duration::from_secs(300),
        }
    }

    /// Is given each new task, whose id can be saved for `resume`, and then each change.
    #[must_use]
    pub fn on_status(self, on_status: impl Fn(&Task) + Send + Sync + 'static) -> Self {
        Self {
            on_status: Some(Arc::new(on_status)),
            ..self
        }
    }

    /// Sets how long the server may be away. The default is five minutes.
    #[must_use]
    pub fn retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, ..self }
    }

    /// Gives a tool's result, whether it comes at once or from a task. Dropping the call cancels the task.
    pub async fn call_tool(
        &self,
        params: CallToolRequestParams,
    ) -> Result<CallToolResult, TaskError> {
        match Client::new(&self.session).tools_call(params).await? {
            ToolsCallOutcome::Complete(result) => Ok(result),
            ToolsCallOutcome::Task(handle) => {
                let handle = json!(handle);
                self.follow(&convert::<String>(&handle["taskId"])?, Some(&handle))
                    .await
            }
        }
    }

    /// Waits for a task that an earlier call or process started. Dropping the call cancels the task.
    pub async fn resume(&self, task_id: &str) -> Result<CallToolResult, TaskError> {
        self.follow(task_id, None).await
    }

    async fn follow(
        &self,
        task_id: &str,
        handle: Option<&Value>,
    ) -> Result<CallToolResult, TaskError> {
        let mut follower = Follower {
            waiter: self,
            client: Client::new(&self.session),
            task_id,
            has_ended: false,
        };
        let outcome = follower.poll(handle).await;
        follower.has_ended = true;
        outcome
    }
}

/// Polls one task. A subscription, where the server has them, only brings a poll forward.
struct Follower<'a> {
    waiter: &'a Waiter,
    client: Client,
    task_id: &'a str,
    has_ended: bool,
}

impl Drop for Follower<'_> {
    fn drop(&mut self) {
        if let (false, Ok(runtime), Ok(params)) = (
            self.has_ended,
            tokio::runtime::Handle::try_current(),
            convert(&json!({ "taskId": self.task_id })),
        ) {
            let client = self.client.clone();
            // Nobody is left to be told if this fails.
            runtime.spawn(async move { client.cancel(params).await.is_ok() });
        }
    }
}

impl Follower<'_> {
    async fn poll(&self, handle: Option<&Value>) -> Result<CallToolResult, TaskError> {
        let task_id = || self.task_id.to_owned();
        let (mut reported, mut asked) = (Value::Null, HashSet::new());
        if let Some(handle) = handle {
            self.report(handle, &mut reported)?;
        }
        let mut changes = self.listen();
        // Answers are given between the polls, since the task may end before the user answers.
        let mut answers = FuturesUnordered::new();
        loop {
            let state = json!(
                self.retry(|| async {
                    self.client
                        .get(convert(&json!({ "taskId": self.task_id }))?)
                        .await
                })
                .await?
            );
            self.report(&state, &mut reported)?;
            match state["status"].as_str() {
                Some("completed") => {
                    let mut result = state["result"].clone();
                    if let Some(fields) = result.as_object_mut() {
                        fields.entry("resultType").or_insert("complete".into());
                    }
                    return Ok(convert(&result)?);
                }
                Some("failed") => {
                    return Err(TaskError::Failed {
                        task_id: task_id(),
                        error: convert(&state["error"])?,
                    });
                }
                Some("cancelled") => return Err(TaskError::Cancelled { task_id: task_id() }),
                _ => {}
            }
            for (key, question) in state["inputRequests"].as_object().into_iter().flatten() {
                if asked.insert(key.clone()) {
                    answers.push(self.answer(key.clone(), question.clone()));
                }
            }
            let interval_ms = state["pollIntervalMs"].as_f64().unwrap_or(1000.0).max(10.0);
            tokio::select! {
                () = sleep(Duration::from_millis(interval_ms as u64)) => {}
                Some(()) = changes.next() => {}
                Some(answered) = answers.next() => answered?,
            }
        }
    }

    fn report(&self, state: &Value, reported: &mut Value) -> Result<(), ClientError> {
        let summary = json!([
            state["status"],
            state["statusMessage"],
            state["lastUpdatedAt"]
        ]);
        if let Some(on_status) = self
            .waiter
            .on_status
            .as_ref()
            .filter(|_| summary != *reported)
        {
            on_status(&convert(state)?);
        }
        *reported = summary;
        Ok(())
    }

    /// Gives an item when the task may have changed. It ends if the server has no subscriptions.
    fn listen(&self) -> BoxStream<'_, ()> {
        let opening = async {
            self.client
                .listen(convert(&json!({ "taskIds": [self.task_id] }))?)
                .await
        };
        let opened = opening
            .into_stream()
            .filter_map(|opened| std::future::ready(opened.ok()));
        // The first item is for a change that came before the acknowledgement.
        opened
            .flat_map(|subscription| futures::stream::iter([()]).chain(subscription.map(drop)))
            .fuse()
            .boxed()
    }

    async fn answer(&self, key: String, question: Value) -> Result<(), TaskError> {
        let answer = self.waiter.session.ask(&key, &question).await;
        let answer = answer.map_err(|error| TaskError::Unanswered {
            task_id: self.task_id.to_owned(),
            error,
        })?;
        let params = json!({ "taskId": self.task_id, "inputResponses": { key: answer } });
        self.retry(|| async { self.client.update(convert(&params)?).await })
            .await
            .map(drop)
    }

    /// Sends a request about the task, which is always safe to repeat, until it is answered.
    async fn retry<T, F: Future<Output = Result<T, ClientError>>>(
        &self,
        send: impl Fn() -> F,
    ) -> Result<T, TaskError> {
        let (started, mut delay) = (Instant::now(), Duration::from_millis(100));
        loop {
            let task_id = self.task_id.to_owned();
            let cause = match send().await {
                Ok(answer) => return Ok(answer),
                Err(ClientError::Server(error)) if error.code == ErrorCode::INVALID_PARAMS => {
                    return Err(TaskError::Expired { task_id });
                }
                Err(ClientError::Server(error)) if error.code == ErrorCode::INTERNAL_ERROR => {
                    ClientError::Server(error)
                }
                Err(lost @ ClientError::Transport(_)) => lost,
                Err(other) => return Err(other.into()),
            };
            if self.waiter.session.peer().is_transport_closed()
                || started.elapsed() >= self.waiter.retry_for
            {
                return Err(TaskError::Unreachable {
                    task_id,
                    cause: cause.into(),
                });
            }
            sleep(delay).await;
            delay = Duration::from_secs(2).min(delay * 2);
        }
    }
}

fn convert<T: DeserializeOwned>(value: &Value) -> Result<T, ClientError> {
    T::deserialize(value).map_err(|cause| ClientError::Malformed {
        method: "tasks/get".to_owned(),
        issue: Issue::new(cause.to_string()),
    })
}
