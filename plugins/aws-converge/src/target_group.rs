//! A target group of a network load balancer.

use khost_sdk::converge::{Action, Format, Intent, Replacement, Step};
use khost_sdk::{Claim, Result, Value, json};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::aws::elbv2::types::{self, TargetGroupAttribute};
use crate::aws::{Answer, AwsResult, each_page, elbv2};
use crate::balancing::{self, MAX_NAME};
use crate::kind::{Operations, Resource};
use crate::render::{Sheet, block, pairs};
use crate::resource::{Problems, Seen, Who, cleaned, given, step, vanished};
use crate::tags::{self, Tags};
use crate::{obsolete, schema};

const DELAY: &str = "deregistration_delay.timeout_seconds";
/// What AWS cannot change in a group.
const FIXED: [&str; 4] = ["vpc", "port", "protocol", "targetType"];

/// A target group for a network load balancer.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TargetGroup {
    /// The name in AWS, if it is not to come from `name`. An untagged group of this name is taken over.
    target_group_name: Option<String>,
    /// The id of its VPC.
    vpc: String,
    /// The port that targets listen on.
    #[schemars(range(min = 1, max = 65535))]
    port: i32,
    /// What the balancer speaks to targets. TCP by default.
    #[serde(default)]
    #[schemars(schema_with = "protocols")]
    protocol: Option<String>,
    /// How targets are registered. By instance, by default.
    #[serde(default)]
    #[schemars(schema_with = "target_types")]
    target_type: Option<String>,
    /// How targets are checked. What is not given is left alone.
    health_check: Option<HealthCheck>,
    /// The seconds that connections get to end when a target leaves.
    #[schemars(range(min = 0, max = 3600))]
    deregistration_delay: Option<i32>,
    /// Its tags. Others are removed.
    #[serde(default)]
    tags: Tags,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HealthCheck {
    /// TCP by default.
    #[serde(default)]
    #[schemars(schema_with = "check_protocols")]
    protocol: Option<String>,
    /// The port to check, if not the one that takes the traffic.
    #[schemars(range(min = 1, max = 65535))]
    port: Option<i32>,
    /// The path to ask for, with HTTP or HTTPS.
    path: Option<String>,
    /// The seconds between checks.
    #[schemars(range(min = 5, max = 300))]
    interval: Option<i32>,
    /// The seconds to wait for an answer.
    #[schemars(range(min = 2, max = 120))]
    timeout: Option<i32>,
    /// The passes in a row that make a target healthy.
    #[schemars(range(min = 2, max = 10))]
    healthy_threshold: Option<i32>,
    /// The failures in a row that make a target unhealthy.
    #[schemars(range(min = 2, max = 10))]
    unhealthy_threshold: Option<i32>,
}

fn protocols(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["TCP", "TLS"])
}

fn target_types(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["instance", "ip"])
}

fn check_protocols(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["TCP", "HTTP", "HTTPS"])
}

/// Sets the health check on a create or a modify, whose builders share no trait.
macro_rules! with_health_check {
    ($request:expr, $check:expr) => {
        $request
            .set_health_check_protocol($check.protocol.as_deref().map(Into::into))
            .set_health_check_port($check.port.map(|port| port.to_string()))
            .set_health_check_path($check.path.clone())
            .set_health_check_interval_seconds($check.interval)
            .set_health_check_timeout_seconds($check.timeout)
            .set_healthy_threshold_count($check.healthy_threshold)
            .set_unhealthy_threshold_count($check.unhealthy_threshold)
    };
}

impl Resource for TargetGroup {
    const KIND: &str = "target-group";
    const READS: Operations = &[("elbv2", &["DescribeTags", "DescribeTargetGroupAttributes", "DescribeTargetGroups"])];
    const WRITES: Operations = &[(
        "elbv2",
        &["AddTags", "CreateTargetGroup", "ModifyTargetGroup", "ModifyTargetGroupAttributes", "RemoveTags"],
    )];
    const RENDERED_TYPES: &[&str] = &["aws_lb_target_group", "AWS::ElasticLoadBalancingV2::TargetGroup"];

    fn validate(&self, who: Who, problems: &mut Problems) {
        balancing::validate_name("targetGroupName", self.target_group_name.as_deref(), problems);
        problems.id("vpc", Some(&self.vpc), "vpc");
        balancing::validate_tags(who, &self.tags, problems);
        let check = self.health();
        if let Some(path) = &check.path {
            let by_tcp = check.protocol.as_deref() == Some("TCP");
            problems.when(
                by_tcp,
                "healthCheck.path",
                "a `path` needs the health check's `protocol` to be HTTP or HTTPS",
            );
            problems.when(!path.starts_with('/'), "healthCheck.path", "a `path` starts with `/`");
        }
        let too_long = check.timeout > Some(check.interval.unwrap_or(30));
        problems.when(
            too_long,
            "healthCheck.timeout",
            "`timeout` cannot be longer than `interval`, which is 30 by default",
        );
    }

