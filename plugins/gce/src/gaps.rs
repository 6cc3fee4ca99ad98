//! What a list that could not be read means for a cluster.

use crate::rules::{Project, kind};
use khost_judge::{Installer, Judge, Judgement, Need, Question};
use khost_sdk::v0_2::{Error, Gap};

use crate::api::{Api, Cause};
use crate::project;
use crate::reading::{Miss, Reading};

/// Their deletion ends instances, or their ownership rests on whose the instances are.
const NEED_INSTANCES: [&str; 6] =
    [kind::INSTANCE, kind::MANAGER, kind::GKE_CLUSTER, kind::SERVICE_ACCOUNT, kind::DNS_RECORD, kind::ROUTE];

/// Where an API is disabled. Google checks it in the credentials' quota project, which may be another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Off {
    Here,
    Elsewhere,
    Unknown,
}

pub struct Gaps<'r> {
    misses: Vec<(&'r Miss, Option<Off>)>,
    project: &'r Project,
}

impl<'r> Gaps<'r> {
    pub async fn of(api: &Api<'_>, reading: &'r Reading) -> Self {
        let mut misses = Vec::new();
        for miss in &reading.misses {
            let off = match &miss.failure.cause {
                Cause::Disabled(consumer) if miss.is_optional => Some(locate(api, reading, consumer.as_deref()).await),
                _ => None,
            };
            misses.push((miss, off));
        }
        Self { misses, project: &reading.project }
    }

    pub fn of_cluster(&self, cluster: &str, judgement: &Judgement) -> Vec<Gap> {
        let gaps = self.misses.iter().filter_map(|&(miss, off)| {
            let need = self.project.need(&Question::new(cluster), judgement, miss.kind);
            if need == Need::Vital {
                // Skipping the kind would have the nodes deleted from under a live cluster.
                return Some(Gap { kinds: Vec::new(), ..gap(miss, off, false) });
            }
            let is_expected = need == Need::Expected;
            let is_kops = judgement.installers == [Installer::KOPS];
            match off {
                Some(Off::Here) => None,
                Some(Off::Unknown) => Some(gap(miss, off, true)),
                _ => Some(gap(miss, off, !is_expected && is_excusable(miss, is_kops))),
            }
        });
        gaps.collect()
    }

    /// Those that could hide a whole cluster.
    pub fn of_census(&self) -> Vec<Gap> {
        let misses = self.misses.iter().filter(|(_, off)| *off != Some(Off::Here));
        let is_tolerated = |miss: &Miss, off| match miss.kind {
            kind::DNS_RECORD => off == Some(Off::Unknown),
            _ => is_excusable(miss, true),
        };
        misses.map(|&(miss, off)| gap(miss, off, is_tolerated(miss, off))).collect()
    }
}

/// `consumer` is the project that Google's refusal names, usually by number.
async fn locate(api: &Api<'_>, reading: &Reading, consumer: Option<&str>) -> Off {
    let is_number = |project: &str| project.parse::<u64>().is_ok();
    let Some(consumer) = consumer else { return Off::Unknown };
    let own = if is_number(consumer) == is_number(api.project) {
        Some(api.project.to_owned())
    } else if !is_number(consumer) {
        None
    } else if let Some(number) = reading.handles.values().find_map(|handle| handle.project_number.clone()) {
        Some(number)
    } else {
        project::number(api).await
    };
    own.map_or(Off::Unknown, |own| if own == consumer { Off::Here } else { Off::Elsewhere })
}

/// A role may lack an optional list. And a kOps cluster never needed GKE's API to answer.
fn is_excusable(miss: &Miss, is_kops: bool) -> bool {
    let is_denied = matches!(miss.failure.error, Error::Denied(_));
    miss.is_optional && (is_denied || is_kops && miss.kind == kind::GKE_CLUSTER)
}

fn gap(miss: &Miss, off: Option<Off>, tolerated: bool) -> Gap {
    let advice = |whose: &str| {
        Error::Denied(format!(
            "the API is disabled {whose} the credentials' quota project, so this project may still have such things; \
             enable it there, or run `gcloud auth application-default set-quota-project`: {}",
            miss.failure.message()
        ))
    };
    let error = match off {
        Some(Off::Elsewhere) => advice("in"),
        Some(Off::Unknown) => advice("here or in"),
        _ => miss.failure.error.clone(),
    };
    let kinds = if miss.kind == kind::INSTANCE { &NEED_INSTANCES[..] } else { &[miss.kind] };
    Gap { kinds: kinds.iter().map(|&kind| kind.into()).collect(), error, tolerated }
}
