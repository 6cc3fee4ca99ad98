//! What scaling groups launch from: launch templates and launch configurations, as one kind.

use super::launch_configuration;
use super::launch_template::{self, Template};
use super::prelude::*;

pub const KIND: Kind = Kind {
    name: LAUNCH_CONFIG,
    reads: || {
        let configurations = AUTOSCALING.operation(launch_configuration::DESCRIBE);
        vec![Template::LIST.operation(), launch_template::VERSIONS.operation(), configurations]
    },
    permits: || {
        vec![
            EC2.operation("DeleteLaunchTemplate").subject("LaunchTemplateId", "template"),
            AUTOSCALING.operation("DeleteLaunchConfiguration").subject("LaunchConfigurationName", "configuration"),
        ]
    },
    list: |reading| Box::pin(list(reading)),
    details: |_, candidates| Box::pin(details(candidates)),
    look: |ids| Box::pin(look(ids)),
    delete: |items| each(items, delete),
    ..BASE
};

async fn list(reading: &Reading<'_>) -> Found {
    let (templates, configurations) =
        try_join!(ec2_record::sifted::<Template>(reading), launch_configuration::list(reading))?;
    Ok(templates.into_iter().chain(configurations).collect())
}

async fn details(candidates: Vec<Resource>) -> Found {
    let templates = candidates.into_iter().filter(|candidate| candidate.handle.selected("template").is_some());
    each_found(templates, launch_template::with_groups).await
}

async fn look(ids: &[&str]) -> Found {
    let (ids, names): (Vec<_>, Vec<_>) = ids.iter().partition(|id| launch_template::is_id(id));
    let (templates, configurations) = try_join!(launch_template::look(&ids), launch_configuration::look(&names))?;
    Ok(templates.into_iter().chain(configurations).collect())
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let call = match item.selected("template") {
        Some(id) => EC2.call("DeleteLaunchTemplate").with("LaunchTemplateId", id),
        None => AUTOSCALING.call("DeleteLaunchConfiguration").with("LaunchConfigurationName", item.key.id.as_str()),
    };
    call.send().await?;
    Ok(Progress::Gone)
}
