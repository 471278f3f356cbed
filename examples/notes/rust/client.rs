//! Saves and reads two notes on a notes server in any language, at the URL that is given.

use futures::StreamExt;
use notes_mcp::mcpext::{Connector, Error};
use notes_mcp::notes::{
    self, GetNoteParams, GetOutcome, Note, NotesSubscription, Notification, SaveNoteParams,
};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let url = std::env::args().nth(1).ok_or("give the server's URL")?;
    let session = Connector::new(())
        .with(notes::declare())
        .connect_http(&url)
        .await?;
    let client = notes::Client::new(&session);

    let note_ids = Some(vec!["novel".to_owned()]);
    let mut changes = client
        .listen(NotesSubscription {
            note_ids,
            ..Default::default()
        })
        .await?;
    let draft = Note {
        tags: Some(vec!["draft".to_owned()]),
        ..Note::new("novel", "Chapter one")
    };
    for note in [Note::new("groceries", "Oats, lemons, tea"), draft] {
        let id = note.id.clone();
        client.save(SaveNoteParams::new(note)).await?;
        match client.get(GetNoteParams::new(&id)).await? {
            GetOutcome::Complete(result) => println!(
                "{id}: {}",
                result.note.map(|note| note.text).unwrap_or_default()
            ),
            GetOutcome::Pending(pending) => println!("{}: ask again later", pending.note_id),
        }
    }
    if let Some(Notification::Changed(changed)) = changes.next().await.transpose()? {
        println!("{} has changed", changed.note.id);
    }
    session.close().await;
    Ok(())
}
