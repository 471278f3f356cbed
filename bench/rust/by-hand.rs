//! The notes server's `get`, written by hand on rmcp. It makes the same checks and gives the same answer.

use axum::serve::ListenerExt;
use rmcp::model::{CustomRequest, CustomResult, ErrorCode, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::RwLock;

const ID: &str = "com.example/notes";

#[derive(Clone, Default)]
struct Notes(Arc<RwLock<HashMap<String, Value>>>);

impl ServerHandler for Notes {
    fn get_info(&self) -> ServerConfig {
        let mut info = ServerConfig::default();
        let settings = [("version".to_owned(), json!(1))].into_iter().collect();
        info.capabilities.extensions = Some([(ID.to_owned(), settings)].into());
        info
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        if request.method != "com.example/notes.get" {
            return Err(ErrorData::new(
                ErrorCode::METHOD_NOT_FOUND,
                request.method,
                None,
            ));
        }
        let declared = context
            .client_capabilities()
            .and_then(|capabilities| capabilities.extensions);
        if !declared.is_some_and(|extensions| extensions.contains_key(ID)) {
            return Err(ErrorData::missing_required_client_capability(
                Default::default(),
            ));
        }
        let params = request.params.unwrap_or_default();
        let id = params["id"].as_str().filter(|id| !id.is_empty());
        let id = id.ok_or_else(|| ErrorData::invalid_params("id must be a text", None))?;
        let note = self.0.read().await.get(id).cloned();
        Ok(CustomResult(
            json!({ "resultType": "complete", "ttlMs": 0, "cacheScope": "private", "note": note }),
        ))
    }
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let notes = Notes::default();
    let config = StreamableHttpServerConfig::default().enforce_origin_validation();
    let service = StreamableHttpService::new(
        move || Ok(notes.clone()),
        Arc::<LocalSessionManager>::default(),
        config,
    );
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("Serving http://{}/mcp", listener.local_addr()?);
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await
}
