//! What launch configurations and launch templates both say about an instance.

mod metadata;
mod resolve;

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use khost_sdk::{Value, json};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

pub use self::metadata::Metadata;
use crate::kind::Operations;
use crate::resource::{Problems, given};
use crate::schema;

pub const READS: Operations = &[("ec2", &["DescribeImages", "DescribeInstanceTypes"])];
/// EC2's limit, before base64.
const MAX_USER_DATA: usize = 16 * 1024;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Machine {
    /// An image's id, or OWNER/NAME for the newest image of that owner whose name matches. NAME may hold `*`.
    image: String,
    /// Such as t3.medium. Its instance store disks, if any, are mapped from /dev/sdc on.
    instance_type: String,
    /// The name of a key pair.
    #[schemars(length(min = 1))]
    ssh_key: Option<String>,
    /// The ids of security groups.
    #[serde(default)]
    security_groups: Vec<String>,
    /// The name or the ARN of an instance profile.
    #[schemars(length(min = 1))]
    iam_instance_profile: Option<String>,
    /// Whether instances get a public address. By default their subnet decides.
    associate_public_ip: Option<bool>,
    /// Whether detailed monitoring is on. Off by default.
    #[serde(default)]
    instance_monitoring: bool,
    /// Use spot instances, at up to this many dollars an hour.
    #[serde(default)]
    #[schemars(schema_with = "price")]
    spot_price: Value,
    /// Whether instances run on hardware of their own.
    #[serde(default)]
    #[schemars(schema_with = "tenancies")]
    tenancy: Option<String>,
    #[serde(flatten)]
    metadata: Metadata,
    /// Text, or {file: PATH}. Up to 16 KiB.
    #[serde(default)]
    #[schemars(schema_with = "schema::text_or_file")]
    user_data: Value,
    /// In GiB.
    #[schemars(range(min = 1, max = 65536))]
    root_volume_size: Option<i32>,
    /// The EBS volume type.
    #[serde(default)]
    #[schemars(schema_with = "volume_types")]
    root_volume_type: Option<String>,
    /// For gp3, io1 and io2.
    #[schemars(range(min = 100))]
    root_volume_iops: Option<i32>,
    /// Whether the root volume is encrypted even if the image is not.
    #[serde(default)]
    root_volume_encryption: bool,
    /// Whether the root volume goes with its instance. It does by default.
    root_volume_delete_on_termination: Option<bool>,
    /// Whether instances are EBS-optimised.
    #[serde(default)]
    root_volume_optimization: bool,
    /// Further disks.
    #[serde(default)]
    block_device_mappings: Vec<Mapping>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Mapping {
    /// Such as /dev/sdf.
    #[schemars(length(min = 1))]
    device_name: String,
    #[serde(flatten)]
    device: Device,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Device {
    /// An instance store disk, such as ephemeral0, in place of an EBS volume.
    pub virtual_name: Option<String>,
    /// In GiB.
    #[schemars(range(min = 1, max = 65536))]
    pub size: Option<i32>,
    /// The EBS volume type.
    #[serde(default, rename = "type")]
    #[schemars(schema_with = "volume_types")]
    pub sort: Option<String>,
    /// For gp3, io1 and io2.
    #[schemars(range(min = 100))]
    pub iops: Option<i32>,
    /// Whether it is encrypted.
    pub encrypted: Option<bool>,
    /// Whether it goes with its instance. It does by default.
    pub delete_on_termination: Option<bool>,
}

fn price(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["string", "number"]})
}

fn tenancies(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["default", "dedicated"])
}

fn volume_types(_: &mut SchemaGenerator) -> Schema {
    schema::one_of(&["gp2", "gp3", "io1", "io2", "sc1", "st1", "standard"])
}

impl Device {
    /// With the defaults that the three targets disagree on spelt out.
    fn normal(self) -> Self {
        if let Some(name) = self.virtual_name.clone().filter(|name| !name.is_empty()) {
            return Self { virtual_name: Some(name), ..Self::default() };
        }
        Self {
            virtual_name: None,
            encrypted: self.encrypted.filter(|&encrypted| encrypted),
            delete_on_termination: self.delete_on_termination.or(Some(true)),
            ..self
        }
    }

