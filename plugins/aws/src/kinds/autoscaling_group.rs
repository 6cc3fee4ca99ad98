//! Auto Scaling groups. Deleting one by force stops it launching, and ends its instances and its warm pool.

use serde::de::IgnoredAny;

use super::prelude::*;

const NAME: &str = "AutoScalingGroupName";
const PAGING: Paging = Paging::by("NextToken", "AutoScalingGroups");
const NAMES_A_CALL: usize = 50;

pub const KIND: Kind = Kind {
    name: SCALING_GROUP,
    reads: || AUTOSCALING.operations(&["DescribeAutoScalingGroups", "DescribeWarmPool"]),
    permits: || vec![by_id(AUTOSCALING, "DeleteAutoScalingGroup", NAME).fix("ForceDelete", "true")],
    list: |reading| Box::pin(list(reading)),
    is_listed_whole: true,
    look: |names| Box::pin(look(names)),
    status: "Delete in progress",
    delete: |items| {
        slowly(items, |item| {
            AUTOSCALING.call("DeleteAutoScalingGroup").with(NAME, item.key.id.as_str()).with("ForceDelete", true)
        })
    },
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Group {
    auto_scaling_group_name: String,
    #[serde(rename = "AutoScalingGroupARN")]
    arn: String,
    #[serde(rename = "VPCZoneIdentifier")]
    subnets: String,
    min_size: Option<u64>,
    max_size: Option<u64>,
    desired_capacity: Option<u64>,
    created_time: Time,
    /// Given only while it is being deleted.
    status: String,
    deletion_protection: String,
    launch_configuration_name: String,
    launch_template: Template,
    mixed_instances_policy: MixedPolicy,
    warm_pool_configuration: Option<IgnoredAny>,
    instances: Vec<Member>,
    tags: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Template {
    launch_template_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct MixedPolicy {
    launch_template: Choice,
}

/// A mixed policy's template, or one of its overrides.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Choice {
    launch_template_specification: Template,
    overrides: Vec<Choice>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Member {
    instance_id: String,
}

impl Group {
    fn resource(&self) -> Resource {
        let mixed = &self.mixed_instances_policy.launch_template;
        let choices = mixed.overrides.iter().chain([mixed]).map(|choice| &choice.launch_template_specification);
        let templates = choices.chain([&self.launch_template]).map(|template| &template.launch_template_id);
        let protection = &self.deletion_protection;
        let mut group = Resource::new(SCALING_GROUP, &self.auto_scaling_group_name)
            .labelled(&self.auto_scaling_group_name)
            .tagged(self.tags.plain())
            .incarnated(self.created_time)
            .refer(Uses, LAUNCH_CONFIG, templates.chain([&self.launch_configuration_name]))
            .refer(Names, SUBNET, self.subnets.split(',').map(str::trim))
            .running(INSTANCE, self.instances.iter().map(|member| &member.instance_id))
            .protected_if(protection.starts_with("prevent"), &format!("deletion protection is on ({protection})"));
        if !self.status.is_empty() {
            group.fact.life = Life::Ending;
        }
        group
    }

    fn raw(&self) -> Value {
        let members: Value = self.instances.iter().map(|member| json!({"InstanceId": member.instance_id})).collect();
        json!({
            NAME: self.auto_scaling_group_name,
            "AutoScalingGroupARN": self.arn,
            "MinSize": self.min_size,
            "MaxSize": self.max_size,
            "DesiredCapacity": self.desired_capacity,
            "VPCZoneIdentifier": self.subnets,
            "Instances": members,
            "CreatedTime": self.created_time.stamp(),
        })
    }
}

fn describe() -> Call {
    AUTOSCALING.call("DescribeAutoScalingGroups").with("MaxRecords", 100)
}

async fn list(reading: &Reading<'_>) -> Found {
    let pick = |group: Group| Some((group.resource(), group.warm_pool_configuration.is_some()));
    each_found(describe().xml_list(PAGING, &pick).await?, async |(group, has_pool): (Resource, bool)| {
        let is_wanted = has_pool && reading.interest.is_marked(group.fact.known_tags());
        // Failing this, the pool's instances are still known by the tag that names their group.
        let pool = if is_wanted { reading.unless_denied(warm_pool(group.id()).await)? } else { None };
        Ok(group.running(INSTANCE, &pool.unwrap_or_default()))
    })
    .await
}

async fn warm_pool(group: &str) -> AwsResult<Vec<String>> {
    let call = AUTOSCALING.call("DescribeWarmPool").with(NAME, group);
    call.xml_list(Paging::by("NextToken", "Instances"), &|member: Member| Some(member.instance_id)).await
}

async fn look(names: &[&str]) -> Found {
    let pick = |group: Group| Some(group.resource().raw(group.raw()));
    let ask =
        async |names: &[&str]| describe().numbered("AutoScalingGroupNames.member", names).xml_list(PAGING, &pick).await;
    in_batches(names, NAMES_A_CALL, ask).await
}

pub async fn abroad(region: &str) -> Found {
    describe().abroad(region).xml_list(PAGING, &|group: Group| Some(group.resource())).await
}