    async fn find(&self, who: Who<'_>) -> Result<Seen> {
        let mut wanted = self.fixed();
        wanted["tags"] = json!(tags::wanted(who, &self.tags));
        wanted["healthCheck"] = self.health_check.as_ref().map(|_| given(json!(self.health()))).into();
        wanted["deregistrationDelay"] = self.deregistration_delay.into();
        let mut seen = Seen::wanting(given(wanted));

        let mut groups = self.generations(who).await?;
        seen.state = groups.iter().any(|(group, _)| name(group) == self.name(who)).into();
        groups.sort_by_key(|(group, _)| fixed(group) == self.fixed());
        let outdated = groups.iter().filter(|(group, _)| fixed(group) != self.fixed());
        let leftover = |(group, tags): &(types::TargetGroup, Tags)| {
            let (claim, why) = match tags::is_own(who, tags) {
                true => (Claim::Owned, "it is replaced"),
                false => (Claim::Foreign, "it is replaced, but was never tagged as this resource"),
            };
            obsolete::item(obsolete::TARGET_GROUP, arn(group), claim, why, tags).labelled(name(group))
        };
        seen.obsolete = outdated.map(leftover).collect();
        let Some((group, tags)) = groups.pop() else { return Ok(seen) };

        seen.outputs = json!({"id": arn(&group), "name": name(&group)});
        seen.actual = fixed(&group);
        seen.actual["tags"] = json!(tags);
        let mut check = json!(health(&group));
        if let Some(fields) = check.as_object_mut() {
            fields.retain(|field, value| !value.is_null() && seen.wanted["healthCheck"].get(field).is_some());
        }
        seen.actual["healthCheck"] = check;
        if self.deregistration_delay.is_some() {
            let request = elbv2().describe_target_group_attributes().target_group_arn(arn(&group));
            let answer = request.send().await.aws().map_err(vanished)?;
            let delay = answer.attributes().iter().find(|attribute| attribute.key() == Some(DELAY));
            seen.actual["deregistrationDelay"] = delay.and_then(|delay| delay.value()?.parse::<i32>().ok()).into();
        }
        Ok(seen)
    }

    fn check(&self, seen: &Seen) -> Result<Action> {
        Ok(FIXED.into_iter().find(|field| seen.differs(field)).map_or(Action::Update, |field| {
            let reason =
                format!("AWS cannot change a target group's `{field}`, and a new group starts with no targets");
            // A listener holds the old group until there is a new one to move to.
            Action::Replace(Replacement { reason, delete_first: Vec::new() })
        }))
    }

    async fn apply(&self, who: Who<'_>, seen: &Seen, intent: &Intent) -> Result<Step> {
        let written = match intent.action {
            Action::Update => self.update(seen).await,
            _ if seen.state == true => self.create(who, &successor(&self.name(who), &self.fixed())).await,
            _ => self.create(who, &self.name(who)).await,
        };
        step(written, &["TargetGroupNotFound"])
    }

    async fn render(&self, who: Who<'_>, sheet: &mut Sheet) -> Result<()> {
        let (tags, fixed, check) = (tags::wanted(who, &self.tags), self.fixed(), self.health());
        let port = check.port.map(|port| port.to_string());
        if sheet.format == Format::Terraform {
            let health_check = block(json!({
                "protocol": check.protocol, "port": port, "path": check.path,
                "interval": check.interval, "timeout": check.timeout,
                "healthy_threshold": check.healthy_threshold, "unhealthy_threshold": check.unhealthy_threshold,
            }));
            let body = json!({
                "name": self.name(who), "vpc_id": self.vpc, "port": self.port, "tags": tags,
                "protocol": fixed["protocol"], "target_type": fixed["targetType"],
                "deregistration_delay": self.deregistration_delay,
                "health_check": self.health_check.as_ref().map(|_| health_check),
                "lifecycle": block(json!({"create_before_destroy": true})),
            });
            let group = sheet.add("aws_lb_target_group", who.name, body);
            sheet.outputs(&group, &[("id", "arn")]);
        } else {
            let attributes = self.deregistration_delay.iter().map(|delay| (DELAY.into(), delay.to_string())).collect();
            let body = json!({
                "Name": self.name(who), "VpcId": self.vpc, "Port": self.port, "Tags": pairs(&tags),
                "Protocol": fixed["protocol"], "TargetType": fixed["targetType"],
                "TargetGroupAttributes": pairs(&attributes),
                "HealthCheckProtocol": check.protocol, "HealthCheckPort": port, "HealthCheckPath": check.path,
                "HealthCheckIntervalSeconds": check.interval, "HealthCheckTimeoutSeconds": check.timeout,
                "HealthyThresholdCount": check.healthy_threshold, "UnhealthyThresholdCount": check.unhealthy_threshold,
            });
            let group = sheet.add("AWS::ElasticLoadBalancingV2::TargetGroup", who.name, body);
            sheet.outputs(&group, &[("id", "Ref")]);
        }
        Ok(())
    }
}