    pub fn is_ebs(&self) -> bool {
        self.virtual_name.is_none()
    }

    /// A volume with this many IOPS, or with none, that AWS would refuse only when an instance starts.
    fn validate_iops(&self, path: &str, problems: &mut Problems) {
        let sort = self.sort.as_deref().unwrap_or_default();
        let needed = sort.starts_with("io");
        problems.when(needed && self.iops.is_none(), path, "io1 and io2 volumes need their IOPS");
        let unwanted = self.iops.is_some() && !needed && sort != "gp3";
        problems.when(unwanted, path, "IOPS can be set only with the volume type gp3, io1 or io2");
    }

    /// The settings of an EBS volume, as Terraform names them.
    pub fn terraform(&self) -> Value {
        json!({
            "volume_size": self.size, "volume_type": self.sort, "iops": self.iops,
            "encrypted": self.encrypted, "delete_on_termination": self.delete_on_termination,
        })
    }
}

impl Machine {
    pub fn validate(&self, problems: &mut Problems) {
        match self.image.split_once('/') {
            Some((owner, name)) => problems.when(owner.is_empty() || name.is_empty(), "image", "write OWNER/NAME"),
            None if self.image.starts_with("ami-") => problems.id("image", Some(&self.image), "ami"),
            None => problems.add("image", format!("{:?} is neither an id like ami-0abc nor OWNER/NAME", self.image)),
        }
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-".contains(&byte);
        if !self.instance_type.contains('.') || !self.instance_type.bytes().all(is_plain) {
            problems.add("instanceType", format!("{:?} is not an instance type like t3.medium", self.instance_type));
        }
        problems.security_groups(&self.security_groups);
        let no_price = !self.spot_price.is_null() && self.price().is_none();
        problems.when(no_price, "spotPrice", "`spotPrice` must be a number of dollars above 0, such as 0.05");
        let size = self.user_data().len();
        problems.when(size > MAX_USER_DATA, "userData", &format!("EC2 takes 16384 bytes of user data, not {size}"));

        let root = self.root();
        root.validate_iops(if root.iops.is_some() { "rootVolumeIops" } else { "rootVolumeType" }, problems);
        let names = self.block_device_mappings.iter().map(|mapping| mapping.device_name.clone()).collect();
        problems.distinct("blockDeviceMappings", "deviceName", names);
        for (index, Mapping { device, .. }) in self.block_device_mappings.iter().enumerate() {
            let path = format!("blockDeviceMappings.{index}");
            device.validate_iops(&path, problems);
            problems.when(device.is_ebs() && device.size.is_none(), &path, "a disk needs a `size`, or a `virtualName`");
            let mixed = !device.is_ebs() && *device != device.clone().normal();
            problems.when(mixed, &path, "a disk with a `virtualName` takes no other setting");
        }
    }

    /// The fields that ask for this type of volume.
    pub fn volumes_of_type(&self, sort: &str) -> Vec<String> {
        let root = (self.root_volume_type.as_deref() == Some(sort)).then(|| "rootVolumeType".into());
        let mappings = self.block_device_mappings.iter().enumerate();
        let others = mappings.filter(|(_, mapping)| mapping.device.sort.as_deref() == Some(sort));
        root.into_iter().chain(others.map(|(index, _)| format!("blockDeviceMappings.{index}.type"))).collect()
    }

    fn root(&self) -> Device {
        Device {
            virtual_name: None,
            size: self.root_volume_size,
            sort: self.root_volume_type.clone(),
            iops: self.root_volume_iops,
            encrypted: self.root_volume_encryption.then_some(true),
            delete_on_termination: self.root_volume_delete_on_termination,
        }
    }

    fn price(&self) -> Option<String> {
        plain_price(&self.spot_price.as_str().map_or_else(|| self.spot_price.to_string(), Into::into))
    }

