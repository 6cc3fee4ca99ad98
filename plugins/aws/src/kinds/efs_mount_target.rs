//! The mount targets of EFS file systems. They have no tags.

use super::prelude::*;

const DESCRIBE: Route = EFS.route("GET /2015-02-01/mount-targets", "DescribeMountTargets");
const DELETE: Route = EFS.route("DELETE /2015-02-01/mount-targets/{id}", "DeleteMountTarget");

pub const KIND: Kind = Kind {
    name: MOUNT_TARGET,
    reads: || vec![DESCRIBE.operation()],
    permits: || {
        let permissions = ["elasticfilesystem:DeleteMountTarget", "ec2:DeleteNetworkInterface"];
        vec![DELETE.operation().needing(&permissions).subject("id", "id")]
    },
    look: |ids| Box::pin(describe("MountTargetId", ids.to_vec())),
    delete: |items| slowly(items, |item| DELETE.call(&[&item.key.id])),
    ..BASE
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Target {
    mount_target_id: String,
    file_system_id: String,
    subnet_id: String,
    life_cycle_state: String,
    vpc_id: Option<String>,
    network_interface_id: Option<String>,
}

impl Target {
    fn resource(self) -> Resource {
        Resource::new(MOUNT_TARGET, &self.mount_target_id)
            .within(&self.vpc_id.unwrap_or_default())
            .refer(Uses, FILE_SYSTEM, [&self.file_system_id])
            .refer(Uses, SUBNET, [&self.subnet_id])
            .refer(Names, INTERFACE, self.network_interface_id)
            .in_state(&self.life_cycle_state, &["deleting"], &["deleted"])
            .raw(json!({"MountTargetId": self.mount_target_id, "FileSystemId": self.file_system_id}))
    }
}

async fn describe(parameter: &str, ids: Vec<&str>) -> Found {
    let (paging, pick) = (Paging::by_next_marker("MountTargets"), |target: Target| Some(target.resource()));
    let get = async |id: &str| DESCRIBE.call(&[]).with(parameter, id).json_list(paging, &pick).await;
    Ok(each_found(ids, get).await?.into_iter().flatten().collect())
}

pub async fn of_file_systems(systems: Vec<Resource>) -> Found {
    describe("FileSystemId", systems.iter().map(Resource::id).collect()).await
}
