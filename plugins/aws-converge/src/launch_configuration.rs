//! A launch configuration. AWS cannot change one, so each change makes a new version, and the newest counts.

use std::collections::BTreeMap;

use khost_sdk::converge::{Format, Intent, Step};
use khost_sdk::{Claim, Item, Result, Value, json, try_join};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::aws::autoscaling::types::{self, BlockDeviceMapping, Ebs, InstanceMetadataOptions, InstanceMonitoring};
use crate::aws::{Answer, AwsResult, DateTime, autoscaling, each_page};
use crate::kind::{Operations, Resource};
use crate::launch::{self, Device, Launch, Machine, Metadata, fingerprint};
use crate::obsolete;
use crate::render::{Sheet, block, list};
use crate::resource::{Problems, Seen, Who, cleaned, filled, parse, step};

const KEPT_BY_DEFAULT: usize = 3;
/// AWS allows 255 bytes, and Terraform adds a hyphen and 26 of its own.
const MAX_STEM: usize = 228;

/// A launch configuration. Each change makes a new version.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LaunchConfiguration {
    #[serde(flatten)]
    machine: Machine,
    /// How many versions to keep, or all. 3 by default. One in use is always kept.
    #[serde(default)]
    #[schemars(schema_with = "counts")]
    keep: Value,
}

fn counts(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [{"type": "integer", "minimum": 1}, {"type": "string", "enum": ["all"]}]})
}

impl Resource for LaunchConfiguration {
    const KIND: &str = "launch-configuration";
    const READS: Operations =
        &[launch::READS[0], ("autoscaling", &["DescribeAutoScalingGroups", "DescribeLaunchConfigurations"])];
    const WRITES: Operations = &[("autoscaling", &["CreateLaunchConfiguration"])];
    const RENDERED_TYPES: &[&str] = &["aws_launch_configuration", "AWS::AutoScaling::LaunchConfiguration"];

    fn validate(&self, who: Who, problems: &mut Problems) {
        self.machine.validate(problems);
        for field in self.machine.volumes_of_type("io2") {
            problems.add(&field, "a launch configuration takes no io2 volume; use io1, or a launch template");
        }
        problems.when(stem(who).len() > MAX_STEM, "name", "with the cluster's, the name may have 228 bytes at most");
    }

    async fn find(&self, who: Who<'_>) -> Result<Seen> {
        let (launch, versions) = try_join!(self.machine.resolve(), versions(who))?;
        let mut seen = Seen::wanting(launch.form());
        if let Some(newest) = versions.last() {
            seen.actual = settings(newest, &launch).form();
            seen.outputs = json!({"id": name(newest)});
        }
        // The version that is about to be made takes one of the places.
        let places = self.keep() - usize::from(seen.actual != seen.wanted);
        seen.obsolete = leftovers(&versions[..versions.len().saturating_sub(places)], self.keep()).await?;
        seen.state =
            json!({"launch": json!(launch).to_string(), "taken": versions.iter().map(name).collect::<Value>()});
        Ok(seen)
    }

    async fn apply(&self, who: Who<'_>, seen: &Seen, intent: &Intent) -> Result<Step> {
        let launch = parse(seen.state["launch"].as_str().unwrap_or_default())?;
        let is_taken = |name: &String| seen.state["taken"].as_array().is_some_and(|taken| taken.contains(&json!(name)));
        let mut names = (intent.unix_seconds..).map(|seconds| format!("{}-{}", stem(who), timestamp(seconds)));
        match create(&names.find(|name| !is_taken(name)).unwrap_or_default(), launch).await {
            // An earlier try, whose answer was lost.
            Err(error) if error.is(&["AlreadyExists"]) => Ok(Step::Taken),
            // Only the words tell a profile that has not spread yet from any other bad value.
            Err(error) if error.message.contains("Invalid IamInstanceProfile") => Ok(Step::Later(error.to_string())),
            written => step(written, &[]),
        }
    }

    async fn render(&self, who: Who<'_>, sheet: &mut Sheet) -> Result<()> {
        let launch = self.machine.resolve().await?;
        let (type_name, body, id) = match sheet.format {
            Format::Terraform => ("aws_launch_configuration", terraform(who, &launch), "id"),
            Format::Cloudformation => ("AWS::AutoScaling::LaunchConfiguration", cloudformation(who, &launch), "Ref"),
        };
        let configuration = sheet.add(type_name, who.name, body);
        sheet.outputs(&configuration, &[("id", id)]);
        sheet.note(!self.keep.is_null(), "this target keeps the current version only, whatever `keep` says");
        Ok(())
    }
}

