//! The disks of Kubernetes' volumes, and what the controllers' descriptions say was served.

use serde_json::Value;

use super::vocabulary::{Fact, kind};

const CREATED_FOR: &str = "kubernetes.io/created-for/";

/// Whether a disk is named or described as Kubernetes' drivers do. That says nothing of which cluster's.
pub fn is_volume(fact: &Fact) -> bool {
    let is_named = fact.name.starts_with("pvc-") || fact.name.contains("-pvc-");
    fact.is(kind::DISK) && (is_named || fact.detail.description.contains(CREATED_FOR))
}

/// The claim that a disk was made for, such as "claim shop/postgres-0".
pub fn served(description: &str) -> Option<String> {
    let description: Value = serde_json::from_str(description).ok()?;
    let claim = |part: &str| description[format!("{CREATED_FOR}pvc/{part}")].as_str();
    Some(format!("claim {}/{}", claim("namespace")?, claim("name")?))
}
