//! A launch template. Each change makes a new version, which becomes the default.

use khost_sdk::converge::{Format, Intent, Step};
use khost_sdk::{Error, Result, Value, json, try_join};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aws::ec2::types::{
    self, LaunchTemplateBlockDeviceMapping, LaunchTemplateBlockDeviceMappingRequest, LaunchTemplateEbsBlockDevice,
    LaunchTemplateEbsBlockDeviceRequest, LaunchTemplateIamInstanceProfileSpecificationRequest,
    LaunchTemplateInstanceMarketOptionsRequest, LaunchTemplateInstanceMetadataOptionsRequest,
    LaunchTemplateInstanceNetworkInterfaceSpecificationRequest, LaunchTemplatePlacementRequest,
    LaunchTemplateSpotMarketOptionsRequest, LaunchTemplateTagSpecificationRequest, LaunchTemplatesMonitoringRequest,
    MarketType, RequestLaunchTemplateData, ResourceType, ResponseLaunchTemplateData, Tag,
};
use crate::aws::{Answer, AwsResult, ec2};
use crate::kind::{Operations, Resource};
use crate::launch::{self, Device, Launch, Machine, Metadata};
use crate::render::{Sheet, block, list, pairs};
use crate::resource::{Problems, Seen, Who, cleaned, filled, parse, step, vanished};
use crate::tags::{self, Tags};

const MAX_NAME: usize = 125;
/// What a template makes that gets its tags, and so goes with the cluster, with the field that shows them.
const TAGGED: [(&str, &str); 2] = [("instance", "instanceTags"), ("volume", "volumeTags")];

/// A launch template. Each change makes a new version, which becomes the default.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LaunchTemplate {
    #[serde(flatten)]
    machine: Machine,
    /// The tags of the template, its instances and their volumes. Others are removed.
    #[serde(default)]
    tags: Tags,
}

impl Resource for LaunchTemplate {
    const KIND: &str = "launch-template";
    const READS: Operations =
        &[launch::READS[0], ("ec2", &["DescribeLaunchTemplateVersions", "DescribeLaunchTemplates"])];
    const WRITES: Operations = &[
        ("ec2", &["CreateLaunchTemplate", "CreateLaunchTemplateVersion", "ModifyLaunchTemplate"]),
        ("ec2", &["CreateTags", "DeleteTags"]),
    ];
    const RENDERED_TYPES: &[&str] = &["aws_launch_template", "AWS::EC2::LaunchTemplate"];

    fn validate(&self, who: Who, problems: &mut Problems) {
        self.machine.validate(problems);
        tags::validate(who, &self.tags, problems);
    }

    async fn find(&self, who: Who<'_>) -> Result<Seen> {
        let (launch, template) = try_join!(self.machine.resolve(), template(who))?;
        let mut seen = Seen::wanting(launch.form());
        seen.state = json!(launch).to_string().into();
        seen.wanted["defaultVersion"] = "latest".into();
        for field in ["tags", TAGGED[0].1, TAGGED[1].1] {
            seen.wanted[field] = json!(tags::wanted(who, &self.tags));
        }
        let Some(template) = template else { return Ok(seen) };
        let tags = tags::from_ec2(template.tags());
        let what = format!("the launch template {}", name(who));
        tags::may_adopt(who, &what, &tags, who.group().is_some(), "choose another name")?;

        let (id, latest) = (template.launch_template_id(), template.latest_version_number().unwrap_or(1));
        let request = ec2().describe_launch_template_versions().set_launch_template_id(filled(id));
        let answer = request.versions(latest.to_string()).send().await.aws().map_err(vanished)?;
        let data = answer.launch_template_versions().iter().find_map(|version| version.launch_template_data());
        let data = data.ok_or_else(|| Error::Transient(format!("version {latest} of {what} is not listed yet")))?;
        seen.actual = settings(data, &launch).form();
        seen.actual["tags"] = json!(tags);
        for (sort, field) in TAGGED {
            let found = data.tag_specifications().iter().find(|tags| tags.resource_type() == Some(&sort.into()));
            seen.actual[field] = json!(tags::from_ec2(found.map_or(&[], |found| found.tags())));
        }
        seen.actual["defaultVersion"] = match template.default_version_number() {
            Some(default) if default != latest => default.into(),
            _ => "latest".into(),
        };
        seen.outputs = json!({"id": id, "name": name(who), "version": latest});
        Ok(seen)
    }