impl LaunchConfiguration {
    fn keep(&self) -> usize {
        match &self.keep {
            Value::Null => KEPT_BY_DEFAULT,
            count => count.as_u64().and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX).max(1),
        }
    }
}

/// A launch configuration has no tags, so its name must say which cluster's it is.
fn stem(who: Who) -> String {
    let is_plain = |group: &str| group.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    match who.group() {
        Some(group) if is_plain(group) => who.name.into(),
        _ => format!("{}.{}", cleaned(who.name, 64), who.cluster),
    }
}

/// `20240131235959`, as kOps writes it.
fn timestamp(unix_seconds: u64) -> String {
    DateTime::from_secs(unix_seconds as i64).to_string().chars().filter(char::is_ascii_digit).collect()
}

/// What follows the stem: a timestamp, CloudFormation's fingerprint, or Terraform's timestamp and counter.
/// A bare prefix would also match the configurations of cluster `C-2`.
fn is_version(suffix: &str) -> bool {
    let digits = suffix.bytes().take_while(u8::is_ascii_digit).count();
    matches!((suffix.len(), digits), (14, 14) | (20, 20) | (26, 18..)) && suffix.bytes().all(|b| b.is_ascii_hexdigit())
}

fn name(configuration: &types::LaunchConfiguration) -> &str {
    configuration.launch_configuration_name().unwrap_or_default()
}

/// Oldest first.
async fn versions(who: Who<'_>) -> Result<Vec<types::LaunchConfiguration>> {
    let prefix = format!("{}-", stem(who));
    let is_ours = |name: &str| name.strip_prefix(&prefix).is_some_and(is_version) || who.read_only && name == who.name;
    let mut versions = Vec::new();
    each_page(async |token| {
        let request = autoscaling().describe_launch_configurations().max_records(100);
        let page = request.set_next_token(token).send().await.aws()?;
        let all = page.launch_configurations.into_iter().flatten();
        versions.extend(all.filter(|version| is_ours(name(version))));
        Ok(page.next_token)
    })
    .await?;
    versions.sort_by_cached_key(|version| (version.created_time, name(version).to_owned()));
    Ok(versions)
}

async fn leftovers(old: &[types::LaunchConfiguration], keep: usize) -> Result<Vec<Item>> {
    if old.is_empty() {
        return Ok(Vec::new());
    }
    let mut users = BTreeMap::new();
    each_page(async |token| {
        let page = autoscaling().describe_auto_scaling_groups().set_next_token(token).send().await.aws()?;
        for group in page.auto_scaling_groups() {
            let of_instances = group.instances().iter().map(|instance| instance.launch_configuration_name());
            let used = of_instances.chain([group.launch_configuration_name()]).filter_map(filled);
            users.extend(used.map(|used| (used, group.auto_scaling_group_name().unwrap_or_default().to_owned())));
        }
        Ok(page.next_token)
    })
    .await?;
    let item = |name: &str| {
        let (claim, why) = match users.get(name) {
            Some(group) => (Claim::Shared, format!("the group {group} uses it")),
            None => (Claim::Owned, format!("it is older than the newest {keep}")),
        };
        obsolete::item(obsolete::LAUNCH_CONFIGURATION, name, claim, why, &BTreeMap::new())
    };
    Ok(old.iter().map(name).map(item).collect())
}

fn settings(found: &types::LaunchConfiguration, wanted: &Launch) -> Launch {
    let device = |mapping: &BlockDeviceMapping| {
        let ebs = mapping.ebs.clone().unwrap_or_else(|| Ebs::builder().build());
        let device = Device {
            virtual_name: mapping.virtual_name.clone(),
            size: ebs.volume_size,
            sort: ebs.volume_type,
            iops: ebs.iops,
            encrypted: ebs.encrypted,
            delete_on_termination: ebs.delete_on_termination,
        };
        (mapping.device_name().unwrap_or_default().to_owned(), device)
    };
    let metadata = found.metadata_options().map(|options| Metadata {
        http_tokens: options.http_tokens().map(|rule| rule.as_str().into()),
        http_put_response_hop_limit: options.http_put_response_hop_limit,
    });
    Launch {
        image: found.image_id.clone().unwrap_or_default(),
        instance_type: found.instance_type.clone().unwrap_or_default(),
        ssh_key: filled(found.key_name()),
        security_groups: found.security_groups().iter().cloned().collect(),
        profile: filled(found.iam_instance_profile()),
        // Some makers and servers write `false` for a choice that was left to the subnet.
        public_ip: found.associate_public_ip_address.filter(|&public| public || wanted.public_ip.is_some()),
        monitoring: found.instance_monitoring().and_then(InstanceMonitoring::enabled).unwrap_or_default(),
        optimized: found.ebs_optimized.unwrap_or_default(),
        spot_price: filled(found.spot_price()),
        tenancy: filled(found.placement_tenancy()),
        metadata: metadata.unwrap_or_default().limited_to(&wanted.metadata),
        user_data: filled(found.user_data()),
        root: wanted.root.clone(),
        devices: found.block_device_mappings().iter().map(device).collect(),
    }
}

