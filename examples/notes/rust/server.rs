//! Notes in memory, on stdio or at the port that is given.

use axum::serve::ListenerExt;
use notes_mcp::mcpext::{Context, Error, Extended};
use notes_mcp::notes::{
    self, GetNoteParams, GetNoteResult, GetOutcome, Note, NoteChangedNotificationParams,
    NotesSettings, NotesSubscription, Notification, PendingNoteResult, SaveNoteParams,
    SaveNoteResult,
};
use rmcp::model::{Implementation, ServerConfig};
use std::collections::HashMap;
use tokio::sync::RwLock;

/// A note tagged `draft` cannot be read yet.
#[derive(Default)]
struct Store(RwLock<HashMap<String, Note>>);

impl notes::Handlers for Store {
    async fn get(&self, _: &Context, params: GetNoteParams) -> Result<GetOutcome, Error> {
        Ok(match self.0.read().await.get(&params.id) {
            Some(note) if note.tags.iter().flatten().any(|tag| tag == "draft") => {
                GetOutcome::Pending(PendingNoteResult::new(params.id))
            }
            note => GetOutcome::Complete(GetNoteResult::new(note.cloned())),
        })
    }

    async fn save(
        &self,
        context: &Context,
        params: SaveNoteParams,
    ) -> Result<SaveNoteResult, Error> {
        let note = params.note;
        let before = self.0.write().await.insert(note.id.clone(), note.clone());
        notes::publish_changed(context.server(), NoteChangedNotificationParams::new(note))?;
        Ok(SaveNoteResult::new(before.is_none()))
    }

    fn matches(
        &self,
        _: &Context,
        filter: &NotesSubscription,
        Notification::Changed(changed): &Notification,
    ) -> bool {
        filter
            .note_ids
            .iter()
            .flatten()
            .any(|id| *id == changed.note.id)
    }
}

/// rmcp's own handler, where tools, resources and prompts would go.
struct App;

impl rmcp::ServerHandler for App {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::default().with_server_info(Implementation::new("notes", "1.0.0"))
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let server = Extended::new(App)
        .with(notes::extension(NotesSettings::new(1), Store::default()))
        .build()?;
    let Some(port) = std::env::args().nth(1) else {
        return server.serve_stdio().await;
    };
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    eprintln!("Serving http://{}/mcp", listener.local_addr()?);
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let routes = axum::Router::new().route_service("/mcp", server.http_service());
    Ok(axum::serve(listener, routes).await?)
}
