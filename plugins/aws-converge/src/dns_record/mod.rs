//! A Route 53 record. It has no tags, so where it leads says whose it is.

mod render;
mod set;
mod targets;

use std::net::{Ipv4Addr, Ipv6Addr};

use khost_judge::dns::domain_of;
use khost_sdk::converge::{Action, Format, Intent, Replacement, Step};
use khost_sdk::{Error, Result, Value, json, try_join};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::aws::route53::types::{Change, ChangeAction, ChangeBatch, ResourceRecordSet};
use crate::aws::{Answer, AwsResult, route53};
use crate::kind::{Operations, Resource};
use crate::render::Sheet;
use crate::resource::{Problems, Seen, Who, step};
use crate::schema;

const DEFAULT_TTL: i32 = 60;
const MAX_NAME: usize = 253;
const MAX_LABEL: usize = 63;
/// Route 53's limit on one value, with its quotes and escapes.
const MAX_VALUE: usize = 4000;
const MAX_VALUES: usize = 400;

/// A Route 53 record: an alias of a balancer, or a list of values.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DnsRecord {
    /// The record's name, if it is not `name`. Records of one name and several types need it.
    record_name: Option<String>,
    /// The id of the hosted zone.
    zone: String,
    /// An alias is A or AAAA.
    #[serde(rename = "type")]
    #[schemars(schema_with = "types")]
    sort: String,
    /// The balancer that it leads to: {ref: network-load-balancer/NAME}, or its dnsName and hostedZoneId.
    #[serde(default)]
    #[schemars(schema_with = "balancer")]
    alias: Value,
    /// Addresses, a host name, or texts. {ref: elastic-ip/NAME} is that address.
    #[serde(default)]
    #[schemars(schema_with = "values")]
    values: Vec<Value>,
    /// The seconds that resolvers may keep the values. 60 by default.
    #[schemars(range(min = 0))]
    ttl: Option<i32>,
}

fn types(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["A", "AAAA", "CNAME", "TXT"])
}

fn balancer(_: &mut SchemaGenerator) -> Schema {
    let text = json!({"type": "string", "minLength": 1});
    json_schema!({
        "type": "object",
        "x-ref": {"kind": "network-load-balancer", "output": ["dnsName", "hostedZoneId"]},
        "properties": {"ref": {"type": "string", "pattern": "^network-load-balancer/"}, "dnsName": text, "hostedZoneId": text},
    })
}

fn values(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "minItems": 1, "items": schema::text_or("publicIp", "elastic-ip")})
}

impl Resource for DnsRecord {
    const KIND: &str = "dns-record";
    const READS: Operations = &[
        ("route53", &["GET /2013-04-01/hostedzone/{zone}", "GET /2013-04-01/hostedzone/{zone}/rrset"]),
        ("elbv2", &["DescribeLoadBalancers", "DescribeTags"]),
        ("elb", &["DescribeLoadBalancers", "DescribeTags"]),
        ("ec2", &["DescribeAddresses", "DescribeInstances"]),
    ];
    const WRITES: Operations = &[("route53", &["POST /2013-04-01/hostedzone/{zone}/rrset"])];
    const RENDERED_TYPES: &[&str] = &["aws_route53_record", "AWS::Route53::RecordSet"];

    fn validate(&self, who: Who, problems: &mut Problems) {
        let (name, field) = (self.name(who), if self.record_name.is_some() { "recordName" } else { "name" });
        let is_name = is_host(name.strip_prefix("*.").unwrap_or(&name));
        problems.when(!is_name, field, &format!("{name:?} is not a DNS name like api.example.com"));
        let is_zone = !self.zone().is_empty() && self.zone().bytes().all(|byte| byte.is_ascii_alphanumeric());
        problems.when(!is_zone, "zone", &format!("{:?} is not the id of a hosted zone, like Z0ABC", self.zone));
        problems.when(self.is_alias() != self.values.is_empty(), "", "a record needs either `alias` or `values`");
        if self.is_alias() {
            let is_whole = !self.alias["dnsName"].is_null() && !self.alias["hostedZoneId"].is_null();
            problems.when(!is_whole, "alias", "`alias` needs a `ref`, or both `dnsName` and `hostedZoneId`");
            problems.when(!["A", "AAAA"].contains(&&*self.sort), "type", "an alias has the type A or AAAA");
            problems.when(self.ttl.is_some(), "ttl", "an alias has its balancer's time to live; remove `ttl`");
        }
        problems.when(self.sort == "CNAME" && self.values.len() > 1, "values", "a CNAME has one value");
        problems.when(self.values.len() > MAX_VALUES, "values", "Route 53 allows 400 values in a record");
        for (index, value) in self.values.iter().enumerate() {
            let fits = match (self.sort.as_str(), value.as_str()) {
                (sort, None) => sort == "A",
                ("A", Some(text)) => text.parse::<Ipv4Addr>().is_ok(),
                ("AAAA", Some(text)) => text.parse::<Ipv6Addr>().is_ok(),
                ("CNAME", Some(text)) => is_host(&set::domain(text)),
                (_, Some(text)) => set::quote(text).len() <= MAX_VALUE,
            };
            let message = format!("this is no value for a record of type {}", self.sort);
            problems.when(!fits, &format!("values.{index}"), &message);
        }
    }

