use crate::generated::mcpext::{ClientError, Connector, Notifications, Session, Subscription};
use crate::generated::{base, contract, core, mcpext, rival};
use crate::server::parse;
use futures::{Stream, StreamExt};
use rmcp::ErrorData;
use rmcp::service::ClientLifecycleMode;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::sync::Mutex;
use tokio::io::{AsyncBufReadExt, BufReader};

static SESSIONS: Mutex<BTreeMap<String, Session>> = Mutex::new(BTreeMap::new());

/// The key and the value of the line that tells of an error.
struct Failure(&'static str, Value);

impl From<ClientError<contract::DeclaredError>> for Failure {
    fn from(error: ClientError<contract::DeclaredError>) -> Self {
        match error {
            ClientError::Declared(error) => Self("error", json!(ErrorData::from(error))),
            other => describe(other),
        }
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        describe(error)
    }
}

fn describe<E: Display>(error: ClientError<E>) -> Failure {
    match error {
        ClientError::Server(error) => Failure("error", json!(error)),
        other => Failure("failure", json!(other.to_string())),
    }
}

fn write(id: &Value, key: &str, value: impl Serialize) {
    println!("{}", json!({ "id": id, key: value }));
}

pub async fn relay() -> Result<(), mcpext::Error> {
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    let mut tasks = HashMap::new();
    while let Some(line) = lines.next_line().await? {
        let command: Value = serde_json::from_str(&line)?;
        let id = command["id"].clone();
        if command["cancel"] == true {
            tasks
                .remove(&id)
                .iter()
                .for_each(tokio::task::JoinHandle::abort);
            continue;
        }
        let work = async move {
            match run(&command).await {
                Ok(result) => write(&command["id"], "result", result),
                Err(Failure(key, value)) => write(&command["id"], key, value),
            }
        };
        tasks.insert(id, tokio::spawn(work));
    }
    let sessions = std::mem::take(&mut *SESSIONS.lock().unwrap());
    futures::future::join_all(sessions.values().map(Session::close)).await;
    Ok(())
}

async fn connect(to: &Value) -> Result<Session, mcpext::Error> {
    let mut connector = Connector::new(())
        .with(base::declare())
        .with(rival::declare());
    connector = connector.with(contract::declare(contract::ClientSettings::new("en")));
    if to["legacy"] == true {
        connector = connector.lifecycle(ClientLifecycleMode::Initialize);
    }
    let Some(url) = to["url"].as_str() else {
        let words: Vec<String> = parse(to["command"].clone());
        let mut command = std::process::Command::new(&words[0]);
        command.args(&words[1..]);
        return connector.spawn(command).await;
    };
    let mut config = StreamableHttpClientTransportConfig::with_uri(url);
    for (name, value) in parse::<HashMap<String, String>>(to["headers"].clone()) {
        config.custom_headers.insert(name.parse()?, value.parse()?);
    }
    connector.connect_http_with(config).await
}

async fn forward<N: Notifications, E>(
    id: &Value,
    mut all: impl Stream<Item = Result<N, E>> + Unpin,
) -> Result<(), E> {
    while let Some(notification) = all.next().await.transpose()? {
        write(
            id,
            "notification",
            json!({ "method": notification.describe().name, "params": notification }),
        );
    }
    Ok(())
}

async fn follow<F: Serialize + Unpin, N: Notifications, E>(
    id: &Value,
    subscription: Subscription<F, N, E>,
) -> Result<Value, ClientError<E>> {
    write(id, "acknowledged", &subscription.filter);
    forward(id, subscription).await.map(|()| json!({}))
}

async fn run(command: &Value) -> Result<Value, Failure> {
    let id = &command["id"];
    if let Some(to) = command.get("connect") {
        let session = connect(to)
            .await
            .map_err(|error| Failure("failure", json!(error.to_string())))?;
        SESSIONS
            .lock()
            .unwrap()
            .insert(id.to_string(), session.clone());
        let (id, heard) = (id.clone(), base::Client::new(&session).notifications());
        tokio::spawn(async move { forward(&id, heard).await });
        return Ok(json!(contract::Client::new(&session).server_settings()?));
    }
    let mut params = command.get("params").cloned().unwrap_or(json!({}));
    let meta = params
        .as_object_mut()
        .and_then(|params| params.remove("_meta"))
        .map(parse)
        .unwrap_or_default();
    let session = SESSIONS.lock().unwrap()[&command["connection"].to_string()].with_meta(meta);
    let (own, other) = (
        contract::Client::new(&session),
        rival::Client::new(&session),
    );
    let (method, is_rival) = (
        command["method"].as_str().unwrap(),
        command["extension"] == "rival",
    );
    Ok(match method.rsplit('.').next().unwrap() {
        "put" => json!(own.put(parse(params)).await?),
        "get" => json!(own.get(parse(params)).await?),
        "list" => json!(own.list_ids_pages(parse(params)).next().await.transpose()?),
        "count" => {
            let mut stream = own.count_stream(parse(params));
            forward(id, &mut stream).await?;
            json!(stream.result().await?)
        }
        "echo" => json!(own.echo(parse(params)).await?),
        "describe" => json!(own.describe().await?),
        "fail" => json!(own.fail(parse(params)).await?),
        "flood" => json!(own.flood(parse(params)).await?),
        "identify" if is_rival => json!(other.identify().await?),
        "identify" => json!(own.identify().await?),
        "ring" => json!(base::Client::new(&session).ring(parse(params)).await?),
        "poked" => own.notify_poke(parse(params)).await.map(|()| json!({}))?,
        "subscriptions/listen" if is_rival => {
            follow(
                id,
                other.listen(parse(params["notifications"].take())).await?,
            )
            .await?
        }
        "subscriptions/listen" => {
            follow(id, own.listen(parse(params["notifications"].take())).await?).await?
        }
        "tools/call" => {
            let mut call = core::CallToolRequestParams::new(parse::<String>(params["name"].take()));
            call.arguments = parse(params["arguments"].take());
            let added = contract::Ticket {
                ticket: parse(params["ticket"].take()),
                ..Default::default()
            };
            json!(own.tools_call(call, Some(added)).await?)
        }
        "prompts/get" => json!(
            own.prompts_get(core::GetPromptRequestParams::new(parse::<String>(
                params["name"].take()
            )))
            .await?
        ),
        "tools/list" => json!(
            session
                .request::<core::ListToolsResult>(method, params)
                .await?
        ),
        "resources/list" => json!(
            session
                .request::<core::ListResourcesResult>(method, params)
                .await?
        ),
        "prompts/list" => json!(
            session
                .request::<core::ListPromptsResult>(method, params)
                .await?
        ),
        _ => json!(
            session
                .request::<core::ReadResourceResult>(method, params)
                .await?
        ),
    })
}
