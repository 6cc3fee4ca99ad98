//! The gcloud commands that set the label which keeps a resource.

use crate::rules::kind;
use khost_kit::sdk::{Item, Scope};

/// None for a kind that has no labels.
pub fn command(scope: &Scope, item: &Item) -> Option<Vec<String>> {
    let (project, (name, value)) = (scope.setting("project")?, scope.keep_tag());
    let (add, update) = (format!("--labels={name}={value}"), format!("--update-labels={name}={value}"));
    let place = match (item.selected("zone"), item.key.id.split_once('/')) {
        (Some(zone), _) => format!("--zone={zone}"),
        (None, Some((region, _))) => format!("--region={region}"),
        (None, None) => "--global".into(),
    };
    let (verb, flags) = match item.key.kind.as_str() {
        kind::INSTANCE => ("compute instances add-labels", vec![add, place]),
        kind::DISK => ("compute disks add-labels", vec![add, place]),
        kind::FORWARDING_RULE => ("compute forwarding-rules update", vec![update, place]),
        kind::ADDRESS => ("beta compute addresses update", vec![update, place]),
        kind::DNS_ZONE => ("dns managed-zones update", vec![update]),
        kind::GKE_CLUSTER => {
            // Here the flag replaces all labels.
            let others = item.tags.iter().filter(|tag| tag.name != name);
            let labels = others.fold(update, |flag, tag| format!("{flag},{}={}", tag.name, tag.value));
            ("container clusters update", vec![labels, format!("--location={}", item.selected("location")?)])
        }
        kind::FILESTORE => {
            ("filestore instances update", vec![update, format!("--location={}", item.selected("location")?)])
        }
        _ => return None,
    };
    let words = ["gcloud"].into_iter().chain(verb.split(' ')).chain([item.label.as_str()]).map(String::from);
    Some(words.chain(flags).chain([format!("--project={project}")]).collect())
}
