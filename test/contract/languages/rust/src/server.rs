use crate::generated::mcpext::{Caller, Context, Error, Extended, Limits, Next, Server};
use crate::generated::{base, channel, contract, rival};
use axum::extract::Request;
use axum::serve::ListenerExt;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, ListPromptsResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, Prompt, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, Resource, ResourceContents, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn label(text: &str) -> contract::Label {
    contract::Label::new(text)
}

fn refuse_locked() -> contract::DeclaredError {
    contract::DeclaredError::locked(contract::Lock::new("ada"))
}

#[derive(Default)]
struct Store(Mutex<BTreeMap<String, String>>);

impl contract::Handlers for Store {
    async fn put(
        &self,
        context: &Context,
        params: contract::PutParams,
    ) -> Result<contract::PutResult, Error> {
        if params.id == "locked" {
            return Err(refuse_locked().into());
        }
        let before = self
            .0
            .lock()
            .unwrap()
            .insert(params.id.clone(), params.text.clone());
        contract::publish_changed(
            context.server(),
            contract::Entry::new(params.id, params.text),
        )?;
        Ok(contract::PutResult::new(before.is_none()))
    }

    async fn get(
        &self,
        _: &Context,
        params: contract::GetParams,
    ) -> Result<contract::GetOutcome, Error> {
        Ok(match params.id.as_str() {
            "later" => contract::GetOutcome::Pending(contract::PendingResult::new(50)),
            "elsewhere" => contract::GetOutcome::Moved(base::MovedResult::new("attic")),
            id => contract::GetOutcome::Complete(contract::GetResult::new(
                self.0.lock().unwrap().get(id).cloned(),
            )),
        })
    }

    async fn list_ids(
        &self,
        _: &Context,
        params: contract::ListParams,
    ) -> Result<contract::ListResult, Error> {
        let is_wanted =
            |id: &&String| id.starts_with(&params.prefix) && Some(*id) > params.cursor.as_ref();
        let ids: Vec<_> = self
            .0
            .lock()
            .unwrap()
            .keys()
            .filter(is_wanted)
            .cloned()
            .collect();
        let mut page = contract::ListResult::new(ids.iter().take(2).cloned().collect::<Vec<_>>());
        page.next_cursor = (ids.len() > 2).then(|| ids[1].clone());
        Ok(page)
    }

    async fn count(
        &self,
        _: &Context,
        params: contract::CountParams,
        stream: contract::CountStream,
    ) -> Result<contract::CountResult, Error> {
        for number in 1..=params.to {
            stream.counted(contract::Counted::new(number)).await?;
        }
        Ok(contract::CountResult::new(params.to))
    }

    async fn echo(
        &self,
        _: &Context,
        params: contract::EchoParams,
    ) -> Result<contract::EchoResult, Error> {
        let scale = params.drawing.scale();
        Ok(contract::EchoResult::new(params.drawing, scale))
    }

    async fn describe(&self, context: &Context) -> Result<contract::DescribeResult, Error> {
        let mut result =
            contract::DescribeResult::new(contract::negotiated(context), context.is_legacy());
        result.caller = context.caller().map(|caller| caller.id.clone());
        result.locale = contract::client_settings(context).map(|settings| settings.locale);
        result.label = contract::REQUEST_META_LABEL
            .get(context)?
            .map(|label| label.text);
        contract::RESULT_META_LABEL.set(&mut result, &label("described"))?;
        Ok(result)
    }

    async fn fail(
        &self,
        _: &Context,
        params: contract::FailParams,
    ) -> Result<contract::CountResult, Error> {
        assert!(json!(params.how) != "throw", "secret");
        Ok(contract::CountResult::new(-1))
    }

    async fn flood(
        &self,
        context: &Context,
        params: contract::FloodParams,
    ) -> Result<contract::CountResult, Error> {
        for _ in 0..20_000 {
            contract::publish_changed(context.server(), contract::Entry::new(&params.id, "flood"))?;
        }
        Ok(contract::CountResult::new(20_000))
    }

