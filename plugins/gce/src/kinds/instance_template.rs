//! Instance templates, superseded ones included. They hold nothing, not even their subnet.

use khost_sdk::{Evidence, Field, Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::link::Level;
use crate::record::Record;
use crate::survey::Survey;

pub const COLLECTION: Collection = Collection {
    kind: "InstanceTemplate",
    path: "instanceTemplates",
    levels: &[(Level::Global, "instanceTemplates")],
    holds: &[],
    fields: &[
        "properties/labels",
        "properties/metadata/items",
        "properties/tags/items",
        "properties/networkInterfaces/network",
        "properties/networkInterfaces/subnetwork",
        "properties/serviceAccounts/email",
    ],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, ()) = Survey::with(api, async { Ok(()) }).await?;
    let mark = Evidence::Tag(Field::new("cluster-name", api.cluster));
    Ok(owned(&survey).map(|template| survey.global(survey.owned(&COLLECTION, template, mark.clone()))).collect())
}

pub fn owned<'a>(survey: &'a Survey) -> impl Iterator<Item = &'a Record> {
    let is_unclaimed = |template: &&Record| template.cluster_label().is_none_or(|label| survey.stem.is(label));
    survey.project.templates.iter().filter(|it| it.cluster_name() == Some(survey.api.cluster)).filter(is_unclaimed)
}
