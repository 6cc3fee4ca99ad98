//! Resources in the words of the people who run the cluster.

use serde_json::Value;

use super::vocabulary::{Fact, kind};
use super::volumes;

/// The keys of the controllers' descriptions, each with what its value is.
const ORIGINS: [(&str, &str); 3] = [
    ("kubernetes.io/ingress-name", "Ingress"),
    ("kubernetes.io/service-name", "Service"),
    ("networking.gke.io/service-name", "Service"),
];

/// What a controller made it for, such as "the Ingress web/site".
pub fn made_for(fact: &Fact) -> Option<String> {
    let description: Value = serde_json::from_str(&fact.detail.description).ok()?;
    let text = |key: &str| description[key].as_str();
    // A health check that all Services share has its own name there.
    let mut named = ORIGINS.iter().filter_map(|(key, sort)| Some((sort, text(key).filter(|it| it.contains('/'))?)));
    let of_endpoints = || Some(format!("the Service {}/{}", text("namespace")?, text("service-name")?));
    named.next().map(|(sort, name)| format!("the {sort} {name}")).or_else(of_endpoints)
}

/// Such as "the load balancer a1b2… of the Service web/mail".
pub fn what(fact: &Fact, region: &str) -> String {
    let noun = match fact.key.kind {
        kind::BACKEND_SERVICE => "backend service".into(),
        kind::ENDPOINT_GROUP => "endpoint group".into(),
        kind::FILESTORE => "Filestore instance".into(),
        kind::FIREWALL_RULE => "firewall rule".into(),
        kind::FORWARDING_RULE => "load balancer".into(),
        kind::GKE_CLUSTER => "GKE cluster".into(),
        kind::INSTANCE_GROUP => "instance group".into(),
        kind::MANAGER => "managed instance group".into(),
        other => other.to_lowercase(),
    };
    let origin = made_for(fact).or_else(|| Some(format!("the {}", volumes::served(fact)?)));
    let origin = origin.map(|origin| format!(" of {origin}")).unwrap_or_default();
    let place = &fact.detail.region;
    let place = if fact.global || place == region { String::new() } else { format!(" in {place}") };
    format!("the {noun} {}{origin}{place}", fact.name)
}
