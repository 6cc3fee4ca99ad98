//! A network load balancer with its listeners.

mod classic;
mod find;
mod render;
mod subnets;
mod write;

use khost_sdk::converge::{Action, Format, Intent, Replacement, Step};
use khost_sdk::{Claim, Result, Value, json};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use crate::kind::{Operations, Resource};
use crate::render::Sheet;
use crate::resource::{Problems, Seen, Who, given, step};
use crate::tags::{self, Tags};
use crate::{balancing, obsolete, schema};

const DEFAULT_SCHEME: &str = "internet-facing";
/// What AWS gives a new TLS listener that names none.
const DEFAULT_TLS_POLICY: &str = "ELBSecurityPolicy-2016-08";
const CROSS_ZONE: &str = "load_balancing.cross_zone.enabled";
const LOG_ENABLED: &str = "access_logs.s3.enabled";
const LOG_BUCKET: &str = "access_logs.s3.bucket";
const LOG_PREFIX: &str = "access_logs.s3.prefix";

/// A network load balancer.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NetworkLoadBalancer {
    /// The name in AWS, if it is not to come from `name`. An untagged balancer of this name is taken over.
    /// One that is found under another name is not renamed.
    load_balancer_name: Option<String>,
    /// The target of a Route 53 alias record. An untagged balancer that it points at is taken over.
    dns_alias: Option<DnsAlias>,
    /// Who can reach it. By default, internet-facing.
    #[serde(default)]
    #[schemars(schema_with = "schemes")]
    scheme: Option<String>,
    /// Whether it also has IPv6 addresses.
    #[serde(default)]
    #[schemars(schema_with = "address_types")]
    ip_address_type: Option<String>,
    /// Its subnets, one for each zone.
    #[schemars(length(min = 1))]
    subnet_mappings: Vec<SubnetMapping>,
    /// The ids of its security groups.
    security_groups: Option<Vec<String>>,
    /// All of its listeners. Others are removed.
    listeners: Option<Vec<Listener>>,
    /// Whether each zone also sends to the targets of the others.
    cross_zone_load_balancing: Option<bool>,
    /// Where it logs connections.
    access_log: Option<AccessLog>,
    /// The Name tag, or the name, of a classic load balancer to delete once this one is active.
    #[schemars(length(min = 1))]
    classic_load_balancer: Option<String>,
    /// Its tags. Others are removed.
    #[serde(default)]
    tags: Tags,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DnsAlias {
    /// The balancer's DNS name, with or without `dualstack.` and a final dot.
    #[schemars(length(min = 1))]
    dns_name: String,
    /// The balancer's own hosted zone.
    hosted_zone_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SubnetMapping {
    /// The id of the subnet.
    subnet: String,
    /// The elastic IP of an internet-facing balancer there.
    #[serde(default)]
    #[schemars(schema_with = "elastic_ip")]
    allocation_id: Value,
    /// The address of an internal balancer there.
    private_ipv4_address: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listener {
    /// The port that it listens on.
    #[schemars(range(min = 1, max = 65535))]
    port: i32,
    /// By default TLS if there is a certificate, and TCP if not.
    #[serde(default)]
    #[schemars(schema_with = "protocols")]
    protocol: Option<String>,
    /// The ARN of the target group that it forwards to, or a reference.
    #[schemars(schema_with = "target_group")]
    target_group: Value,
    /// The ARN of its certificate.
    certificate: Option<String>,
    /// The name of its TLS policy.
    #[schemars(length(min = 1))]
    ssl_policy: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct AccessLog {
    /// Whether it logs.
    enabled: bool,
    /// The S3 bucket.
    #[schemars(length(min = 1))]
    bucket: Option<String>,
    /// The folder in the bucket.
    prefix: Option<String>,
}

fn schemes(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["internet-facing", "internal"])
}

fn address_types(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["ipv4", "dualstack"])
}

fn protocols(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["TCP", "TLS"])
}

fn elastic_ip(_: &mut SchemaGenerator) -> Schema {
    schema::text_or("id", "elastic-ip")
}

fn target_group(_: &mut SchemaGenerator) -> Schema {
    schema::text_or("id", "target-group")
}