    async fn apply(&self, who: Who<'_>, seen: &Seen, intent: &Intent) -> Result<Step> {
        let tags = tags::wanted(who, &self.tags);
        let data = request(parse(seen.state.as_str().unwrap_or_default())?, &seen.wanted);
        if seen.exists() {
            return step(update(seen, intent, data).await, &["InvalidLaunchTemplateId.VersionNotFound"]);
        }
        let request = ec2().create_launch_template().launch_template_name(name(who)).client_token(&intent.token);
        let request = request.tag_specifications(tags::at_birth(ResourceType::LaunchTemplate, &tags));
        step(request.launch_template_data(data).send().await.aws().map(drop), &[])
    }

    async fn render(&self, who: Who<'_>, sheet: &mut Sheet) -> Result<()> {
        let (launch, tags) = (self.machine.resolve().await?, tags::wanted(who, &self.tags));
        if sheet.format == Format::Terraform {
            let template = sheet.add("aws_launch_template", who.name, terraform(who, &launch, &tags));
            sheet.outputs(&template, &[("id", "id"), ("version", "latest_version")]);
        } else {
            let template = sheet.add("AWS::EC2::LaunchTemplate", who.name, cloudformation(who, &launch, &tags));
            sheet.outputs(&template, &[("id", "Ref"), ("version", "LatestVersionNumber")]);
        }
        Ok(())
    }
}

fn name(who: Who) -> String {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"().-/_".contains(&byte);
    let fits = (3..=MAX_NAME).contains(&who.name.len()) && who.name.bytes().all(is_allowed);
    if fits { who.name.into() } else { cleaned(who.name, MAX_NAME) }
}

async fn template(who: Who<'_>) -> Result<Option<types::LaunchTemplate>> {
    match ec2().describe_launch_templates().launch_template_names(name(who)).send().await.aws() {
        Err(error) if error.is_not_found() => Ok(None),
        answer => Ok(answer?.launch_templates.unwrap_or_default().pop()),
    }
}

async fn update(seen: &Seen, intent: &Intent, data: RequestLaunchTemplateData) -> AwsResult<()> {
    let (set, removed) = tags::difference(seen);
    if !removed.is_empty() {
        let keys = removed.into_iter().map(|key| Tag::builder().key(key).build()).collect();
        ec2().delete_tags().resources(seen.id()).set_tags(Some(keys)).send().await.aws()?;
    }
    tags::set_on_ec2(seen.id(), &set).await?;
    // The new version becomes the default in the next step, as after a run that was cut short.
    if intent.changed.iter().any(|field| field != "tags" && field != "defaultVersion") {
        let request = ec2().create_launch_template_version().launch_template_id(seen.id());
        request.client_token(&intent.token).launch_template_data(data).send().await.aws()?;
    } else if seen.differs("defaultVersion") {
        let request = ec2().modify_launch_template().launch_template_id(seen.id()).client_token(&intent.token);
        request.default_version(seen.outputs["version"].to_string()).send().await.aws()?;
    }
    Ok(())
}