async fn create(name: &str, launch: Launch) -> AwsResult<()> {
    let metadata = launch.metadata.if_set().map(|it| {
        let options = InstanceMetadataOptions::builder().set_http_tokens(it.http_tokens.as_deref().map(Into::into));
        options.set_http_put_response_hop_limit(it.http_put_response_hop_limit).build()
    });
    let mut request = autoscaling()
        .create_launch_configuration()
        .launch_configuration_name(name)
        .set_security_groups(launch.groups())
        .image_id(launch.image)
        .instance_type(launch.instance_type)
        .set_key_name(launch.ssh_key)
        .set_iam_instance_profile(launch.profile)
        .set_associate_public_ip_address(launch.public_ip)
        .instance_monitoring(InstanceMonitoring::builder().enabled(launch.monitoring).build())
        .ebs_optimized(launch.optimized)
        .set_spot_price(launch.spot_price)
        .set_placement_tenancy(launch.tenancy)
        .set_metadata_options(metadata)
        .set_user_data(launch.user_data);
    for (name, device) in launch.devices {
        let ebs =
            Ebs::builder().set_volume_size(device.size).set_volume_type(device.sort.clone()).set_iops(device.iops);
        let ebs = ebs.set_encrypted(device.encrypted).set_delete_on_termination(device.delete_on_termination);
        let mapping = BlockDeviceMapping::builder().device_name(name).set_ebs(device.is_ebs().then(|| ebs.build()));
        request = request.block_device_mappings(mapping.set_virtual_name(device.virtual_name).build());
    }
    request.send().await.aws().map(drop)
}

fn terraform(who: Who, launch: &Launch) -> Value {
    let others = |ebs: bool| {
        let devices = launch.devices.iter().filter(|(name, device)| **name != launch.root && device.is_ebs() == ebs);
        list(devices.map(|(name, device)| {
            let mut body = device.terraform();
            (body["device_name"], body["virtual_name"]) = (json!(name), json!(device.virtual_name));
            block(body)
        }))
    };
    json!({
        "name_prefix": format!("{}-", stem(who)),
        "image_id": launch.image,
        "instance_type": launch.instance_type,
        "key_name": launch.ssh_key,
        "security_groups": launch.groups(),
        "iam_instance_profile": launch.profile,
        "associate_public_ip_address": launch.public_ip,
        "enable_monitoring": launch.monitoring,
        "ebs_optimized": launch.optimized,
        "spot_price": launch.spot_price,
        "placement_tenancy": launch.tenancy,
        "user_data_base64": launch.user_data_file(),
        "metadata_options": launch.metadata.if_set().map(Metadata::terraform),
        "root_block_device": launch.devices.get(&launch.root).map(|root| block(root.terraform())),
        "ebs_block_device": others(true),
        "ephemeral_block_device": others(false),
        "lifecycle": block(json!({"create_before_destroy": true})),
    })
}

fn cloudformation(who: Who, launch: &Launch) -> Value {
    let mut body = json!({
        "ImageId": launch.image,
        "InstanceType": launch.instance_type,
        "KeyName": launch.ssh_key,
        "SecurityGroups": launch.groups(),
        "IamInstanceProfile": launch.profile,
        "AssociatePublicIpAddress": launch.public_ip,
        "InstanceMonitoring": launch.monitoring,
        "EbsOptimized": launch.optimized,
        "SpotPrice": launch.spot_price,
        "PlacementTenancy": launch.tenancy,
        "UserData": launch.user_data_file(),
        "BlockDeviceMappings": launch.cloudformation_devices(),
    });
    // Only if set, since every field goes into the name, and another name is another resource.
    if let Some(metadata) = launch.metadata.if_set() {
        body["MetadataOptions"] = metadata.cloudformation();
    }
    // CloudFormation replaces a named resource only if its name changes too.
    body["LaunchConfigurationName"] = format!("{}-{:020}", stem(who), fingerprint(body.to_string().as_bytes())).into();
    body
}
