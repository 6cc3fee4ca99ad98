//! The access points of EFS file systems. The files behind one stay.

use super::prelude::*;

const DESCRIBE: Route = EFS.route("GET /2015-02-01/access-points", "DescribeAccessPoints");
const DELETE: Route = EFS.route("DELETE /2015-02-01/access-points/{id}", "DeleteAccessPoint");

pub const KIND: Kind = Kind {
    name: ACCESS_POINT,
    reads: || vec![DESCRIBE.operation()],
    permits: || vec![DELETE.operation().subject("id", "id")],
    list: |_| Box::pin(read(DESCRIBE.call(&[]))),
    is_listed_whole: true,
    look: |ids| Box::pin(look(ids)),
    delete: |items| at_once(items, |id| DELETE.call(&[id])),
    ..BASE
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct AccessPoint {
    access_point_id: String,
    file_system_id: String,
    life_cycle_state: Option<String>,
    tags: Option<Vec<Tag>>,
}

impl AccessPoint {
    fn resource(self) -> Resource {
        let point = Resource::new(ACCESS_POINT, &self.access_point_id)
            .tagged(self.tags.unwrap_or_default().plain())
            .refer(Uses, FILE_SYSTEM, [&self.file_system_id])
            .in_state(&self.life_cycle_state.unwrap_or_default(), &["deleting"], &["deleted"])
            .raw(json!({"AccessPointId": self.access_point_id, "FileSystemId": self.file_system_id}));
        // The EFS driver makes one for each claim, and only it says where the claim's files are.
        if point.fact.tag("efs.csi.aws.com/cluster").is_some() { point.storing(None, None) } else { point }
    }
}

async fn read(call: Call) -> Found {
    call.json_list(Paging::by("NextToken", "AccessPoints"), &|point: AccessPoint| Some(point.resource())).await
}

async fn look(ids: &[&str]) -> Found {
    let get = async |&id: &&str| read(DESCRIBE.call(&[]).with("AccessPointId", id)).await;
    Ok(each_found(ids, get).await?.into_iter().flatten().collect())
}
