//! Launch configurations, one half of the kind `autoscaling-config`. They cannot be tagged.

use super::prelude::*;

pub const DESCRIBE: &str = "DescribeLaunchConfigurations";
const PAGING: Paging = Paging::by("NextToken", "LaunchConfigurations");
const NAMES_A_CALL: usize = 50;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Configuration {
    launch_configuration_name: String,
    image_id: String,
    instance_type: String,
    security_groups: Vec<String>,
    created_time: Time,
}

impl Configuration {
    fn resource(&self) -> Resource {
        Resource::new(LAUNCH_CONFIG, &self.launch_configuration_name)
            .incarnated(self.created_time)
            .refer(Names, SECURITY_GROUP, self.security_groups.iter())
            .select("configuration", [&self.launch_configuration_name])
    }
}

fn describe() -> Call {
    AUTOSCALING.call(DESCRIBE).with("MaxRecords", 100)
}

pub async fn list(reading: &Reading<'_>) -> Found {
    describe().xml_list(PAGING, &|configuration: Configuration| reading.keep(configuration.resource())).await
}

pub async fn look(names: &[&str]) -> Found {
    let pick = |configuration: Configuration| {
        Some(configuration.resource().raw(json!({
            "LaunchConfigurationName": configuration.launch_configuration_name,
            "ImageId": configuration.image_id,
            "InstanceType": configuration.instance_type,
            "SecurityGroups": configuration.security_groups,
            "CreatedTime": configuration.created_time.stamp(),
        })))
    };
    let ask = async |names: &[&str]| {
        describe().numbered("LaunchConfigurationNames.member", names).xml_list(PAGING, &pick).await
    };
    in_batches(names, NAMES_A_CALL, ask).await
}