impl Resource for NetworkLoadBalancer {
    const KIND: &str = "network-load-balancer";
    const READS: Operations = &[
        ("elbv2", &["DescribeListeners", "DescribeLoadBalancerAttributes", "DescribeLoadBalancers", "DescribeTags"]),
        ("elb", &["DescribeLoadBalancers", "DescribeTags"]),
        ("ec2", &["DescribeNetworkInterfaces", "DescribeSubnets"]),
    ];
    const WRITES: Operations = &[
        ("elbv2", &["CreateLoadBalancer", "ModifyLoadBalancerAttributes", "AddTags", "RemoveTags"]),
        ("elbv2", &["SetIpAddressType", "SetSecurityGroups", "SetSubnets"]),
        ("elbv2", &["CreateListener", "DeleteListener", "ModifyListener"]),
    ];
    const RENDERED_TYPES: &[&str] = &[
        "aws_lb",
        "aws_lb_listener",
        "AWS::ElasticLoadBalancingV2::Listener",
        "AWS::ElasticLoadBalancingV2::LoadBalancer",
    ];

    fn validate(&self, who: Who, problems: &mut Problems) {
        balancing::validate_name("loadBalancerName", self.load_balancer_name.as_deref(), problems);
        balancing::validate_tags(who, &self.tags, problems);
        problems.security_groups(self.security_groups());
        let no_bucket = self.access_log.as_ref().is_some_and(|log| log.enabled && log.bucket.is_none());
        problems.when(no_bucket, "accessLog", "an enabled `accessLog` needs a `bucket`");

        problems.distinct("subnetMappings", "subnet", self.subnet_mappings.iter().map(|m| m.subnet.clone()).collect());
        for (index, mapping) in self.subnet_mappings.iter().enumerate() {
            let at = |field: &str| format!("subnetMappings.{index}.{field}");
            problems.id(&at("subnet"), Some(&mapping.subnet), "subnet");
            problems.id(&at("allocationId"), mapping.allocation_id.as_str(), "eipalloc");
            problems.address(&at("privateIpv4Address"), mapping.private_ipv4_address.as_deref());
            let public = !mapping.allocation_id.is_null();
            problems.when(
                public && self.is_internal(),
                &at("allocationId"),
                "an internal balancer takes no elastic IP",
            );
            let private = mapping.private_ipv4_address.is_some() && !self.is_internal();
            problems.when(private, &at("privateIpv4Address"), "a private address needs `scheme: internal`");
            let twice = self.subnet_mappings[..index].iter().any(|other| other.allocation_id == mapping.allocation_id);
            problems.when(public && twice, &at("allocationId"), "another subnet has this address; give each its own");
        }

        problems.distinct("listeners", "port", self.listeners().map(|l| format!("port {}", l.port)).collect());
        for (index, listener) in self.listeners().enumerate() {
            let at = |field: &str| format!("listeners.{index}.{field}");
            problems.arn(&at("targetGroup"), listener.target_group.as_str());
            problems.arn(&at("certificate"), listener.certificate.as_deref());
            let contrary = listener.protocol.as_deref().is_some_and(|protocol| protocol != listener.protocol());
            problems.when(contrary, &at("protocol"), "a TLS listener needs a `certificate`, and a TCP one takes none");
            let pointless = listener.ssl_policy.is_some() && listener.certificate.is_none();
            problems.when(pointless, &at("sslPolicy"), "an `sslPolicy` needs a `certificate`");
        }
    }

    async fn find(&self, who: Who<'_>) -> Result<Seen> {
        let classic = classic::replaced(who, self.classic_load_balancer.as_deref());
        let (mut seen, classic) = khost_sdk::try_join!(find::observe(self, who), classic)?;
        seen.obsolete.extend(classic);
        Ok(seen)
    }

    fn check(&self, seen: &Seen) -> Result<Action> {
        let Some(reason) = self.fixed(seen) else { return Ok(Action::Update) };
        // Its name and its elastic IPs are not free until it is gone.
        let (claim, why) = match seen.state["own"] == true {
            true => (Claim::Owned, "it is replaced"),
            false => (Claim::Foreign, "it is not tagged as this resource; first apply a spec that it matches"),
        };
        let tags = tags::of(&seen.actual, "tags");
        let old = obsolete::item(obsolete::NETWORK_BALANCER, seen.id(), claim, why, &tags);
        let delete_first = vec![old.labelled(seen.outputs["name"].as_str().unwrap_or_default())];
        let reason = format!("{reason}, and a new balancer has a new DNS name");
        Ok(Action::Replace(Replacement { reason, delete_first }))
    }

    async fn apply(&self, who: Who<'_>, seen: &Seen, _: &Intent) -> Result<Step> {
        let written = if seen.exists() { write::update(self, seen).await } else { write::create(self, who).await };
        // An address may be too new to be known, or not yet let go by the balancer that had it.
        step(written, &["AllocationIdNotFound", "LoadBalancerNotFound", "ResourceInUse"])
    }

