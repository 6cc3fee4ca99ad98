//! EBS volumes, but for those that go with their instance.

use khost_aws_client::ec2::types::{Volume, VolumeState};
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Progress, Value, json};

use super::instance;
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations, stamp};
use crate::listing::Listing;
use crate::reading::{any_of, select, these};
use crate::writing::each;

pub const NAME: &str = "volume";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 50,
    reads: || operations("ec2", &["DescribeVolumes"]),
    permits: || vec![by_id("ec2", "DeleteVolume", "VolumeId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(Volume, describe_volumes, volumes, 500);

fn item(listing: &Listing, volume: &Volume) -> Option<Item> {
    let item = listing.item(NAME, volume.volume_id(), tags!(volume.tags())).made(volume.create_time());
    let attachments = volume.attachments().iter();
    match attachments.clone().find(|attachment| attachment.delete_on_termination() == Some(true)) {
        _ if volume.state() == Some(&VolumeState::Deleted) => None,
        Some(_) if item.is_owned() => None,
        // Terminating the instance would destroy a volume that must stay.
        Some(attachment) => listing.relevant(item.blocking(instance::NAME, attachment.instance_id())),
        None => {
            listing.relevant(item.after(instance::NAME, attachments.filter_map(|attachment| attachment.instance_id())))
        }
    }
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    select(page, listing.tagged(), &|volume| item(listing, &volume)).await
}

/// Those of the cluster's that have a tag of this name.
pub async fn having_tag(listing: &Listing<'_>, name: &str) -> AwsResult<Vec<Item>> {
    select(page, any_of("tag-key", [name]), &|volume| item(listing, &volume)).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |volume: Volume| {
        let attachments =
            volume.attachments().iter().map(|link| json!({"InstanceId": link.instance_id(), "Device": link.device()}));
        let raw = json!({
            "VolumeId": volume.volume_id(),
            "AvailabilityZone": volume.availability_zone(),
            "Size": volume.size(),
            "Encrypted": volume.encrypted(),
            "VolumeType": volume.volume_type().map(|sort| sort.as_str()),
            "Attachments": Value::from_iter(attachments),
            "CreateTime": stamp(volume.create_time()),
            "State": volume.state().map(|state| state.as_str()),
        });
        let seen = Seen::new(volume.volume_id(), tags!(volume.tags()), raw);
        (volume.state() != Some(&VolumeState::Deleted))
            .then(|| seen.ending(volume.state() == Some(&VolumeState::Deleting)))
    };
    select(page, these("volume-id", items), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_volume().volume_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
