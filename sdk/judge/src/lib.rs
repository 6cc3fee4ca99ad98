//! Decides whose a cloud resource is: facts go in, and verdicts with evidence come out.
//!
//! A plugin reads an account into [`Fact`]s. An [`Inventory`] indexes them once. For each cluster's name an
//! [`Inquiry`] applies the rules of every cloud and those of the installers, and concludes in a [`Judgement`].
//! A [`Rulebook`] does all that from a table of installers; a larger cloud implements [`Judge`] itself.
//! Nothing here makes a request.

pub mod dns;
mod fact;
mod inquiry;
#[cfg(feature = "testing")]
pub mod invariants;
mod inventory;
mod judge;
mod mark;
pub mod names;
pub mod record;
mod report;
mod rulebook;
#[cfg(feature = "testing")]
pub mod scene;
mod unplaced;
mod verdict;
pub mod witness;

pub use fact::{Fact, Key, Life, Protection, Reference, Relation, Tag, Tags};
pub use inquiry::{Inquiry, Question, Remembered, Sort, Word};
pub use inventory::Inventory;
pub use judge::{Judge, Need};
pub use mark::{Form, Mark, Stance, TagRule, by_value};
pub use record::{Record, RecordType};
pub use report::Report;
pub use rulebook::{Rulebook, Rules};
pub use unplaced::bears;
pub use verdict::{Claim, Evidence, Installer, Judgement, Outline, State, Stop, Traits, Verdict};
