//! The record for Terraform and CloudFormation.

use khost_sdk::{Value, json};

use super::{DnsRecord, set};
use crate::render::{block, list};
use crate::resource::Who;

pub fn terraform(spec: &DnsRecord, who: Who) -> Value {
    let form = spec.form();
    // The provider puts the outer quotes on a TXT itself.
    let bare = |value: Value| {
        value.as_str().and_then(|it| it.strip_prefix('"')?.strip_suffix('"')).map_or(value.clone(), Into::into)
    };
    let alias = json!({"name": form["alias"]["dnsName"], "zone_id": form["alias"]["hostedZoneId"], "evaluate_target_health": false});
    json!({
        "zone_id": spec.zone(), "name": spec.name(who), "type": spec.sort, "ttl": form["ttl"],
        "records": list(set::written(&form).into_iter().map(bare)),
        "alias": spec.is_alias().then(|| block(alias)),
    })
}

pub fn cloudformation(spec: &DnsRecord, who: Who) -> Value {
    let form = spec.form();
    let alias = json!({"DNSName": form["alias"]["dnsName"], "HostedZoneId": form["alias"]["hostedZoneId"]});
    json!({
        "HostedZoneId": spec.zone(), "Name": spec.name(who), "Type": spec.sort,
        "TTL": form["ttl"].as_i64().map(|ttl| ttl.to_string()),
        "ResourceRecords": list(set::written(&form)),
        "AliasTarget": spec.is_alias().then_some(alias),
    })
}
