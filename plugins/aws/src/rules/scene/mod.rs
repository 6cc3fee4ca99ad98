//! Tables of cases. A case is a few lines of text, in which `$` stands for the cluster's name.
//!
//! A resource's line has the verdict that it must get (`ours`, `shared`, `blocker`, `doubtful`, `unsupported`, or
//! `unseen` for none), then its key and the words that [`words`] explains. The other lines are:
//!
//! | Line | Meaning |
//! |---|---|
//! | `cluster NAME`, `vpc ID`, `leftovers`, `remember KEY [tagged]` | what is asked |
//! | `edge KEY blocks\|takes\|recreates\|rests-on KEY`, `no-edge …` | an edge or tie that there is, or is not |
//! | `why KEY TEXT` | part of a verdict's evidence |
//! | `stop invalid\|unsafe TEXT` | the run stops; without such a line it must not |
//! | `installers NAME…`, `clusters NAME…`, `expects KIND yes\|no`, `control-plane KEY`, `protected KEY` | other answers |

mod reader;
pub mod words;

use std::collections::BTreeSet;

use super::{Account, Fact, Settings};
use khost_judge::{Claim, Evidence, Judgement, Key, Question, Remembered, Stop};
use words::key;

pub const REGION: &str = "eu-west-1";

/// Makes a test of each case. `for` gives the cluster's name.
macro_rules! cases {
    (for $cluster:literal; $($name:ident: $text:literal,)*) => {
        $(#[test]
        fn $name() {
            $crate::rules::scene::check($cluster, $text);
        })*
    };
}
pub(crate) use cases;

pub fn settings() -> Settings {
    Settings { region: REGION.into(), vpc: None }
}

pub fn check(cluster: &str, text: &str) {
    let cluster = text.lines().find_map(|line| line.trim().strip_prefix("cluster ")).unwrap_or(cluster);
    let text = text.replace('$', cluster);
    let (mut question, mut settings) = (Question::new(cluster), settings());
    let (mut facts, mut claims, mut checks) = (Vec::<Fact>::new(), Vec::new(), Vec::new());
    for line in text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
        match line[..] {
            [] | ["cluster", _] => {}
            ["vpc", id] => settings.vpc = Some(id.into()),
            ["leftovers"] => question.leftovers = true,
            ["remember", id, ..] => question.remembered.push(Remembered { key: key(id), tagged: line.len() > 2 }),
            [first, ..] => match claim(first) {
                Some(claim) => {
                    facts.push(words::fact(&line[1..], cluster));
                    claims.push(claim);
                }
                None => checks.push(line),
            },
        }
    }

    let account = Account::new(facts.clone(), settings.clone());
    let judgement = account.judge(&question);
    for (fact, claim) in facts.iter().zip(claims) {
        let verdict = judgement.verdict(&fact.key);
        assert_eq!(verdict.map(|verdict| verdict.claim), claim, "{}: {verdict:?}", fact.key);
    }
    assert_eq!(judgement.stops.len(), checks.iter().filter(|line| line[0] == "stop").count(), "{:?}", judgement.stops);
    for line in checks {
        assert!(holds(&line, &judgement, &account, &question), "`{}` fails in {judgement:#?}", line.join(" "));
    }
    assert_can_be_carried_out(&judgement);
    let read = reader::read(&facts, &settings, &question).judge(&question);
    assert_eq!(read, judgement, "a reader that follows the leads gets another judgement");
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

fn holds(line: &[&str], judgement: &Judgement, account: &Account, question: &Question) -> bool {
    let verdict = |id| judgement.verdict(&key(id)).unwrap_or_else(|| panic!("{id} has no verdict"));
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
        ["clusters", ref names @ ..] => account.clusters() == names,
        ["expects", kind, answer] => account.expects(question, kind) == (answer == "yes"),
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
        order.extend(blockers(&verdict.key).into_iter().map(|blocker| ((blocker, true), asked)));
        order.extend(verdict.recreates.iter().chain(&verdict.takes_along).map(|part| (asked, (part, false))));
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