    fn user_data(&self) -> Vec<u8> {
        match self.user_data["$file"].as_str() {
            Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap_or_default(),
            None => self.user_data.as_str().unwrap_or_default().into(),
        }
    }
}

/// AWS pads a price with zeros.
fn plain_price(price: &str) -> Option<String> {
    price.parse::<f64>().ok().filter(|price| price.is_finite() && *price > 0.0).map(|price| price.to_string())
}

/// FNV-1a. It tells versions apart, and guards against nobody.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// An instance's settings as AWS takes and gives them.
#[derive(Deserialize, Serialize)]
pub struct Launch {
    pub image: String,
    pub instance_type: String,
    pub ssh_key: Option<String>,
    pub security_groups: BTreeSet<String>,
    pub profile: Option<String>,
    pub public_ip: Option<bool>,
    pub monitoring: bool,
    pub optimized: bool,
    pub spot_price: Option<String>,
    pub tenancy: Option<String>,
    pub metadata: Metadata,
    /// In base64.
    pub user_data: Option<String>,
    /// Which of `devices` is the root volume. The image says; their order does not.
    pub root: String,
    pub devices: BTreeMap<String, Device>,
}

impl Launch {
    /// The form in which settings are compared. Every field is there, so that removing one is a change too.
    pub fn form(&self) -> Value {
        let mut devices: BTreeMap<_, _> = self.devices.iter().map(|(name, it)| (name, it.clone().normal())).collect();
        let root = devices.remove(&self.root).unwrap_or_default().normal();
        // User data often holds secrets, and plans end up in logs.
        let user_data = self.user_data.as_ref().map(|encoded| {
            let bytes = BASE64_STANDARD.decode(encoded).unwrap_or_else(|_| encoded.clone().into());
            format!("{} bytes, fingerprint {:016x}", bytes.len(), fingerprint(&bytes))
        });
        json!({
            "image": self.image,
            "instanceType": self.instance_type,
            "sshKey": self.ssh_key,
            "securityGroups": self.groups(),
            "iamInstanceProfile": self.profile,
            "associatePublicIp": self.public_ip,
            "instanceMonitoring": self.monitoring,
            "spotPrice": self.spot_price.as_deref().map(|price| plain_price(price).unwrap_or(price.into())),
            "tenancy": self.tenancy.as_deref().filter(|&tenancy| tenancy != "default"),
            "httpTokens": self.metadata.http_tokens,
            "httpPutResponseHopLimit": self.metadata.http_put_response_hop_limit,
            "userData": user_data,
            "rootVolumeSize": root.size,
            "rootVolumeType": root.sort,
            "rootVolumeIops": root.iops,
            "rootVolumeEncryption": root.encrypted,
            "rootVolumeDeleteOnTermination": root.delete_on_termination,
            "rootVolumeOptimization": self.optimized,
            "blockDeviceMappings": devices.into_iter().map(|(name, it)| (name, given(json!(it)))).collect::<Value>(),
        })
    }

    /// None if there are none, which is not the same to AWS as an empty list.
    pub fn groups(&self) -> Option<Vec<String>> {
        (!self.security_groups.is_empty()).then(|| self.security_groups.iter().cloned().collect())
    }

    pub fn user_data_file(&self) -> Option<Value> {
        self.user_data.as_ref().map(|encoded| json!({"$file": encoded}))
    }

    /// The disks, as CloudFormation takes them for both kinds.
    pub fn cloudformation_devices(&self) -> Value {
        crate::render::list(self.devices.iter().map(|(name, device)| {
            let ebs = json!({
                "VolumeSize": device.size, "VolumeType": device.sort, "Iops": device.iops,
                "Encrypted": device.encrypted, "DeleteOnTermination": device.delete_on_termination,
            });
            json!({"DeviceName": name, "VirtualName": device.virtual_name, "Ebs": device.is_ebs().then_some(ebs)})
        }))
    }
}
