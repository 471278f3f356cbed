//! What the contract cannot state, since it belongs to Rust or to rmcp.

mod calls;
mod connections;
mod limits;
mod notifications;
mod plain;
mod waiting;

use futures::{StreamExt, TryStreamExt};
use notes_mcp::core::{CallToolRequestParams, CallToolResult};
use notes_mcp::mcpext::{
    Caller, ClientError, Connector, Context, Error, Extended, Limits, Server, Session,
};
use notes_mcp::tasks::{TaskError, Waiter};
use notes_mcp::{awkward, notes, tasks};
use rmcp::model::{
    ClientCapabilities, ElicitRequestParams, ElicitResult, InitializeRequestParams,
    ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{ClientLifecycleMode, RequestContext, SubscriptionContext};
use rmcp::{ClientHandler, ErrorData, RoleClient, ServerHandler};
use serde_json::{Value, json};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;

struct App;

impl ServerHandler for App {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            serde_json::from_value::<ServerCapabilities>(
                json!({ "tools": { "listChanged": true } }),
            )
            .unwrap(),
        )
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        assert_ne!(name, "broken", "the password is wrong");
        let region = json!({ "type": "string", "x-mcp-header": "Region" });
        serde_json::from_value(json!({ "name": name, "inputSchema": { "type": "object", "properties": { "region": region } } })).ok()
    }

    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(asked.clone())
    }

    async fn list_prompts(
        &self,
        _: Option<rmcp::model::PaginatedRequestParams>,
        context: RequestContext<rmcp::RoleServer>,
    ) -> Result<rmcp::model::ListPromptsResult, ErrorData> {
        for count in 0..500 {
            let sent =
                rmcp::model::CustomNotification::new("counted", Some(json!({ "count": count })));
            context.peer.send_notification(sent.into()).await.unwrap();
        }
        Ok(Default::default())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        _ = context.sink().notify_tool_list_changed().await;
        Ok(())
    }
}

/// It says what happens on the server.
struct Handlers(mpsc::UnboundedSender<String>);

impl awkward::Handlers for Handlers {
    async fn clone_2(&self, _: &Context) -> Result<awkward::Client, Error> {
        Err("the password is wrong".into())
    }

    async fn r#type(
        &self,
        context: &Context,
        params: awkward::Count,
        stream: awkward::TypeStream,
    ) -> Result<awkward::Client, Error> {
        for count in 0..params.count.abs() {
            stream.self_(awkward::Count::new(count)).await?;
        }
        if params.count < 0 {
            context.cancelled().await;
            self.0.send("cancelled".to_owned())?;
        }
        Ok(awkward::Client::new(Vec::new(), params.count))
    }

    async fn new_2(&self, _: &Context) -> Result<awkward::Client, Error> {
        Err(awkward::DeclaredError::gone().into())
    }

    async fn echo(
        &self,
        context: &Context,
        given: awkward::Echo,
    ) -> Result<awkward::Echoed, Error> {
        if given.any == Some(json!("ring")) {
            awkward::notify_rang(context, awkward::Count::new(-1)).await?;
        }
        if given.any == Some(json!("wait")) {
            self.0.send("waiting".to_owned())?;
            context.cancelled().await;
        }
        Ok(awkward::Echoed {
            tree: given.tree,
            ..Default::default()
        })
    }

    /// Its cursors lead to the last page, or in a circle if that is never reached.
    async fn list(&self, _: &Context, params: awkward::Cursor) -> Result<awkward::Page, Error> {
        let count = params.cursor.map_or(Ok(0), |cursor| cursor.parse())?;
        Ok(awkward::Page {
            next_cursor: (count != params.last).then(|| ((count + 1) % 4).to_string()),
            ..awkward::Page::new(count)
        })
    }

    /// It never ends, which must not hold up the next.
    async fn on_ticked(&self, _: &Context, params: awkward::Count) -> Result<(), Error> {
        self.0.send(params.count.to_string())?;
        std::future::pending().await
    }
}

impl notes::Handlers for Handlers {
    async fn get(&self, _: &Context, _: notes::GetNoteParams) -> Result<notes::GetOutcome, Error> {
        Err("it is never called".into())
    }

    async fn save(
        &self,
        _: &Context,
        _: notes::SaveNoteParams,
    ) -> Result<notes::SaveNoteResult, Error> {
        Err("it is never called".into())
    }

    fn matches(&self, _: &Context, _: &notes::NotesSubscription, _: &notes::Notification) -> bool {
        true
    }
}

fn convert<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn build() -> (Server, mpsc::UnboundedReceiver<String>) {
    build_with(Limits::default())
}

fn build_with(limits: Limits) -> (Server, mpsc::UnboundedReceiver<String>) {
    let (sender, events) = mpsc::unbounded_channel();
    let extension = awkward::extension(Default::default(), Handlers(sender.clone()));
    let notes = notes::extension(notes::NotesSettings::new(1), Handlers(sender.clone()));
    let report = move |_: &str, error: &Error| _ = sender.send(error.to_string());
    (
        Extended::new(App)
            .with(extension)
            .with(notes)
            .limits(limits)
            .on_error(report)
            .build()
            .unwrap(),
        events,
    )
}

/// The header `Authorization` names a verified caller.
async fn serve_http(server: &Server) -> std::net::SocketAddr {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let verify = async |mut request: axum::extract::Request| {
        if let Some(name) = request.headers().get("authorization") {
            let id = name.to_str().unwrap().to_owned();
            request.extensions_mut().insert(Caller {
                id,
                expires_at: None,
            });
        }
        request
    };
    let routes = axum::Router::new()
        .route_service("/mcp", server.http_service())
        .layer(axum::middleware::map_request(verify));
    tokio::spawn(async { axum::serve(listener, routes).await });
    address
}

/// Connects over HTTP and over a pipe, as a modern client and as a legacy one.
async fn connect_each_way(server: &Server) -> Vec<Session> {
    connect_each_way_as(server, || ()).await
}

async fn connect_each_way_as<H: ClientHandler>(
    server: &Server,
    create: impl Fn() -> H,
) -> Vec<Session> {
    let url = format!("http://{}/mcp", serve_http(server).await);
    let mut sessions = Vec::new();
    for is_legacy in [false, true] {
        let start = || {
            let connector = Connector::new(create()).with(awkward::declare());
            if is_legacy {
                connector.lifecycle(ClientLifecycleMode::Initialize)
            } else {
                connector
            }
        };
        let (near, far) = tokio::io::duplex(1024);
        let (server, near, far) = (
            server.clone(),
            tokio::io::split(near),
            tokio::io::split(far),
        );
        tokio::spawn(async move { server.serve(far.0, far.1).await });
        sessions.push(start().connect(near.0, near.1).await.unwrap());
        sessions.push(start().connect_http(&url).await.unwrap());
    }
    sessions
}

async fn listen(
    session: &Session,
) -> impl futures::Stream<Item = Result<notes::Notification, ClientError>> + Unpin + use<> {
    let filter = convert(json!({ "noteIds": ["a"] }));
    notes::Client::new(session).listen(filter).await.unwrap()
}

fn publish(server: &Server) {
    notes::publish_changed(
        server,
        convert(json!({ "note": { "id": "a", "text": "" } })),
    )
    .unwrap();
}
