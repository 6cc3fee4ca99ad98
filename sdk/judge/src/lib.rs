//! Decides whose a cloud resource is: facts go in, and verdicts with evidence come out.
//!
//! A plugin reads an account into [`Fact`]s. An [`Inventory`] indexes them once. For each cluster's name an
//! [`Inquiry`] applies the rules of every cloud and those of the installers, and concludes in a [`Judgement`].
//! Nothing here makes a request.

pub mod dns;
mod fact;
mod inquiry;
#[cfg(feature = "testing")]
pub mod invariants;
mod inventory;
mod mark;
pub mod names;
pub mod record;
mod report;
mod verdict;

pub use fact::{Fact, Key, Life, Protection, Reference, Relation, Tag, Tags};
pub use inquiry::{Inquiry, Question, Remembered};
pub use inventory::Inventory;
pub use mark::{Installer, Mark, Stance};
pub use record::{Record, RecordType};
pub use report::Report;
pub use verdict::{Claim, Evidence, Judgement, Stop, Traits, Verdict};
