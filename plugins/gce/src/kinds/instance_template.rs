//! Instance templates, superseded ones included. They hold nothing, not even their subnet.

use khost_sdk::{Evidence, Field, Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::link::Level;
use crate::survey::{Survey, kept, region_of};
use crate::record::Record;

pub const COLLECTION: Collection = Collection {
    kind: "InstanceTemplate",
    path: "instanceTemplates",
    levels: &[(Level::Global, "instanceTemplates")],
    holds: &[],
    fields: &["properties/labels", "properties/metadata/items", "properties/tags/items", "properties/networkInterfaces/network", "properties/networkInterfaces/subnetwork", "properties/serviceAccounts/email"],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, ()) = Survey::with(api, async { Ok(()) }).await?;
    Ok(items(&survey))
}

pub fn items(survey: &Survey) -> Vec<Item> {
    let item = |template: &Record| {
        let item = survey.owned(&COLLECTION, template, Evidence::Tag(Field::new("cluster-name", survey.api.cluster)));
        match region_of(template) {
            Some(region) if region == survey.api.region => item,
            Some(region) => kept(item, format!("makes instances in the region {region}")),
            None => survey.global(item),
        }
    };
    survey.project.templates.iter().filter(|it| it.cluster_name() == Some(survey.api.cluster)).map(item).collect()
}