    async fn render(&self, who: Who<'_>, sheet: &mut Sheet) -> Result<()> {
        match sheet.format {
            Format::Terraform => render::terraform(self, who, sheet),
            Format::Cloudformation => render::cloudformation(self, who, sheet),
        }
        let alias = "`dnsAlias` only serves to find a balancer; import one that exists, or a new one is made";
        sheet.note(self.dns_alias.is_some(), alias);
        let classic = "this target does not delete `classicLoadBalancer`; a direct apply afterwards does";
        sheet.note(self.classic_load_balancer.is_some(), classic);
        Ok(())
    }
}

impl NetworkLoadBalancer {
    fn name(&self, who: Who) -> String {
        balancing::name(self.load_balancer_name.as_deref(), who.name)
    }

    fn scheme(&self) -> &str {
        self.scheme.as_deref().unwrap_or(DEFAULT_SCHEME)
    }

    fn is_internal(&self) -> bool {
        self.scheme() == "internal"
    }

    fn security_groups(&self) -> &[String] {
        self.security_groups.as_deref().unwrap_or_default()
    }

    fn listeners(&self) -> impl Iterator<Item = &Listener> {
        self.listeners.iter().flatten()
    }

    /// The attributes that the spec sets.
    fn attributes(&self) -> Tags {
        let mut attributes = Tags::new();
        attributes.extend(self.cross_zone_load_balancing.map(|on| (CROSS_ZONE.into(), on.to_string())));
        if let Some(log) = &self.access_log {
            attributes.insert(LOG_ENABLED.into(), log.enabled.to_string());
            if log.enabled {
                attributes.insert(LOG_BUCKET.into(), log.bucket.clone().unwrap_or_default());
                attributes.insert(LOG_PREFIX.into(), log.prefix.clone().unwrap_or_default());
            }
        }
        attributes
    }

    /// Lists are keyed by subnet and by port, so that their order means nothing.
    fn wanted(&self, who: Who) -> Value {
        let mapping = |mapping: &SubnetMapping| {
            let addresses =
                json!({"allocationId": mapping.allocation_id, "privateIpv4Address": mapping.private_ipv4_address});
            (mapping.subnet.clone(), given(addresses))
        };
        let listeners = self.listeners().map(|listener| (listener.port.to_string(), listener.wanted()));
        let mut wanted = find::from_attributes(&self.attributes());
        wanted["scheme"] = self.scheme().into();
        wanted["ipAddressType"] = self.ip_address_type.clone().into();
        wanted["subnetMappings"] = self.subnet_mappings.iter().map(mapping).collect();
        wanted["securityGroups"] = self.security_groups.as_deref().map(find::sorted).into();
        wanted["listeners"] = self.listeners.as_ref().map(|_| listeners.collect::<Value>()).into();
        wanted["tags"] = json!(tags::wanted(who, &self.tags));
        given(wanted)
    }

    /// Which of the differences cannot be mended in place, if any.
    fn fixed(&self, seen: &Seen) -> Option<String> {
        let had_groups = seen.actual["securityGroups"] != json!([]);
        if seen.differs("scheme") {
            return Some("AWS cannot change a balancer's `scheme`".into());
        }
        if seen.differs("securityGroups") && !had_groups {
            return Some("a balancer that was made without security groups cannot gain any".into());
        }
        if seen.differs("securityGroups") && self.security_groups().is_empty() {
            return Some("a balancer cannot lose its last security group".into());
        }
        if seen.differs("ipAddressType") && self.is_internal() && seen.actual["ipAddressType"] == "ipv4" {
            return Some("an internal balancer is not changed to dualstack in place".into());
        }
        if seen.differs("subnetMappings") && seen.state["nextSubnets"].is_null() {
            return Some("a balancer's last subnet cannot give way to one in its zone or with its address".into());
        }
        seen.actual["subnetMappings"].as_object()?.iter().find_map(|(subnet, actual)| {
            let wanted = seen.wanted["subnetMappings"].get(subnet)?;
            (wanted != actual).then(|| format!("AWS cannot change the address in {subnet}"))
        })
    }
}

impl Listener {
    fn protocol(&self) -> &'static str {
        if self.certificate.is_some() { "TLS" } else { "TCP" }
    }

    fn wanted(&self) -> Value {
        given(json!({
            "protocol": self.protocol(), "targetGroup": self.target_group,
            "certificate": self.certificate, "sslPolicy": self.ssl_policy,
        }))
    }
}