impl TargetGroup {
    fn name(&self, who: Who) -> String {
        balancing::name(self.target_group_name.as_deref(), who.name)
    }

    fn protocol(&self) -> &str {
        self.protocol.as_deref().unwrap_or("TCP")
    }

    fn target_type(&self) -> &str {
        self.target_type.as_deref().unwrap_or("instance")
    }

    fn fixed(&self) -> Value {
        json!({"vpc": self.vpc, "port": self.port, "protocol": self.protocol(), "targetType": self.target_type()})
    }

    /// With its protocol spelt out, since Terraform's default is not AWS's.
    fn health(&self) -> HealthCheck {
        let Some(check) = self.health_check.clone() else { return HealthCheck::default() };
        HealthCheck { protocol: check.protocol.or(Some("TCP".into())), ..check }
    }

    /// The group of its name, and those that replaced it.
    async fn generations(&self, who: Who<'_>) -> Result<Vec<(types::TargetGroup, Tags)>> {
        let first = self.name(who);
        let mut groups = Vec::new();
        each_page(async |marker| {
            let page = elbv2().describe_target_groups().set_marker(marker).send().await.aws()?;
            groups.extend(page.target_groups.unwrap_or_default());
            Ok(page.next_marker)
        })
        .await?;
        groups.retain(|group| name(group) == first || name(group) == successor(&first, &fixed(group)));
        let mut all_tags = balancing::tags_of(groups.iter().map(|group| arn(group).into()).collect()).await?;
        let mut found = Vec::new();
        for group in groups {
            let tags = all_tags.remove(arn(&group)).unwrap_or_default();
            let way_out = "choose another `targetGroupName`, or set that to its name to take an untagged one over";
            let named = self.target_group_name.as_deref() == Some(name(&group));
            tags::may_adopt(who, &format!("the target group {}", name(&group)), &tags, named, way_out)?;
            found.push((group, tags));
        }
        Ok(found)
    }

    async fn create(&self, who: Who<'_>, name: &str) -> AwsResult<()> {
        let request = elbv2().create_target_group().name(name).vpc_id(&self.vpc).port(self.port);
        let request = request.protocol(self.protocol().into()).target_type(self.target_type().into());
        let request = request.set_tags(balancing::to_tags(&tags::wanted(who, &self.tags)));
        let check = self.health();
        with_health_check!(request, check).send().await.aws().map(drop)
    }

    async fn update(&self, seen: &Seen) -> AwsResult<()> {
        balancing::retag(seen).await?;
        if seen.differs("healthCheck") {
            let check = self.health();
            with_health_check!(elbv2().modify_target_group().target_group_arn(seen.id()), check).send().await.aws()?;
        }
        if let Some(delay) = self.deregistration_delay.filter(|_| seen.differs("deregistrationDelay")) {
            let delay = TargetGroupAttribute::builder().key(DELAY).value(delay.to_string()).build();
            elbv2()
                .modify_target_group_attributes()
                .target_group_arn(seen.id())
                .attributes(delay)
                .send()
                .await
                .aws()?;
        }
        Ok(())
    }
}

/// The name of a replacement, while the group that it replaces still has the first one.
fn successor(first: &str, fixed: &Value) -> String {
    let settings: Vec<_> = ["port", "protocol", "targetType", "vpc"].map(|field| fixed[field].to_string()).into();
    cleaned(&format!("{first} {}", settings.join(" ")), MAX_NAME)
}

fn name(group: &types::TargetGroup) -> &str {
    group.target_group_name().unwrap_or_default()
}

fn arn(group: &types::TargetGroup) -> &str {
    group.target_group_arn().unwrap_or_default()
}

fn fixed(group: &types::TargetGroup) -> Value {
    json!({
        "vpc": group.vpc_id(),
        "port": group.port(),
        "protocol": group.protocol().map(|protocol| protocol.as_str()),
        "targetType": group.target_type().map(|target_type| target_type.as_str()),
    })
}

fn health(group: &types::TargetGroup) -> HealthCheck {
    HealthCheck {
        protocol: group.health_check_protocol().map(|protocol| protocol.as_str().into()),
        port: group.health_check_port().and_then(|port| port.parse().ok()),
        path: group.health_check_path.clone(),
        interval: group.health_check_interval_seconds,
        timeout: group.health_check_timeout_seconds,
        healthy_threshold: group.healthy_threshold_count,
        unhealthy_threshold: group.unhealthy_threshold_count,
    }
}