    async fn identify(&self, _: &Context) -> Result<contract::IdentifyResult, Error> {
        Ok(contract::IdentifyResult::default())
    }

    async fn on_poke(&self, context: &Context, params: contract::GetParams) -> Result<(), Error> {
        contract::publish_changed(context.server(), contract::Entry::new(params.id, "poked"))
    }

    async fn accept(
        &self,
        context: &Context,
        mut filter: contract::Filter,
    ) -> Result<Option<contract::Filter>, Error> {
        let own = context
            .caller()
            .map(|caller| format!("private-{}", caller.id));
        filter
            .entry_ids
            .get_or_insert_default()
            .retain(|id| !id.starts_with("private") || Some(id) == own.as_ref());
        Ok(Some(filter))
    }

    fn matches(
        &self,
        _: &Context,
        filter: &contract::Filter,
        notification: &contract::Notification,
    ) -> bool {
        matches!(notification, contract::Notification::Changed(entry) if filter.entry_ids.iter().flatten().any(|id| *id == entry.id))
    }
}

struct Others;

impl base::Handlers for Others {
    async fn ring(
        &self,
        context: &Context,
        params: base::Bell,
    ) -> Result<base::RingOutcome, Error> {
        if params.bell == "elsewhere" {
            return Ok(base::RingOutcome::Moved(base::MovedResult::new("attic")));
        }
        if context.is_legacy() {
            base::broadcast_rang(context.server(), params).await?;
        }
        let ttl_ms = (!context.is_legacy()).then_some(500);
        Ok(base::RingOutcome::Complete(base::RingResult {
            ttl_ms,
            ..Default::default()
        }))
    }
}

impl rival::Handlers for Others {
    async fn identify(&self, _: &Context) -> Result<rival::IdentifyResult, Error> {
        Ok(rival::IdentifyResult::default())
    }

    fn matches(&self, _: &Context, _: &rival::Filter, _: &rival::Notification) -> bool {
        false
    }

    async fn opened(
        &self,
        _: &Context,
        _: rival::Filter,
        subscriber: rival::Subscriber,
    ) -> Result<(), Error> {
        subscriber.greeted(rival::Greeted::new("welcome")).await
    }
}

impl channel::Handlers for Others {}

struct App;

type Sdk = RequestContext<RoleServer>;

impl ServerHandler for App {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_prompts()
                .enable_resources()
                .enable_tools()
                .build(),
        )
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Sdk,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |name| json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } });
        let mut greet: Tool = parse(describe("greet"));
        contract::TOOL_FIELDS
            .set(
                &mut greet,
                &parse(json!({ "cost": 1, "annotations": { "reviewed": true } })),
            )
            .unwrap();
        contract::TOOL_META_LABEL
            .set(&mut greet, &label("tool"))
            .unwrap();
        Ok(ListToolsResult::with_all_items(vec![
            greet,
            parse(describe("queue")),
        ]))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        sdk: Sdk,
    ) -> Result<CallToolResponse, ErrorData> {
        let context = Context::from_rmcp(&sdk)?;
        if params.name == "queue" {
            if contract::negotiated(context) && !context.is_legacy() {
                context.answer_with(queue(1).unwrap());
            }
            return Ok(CallToolResult::success(vec![ContentBlock::text("done")]).into());
        }
        let name = context.params()["arguments"]["name"]
            .as_str()
            .unwrap_or_default();
        let ticket = contract::tools_call_params(context).and_then(|added| added.ticket);
        let mut content = ContentBlock::text(format!(
            "Hello, {name}{}",
            ticket
                .map(|ticket| format!(" ({ticket})"))
                .unwrap_or_default()
        ));
        contract::CONTENT_META_LABEL
            .set(&mut content, &label("greeting"))
            .unwrap();
        Ok(CallToolResult::success(vec![content]).into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Sdk,
    ) -> Result<ListResourcesResult, ErrorData> {
        let mut open = Resource::new("doc://files/open", "open");
        contract::RESOURCE_FIELDS
            .set(&mut open, &parse(json!({ "cost": 2 })))
            .unwrap();
        contract::RESOURCE_META_LABEL
            .set(&mut open, &label("resource"))
            .unwrap();
        Ok(ListResourcesResult::with_all_items(vec![
            open,
            Resource::new("doc://files/private", "private"),
        ]))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        _: Sdk,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let name = params
            .uri
            .strip_prefix("doc://files/")
            .filter(|name| matches!(*name, "open" | "private"));
        let name = name.ok_or_else(|| ErrorData::resource_not_found("No such resource", None))?;
        let mut contents = ResourceContents::text(name, &params.uri);
        contract::RESOURCE_CONTENTS_META_LABEL
            .set(&mut contents, &label("contents"))
            .unwrap();
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Sdk,
    ) -> Result<ListPromptsResult, ErrorData> {
        let mut hello: Prompt = parse(json!({ "name": "hello" }));
        contract::PROMPT_FIELDS
            .set(&mut hello, &parse(json!({ "cost": 3 })))
            .unwrap();
        contract::PROMPT_META_LABEL
            .set(&mut hello, &label("prompt"))
            .unwrap();
        Ok(ListPromptsResult::with_all_items(vec![hello]))
    }

    async fn get_prompt(
        &self,
        _: GetPromptRequestParams,
        _: Sdk,
    ) -> Result<GetPromptResponse, ErrorData> {
        let messages = json!([{ "role": "user", "content": { "type": "text", "text": "Hello" } }]);
        Ok(rmcp::model::GetPromptResult::new(parse(messages)).into())
    }
}

