//! The few fields that are read of Kubernetes' objects, and what they say.

use khost_engine::testimony::{Says, Statement};
use serde::Deserialize;

use crate::text::clean;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
    namespace: String,
    annotations: Annotations,
}

#[derive(Default, Deserialize)]
struct Annotations {
    #[serde(rename = "pv.kubernetes.io/provisioned-by")]
    provisioned_by: Option<String>,
}

impl Metadata {
    fn path(&self) -> String {
        clean(&format!("{}/{}", self.namespace, self.name))
    }
}

#[derive(Deserialize)]
pub struct Node {
    #[serde(default)]
    spec: NodeSpec,
}

#[derive(Default, Deserialize)]
struct NodeSpec {
    #[serde(rename = "providerID")]
    provider_id: Option<String>,
}

impl Node {
    pub fn machine(&self) -> Option<&str> {
        self.spec.provider_id.as_deref().filter(|id| !id.is_empty())
    }
}

/// A Service or an Ingress.
#[derive(Deserialize)]
pub struct Exposed {
    metadata: Metadata,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    load_balancer: Balancer,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Balancer {
    ingress: Vec<Address>,
}

#[derive(Deserialize)]
struct Address {
    hostname: Option<String>,
    ip: Option<String>,
}

impl Exposed {
    pub fn statements(&self, kind: &str) -> Vec<Statement> {
        let reason = format!("the {kind} {} has it in its status", self.metadata.path());
        let addresses = self.status.load_balancer.ingress.iter().flat_map(|it| it.hostname.iter().chain(&it.ip));
        addresses.map(|address| Statement::new(Says::Balancer, address.to_lowercase(), &reason)).collect()
    }
}

/// A PersistentVolume.
#[derive(Deserialize)]
pub struct Volume {
    metadata: Metadata,
    spec: VolumeSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct VolumeSpec {
    persistent_volume_reclaim_policy: String,
    claim_ref: Option<Metadata>,
    csi: Option<Csi>,
    /// The sources from before CSI. A volume has just one.
    #[serde(alias = "awsElasticBlockStore", alias = "gcePersistentDisk", alias = "azureDisk", alias = "cinder")]
    disk: Option<Disk>,
    nfs: Option<Nfs>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Csi {
    driver: String,
    volume_handle: String,
    volume_attributes: Attributes,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attributes {
    bucket_name: Option<String>,
}

#[derive(Deserialize)]
struct Disk {
    #[serde(alias = "volumeID", alias = "pdName", alias = "diskURI")]
    id: String,
}

#[derive(Deserialize)]
struct Nfs {
    server: String,
}

/// Where a volume's data is.
#[derive(Default)]
struct Storage {
    /// What is the volume's alone.
    own: Option<String>,
    /// What it is only a part of, such as a file system that has a folder for each claim.
    within: Option<String>,
}

impl Storage {
    fn whole(id: &str) -> Self {
        let is_abridged = id.starts_with("aws://") || id.contains("/UNSPECIFIED/");
        let id = id.rsplit('/').next().filter(|_| is_abridged).unwrap_or(id);
        Self { own: Some(id.into()), within: None }
    }

    fn part_of(id: impl Into<String>) -> Self {
        Self { own: None, within: Some(id.into()) }
    }
}

impl Csi {
    fn storage(&self) -> Storage {
        let handle = self.volume_handle.as_str();
        let parts = Vec::from_iter(handle.split(['/', ':', '#']));
        let starting = |prefix: &str| parts.iter().find(|part| part.starts_with(prefix)).map(|&part| part.into());
        match (self.driver.as_str(), &parts[..]) {
            ("efs.csi.aws.com", _) => Storage { own: starting("fsap-"), within: starting("fs-") },
            (_, ["modeInstance", location, name, _]) => Storage::whole(&format!("{location}/{name}")),
            (_, ["modeMultishare", .., location, name, _]) => Storage::part_of(format!("{location}/{name}")),
            ("file.csi.azure.com" | "blob.csi.azure.com", [group, account, ..]) => {
                Storage::part_of(format!("{group}/{account}"))
            }
            _ => self.volume_attributes.bucket_name.as_ref().map_or_else(|| Storage::whole(handle), Storage::part_of),
        }
    }
}

impl Volume {
    fn storage(&self) -> Storage {
        match &self.spec {
            VolumeSpec { csi: Some(csi), .. } => csi.storage(),
            VolumeSpec { disk: Some(disk), .. } => Storage::whole(&disk.id),
            VolumeSpec { nfs: Some(nfs), .. } => {
                nfs.server.split('.').find(|label| label.starts_with("fs-")).map(Storage::part_of).unwrap_or_default()
            }
            _ => Storage::default(),
        }
    }

    pub fn statements(&self) -> Vec<Statement> {
        let served = self.spec.claim_ref.as_ref().map(|claim| format!("claim {}", claim.path()));
        let claim = served.as_ref().map(|served| format!(" ({served})")).unwrap_or_default();
        let title = format!("the PersistentVolume {}{claim}", clean(&self.metadata.name));
        let Storage { own, within } = self.storage();
        let fate =
            match (self.spec.persistent_volume_reclaim_policy.as_str(), &self.metadata.annotations.provisioned_by) {
                ("Delete", Some(_)) => {
                    let reason = format!("{title} was provisioned with the policy Delete");
                    return Vec::from_iter(
                        own.map(|id| Statement { served, ..Statement::new(Says::Volume, id, reason) }),
                    );
                }
                ("Delete", None) => "was imported: no driver provisioned it".into(),
                (policy, _) => format!("has the policy {}", clean(policy)),
            };
        own.into_iter().chain(within).map(|id| Statement::new(Says::Keep, id, format!("{title} {fate}"))).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn said(policy: &str, mut spec: Value) -> Vec<(Says, String)> {
        spec["persistentVolumeReclaimPolicy"] = policy.into();
        let metadata = json!({"name": "pv", "annotations": {"pv.kubernetes.io/provisioned-by": "a driver"}});
        let volume: Volume = serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap();
        volume.statements().into_iter().map(|it| (it.says, it.id)).collect()
    }

    #[test]
    fn a_volume_claims_only_what_is_its_own_and_keeps_all_that_it_is_in() {
        let csi = |driver: &str, handle: &str| json!({"csi": {"driver": driver, "volumeHandle": handle}});
        let (filestore, disks) = ("filestore.csi.storage.gke.io", "pd.csi.storage.gke.io");
        for (spec, ours, kept) in [
            (csi("ebs.csi.aws.com", "vol-1"), "vol-1", "vol-1"),
            (json!({"awsElasticBlockStore": {"volumeID": "aws://us-east-1a/vol-1"}}), "vol-1", "vol-1"),
            (csi("efs.csi.aws.com", "fs-1::fsap-2"), "fsap-2", "fsap-2 fs-1"),
            (csi("efs.csi.aws.com", "fs-1:/folder"), "", "fs-1"),
            (json!({"nfs": {"server": "fs-1.efs.us-east-1.amazonaws.com"}}), "", "fs-1"),
            (json!({"csi": {"volumeHandle": "any", "volumeAttributes": {"bucketName": "b"}}}), "", "b"),
            (csi(disks, "projects/p/zones/z/disks/d"), "projects/p/zones/z/disks/d", "projects/p/zones/z/disks/d"),
            (csi(disks, "projects/UNSPECIFIED/zones/UNSPECIFIED/disks/d"), "d", "d"),
            (json!({"gcePersistentDisk": {"pdName": "d"}}), "d", "d"),
            (csi(filestore, "modeInstance/z/files/vol1"), "z/files", "z/files"),
            (csi(filestore, "modeMultishare/class/p/r/files/share"), "", "r/files"),
            (json!({"azureDisk": {"diskName": "d", "diskURI": "/s/g/disks/d"}}), "/s/g/disks/d", "/s/g/disks/d"),
            (csi("file.csi.azure.com", "g#account#share###"), "", "g/account"),
            (json!({"hostPath": {"path": "/data"}}), "", ""),
        ] {
            let each = |says, ids: &str| Vec::from_iter(ids.split_whitespace().map(|id| (says, id.to_owned())));
            assert_eq!(said("Delete", spec.clone()), each(Says::Volume, ours), "{spec}");
            assert_eq!(said("Retain", spec.clone()), each(Says::Keep, kept), "{spec}");
        }
    }
}
