//! What the stages do to the requests and results of the core's own methods.

use super::super::accessors::lift_fields;
use super::super::{COMPLETE, LISTEN, lock, put};
use super::errors::refuse_method;
use super::plugin::Advertised;
use super::{Context, Error};
use rmcp::ErrorData;
use rmcp::model::ClientRequest;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};

impl Context {
    /// Has the author's `ServerHandler` answer the request.
    pub(super) async fn ask_app(&self) -> Result<Value, Error> {
        let result = self.send_to_app(self.method(), self.params()).await?;
        Ok(lock(&self.0.answer).take().unwrap_or(result))
    }

    async fn send_to_app(&self, method: &str, params: &Value) -> Result<Value, Error> {
        let mut sdk = self.rmcp().ok_or_else(refuse_method)?.clone();
        sdk.extensions.insert(self.clone());
        let request = parse_request(method, params)?;
        Ok(serde_json::to_value(
            self.server().0.app.handle_request(request, sdk).await?,
        )?)
    }

    /// Spells each URI as its resource is found, so that a rule sees what is served.
    pub(super) async fn normalise_uris(&self, params: &mut Value) {
        let uris = match self.method() {
            "resources/read" | "resources/subscribe" | "resources/unsubscribe" => {
                params.get_mut("uri").map(std::slice::from_mut)
            }
            LISTEN => params
                .pointer_mut("/notifications/resourceSubscriptions")
                .and_then(Value::as_array_mut)
                .map(Vec::as_mut_slice),
            _ => None,
        };
        let mut listed = None;
        for uri in uris.unwrap_or_default() {
            let Some(normal) = uri
                .as_str()
                .map(normalise_uri)
                .filter(|normal| uri != normal)
            else {
                continue;
            };
            if listed.is_none() {
                listed = Some(Box::pin(self.list_uris()).await);
            }
            *uri = listed
                .as_ref()
                .and_then(|listed| listed.get(&normal).cloned())
                .unwrap_or(normal)
                .into();
        }
    }

    /// Gives each resource's URI as it is listed, by its normal spelling.
    async fn list_uris(&self) -> HashMap<String, String> {
        let (mut uris, mut cursors, mut params) = (HashMap::new(), HashSet::new(), json!({}));
        while let Ok(page) = self.send_to_app("resources/list", &params).await {
            let listed = page["resources"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|each| each["uri"].as_str());
            uris.extend(listed.map(|uri| (normalise_uri(uri), uri.to_owned())));
            match page["nextCursor"].as_str() {
                Some(cursor) if cursors.insert(cursor.to_owned()) => {
                    params = json!({ "cursor": cursor })
                }
                _ => break,
            }
        }
        uris
    }

    /// Adds to one of the core's results what the extensions add to it.
    pub(super) fn decorate(&self, result: &mut Value) {
        if !self.is_legacy() && result.get("resultType").is_none() {
            put(result, &["resultType"], COMPLETE.into());
        }
        match self.method() {
            "initialize" => self.advertise(result),
            "server/discover" => {
                self.advertise(result);
                if self
                    .server()
                    .0
                    .plugins
                    .iter()
                    .any(|plugin| matches!(plugin.settings, Advertised::PerRequest(_)))
                {
                    put(result, &["cacheScope"], "private".into());
                }
            }
            method @ ("tools/list" | "prompts/list" | "resources/list") => {
                let entries = result
                    .get_mut(method.trim_end_matches("/list"))
                    .and_then(Value::as_array_mut);
                entries.into_iter().flatten().for_each(lift_fields);
            }
            _ => {}
        }
    }

    fn advertise(&self, result: &mut Value) {
        let capabilities = &mut result["capabilities"];
        for (_, extension, settings) in self.list_offered() {
            extension.place(capabilities, self.is_legacy(), settings);
            for name in extension.capabilities {
                if capabilities.get(name).is_none() {
                    put(capabilities, &[name], json!({}));
                }
            }
        }
    }
}

pub(super) fn parse_request(method: &str, params: &Value) -> Result<ClientRequest, ErrorData> {
    // rmcp reads a request of the core's as a custom one if its params are malformed.
    let is_core = matches!(
        method,
        "tools/call" | "prompts/get" | "resources/read" | "completion/complete" | LISTEN
    );
    let request = ClientRequest::deserialize(json!({ "method": method, "params": params })).ok();
    let request =
        request.filter(|request| !(is_core && matches!(request, ClientRequest::CustomRequest(_))));
    request.ok_or_else(|| ErrorData::invalid_params(format!("Invalid params for {method}"), None))
}

/// Gives the one spelling of all the URIs that mean the same (RFC 3986, section 6.2.2). The scheme
/// is in lower case, `.` and `..` are resolved, and letters, digits and `-._~` are never escaped.
fn normalise_uri(uri: &str) -> String {
    let mut pieces = uri.split('%');
    let mut unescaped = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digits = piece
            .get(..2)
            .filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        unescaped += &match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
                format!("{}{}", char::from(byte), &piece[2..])
            }
            Some(byte) => format!("%{byte:02X}{}", &piece[2..]),
            // Otherwise "%%36%38" would become "%68", which is "h" to the next reader.
            None => format!("%25{piece}"),
        };
    }
    url::Url::parse(&unescaped).map_or(unescaped, String::from)
}
