//! Launch templates, one half of the kind `autoscaling-config`.

use super::prelude::*;

pub const VERSIONS: List = List::new("DescribeLaunchTemplateVersions", "launchTemplateVersionSet");
const IDS_A_CALL: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Template {
    launch_template_id: String,
    launch_template_name: String,
    latest_version_number: Option<u64>,
    create_time: Time,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Version {
    launch_template_data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    security_group_id_set: Vec<String>,
    network_interface_set: Vec<Interface>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Interface {
    group_set: Vec<String>,
}

const UNPAGED: List = List::new("DescribeLaunchTemplates", "launchTemplates");

impl Ec2Record for Template {
    const LIST: List<'static> = UNPAGED.in_pages_of(200);
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(LAUNCH_CONFIG, &self.launch_template_id)
            .named(&self.launch_template_name)
            .tagged(self.tag_set.plain())
            .made(self.create_time.seconds())
            .select("template", [&self.launch_template_id])
    }

    fn raw(&self) -> Value {
        json!({
            "LaunchTemplateId": self.launch_template_id,
            "LaunchTemplateName": self.launch_template_name,
            "LatestVersionNumber": self.latest_version_number,
            "CreateTime": self.create_time.stamp(),
        })
    }
}

/// Whether an id of the kind is a template's and not a configuration's name.
pub fn is_id(id: &str) -> bool {
    let digits = id.strip_prefix("lt-").unwrap_or_default();
    digits.len() >= 8 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Adds the security groups that any version names.
pub async fn with_groups(template: Resource) -> AwsResult<Resource> {
    let groups = |version: Version| {
        let Data { security_group_id_set: groups, network_interface_set: interfaces } = version.launch_template_data;
        Some(interfaces.into_iter().flat_map(|interface| interface.group_set).chain(groups))
    };
    let named = VERSIONS.call(&[]).with("LaunchTemplateId", template.id()).xml_list(VERSIONS.paging(), &groups).await?;
    Ok(template.refer(Names, SECURITY_GROUP, named.into_iter().flatten()))
}

/// There is no filter on the id, and one that is gone fails a call by ids. So a list that fits a page is read whole.
pub async fn look(ids: &[&str]) -> Found {
    let is_meant = |template: &Template| ids.contains(&template.launch_template_id.as_str());
    let pick = |template: Template| is_meant(&template).then(|| template.resource().raw(template.raw()));
    if ids.len() > 1 {
        let mut pages = Template::LIST.call(&[]).pages(UNPAGED.paging());
        let first = pages.xml().await?;
        if !pages.has_more() {
            return Ok(first.into_iter().filter_map(pick).collect());
        }
    }
    let ask = async |ids: &[&str]| {
        UNPAGED.call(&[]).numbered("LaunchTemplateId", ids).xml_list(UNPAGED.paging(), &pick).await
    };
    in_batches(ids, IDS_A_CALL, ask).await
}
