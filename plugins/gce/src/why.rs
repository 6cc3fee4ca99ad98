//! `khost why`: what holds a network or a subnet.

use khost_kit::judge::{Judge, Key};
use khost_kit::sdk::{Error, Explanation, Result};

use crate::api::Api;
use crate::link::{Link, is_number};
use crate::reading;
use crate::rules::{Interest, kind};

/// Only a path is unmistakable: a bare name may be a cluster's too.
pub fn kind_of(id: &str) -> Option<&'static str> {
    Link::parse(id)?.keys().map(|key| key.kind).find(|kind| [kind::NETWORK, kind::SUBNET].contains(kind))
}

/// What an id may stand for. A network's holders include its subnets', so a bare name is a network's first.
fn candidates(api: &Api, id: &str) -> Result<Vec<Key>> {
    let subnet = |region: &str, name: &str| match region == api.region {
        true => Ok(vec![Key::new(kind::SUBNET, format!("{region}/{name}"))]),
        false => Err(Error::Invalid(format!("{id} is in {region}, not {}; check --region", api.region))),
    };
    let link = Link::parse(id).filter(|_| kind_of(id).is_some());
    match (link, &Vec::from_iter(id.split('/'))[..]) {
        (Some(Link { project, .. }), _) if project != api.project && is_number(project) == is_number(api.project) => {
            Err(Error::Invalid(format!("{id} is in the project {project}, not {}; check --project", api.project)))
        }
        (Some(link), _) if link.collection == "subnetworks" => subnet(link.place.name, link.name),
        (Some(Link { name, .. }), _) | (_, &[kind::NETWORK, name]) => Ok(vec![Key::new(kind::NETWORK, name)]),
        (_, &[kind::SUBNET, name]) => subnet(api.region, name),
        (_, &[kind::SUBNET, region, name] | &[region, name]) if region.contains('-') => subnet(region, name),
        (_, &[name]) => Ok([vec![Key::new(kind::NETWORK, name)], subnet(api.region, name)?].concat()),
        _ => Err(Error::Invalid(format!("`{id}` is no network or subnet: give its name, or its path `projects/…`"))),
    }
}

pub async fn explain(api: &Api<'_>, ids: &[String]) -> Result<Explanation> {
    let candidates = ids.iter().map(|id| candidates(api, id)).collect::<Result<Vec<_>>>()?;
    let interest = Interest { subjects: candidates.concat(), ..Interest::new([], true, api.region) };
    let (stock, project) = reading::read(api, &interest).await?;
    let existing = |keys: Vec<Key>| keys.into_iter().find(|key| project.inventory().get(key).is_some());
    let subjects: Vec<_> =
        ids.iter().zip(candidates).filter_map(|(id, keys)| Some((id.clone(), existing(keys)?))).collect();
    let mut explanation = stock.explain(subjects, |_| project);
    explanation.gaps.extend(reading::silent_zones(api));
    Ok(explanation)
}
