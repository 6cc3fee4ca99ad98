//! What a cloud's rules answer.

use crate::{Fact, Inventory, Judgement, Question};

/// How much a plan needs a kind that could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Not at all, so any failure is a warning.
    None,
    /// The cluster shows no sign of it, so a denial is a warning.
    NoSign,
    /// The plan is incomplete, unless the user skips the kind.
    Expected,
    /// Nothing is safe to delete without it.
    Vital,
}

/// One reading of an account, judged for any number of names.
pub trait Judge<D> {
    fn inventory(&self) -> &Inventory<D>;

    fn judge(&self, question: &Question) -> Judgement;

    /// The names under which the account may have a cluster.
    fn clusters(&self) -> Vec<String> {
        self.inventory().marked_names().map(String::from).collect()
    }

    /// Those of them that own anything.
    fn census(&self) -> Vec<String> {
        let owns = |name: &String| self.judge(&Question::listed(name)).owned().next().is_some();
        self.clusters().into_iter().filter(owns).collect()
    }

    /// For `khost why`: what must go before it can, whoever's that is.
    fn holders<'a>(&'a self, fact: &'a Fact<D>) -> Vec<&'a Fact<D>> {
        self.inventory().holders(fact)
    }

    /// For `khost why`: what it really is, such as "the function thumbnails" for an interface.
    fn what(&self, fact: &Fact<D>) -> String {
        format!("the {}", fact.title())
    }

    /// For a list of all clusters, it is asked with an empty question and judgement.
    fn need(&self, _question: &Question, _judgement: &Judgement, _kind: &str) -> Need {
        Need::Expected
    }

    /// The kinds of the cluster's that are not safe to delete while `kind` is unknown.
    fn relying(&self, _judgement: &Judgement, _kind: &str) -> Vec<&'static str> {
        Vec::new()
    }
}
