use super::super::extension::encode_object;
use super::super::{Call, Extension, Message, Object, pick, put};
use super::errors::refuse_params;
use super::subscriptions::Subscriber;
use super::{Context, Error, Sender};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::any::Any;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

type Work<T> = BoxFuture<'static, Result<T, Error>>;
type Handler = Box<dyn Fn(&Context) -> Result<Work<Value>, Error> + Send + Sync>;
type FindSettings = Box<dyn Fn(&Context) -> Option<Result<Value, String>> + Send + Sync>;
type Accept = Box<dyn Fn(Context, Value) -> Work<Option<Accepted>> + Send + Sync>;
pub(super) type Matches = Box<dyn Fn(&dyn Any) -> bool + Send + Sync>;

/// One plugin's part of a subscription.
pub(super) struct Accepted {
    /// Its fields of the acknowledged filter.
    pub fields: Object,
    pub matches: Matches,
    pub open: Box<dyn FnOnce(Sender) -> Work<()> + Send>,
}

pub(super) enum Advertised {
    Fixed(Result<Arc<Value>, String>),
    PerRequest(FindSettings),
}

/// One server's instance of an extension, with its types erased.
pub(super) struct Plugin {
    pub extension: &'static Extension,
    pub settings: Advertised,
    /// One for each method and each client's notification, by wire name.
    pub handlers: HashMap<&'static str, Handler>,
    pub accept: Option<Accept>,
    pub subscribers: Mutex<Vec<Arc<Subscriber>>>,
}

impl Plugin {
    pub fn check_settings(&self) -> Result<(), String> {
        match &self.settings {
            Advertised::Fixed(Err(cause)) => Err(cause.clone()),
            _ => Ok(()),
        }
    }
}

/// An extension with its handlers `H` and its settings `S`. Pass it to [`Extended::with`](super::Extended::with).
#[must_use]
pub struct Binding<H, S> {
    pub(super) plugin: Plugin,
    handlers: Arc<H>,
    settings: PhantomData<fn() -> S>,
}

impl<H: Send + Sync + 'static, S: Serialize> Binding<H, S> {
    #[doc(hidden)]
    pub fn new(extension: &'static Extension, settings: S, handlers: H) -> Self {
        let settings = Advertised::Fixed(
            extension
                .complete_settings(&extension.server_settings, &settings)
                .map(Arc::new),
        );
        let plugin = Plugin {
            extension,
            settings,
            handlers: HashMap::new(),
            accept: None,
            subscribers: Mutex::default(),
        };
        Self {
            plugin,
            handlers: Arc::new(handlers),
            settings: PhantomData,
        }
    }

    /// Chooses the settings for each request, in place of the fixed ones. `None` switches the extension off for it.
    pub fn with_settings(
        mut self,
        find: impl Fn(&Context) -> Option<S> + Send + Sync + 'static,
    ) -> Self {
        let extension = self.plugin.extension;
        let complete =
            move |settings: S| extension.complete_settings(&extension.server_settings, &settings);
        self.plugin.settings =
            Advertised::PerRequest(Box::new(move |context| find(context).map(complete)));
        self
    }

    fn bind<P: DeserializeOwned + Send + 'static>(
        mut self,
        message: &'static Message,
        handle: impl Fn(Arc<H>, Context, P) -> Work<Value> + Send + Sync + 'static,
    ) -> Self {
        let handlers = self.handlers.clone();
        let handler = move |context: &Context| {
            let params = message.decode_params(context.params(), |params| P::deserialize(params));
            let params = params.map_err(|issue| refuse_params(message.name, issue))?;
            Ok(handle(handlers.clone(), context.clone(), params))
        };
        self.plugin.handlers.insert(message.name, Box::new(handler));
        self
    }

    #[doc(hidden)]
    pub fn answer<P, R, F>(
        self,
        call: &'static Call<R>,
        handle: fn(Arc<H>, Context, P) -> F,
    ) -> Self
    where
        P: DeserializeOwned + Send + 'static,
        R: Serialize,
        F: Future<Output = Result<R, Error>> + Send + 'static,
    {
        let encode = |result: Result<R, Error>| {
            let result = result?;
            let mut fields = encode_object(&result)
                .map_err(|issue| format!("the result was not sent: {issue}"))?;
            put(
                &mut fields,
                &["resultType"],
                (call.find_kind)(&result).into(),
            );
            Ok(fields)
        };
        self.bind(&call.method.message, move |handlers, context, params| {
            handle(handlers, context, params).map(encode).boxed()
        })
    }

    #[doc(hidden)]
    pub fn hear<P, F>(self, message: &'static Message, handle: fn(Arc<H>, Context, P) -> F) -> Self
    where
        P: DeserializeOwned + Send + 'static,
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        let encode = |heard: Result<(), Error>| heard.map(|()| Value::Null);
        self.bind(message, move |handlers, context, params| {
            handle(handlers, context, params).map(encode).boxed()
        })
    }

    #[doc(hidden)]
    pub fn subscribe<Filter, N: 'static, A, O>(
        mut self,
        accept: fn(Arc<H>, Context, Filter) -> A,
        matches: fn(&H, &Context, &Filter, &N) -> bool,
        opened: fn(Arc<H>, Context, Filter, Sender) -> O,
    ) -> Self
    where
        Filter: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
        A: Future<Output = Result<Option<Filter>, Error>> + Send + 'static,
        O: Future<Output = Result<(), Error>> + Send + 'static,
    {
        let handlers = self.handlers.clone();
        let Some(filter) = &self.plugin.extension.filter else {
            return self;
        };
        let names = filter.names;
        self.plugin.accept = Some(Box::new(move |context, asked| {
            let handlers = handlers.clone();
            Box::pin(async move {
                let asked = (filter.rule.read(&asked))
                    .map_err(|issue| refuse_params(context.method(), issue))?;
                let Some(filter) = accept(handlers.clone(), context.clone(), asked).await? else {
                    return Ok(None);
                };
                let fields = pick(&encode_object(&filter)?, names);
                let kept = (handlers.clone(), context.clone(), filter.clone());
                Ok((!fields.is_empty()).then(|| Accepted {
                    fields,
                    matches: Box::new(move |sent| {
                        sent.downcast_ref()
                            .is_some_and(|sent| matches(&kept.0, &kept.1, &kept.2, sent))
                    }),
                    open: Box::new(move |sender| opened(handlers, context, filter, sender).boxed()),
                }))
            })
        }));
        self
    }
}
