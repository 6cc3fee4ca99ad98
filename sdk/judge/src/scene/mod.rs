//! Tables of cases. A case is a few lines of text, in which `$` stands for the cluster's name.
//!
//! A resource's line has the verdict that it must get (`ours`, `shared`, `blocker`, `doubtful`, `unsupported`, or
//! `unseen` for none), then its key and the words that [`fact`] explains. The other lines are:
//!
//! | Line | Meaning |
//! |---|---|
//! | `cluster NAME`, `leftovers`, `remember KEY [tagged]`, `replaced KEY`, `SETTING VALUE` | what is asked |
//! | `witness volume\|balancer\|endpoint ID` | what the cluster's own API says; its evidence is "the API has ID" |
//! | `edge KEY blocks\|takes\|recreates\|rests-on KEY`, `no-edge …` | an edge or tie that there is, or is not |
//! | `why KEY TEXT` | part of a verdict's evidence |
//! | `stop invalid\|unsafe TEXT` | the run stops; without such a line it must not |
//! | `state running\|gone`, `networks ID…`, `installers NAME…`, `clusters NAME…`, `expects KIND yes\|no` | of the whole |
//! | `control-plane KEY`, `leftover KEY`, `data KEY yes\|no`, `protected KEY` | of one resource |

mod words;

use std::collections::{BTreeMap, BTreeSet};

use crate::{Claim, Evidence, Fact, Judge, Judgement, Key, Need, Question, Remembered, State, Stop, Tag};
pub use words::{Words, fact, key};

/// The lines of a case that start with one of [`Scene::SETTINGS`].
pub type Settings<'a> = BTreeMap<&'a str, &'a str>;

/// One cloud's words.
pub trait Scene: Sized {
    type Detail: Clone + Default;
    /// How the keys of each kind start. A prefix that ends in `/` is no part of the id.
    const KINDS: &[(&str, &str)];
    /// The kinds of a DNS record and of its zone. A record's key is `A/api.$`, with `@ZONE` if that is not `Z`.
    const RECORD: &str = "";
    const ZONE: &str = "";
    const SETTINGS: &[&str] = &[];

    fn judge(facts: Vec<Fact<Self::Detail>>, settings: &Settings) -> impl Judge<Self::Detail>;

    fn key(word: &str) -> Key {
        key::<Self>(word)
    }

    /// The tag that a word of this cloud's stands for, such as `owned`. For `owned:NAME`, `cluster` is that name.
    fn tag(_word: &str, _cluster: &str) -> Option<Tag> {
        None
    }

    /// Adds what only this cloud's words say.
    fn finish(fact: Fact<Self::Detail>, _words: &Words) -> Fact<Self::Detail> {
        fact
    }

    /// Asserts whatever else must hold in every case.
    fn verify(_facts: &[Fact<Self::Detail>], _settings: &Settings, _question: &Question, _judgement: &Judgement) {}
}

/// Makes a test of each case, given a [`Scene`](crate::scene::Scene) and the cluster's name.
#[macro_export]
macro_rules! cases {
    ($scene:ty, for $cluster:literal; $($name:ident: $text:literal,)*) => {
        $(#[test]
        fn $name() {
            $crate::scene::check::<$scene>($cluster, $text);
        })*
    };
}

pub fn check<S: Scene>(cluster: &str, text: &str) {
    let cluster = text.lines().find_map(|line| line.trim().strip_prefix("cluster ")).unwrap_or(cluster);
    let text = text.replace('$', cluster);
    let (mut question, mut settings) = (Question::new(cluster), Settings::new());
    let (mut facts, mut claims, mut checks) = (Vec::new(), Vec::new(), Vec::new());
    for line in text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
        match line[..] {
            [] | ["cluster", _] => {}
            [name, value] if S::SETTINGS.contains(&name) => drop(settings.insert(name, value)),
            ["leftovers"] => question.leftovers = true,
            ["witness", sort, id] => question.words.push(words::said(sort, id)),
            ["replaced", id] => drop(question.replaced.insert(S::key(id))),
            ["remember", id, ..] => question.remembered.push(Remembered { key: S::key(id), tagged: line.len() > 2 }),
            [first, ..] => match claim(first) {
                Some(claim) => {
                    facts.push(fact::<S>(&line[1..], cluster));
                    claims.push(claim);
                }
                None => checks.push(line),
            },
        }
    }

    let judge = S::judge(facts.clone(), &settings);
    let judgement = judge.judge(&question);
    for (fact, claim) in facts.iter().zip(claims) {
        let verdict = judgement.verdict(&fact.key);
        assert_eq!(verdict.map(|verdict| verdict.claim), claim, "{}: {verdict:?}", fact.key);
    }
    assert_eq!(judgement.stops.len(), checks.iter().filter(|line| line[0] == "stop").count(), "{:?}", judgement.stops);
    for line in checks {
        assert!(holds::<S>(&line, &judgement, &judge, &question), "`{}` fails in {judgement:#?}", line.join(" "));
    }
    assert_can_be_carried_out(&judgement);
    S::verify(&facts, &settings, &question, &judgement);
}