fn settings(data: &ResponseLaunchTemplateData, wanted: &Launch) -> Launch {
    let device = |mapping: &LaunchTemplateBlockDeviceMapping| {
        let ebs = mapping.ebs.clone().unwrap_or_else(|| LaunchTemplateEbsBlockDevice::builder().build());
        let device = Device {
            virtual_name: mapping.virtual_name.clone(),
            size: ebs.volume_size,
            sort: ebs.volume_type.map(|sort| sort.as_str().into()),
            iops: ebs.iops,
            encrypted: ebs.encrypted,
            delete_on_termination: ebs.delete_on_termination,
        };
        (mapping.device_name().unwrap_or_default().to_owned(), device)
    };
    let interface = data.network_interfaces().first();
    let groups = data.security_group_ids().iter().chain(interface.iter().flat_map(|interface| interface.groups()));
    let spot = data.instance_market_options().filter(|market| market.market_type() == Some(&MarketType::Spot));
    let metadata = data.metadata_options().map(|options| Metadata {
        http_tokens: options.http_tokens().map(|rule| rule.as_str().into()),
        http_put_response_hop_limit: options.http_put_response_hop_limit,
    });
    Launch {
        image: data.image_id.clone().unwrap_or_default(),
        instance_type: data.instance_type().map(|sort| sort.as_str()).unwrap_or_default().into(),
        ssh_key: filled(data.key_name()),
        security_groups: groups.cloned().collect(),
        profile: data.iam_instance_profile().and_then(|profile| filled(profile.name()).or(filled(profile.arn()))),
        public_ip: interface.and_then(|interface| interface.associate_public_ip_address()),
        monitoring: data.monitoring().and_then(|monitoring| monitoring.enabled()).unwrap_or_default(),
        optimized: data.ebs_optimized.unwrap_or_default(),
        spot_price: spot.map(|spot| spot.spot_options().and_then(|it| it.max_price()).unwrap_or("on-demand").into()),
        tenancy: data.placement().and_then(|placement| Some(placement.tenancy()?.as_str().into())),
        metadata: metadata.unwrap_or_default().limited_to(&wanted.metadata),
        user_data: filled(data.user_data()),
        root: wanted.root.clone(),
        devices: data.block_device_mappings().iter().map(device).collect(),
    }
}

/// The groups of the instance itself. A public address is set on a network interface, which then has the groups.
fn direct_groups(launch: &Launch) -> Option<Vec<String>> {
    launch.groups().filter(|_| launch.public_ip.is_none())
}

/// The profile as a name and as an ARN, of which it is one.
fn profile(launch: &Launch) -> Option<(Option<String>, Option<String>)> {
    launch.profile.clone().map(|it| if it.starts_with("arn:") { (None, Some(it)) } else { (Some(it), None) })
}

fn request(launch: Launch, wanted: &Value) -> RequestLaunchTemplateData {
    let profile = profile(&launch).map(|(name, arn)| {
        LaunchTemplateIamInstanceProfileSpecificationRequest::builder().set_name(name).set_arn(arn).build()
    });
    let interfaces = launch.public_ip.map(|public| {
        let interface = LaunchTemplateInstanceNetworkInterfaceSpecificationRequest::builder().device_index(0);
        let interface = interface.associate_public_ip_address(public).delete_on_termination(true);
        vec![interface.set_groups(launch.groups()).build()]
    });
    let market = launch.spot_price.as_ref().map(|price| {
        let spot = LaunchTemplateSpotMarketOptionsRequest::builder().max_price(price).build();
        LaunchTemplateInstanceMarketOptionsRequest::builder().market_type(MarketType::Spot).spot_options(spot).build()
    });
    let placement = |tenancy: &str| LaunchTemplatePlacementRequest::builder().tenancy(tenancy.into()).build();
    let metadata = launch.metadata.if_set().map(|it| {
        let options = LaunchTemplateInstanceMetadataOptionsRequest::builder();
        let options = options.set_http_tokens(it.http_tokens.as_deref().map(Into::into));
        options.set_http_put_response_hop_limit(it.http_put_response_hop_limit).build()
    });
    let mut data = RequestLaunchTemplateData::builder()
        .set_security_group_ids(direct_groups(&launch))
        .image_id(launch.image)
        .instance_type(launch.instance_type.as_str().into())
        .set_key_name(launch.ssh_key)
        .set_iam_instance_profile(profile)
        .set_network_interfaces(interfaces)
        .monitoring(LaunchTemplatesMonitoringRequest::builder().enabled(launch.monitoring).build())
        .ebs_optimized(launch.optimized)
        .set_instance_market_options(market)
        .set_placement(launch.tenancy.as_deref().map(placement))
        .set_metadata_options(metadata)
        .set_user_data(launch.user_data);
    for (name, device) in launch.devices {
        let ebs = LaunchTemplateEbsBlockDeviceRequest::builder()
            .set_volume_size(device.size)
            .set_volume_type(device.sort.as_deref().map(Into::into))
            .set_iops(device.iops)
            .set_encrypted(device.encrypted)
            .set_delete_on_termination(device.delete_on_termination);
        let mapping = LaunchTemplateBlockDeviceMappingRequest::builder().device_name(name);
        let mapping = mapping.set_ebs(device.is_ebs().then(|| ebs.build())).set_virtual_name(device.virtual_name);
        data = data.block_device_mappings(mapping.build());
    }
    for (sort, field) in TAGGED {
        let specification = LaunchTemplateTagSpecificationRequest::builder().resource_type(sort.into());
        data = data.tag_specifications(specification.set_tags(tags::to_ec2(&tags::of(wanted, field))).build());
    }
    data.build()
}

