mod client;
mod generated;
mod server;

#[tokio::main]
async fn main() -> Result<(), generated::mcpext::Error> {
    match std::env::args().nth(1).as_deref() {
        Some("client") => client::relay().await,
        Some("stdio") => server::build()?.serve_stdio().await,
        _ => server::serve_http().await,
    }
}
