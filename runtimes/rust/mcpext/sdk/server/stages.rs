//! Every request passes these stages in this order, on every connection:
//!
//! | Stage              | Where                                                    |
//! | ------------------ | -------------------------------------------------------- |
//! | authenticate       | the author's HTTP middleware, which gives a `Caller`     |
//! | read within limits | `http.rs`, and rmcp's limit on a line                    |
//! | normalise          | `run_stages`, from here on                               |
//! | negotiate          |                                                          |
//! | check params       |                                                          |
//! | around             | the author's functions, through [`Next`]                 |
//! | handle             | an extension's handler, or the author's `ServerHandler`  |
//! | check the result   |                                                          |
//! | answer             |                                                          |

use super::super::super::Issue;
use super::super::{
    BASE64_MARKS, CAPABILITIES_KEY, COMPLETE, LISTEN, Message, Method, Outcome, VERSION_KEY, pick,
    put, remove,
};
use super::context::Candidate;
use super::errors::{catch_panic, refuse_method, refuse_params};
use super::{Context, Error};
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::ErrorData;
use serde_json::{Value, json};

/// An extension's method, with the plugin that serves it.
type Served = Option<(usize, &'static Method)>;

/// The rest of the way to the handler.
pub struct Next {
    context: Context,
    served: Served,
    /// How many of the functions around the handler have been entered.
    entered: usize,
}

impl Next {
    /// Gives the result as JSON.
    pub async fn run(self) -> Result<Value, Error> {
        let context = self.context.clone();
        let shared = &context.server().0;
        if let Some(around) = shared.arounds.get(self.entered) {
            return around(
                context.clone(),
                Self {
                    entered: self.entered + 1,
                    ..self
                },
            )
            .await;
        }
        match self.served {
            Some((plugin, _)) => context.run_handler(plugin).await,
            None if context.method() == LISTEN => Box::pin(context.listen()).await,
            None => Box::pin(context.ask_app()).await,
        }
    }
}

impl Context {
    pub(super) async fn serve(self, params: Value) -> Result<Value, ErrorData> {
        let answered = catch_panic(self.run_stages(params)).await;
        answered.map_err(|error| self.server().to_public_error(self.method(), error))
    }

    async fn run_stages(&self, mut params: Value) -> Result<Value, Error> {
        if !params.is_object() {
            return Err(refuse_params(
                self.method(),
                Issue::new("must be an object"),
            ));
        }
        if self.method() == LISTEN && self.is_legacy() {
            return Err(refuse_method().into());
        }
        self.normalise_uris(&mut params).await;
        self.negotiate()?;
        let served = self.admit(&params)?;
        match served {
            Some((_, method)) => self.check_params(&method.message, &mut params)?,
            None => self.check_added_params(&params)?,
        }
        self.0.params.get_or_init(|| params);
        let mut result = Next {
            context: self.clone(),
            served,
            entered: 0,
        }
        .run()
        .await?;
        self.check_result(&mut result, served)?;
        Ok(result)
    }

    /// Runs the listener of a client's notification. It has no answer, so any error is reported.
    pub(super) async fn hear(self, mut params: Value) {
        let heard = catch_panic(async {
            self.negotiate()?;
            let hearing = self
                .list_offered()
                .filter(|(_, extension, _)| extension.find_heard(self.method()).is_some());
            let candidates: Vec<_> = hearing
                .map(|(plugin, extension, _)| Candidate {
                    plugin,
                    must_declare: extension.client_must_declare,
                })
                .collect();
            let chosen = self.choose(&candidates)?;
            self.check_usable(chosen)?;
            let message = self
                .get_extension(chosen.plugin)
                .find_heard(self.method())
                .ok_or_else(refuse_method)?;
            self.check_params(message, &mut params)?;
            self.0.params.get_or_init(|| params);
            self.run_handler(chosen.plugin).await
        });
        if let Err(error) = heard.await {
            (self.server().0.report)(self.method(), &error);
        }
    }

    async fn run_handler(&self, plugin: usize) -> Result<Value, Error> {
        let handler = self.server().0.plugins[plugin]
            .handlers
            .get(self.method())
            .ok_or_else(refuse_method)?;
        let work = handler(self)?;
        work.await
    }

    /// Chooses the plugin that serves a request for an extension's method, and refuses one that may not use it.
    fn admit(&self, params: &Value) -> Result<Served, Error> {
        if !self.server().defines(self.method()) {
            return Ok(None);
        }
        let candidates = self
            .list_offered()
            .filter_map(|(plugin, extension, settings)| {
                let method = extension
                    .find_method(self.method())
                    .filter(|method| method.is_on(settings))?;
                Some(Candidate {
                    plugin,
                    must_declare: method.client_must_declare,
                })
            });
        let chosen = self.choose(&candidates.collect::<Vec<_>>())?;
        let method = self
            .get_extension(chosen.plugin)
            .find_method(self.method())
            .ok_or_else(refuse_method)?;
        self.check_name_header(method, params)?;
        self.check_usable(chosen)?;
        Ok(Some((chosen.plugin, method)))
    }

    /// A missing header is allowed, since not every SDK's client can send one for an extension's method.
    fn check_name_header(&self, method: &Method, params: &Value) -> Result<(), ErrorData> {
        let (Some(param), Some(http), false) = (method.name_header, self.http(), self.is_legacy())
        else {
            return Ok(());
        };
        let in_body = method.read_name(params).map(String::into_bytes);
        let (start, end) = BASE64_MARKS;
        for header in http.headers.get_all("mcp-name") {
            let in_header = match header
                .to_str()
                .ok()
                .and_then(|text| text.strip_prefix(start)?.strip_suffix(end))
            {
                Some(encoded) => BASE64_STANDARD.decode(encoded).ok(),
                None => Some(header.as_bytes().to_vec()),
            };
            if in_header.is_none() || in_header != in_body {
                return Err(ErrorData::header_mismatch(
                    format!("The Mcp-Name header does not match the param {param:?}"),
                    None,
                ));
            }
        }
        Ok(())
    }

    fn check_params(&self, message: &Message, params: &mut Value) -> Result<(), Error> {
        // rmcp has taken `_meta` out of the params, and only a schema that declares it gets it back.
        if message.declares_meta() && params.is_object() {
            let mut meta = self.meta().clone();
            if self.is_legacy() && self.rmcp().is_some() {
                // A schema that is built on the core's requires what a modern request has.
                meta.insert(VERSION_KEY.to_owned(), self.find_version().into());
                meta.insert(
                    CAPABILITIES_KEY.to_owned(),
                    self.find_capabilities().cloned().unwrap_or(json!({})),
                );
            }
            if !meta.is_empty() {
                put(params, &["_meta"], meta.into());
            }
        }
        message
            .check_params(params)
            .map_err(|issue| refuse_params(self.method(), issue))
    }

    /// Checks the params, or the fields of a filter, that each extension adds to a core method.
    fn check_added_params(&self, params: &Value) -> Result<(), Error> {
        for (plugin, extension, _) in self.list_offered() {
            let (fields, holder, must_declare) = match self.method() {
                LISTEN => (
                    extension.filter.as_ref(),
                    &params["notifications"],
                    extension.client_must_declare,
                ),
                method => (extension.find_added_params(method), params, false),
            };
            let Some(fields) = fields else { continue };
            let given = pick(holder, fields.names);
            if !given.is_empty() {
                self.check_usable(Candidate {
                    plugin,
                    must_declare,
                })?;
                fields
                    .rule
                    .check(&given.into())
                    .map_err(|issue| refuse_params(self.method(), issue))?;
            }
        }
        Ok(())
    }

    /// Fills in a result's envelope, or fails if it must not be sent.
    fn check_result(&self, result: &mut Value, served: Served) -> Result<(), Error> {
        if let Some(missed) = self.0.missed.get() {
            return Err(format!("a notification of the stream was not sent: {missed}").into());
        }
        if !result.is_object() {
            return Err("the result was not sent: it is no object".into());
        }
        let kind = result["resultType"].as_str().unwrap_or(COMPLETE);
        let is_meant = |outcome: &&Outcome| outcome.kind == kind;
        let found = match served {
            Some((plugin, method)) => method
                .outcomes
                .iter()
                .find(is_meant)
                .map(|outcome| (plugin, outcome)),
            None => self
                .server()
                .0
                .plugins
                .iter()
                .enumerate()
                .find_map(|(plugin, each)| {
                    Some((
                        plugin,
                        each.extension
                            .list_added_outcomes(self.method())
                            .find(is_meant)?,
                    ))
                }),
        };
        match found {
            Some((plugin, outcome)) => {
                let is_cacheable =
                    served.is_some_and(|(_, method)| method.cacheable) && kind == COMPLETE;
                self.check_outcome(result, plugin, outcome, is_cacheable)
            }
            // These are the kinds that rmcp knows.
            None if served.is_none() && matches!(kind, COMPLETE | "input_required" | "task") => {
                self.decorate(result);
                Ok(())
            }
            None => Err(format!("the result was not sent: the method has no kind {kind:?}").into()),
        }
    }

    fn check_outcome(
        &self,
        result: &mut Value,
        plugin: usize,
        outcome: &Outcome,
        is_cacheable: bool,
    ) -> Result<(), Error> {
        let kind = outcome.kind;
        if kind != COMPLETE && self.is_legacy() {
            return Err(self.refuse_legacy(&format!("A result of the kind {kind:?}")));
        }
        let owner = outcome.owner.unwrap_or(self.get_extension(plugin));
        if !matches!(kind, COMPLETE | "input_required") && !self.negotiated(owner) {
            return Err(format!("the result was not sent: its kind is {kind:?}, and the request did not declare {:?}", owner.id).into());
        }
        put(result, &["resultType"], kind.into());
        outcome.result.apply_cache_hints(result, is_cacheable);
        outcome
            .result
            .check_result(result)
            .map_err(|issue| format!("the result was not sent: {issue}"))?;
        check_envelope(result, is_cacheable)
            .map_err(|cause| format!("the result was not sent: {cause}"))?;
        if self.is_legacy() {
            remove(result, "resultType");
            if is_cacheable {
                remove(result, "ttlMs");
                remove(result, "cacheScope");
            }
        }
        Ok(())
    }
}

/// Holds the protocol's fields to its rules, whether or not a schema repeats them.
fn check_envelope(result: &Value, is_cacheable: bool) -> Result<(), &'static str> {
    if result.get("_meta").is_some_and(|meta| !meta.is_object()) {
        Err("_meta must be an object")
    } else if is_cacheable
        && !result["ttlMs"]
            .as_f64()
            .is_some_and(|ttl| ttl >= 0.0 && ttl.fract() == 0.0)
    {
        Err("ttlMs must be an integer, 0 or more")
    } else if is_cacheable && !matches!(result["cacheScope"].as_str(), Some("public" | "private")) {
        Err(r#"cacheScope must be "public" or "private""#)
    } else {
        Ok(())
    }
}
