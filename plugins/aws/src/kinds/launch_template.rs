//! Launch templates, one half of the kind `autoscaling-config`.

use khost_aws_client::ec2::types::LaunchTemplate;
use khost_aws_client::{AwsResult, each_page, ec2};
use khost_sdk::{Item, Key, json};

use super::{autoscaling_config, security_group};
use crate::finding::Finding;
use crate::kind::{Seen, stamp};
use crate::listing::Listing;
use crate::reading::{any_of, each_found, everything, select};

ec2_page!(LaunchTemplate, describe_launch_templates, launch_templates, 200);

pub async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |template: LaunchTemplate| {
        let (id, name) = template.launch_template_id().zip(template.launch_template_name())?;
        let item = listing.item(autoscaling_config::NAME, id, tags!(template.tags()));
        let item = item.labelled(name).select("template", id).made(template.create_time());
        // In 2020 kOps did not tag templates. The name spares a call for each of the account's others.
        let suspect = item.is_unclaimed() && !listing.is_census() && name.contains(&format!(".{}", listing.cluster));
        if suspect { Some(item) } else { listing.relevant(item) }
    };
    each_found(select(page, everything(), &pick).await?, async |item: Item| {
        if !item.is_unclaimed() {
            return Ok(Some(item));
        }
        let groups = own_groups(listing, &item.key.id).await?;
        Ok(listing.relevant(item.reached_from(groups)))
    })
    .await
}

/// The cluster's security groups that any version of a template names.
async fn own_groups(listing: &Listing<'_>, id: &str) -> AwsResult<Vec<Key>> {
    let mut keys = Vec::new();
    each_page(async |token| {
        let page =
            ec2().describe_launch_template_versions().launch_template_id(id).set_next_token(token).send().await?;
        for data in page.launch_template_versions().iter().filter_map(|version| version.launch_template_data()) {
            let groups = data.network_interfaces().iter().flat_map(|interface| interface.groups());
            let ours = groups.chain(data.security_group_ids()).filter(|id| listing.owns(security_group::NAME, id));
            keys.extend(ours.map(|id| Key::new(security_group::NAME, id)));
        }
        Ok(page.next_token)
    })
    .await?;
    Ok(keys)
}

/// There is no filter on the id.
pub async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |template: LaunchTemplate| {
        let raw = json!({
            "LaunchTemplateId": template.launch_template_id(),
            "LaunchTemplateName": template.launch_template_name(),
            "LatestVersionNumber": template.latest_version_number(),
            "CreateTime": stamp(template.create_time()),
        });
        Some(Seen::new(template.launch_template_id(), tags!(template.tags()), raw))
    };
    select(page, any_of("launch-template-name", items.iter().map(|item| item.label.as_str())), &seen).await
}
