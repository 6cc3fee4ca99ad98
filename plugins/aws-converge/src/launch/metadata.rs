//! The settings of the instance metadata service.

use khost_sdk::{Value, json};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::render::block;
use crate::schema;

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    /// With required, instances can use only IMDSv2.
    #[serde(default)]
    #[schemars(schema_with = "token_rules")]
    pub http_tokens: Option<String>,
    /// How many hops an IMDSv2 token may travel. Pods outside the host's network need 2.
    #[schemars(range(min = 1, max = 64))]
    pub http_put_response_hop_limit: Option<i32>,
}

impl Metadata {
    /// Only what `wanted` speaks of: AWS fills in the rest, and it is no reason for a new version.
    pub fn limited_to(self, wanted: &Self) -> Self {
        Self {
            http_tokens: wanted.http_tokens.as_ref().and(self.http_tokens),
            http_put_response_hop_limit: wanted.http_put_response_hop_limit.and(self.http_put_response_hop_limit),
        }
    }

    pub fn if_set(&self) -> Option<&Self> {
        Some(self).filter(|&given| *given != Self::default())
    }

    pub fn terraform(&self) -> Value {
        // For a launch configuration, the provider sends the other two only if the endpoint is named.
        block(json!({
            "http_endpoint": "enabled", "http_tokens": self.http_tokens,
            "http_put_response_hop_limit": self.http_put_response_hop_limit,
        }))
    }

    pub fn cloudformation(&self) -> Value {
        json!({"HttpTokens": self.http_tokens, "HttpPutResponseHopLimit": self.http_put_response_hop_limit})
    }
}

fn token_rules(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["required", "optional"])
}
