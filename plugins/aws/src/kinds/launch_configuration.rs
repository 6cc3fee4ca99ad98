//! Launch configurations, one half of the kind `autoscaling-config`. They cannot be tagged.

use khost_aws_client::autoscaling::types::LaunchConfiguration;
use khost_aws_client::{AwsResult, autoscaling, each_page};
use khost_sdk::{Item, Key, json, try_join_all};

use super::{autoscaling_config, security_group};
use crate::finding::Finding;
use crate::kind::{Seen, stamp};
use crate::listing::Listing;

const NAMES_A_CALL: usize = 50;

async fn configurations<R>(
    names: Option<Vec<String>>,
    pick: &dyn Fn(LaunchConfiguration) -> Option<R>,
) -> AwsResult<Vec<R>> {
    let mut picked = Vec::new();
    each_page(async |token| {
        let request = autoscaling().describe_launch_configurations().set_launch_configuration_names(names.clone());
        let page = request.max_records(100).set_next_token(token).send().await?;
        picked.extend(page.launch_configurations.unwrap_or_default().into_iter().filter_map(pick));
        Ok(page.next_token)
    })
    .await?;
    Ok(picked)
}

/// `<group>.<cluster>-<stamp>` or `<group>.masters.<cluster>-<stamp>`. A group's name has no dot, which sets apart
/// clusters under a subdomain. The stamp is as long as kOps, CloudFormation or Terraform makes it.
fn has_kops_name(name: &str, cluster: &str) -> bool {
    let Some((rest, stamp)) = name.split_once('.').and_then(|(_, rest)| rest.rsplit_once('-')) else { return false };
    let stamped = match stamp.len() {
        14 | 20 => stamp.bytes().all(|digit| digit.is_ascii_digit()),
        26 => stamp.bytes().all(|digit| digit.is_ascii_hexdigit()),
        _ => false,
    };
    stamped && (rest == cluster || rest.strip_prefix("masters.") == Some(cluster))
}

pub async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |configuration: LaunchConfiguration| {
        let name = configuration.launch_configuration_name()?;
        let mut item = listing
            .item(autoscaling_config::NAME, name, Vec::new())
            .select("configuration", name)
            .incarnated(configuration.created_time());
        if has_kops_name(name, listing.cluster) {
            item = item.named("<group>.<cluster>-<timestamp>");
        }
        let groups = configuration.security_groups().iter().filter(|id| listing.owns(security_group::NAME, id));
        listing.relevant(item.reached_from(groups.map(|id| Key::new(security_group::NAME, id))))
    };
    configurations(None, &pick).await
}

pub async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |configuration: LaunchConfiguration| {
        let (name, created) = (configuration.launch_configuration_name(), stamp(configuration.created_time()));
        let raw = json!({
            "LaunchConfigurationName": name,
            "ImageId": configuration.image_id(),
            "InstanceType": configuration.instance_type(),
            "SecurityGroups": configuration.security_groups(),
            "CreatedTime": created,
        });
        Some(Seen::new(name, Vec::new(), raw).incarnation(created))
    };
    let calls = items
        .chunks(NAMES_A_CALL)
        .map(|chunk| configurations(Some(chunk.iter().map(|item| item.key.id.clone()).collect()), &seen));
    Ok(try_join_all(calls).await?.into_iter().flatten().collect())
}
