//! Filling in what only AWS knows: the image, its root device, and the instance type's own disks.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use khost_sdk::{Error, Result, try_join};

use super::{Device, Launch, Machine, Mapping};
use crate::aws::ec2::types::Image;
use crate::aws::{Answer, each_page, ec2};
use crate::tags::filter;

impl Machine {
    pub async fn resolve(&self) -> Result<Launch> {
        let (image, disks) = try_join!(image(&self.image), local_disks(&self.instance_type))?;
        let root = image.root_device_name.unwrap_or_default();
        let extra = || self.block_device_mappings.iter();
        let mut devices = BTreeMap::new();
        for (number, letter) in (0..disks).zip('c'..='z') {
            let device = Device { virtual_name: Some(format!("ephemeral{number}")), ..Device::default() };
            if extra().all(|mapping| mapping.device.virtual_name != device.virtual_name) {
                devices.insert(format!("/dev/sd{letter}"), device);
            }
        }
        for Mapping { device_name, device } in extra() {
            if *device_name == root {
                let message = format!("{root} is the image's root device; use the `rootVolume` fields for it");
                return Err(Error::Invalid(message));
            }
            devices.insert(device_name.clone(), device.clone().normal());
        }
        if self.root() != Device::default() {
            if root.is_empty() {
                return Err(Error::Invalid("the image has no root volume; remove the `rootVolume` fields".into()));
            }
            devices.insert(root.clone(), self.root().normal());
        }
        Ok(Launch {
            image: image.image_id.unwrap_or_default(),
            instance_type: self.instance_type.clone(),
            ssh_key: self.ssh_key.clone(),
            security_groups: self.security_groups.iter().cloned().collect(),
            profile: self.iam_instance_profile.clone(),
            public_ip: self.associate_public_ip,
            monitoring: self.instance_monitoring,
            optimized: self.root_volume_optimization,
            spot_price: self.price(),
            tenancy: self.tenancy.clone(),
            metadata: self.metadata.clone(),
            user_data: Some(self.user_data()).filter(|bytes| !bytes.is_empty()).map(|it| BASE64_STANDARD.encode(it)),
            root,
            devices,
        })
    }
}

async fn image(wanted: &str) -> Result<Image> {
    let mut images = Vec::new();
    let listed = each_page(async |token| {
        // Without an owner, anyone could publish a newer image of the same name.
        let request = match wanted.split_once('/') {
            Some((owner, name)) => ec2().describe_images().owners(owner).filters(filter("name", name)),
            None => ec2().describe_images().image_ids(wanted),
        };
        // Public images are deprecated within two years, and a spec that worked must go on working.
        let page = request.include_deprecated(true).set_next_token(token).send().await.aws()?;
        images.extend(page.images.unwrap_or_default());
        Ok(page.next_token)
    });
    if let Err(error) = listed.await
        && !error.code.starts_with("InvalidAMIID.")
    {
        return Err(error.into());
    }
    let newest = images.into_iter().max_by_key(|image| (image.creation_date.clone(), image.image_id.clone()));
    newest.ok_or_else(|| Error::Invalid(format!("this account sees no image {wanted} in this region; check `image`")))
}

async fn local_disks(instance_type: &str) -> Result<i32> {
    let types = match ec2().describe_instance_types().instance_types(instance_type.into()).send().await.aws() {
        Err(error) if error.code.starts_with("InvalidInstanceType") => Vec::new(),
        answer => answer?.instance_types.unwrap_or_default(),
    };
    let unknown = || Error::Invalid(format!("this region has no instance type {instance_type}; check `instanceType`"));
    let storage = types.first().ok_or_else(unknown)?.instance_storage_info();
    Ok(storage.iter().flat_map(|storage| storage.disks()).filter_map(|disks| disks.count()).sum())
}