fn queue(position: i64) -> Result<Value, Error> {
    contract::Addition::Queued(contract::QueuedResult::new(position)).to_result()
}

async fn around(context: Context, next: Next) -> Result<Value, Error> {
    let params = context.params();
    match context.method() {
        "prompts/get"
            if params["name"] == "queue"
                && contract::negotiated(&context)
                && !context.is_legacy() =>
        {
            queue(2)
        }
        "resources/read" if params["uri"] == "doc://files/private" => Err(refuse_locked().into()),
        "tools/call" => {
            let mut result = next.run().await?;
            for block in result
                .get_mut("content")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
            {
                block["text"] = json!(
                    block["text"]
                        .as_str()
                        .map(|text| text.replace("secret", "******"))
                );
            }
            Ok(result)
        }
        _ => next.run().await,
    }
}

pub fn build() -> Result<Server, Error> {
    let settings = || contract::ServerSettings::new(true, false);
    let localise = move |context: &Context| {
        let locale = contract::client_settings(context).map(|settings| settings.locale);
        Some(contract::ServerSettings {
            locale,
            ..settings()
        })
    };
    Extended::new(App)
        .with(base::extension(Default::default(), Others))
        .with(contract::extension(settings(), Store::default()).with_settings(localise))
        .with(rival::extension(Default::default(), Others))
        .with(channel::extension(channel::ChannelSettings::new(4), Others))
        .around(around)
        .limits(Limits {
            subscriptions: 16,
            ..Limits::default()
        })
        .on_error(|_, _| {})
        .build()
}

async fn verify(mut request: Request) -> Request {
    let header = request
        .headers()
        .get("authorization")
        .and_then(|header| header.to_str().ok());
    if let Some(id) = header
        .and_then(|header| header.strip_prefix("Bearer "))
        .map(str::to_owned)
    {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_secs();
        let expires_at = id
            .starts_with("brief")
            .then(|| UNIX_EPOCH + Duration::from_secs(now + 3));
        request.extensions_mut().insert(Caller { id, expires_at });
    }
    request
}

pub async fn serve_http() -> Result<(), Error> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}/mcp", listener.local_addr()?);
    let routes = axum::Router::new().route_service("/mcp", build()?.http_service());
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    Ok(axum::serve(
        listener,
        routes.layer(axum::middleware::map_request(verify)),
    )
    .await?)
}
