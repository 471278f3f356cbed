//! An adapter for `mcp-extgen verify`, over the types of rmcp, the official Rust SDK.
//! `Cargo.toml` says which version of it is checked.

// The core still has what the SDK deprecates.
#![allow(deprecated)]

use rmcp::model;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::{error::Error, io};

fn round_trip<T: Serialize + DeserializeOwned>(value: Value) -> Value {
    match serde_json::from_value::<T>(value).and_then(serde_json::to_value) {
        Ok(value) => json!({"valid": true, "value": value}),
        Err(_) => json!({"valid": false}),
    }
}

/// Declares `answer`, from the types that have the name of their definition.
macro_rules! adapt {
    ($($name:ident)*) => {
        fn answer(definition: &str, value: Value) -> Value {
            match definition {
                $(stringify!($name) => round_trip::<model::$name>(value),)*
                _ => json!({"unknown": true}),
            }
        }
    };
}

// The SDK's `TextContent` and its like leave their tag to `ContentBlock`, so they are checked through it.
adapt! {
    Annotations CallToolRequestParams CallToolResult ClientCapabilities CompleteRequestParams
    CompleteResult ContentBlock CreateMessageRequestParams CreateMessageResult DiscoverResult
    ElicitRequestParams ElicitResult GetPromptRequestParams GetPromptResult Icon Implementation
    InputRequiredResult ListPromptsResult ListResourceTemplatesResult ListResourcesResult
    ListRootsResult ListToolsResult LoggingLevel ModelHint ModelPreferences PaginatedRequestParams
    PrimitiveSchemaDefinition ProgressToken Prompt PromptArgument PromptMessage
    ReadResourceRequestParams ReadResourceResult RequestId Resource ResourceTemplate Role Root
    SamplingMessage ServerCapabilities SubscriptionFilter SubscriptionsListenRequestParams
    SubscriptionsListenResult Tool ToolAnnotations ToolChoice
}

fn main() -> Result<(), Box<dyn Error>> {
    for line in io::stdin().lines() {
        let mut asked: Value = serde_json::from_str(&line?)?;
        let value = asked["value"].take();
        let definition = asked["definition"].as_str().unwrap_or_default();
        println!("{}", answer(definition, value));
    }
    Ok(())
}
