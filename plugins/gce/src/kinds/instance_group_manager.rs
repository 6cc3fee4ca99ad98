//! Managed instance groups. Emptying one can start while a backend service still holds it.

use khost_sdk::{Evidence, Item, Result, try_join};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::{instance, instance_group, instance_template};
use crate::link::Level;
use crate::survey::Survey;

pub const COLLECTION: Collection = Collection {
    kind: "InstanceGroupManager",
    path: "instanceGroupManagers",
    levels: &[(Level::Zonal, "instanceGroupManagers"), (Level::Regional, "instanceGroupManagers")],
    holds: &["instanceTemplate", "versions/instanceTemplate", "targetPools"],
    fields: &[],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let lists = async { try_join!(COLLECTION.list(api), instance_group::COLLECTION.list(api)) };
    let (survey, (managers, groups)) = Survey::with(api, lists).await?;
    let templates: Vec<_> = instance_template::owned(&survey).map(|it| instance_template::COLLECTION.key(it)).collect();
    let unprotected = instance::owned(&survey).filter(|(instance, _)| !instance.flag("deletionProtection"));
    let members: Vec<_> = unprotected.filter_map(|(it, _)| Some((instance::manager_of(it)?.id(), it))).collect();
    let items = managers.iter().filter_map(|manager| {
        let template = COLLECTION.held(manager).into_iter().find(|key| templates.contains(key))?;
        let mut item = survey.owned(&COLLECTION, manager, Evidence::Via(template));
        let group = groups.iter().find(|group| group.link().id() == item.key.id);
        item.blocks.extend(group.into_iter().flat_map(|group| instance_group::COLLECTION.held(group)));
        // Members also block their manager. The cycle is meant: protecting either keeps both, yet neither waits.
        let own = members.iter().filter(|(manager, _)| *manager == item.key.id);
        item.recreates = own.map(|(_, member)| instance::COLLECTION.key(member)).collect();
        Some(item)
    });
    Ok(items.collect())
}
