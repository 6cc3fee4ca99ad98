//! DHCP option sets.

use super::prelude::*;

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteDhcpOptions", "DhcpOptionsId")],
    delete: |items| at_once(items, |id| EC2.call("DeleteDhcpOptions").with("DhcpOptionsId", id)),
    ..ec2_record::few::<Options>(DHCP_OPTIONS)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    dhcp_options_id: String,
    dhcp_configuration_set: Vec<Setting>,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Setting {
    key: String,
    value_set: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    value: String,
}

impl Ec2Record for Options {
    const LIST: List<'static> = List::new("DescribeDhcpOptions", "dhcpOptionsSet").in_pages_of(1000);
    const ID_FILTER: Option<&str> = Some("dhcp-options-id");

    fn resource(&self) -> Resource {
        Resource::new(DHCP_OPTIONS, &self.dhcp_options_id).tagged(self.tag_set.plain())
    }

    fn raw(&self) -> Value {
        let settings = self.dhcp_configuration_set.iter().map(|setting| {
            let values: Value = setting.value_set.iter().map(|entry| json!({"Value": entry.value})).collect();
            json!({"Key": setting.key, "Values": values})
        });
        json!({"DhcpOptionsId": self.dhcp_options_id, "DhcpConfigurations": Value::from_iter(settings)})
    }
}