    async fn find(&self, who: Who<'_>) -> Result<Seen> {
        let (name, mut seen) = (self.name(who), Seen::wanting(self.form()));
        let ((), in_the_way) = try_join!(self.require_zone(&name), self.in_the_way(&name))?;
        if let Some(old) = &in_the_way {
            seen.actual = set::form(old);
            seen.outputs = json!({"id": format!("{}/{name}/{}", self.zone(), self.sort), "name": name});
        }
        if who.read_only {
            return Ok(seen);
        }
        let wanted = set::targets(&seen.wanted);
        let mut lost = set::targets(&seen.actual);
        lost.retain(|target| !wanted.contains(target));
        let strangers = targets::strangers(who, [&wanted[..], &lost[..]].concat()).await?;
        seen.state = json!({"stranger": lost.iter().find(|target| strangers.contains(target))});
        let why_unproved = if !domain_of(who.cluster).is_some_and(|domain| name.ends_with(&format!(".{domain}"))) {
            Some(format!("its name is not below the cluster's domain, {}", who.cluster))
        } else if self.sort == "TXT" {
            Some("a TXT leads to nothing of the cluster's".into())
        } else {
            wanted
                .iter()
                .find(|target| strangers.contains(target))
                .map(|target| format!("{target} is not the cluster's"))
        };
        seen.notes.extend(
            why_unproved.map(|why| {
                format!("`khost run` cannot prove that this record is the cluster's, so it may stay: {why}")
            }),
        );
        Ok(seen)
    }

    fn check(&self, seen: &Seen) -> Result<Action> {
        Ok(seen.state["stranger"].as_str().map_or(Action::Update, |value| {
            let reason = format!("the record has the value {value:?}, which is nothing of the cluster's");
            Action::Replace(Replacement { reason, delete_first: Vec::new() })
        }))
    }

    async fn apply(&self, who: Who<'_>, seen: &Seen, _: &Intent) -> Result<Step> {
        let name = self.name(who);
        let old = self.in_the_way(&name).await?;
        if old.as_ref().map(set::form).unwrap_or_default() != seen.actual {
            return Ok(Step::Later("the record has just changed".into()));
        }
        step(self.exchange(old, set::build(&name, &seen.wanted)?).await, &[])
    }

    async fn render(&self, who: Who<'_>, sheet: &mut Sheet) -> Result<()> {
        let (type_name, body, attribute) = match sheet.format {
            Format::Terraform => ("aws_route53_record", render::terraform(self, who), "fqdn"),
            Format::Cloudformation => ("AWS::Route53::RecordSet", render::cloudformation(self, who), "Ref"),
        };
        let record = sheet.add(type_name, who.name, body);
        sheet.outputs(&record, &[("name", attribute)]);
        Ok(())
    }
}

fn is_host(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    name.len() <= MAX_NAME
        && name.split('.').all(|label| (1..=MAX_LABEL).contains(&label.len()) && label.bytes().all(is_plain))
}

impl DnsRecord {
    fn name(&self, who: Who) -> String {
        set::domain(self.record_name.as_deref().unwrap_or(who.name))
    }

    fn zone(&self) -> &str {
        self.zone.trim_start_matches("/hostedzone/")
    }

    fn is_alias(&self) -> bool {
        !self.alias.is_null()
    }

    fn form(&self) -> Value {
        let ttl = (!self.is_alias()).then_some(self.ttl.unwrap_or(DEFAULT_TTL));
        set::normal(json!({"type": self.sort, "alias": self.alias, "values": self.values, "ttl": ttl}))
    }

    async fn require_zone(&self, name: &str) -> Result<()> {
        let zone = match route53().get_hosted_zone().id(self.zone()).send().await.aws() {
            Err(error) if error.is(&["NoSuchHostedZone"]) => None,
            answer => answer?.hosted_zone,
        };
        let unknown = || Error::Invalid(format!("this account has no hosted zone {}; check `zone`", self.zone()));
        let domain = set::domain(zone.ok_or_else(unknown)?.name());
        if name == domain || name.ends_with(&format!(".{domain}")) {
            return Ok(());
        }
        Err(Error::Invalid(format!("{name} is not in the zone {}, which is {domain}; check `zone`", self.zone())))
    }

    /// The record that this one takes the place of: that of its type, or one that cannot share a name with it.
    async fn in_the_way(&self, name: &str) -> Result<Option<ResourceRecordSet>> {
        let request = route53().list_resource_record_sets().hosted_zone_id(self.zone());
        let mut sets = match request.start_record_name(name).send().await.aws() {
            // `require_zone` has the better words for it.
            Err(error) if error.is(&["NoSuchHostedZone"]) => Vec::new(),
            answer => answer?.resource_record_sets,
        };
        let clashes = |sort: &str| sort == self.sort || sort == "CNAME" || self.sort == "CNAME";
        sets.retain(|set| set::domain(set.name()) == name && clashes(set.r#type().as_str()));
        if sets.iter().any(|set| set.set_identifier.is_some()) {
            return Err(Error::Invalid(format!(
                "{name} has a routing policy, which khost does not manage; choose another name"
            )));
        }
        if sets.len() > 1 {
            return Err(Error::Invalid(format!(
                "{name} has several records, and a CNAME can stand beside none; remove them"
            )));
        }
        Ok(sets.pop())
    }

    /// Route 53 takes the whole batch or none of it, and refuses it if a record is no longer as it was read.
    async fn exchange(&self, old: Option<ResourceRecordSet>, new: ResourceRecordSet) -> AwsResult<()> {
        let changes = old.into_iter().map(|set| (ChangeAction::Delete, set)).chain([(ChangeAction::Create, new)]);
        let changes = changes.map(|(action, set)| Change::builder().action(action).resource_record_set(set).build());
        let batch = ChangeBatch::builder().set_changes(Some(changes.collect::<Result<_, _>>().aws()?)).build().aws()?;
        route53()
            .change_resource_record_sets()
            .hosted_zone_id(self.zone())
            .change_batch(batch)
            .send()
            .await
            .aws()
            .map(drop)
    }
}
