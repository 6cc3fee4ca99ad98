//! EBS volumes.

use khost_sdk::{Error, Evidence, Watch};

use super::prelude::*;
use crate::rules::is_etcds;

const GIBIBYTE: u64 = 1 << 30;

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteVolume", "VolumeId")],
    max_batch: 50,
    list: ec2_record::marked::<Volume>,
    standing,
    delete: |items| at_once(items, |id| EC2.call("DeleteVolume").with("VolumeId", id)),
    ..ec2_record::plain::<Volume>(VOLUME)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Volume {
    volume_id: String,
    availability_zone: String,
    /// In gibibytes.
    size: Option<u64>,
    encrypted: bool,
    volume_type: String,
    status: String,
    create_time: Time,
    attachment_set: Vec<Attachment>,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment {
    instance_id: String,
    device: String,
    delete_on_termination: Option<bool>,
}

impl Ec2Record for Volume {
    const LIST: List<'static> = List::new("DescribeVolumes", "volumeSet").in_pages_of(500).with_managed();
    const ID_FILTER: Option<&str> = Some("volume-id");

    fn resource(&self) -> Resource {
        let fatal = self.attachment_set.iter().filter(|link| link.delete_on_termination == Some(true));
        let is_free = self.attachment_set.iter().all(|link| link.delete_on_termination == Some(false));
        let by_driver = self.attachment_set.iter().any(|link| link.device.trim_start_matches("/dev/xvd").len() == 2);
        Resource::new(VOLUME, &self.volume_id)
            .with(Detail::Volume { by_driver, is_free })
            .tagged(self.tag_set.plain())
            .made(self.create_time.seconds())
            .storing(self.size.map(|size| size.saturating_mul(GIBIBYTE)), None)
            .refer(UsedBy, INSTANCE, self.attachment_set.iter().map(|link| &link.instance_id))
            .refer(PartOf, INSTANCE, fatal.map(|link| &link.instance_id))
            .in_state(&self.status, &["deleting"], &["deleted"])
    }

    fn raw(&self) -> Value {
        let attachments =
            self.attachment_set.iter().map(|link| json!({"InstanceId": link.instance_id, "Device": link.device}));
        json!({
            "VolumeId": self.volume_id,
            "AvailabilityZone": self.availability_zone,
            "Size": self.size,
            "Encrypted": self.encrypted,
            "VolumeType": self.volume_type,
            "Attachments": Value::from_iter(attachments),
            "CreateTime": self.create_time.stamp(),
            "State": self.status,
        })
    }
}

/// One that was to go only because it ended with its node, and no longer does, has been saved by people.
fn standing(watch: &Watch, usual: Progress, found: &Resource) -> Progress {
    let item = &watch.item;
    let is_nodes_own = item.data.is_none() && !is_etcds(found.fact.known_tags());
    let goes_with_node = item.evidence.iter().any(|it| matches!(it, Evidence::Tie(tie) if tie.to.kind == INSTANCE));
    let is_free = matches!(found.fact.detail, Detail::Volume { is_free: true, .. });
    match usual {
        Progress::Present(_) if is_free && watch.ticket.is_none() && (is_nodes_own || goes_with_node) => {
            Progress::Failed(Error::Protected("it no longer ends with its instance".into()))
        }
        _ => usual,
    }
}
