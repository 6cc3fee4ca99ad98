//! EFS file systems.

use super::efs_mount_target;
use super::prelude::*;

const DESCRIBE: Route = EFS.route("GET /2015-02-01/file-systems", "DescribeFileSystems");
const DELETE: Route = EFS.route("DELETE /2015-02-01/file-systems/{id}", "DeleteFileSystem");
const PAGING: Paging = Paging::by_next_marker("FileSystems");

pub const KIND: Kind = Kind {
    name: FILE_SYSTEM,
    reads: || vec![DESCRIBE.operation()],
    permits: || vec![DELETE.operation().subject("id", "id")],
    list: |reading| Box::pin(list(reading)),
    details: |_, systems| Box::pin(efs_mount_target::of_file_systems(systems)),
    details_kind: Some(efs_mount_target::KIND.name),
    look: |ids| Box::pin(look(ids)),
    delete: |items| slowly(items, |item| DELETE.call(&[&item.key.id])),
    ..BASE
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct FileSystem {
    file_system_id: String,
    life_cycle_state: String,
    creation_time: Option<f64>,
    size_in_bytes: Option<Size>,
    tags: Option<Vec<Tag>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Size {
    value: u64,
}

impl FileSystem {
    fn resource(self) -> Resource {
        Resource::new(FILE_SYSTEM, &self.file_system_id)
            .tagged(self.tags.unwrap_or_default().plain())
            .made(Time::from_seconds(self.creation_time).seconds())
            .storing(self.size_in_bytes.map(|size| size.value), None)
            .in_state(&self.life_cycle_state, &["deleting"], &["deleted"])
            .raw(json!({"FileSystemId": self.file_system_id, "LifeCycleState": self.life_cycle_state}))
    }
}

async fn list(reading: &Reading<'_>) -> Found {
    DESCRIBE.call(&[]).json_list(PAGING, &|system: FileSystem| reading.keep(system.resource())).await
}

async fn look(ids: &[&str]) -> Found {
    let pick = |system: FileSystem| Some(system.resource());
    let get = async |&id: &&str| DESCRIBE.call(&[]).with("FileSystemId", id).json_list(PAGING, &pick).await;
    Ok(each_found(ids, get).await?.into_iter().flatten().collect())
}
