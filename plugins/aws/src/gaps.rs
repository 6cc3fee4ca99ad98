//! What a kind that could not be listed means for a cluster's plan.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::{Account, Fact, Settings, kind};
use khost_judge::{Judgement, Key, Question, Relation, Stop};
use khost_sdk::v0_2::{Error, Gap};

use crate::api::AwsError;

type Failures = BTreeMap<&'static str, AwsError>;

/// While the first is unknown, the others are not safe to delete: a stranger's could need them.
const RELIED_ON: [(&str, &[&str]); 6] = [
    (kind::EKS_CLUSTER, &[kind::NODE_GROUP, kind::FARGATE_PROFILE]),
    (kind::INSTANCE, &[kind::PROFILE, kind::ROLE]),
    (kind::ROUTE_TABLE, GATEWAYS),
    (kind::SCALING_GROUP, &[kind::LAUNCH_CONFIG]),
    (kind::PROFILE, &[kind::ROLE]),
    (kind::SUBNET, GATEWAYS),
];
const GATEWAYS: &[&str] = &[kind::NAT_GATEWAY, kind::INTERNET_GATEWAY, kind::EGRESS_GATEWAY];

/// `expected` has the unlisted kinds of which the cluster shows a sign.
pub fn of_cluster(
    failures: &Failures,
    expected: &BTreeSet<&str>,
    judgement: &Judgement,
    facts: &BTreeMap<Key, Fact>,
) -> Vec<Gap> {
    if let Some(gap) = of_credentials(failures) {
        return vec![gap];
    }
    let owned: Vec<_> = judgement.owned().filter_map(|verdict| facts.get(&verdict.key)).collect();
    let unlisted = failures.iter().map(|(&name, error)| {
        let mut gap = gap(name, error, expected.contains(name));
        if !gap.tolerated {
            gap.kinds.extend(made_unsafe(name, &owned).into_iter().map(String::from));
        }
        gap
    });
    let stops = judgement.stops.iter().map(|stop| match stop {
        Stop::Invalid(why) => fatal(Error::Invalid(why.clone())),
        Stop::Unsafe(why) => fatal(Error::Other(why.clone())),
    });
    stops.chain(unlisted).collect()
}

/// The gaps that could hide a whole cluster: those in the kinds that any cluster may have.
pub fn of_account(failures: &Failures, settings: &Settings) -> Vec<Gap> {
    if let Some(gap) = of_credentials(failures) {
        return vec![gap];
    }
    let (nothing, anyone) = (Account::new(Vec::new(), settings.clone()), Question::default());
    // A record alone never shows a cluster.
    let telling = failures.iter().filter(|(name, _)| **name != kind::RECORD);
    telling.map(|(name, error)| gap(name, error, nothing.expects(&anyone, name))).collect()
}

/// For a refusal that leaves every kind listed.
pub fn warning(error: &AwsError) -> Gap {
    Gap { kinds: Vec::new(), error: error.clone().into(), tolerated: true }
}

fn fatal(error: Error) -> Gap {
    Gap { kinds: Vec::new(), error, tolerated: false }
}

/// No kind is to blame for these, so skipping one would not help.
fn of_credentials(failures: &Failures) -> Option<Gap> {
    let mut errors = failures.iter().filter(|(name, _)| **name != kind::UNSUPPORTED).map(|(_, error)| error);
    errors.find(|error| error.is_about_credentials()).map(|error| fatal(error.clone().into()))
}

fn gap(name: &str, error: &AwsError, is_expected: bool) -> Gap {
    // Nothing is ever deleted on the Tagging API's word, so no failure of its stops a run.
    let tolerated = name == kind::UNSUPPORTED || error.is_denied() && !is_expected;
    Gap { kinds: vec![name.into()], error: error.clone().into(), tolerated }
}

/// The kinds among `owned` that must be skipped too, if `unlisted` is.
fn made_unsafe(unlisted: &str, owned: &[&Fact]) -> BTreeSet<&'static str> {
    let relying = RELIED_ON.iter().find(|(name, _)| *name == unlisted).map_or(&[][..], |(_, relying)| relying);
    // Where the cluster has nothing regional, only its roles could show that it runs in another region.
    let may_run_elsewhere = unlisted == kind::ROLE && owned.iter().all(|fact| fact.global);
    let is_unsafe = |fact: &&&Fact| {
        let takes_it_along = fact.related(Relation::Contains).any(|part| part.kind == unlisted);
        takes_it_along || may_run_elsewhere || relying.contains(&fact.key.kind)
    };
    owned.iter().filter(is_unsafe).map(|fact| fact.key.kind).filter(|&name| name != unlisted).collect()
}
