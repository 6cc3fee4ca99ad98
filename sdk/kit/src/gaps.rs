//! What a read that failed means for a cluster's plan.

use std::collections::BTreeSet;

use khost_judge::{Judge, Judgement, Need, Question, Relation, Stop};
use khost_sdk::{Error, Gap};

/// A read that failed.
#[derive(Clone, PartialEq)]
pub struct Miss {
    pub kind: &'static str,
    pub error: Error,
    pub extent: Extent,
}

/// How much a failed read leaves unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Only a detail. It is a warning, and names no kind.
    Detail,
    /// Some of the kind. It is a warning, and the result names the kind as unchecked.
    Part,
    /// The kind. The judge says how much the plan needs it.
    Kind,
    /// Everything, as when the credentials are refused. No kind is to blame, so skipping one would not help.
    Account,
}

/// The reasons to stop, then what is unknown. With an empty question and judgement, what could hide a whole cluster.
pub fn gaps<D>(misses: &[Miss], judge: &impl Judge<D>, question: &Question, judgement: &Judgement) -> Vec<Gap> {
    if let Some(miss) = misses.iter().find(|miss| miss.extent == Extent::Account) {
        return vec![fatal(miss.error.clone())];
    }
    let stops = judgement.stops.iter().map(|stop| match stop {
        Stop::Invalid(why) => fatal(Error::Invalid(why.clone())),
        Stop::Unsafe(why) => fatal(Error::Other(why.clone())),
    });
    stops.chain(misses.iter().map(|miss| gap(miss, judge, question, judgement))).collect()
}

fn fatal(error: Error) -> Gap {
    Gap { kinds: Vec::new(), error, tolerated: false }
}

fn gap<D>(miss: &Miss, judge: &impl Judge<D>, question: &Question, judgement: &Judgement) -> Gap {
    let (kind, error) = (miss.kind, miss.error.clone());
    if miss.extent == Extent::Detail {
        return Gap { kinds: Vec::new(), error, tolerated: true };
    }
    let owned = judgement.owned().filter_map(|verdict| judge.inventory().get(&verdict.key));
    let takers = owned.filter(|fact| fact.related(Relation::Contains).any(|part| part.kind == kind));
    let mut relying: BTreeSet<_> = takers.map(|fact| fact.key.kind).collect();
    let has_sign = !relying.is_empty() || question.remembered.iter().any(|earlier| earlier.key.kind == kind);
    let tolerated = match judge.need(question, judgement, kind) {
        Need::Vital => return fatal(error),
        _ if miss.extent == Extent::Part => true,
        Need::None => true,
        Need::NoSign => matches!(error, Error::Denied(_)) && !has_sign,
        Need::Expected => false,
    };
    relying.extend(judge.relying(judgement, kind));
    relying.retain(|other| !tolerated && *other != kind);
    Gap { kinds: [kind].into_iter().chain(relying).map(String::from).collect(), error, tolerated }
}