fn terraform(who: Who, launch: &Launch, tags: &Tags) -> Value {
    let device = |(name, device): (&String, &Device)| {
        let ebs = device.is_ebs().then(|| block(device.terraform()));
        block(json!({"device_name": name, "virtual_name": device.virtual_name, "ebs": ebs}))
    };
    let interface = |public: bool| {
        block(json!({
            "device_index": 0, "associate_public_ip_address": public,
            "delete_on_termination": true, "security_groups": launch.groups(),
        }))
    };
    let market = |price| block(json!({"market_type": "spot", "spot_options": block(json!({"max_price": price}))}));
    json!({
        "name": name(who),
        "update_default_version": true,
        "image_id": launch.image,
        "instance_type": launch.instance_type,
        "key_name": launch.ssh_key,
        "vpc_security_group_ids": direct_groups(launch),
        "ebs_optimized": launch.optimized,
        "user_data": launch.user_data_file(),
        "tags": tags,
        "iam_instance_profile": profile(launch).map(|(name, arn)| block(json!({"name": name, "arn": arn}))),
        "network_interfaces": launch.public_ip.map(interface),
        "monitoring": block(json!({"enabled": launch.monitoring})),
        "instance_market_options": launch.spot_price.as_ref().map(market),
        "placement": launch.tenancy.as_ref().map(|tenancy| block(json!({"tenancy": tenancy}))),
        "metadata_options": launch.metadata.if_set().map(Metadata::terraform),
        "block_device_mappings": list(launch.devices.iter().map(device)),
        "tag_specifications": TAGGED.map(|(sort, _)| block(json!({"resource_type": sort, "tags": tags}))),
    })
}

fn cloudformation(who: Who, launch: &Launch, tags: &Tags) -> Value {
    let tagging = |sort: &str| json!({"ResourceType": sort, "Tags": pairs(tags)});
    let interfaces = |public: bool| {
        json!([{
            "DeviceIndex": 0, "AssociatePublicIpAddress": public,
            "DeleteOnTermination": true, "Groups": launch.groups(),
        }])
    };
    let market = |price| json!({"MarketType": "spot", "SpotOptions": {"MaxPrice": price}});
    let data = json!({
        "ImageId": launch.image,
        "InstanceType": launch.instance_type,
        "KeyName": launch.ssh_key,
        "SecurityGroupIds": direct_groups(launch),
        "EbsOptimized": launch.optimized,
        "UserData": launch.user_data_file(),
        "IamInstanceProfile": profile(launch).map(|(name, arn)| json!({"Name": name, "Arn": arn})),
        "NetworkInterfaces": launch.public_ip.map(interfaces),
        "Monitoring": {"Enabled": launch.monitoring},
        "InstanceMarketOptions": launch.spot_price.as_ref().map(market),
        "Placement": launch.tenancy.as_ref().map(|tenancy| json!({"Tenancy": tenancy})),
        "MetadataOptions": launch.metadata.if_set().map(Metadata::cloudformation),
        "BlockDeviceMappings": launch.cloudformation_devices(),
        "TagSpecifications": TAGGED.map(|(sort, _)| tagging(sort)),
    });
    json!({"LaunchTemplateName": name(who), "LaunchTemplateData": data, "TagSpecifications": [tagging("launch-template")]})
}