fn claim(word: &str) -> Option<Option<Claim>> {
    Some(match word {
        "ours" => Some(Claim::Owned),
        "shared" => Some(Claim::Shared),
        "blocker" => Some(Claim::Foreign),
        "doubtful" => Some(Claim::Doubtful),
        "unsupported" => Some(Claim::Unsupported),
        "unseen" => None,
        _ => return None,
    })
}

fn holds<S: Scene>(line: &[&str], judgement: &Judgement, judge: &impl Judge<S::Detail>, question: &Question) -> bool {
    let verdict = |id| judgement.verdict(&S::key(id)).unwrap_or_else(|| panic!("{id} has no verdict"));
    match *line {
        [sense @ ("edge" | "no-edge"), from, edge, to] => {
            let (from, to) = (verdict(from), verdict(to));
            let is_there = match edge {
                "blocks" => from.blocks.contains(&to.key) || to.blocked_by.contains(&from.key),
                "takes" => from.takes_along.contains(&to.key),
                "recreates" => from.recreates.contains(&to.key),
                "rests-on" => {
                    from.evidence.iter().any(|one| matches!(one, Evidence::Tie { to: key, .. } if *key == to.key))
                }
                _ => panic!("no edge is called {edge}"),
            };
            is_there == (sense == "edge")
        }
        ["why", id, ref text @ ..] => verdict(id).evidence.iter().any(|one| one.to_string().contains(&text.join(" "))),
        ["stop", sort, ref text @ ..] => judgement.stops.iter().any(|stop| match stop {
            Stop::Invalid(why) => sort == "invalid" && why.contains(&text.join(" ")),
            Stop::Unsafe(why) => sort == "unsafe" && why.contains(&text.join(" ")),
        }),
        ["installers", ref names @ ..] => judgement.installers.iter().map(|one| one.name()).eq(names.iter().copied()),
        ["clusters", ref names @ ..] => judge.census() == names,
        ["expects", kind, answer] => (judge.need(question, judgement, kind) >= Need::Expected) == (answer == "yes"),
        ["state", "running"] => matches!(judgement.outline.state, State::Running(_)),
        ["state", "gone"] => judgement.outline.state == State::Gone,
        ["networks", ref ids @ ..] => judgement.outline.networks == ids,
        ["leftover", id] => verdict(id).traits.leftover,
        ["data", id, answer] => verdict(id).traits.no_data == (answer == "no"),
        ["protected", id] => verdict(id).protection.is_some(),
        ["control-plane", id] => verdict(id).traits.control_plane,
        _ => panic!("cannot read `{}`", line.join(" ")),
    }
}

/// No deletion may wait for itself. A whole waits for what blocks the parts that are left to it.
pub fn assert_can_be_carried_out(judgement: &Judgement) {
    // Each item is asked to go, and later is gone.
    type Step<'a> = (&'a Key, bool);
    let mut order: Vec<(Step, Step)> = Vec::new();
    let blockers = |key: &Key| -> Vec<&Key> {
        let theirs = judgement.owned().filter(|other| other.blocks.contains(key)).map(|other| &other.key);
        theirs.chain(judgement.verdict(key).into_iter().flat_map(|verdict| &verdict.blocked_by)).collect()
    };
    for verdict in judgement.owned() {
        let (asked, gone) = ((&verdict.key, false), (&verdict.key, true));
        order.push((asked, gone));
        // One that blocks what would make it again starts together with that.
        let (together, earlier): (Vec<_>, Vec<_>) =
            blockers(&verdict.key).into_iter().partition(|blocker| verdict.recreates.contains(blocker));
        order.extend(earlier.into_iter().map(|blocker| ((blocker, true), asked)));
        let later = verdict.recreates.iter().chain(&verdict.takes_along).filter(|part| !together.contains(part));
        order.extend(later.map(|part| (asked, (part, false))));
        for part in verdict.takes_along.iter().filter(|part| !verdict.recreates.contains(part)) {
            let is_outside = |key: &&Key| **key != verdict.key && !verdict.takes_along.contains(key);
            order.extend(blockers(part).into_iter().filter(is_outside).map(|blocker| ((blocker, true), asked)));
        }
    }
    while !order.is_empty() {
        let waiting: BTreeSet<_> = order.iter().map(|(_, later)| *later).collect();
        let before = order.len();
        order.retain(|(earlier, _)| waiting.contains(earlier));
        assert!(order.len() < before, "a cycle among {waiting:?}");
    }
}
