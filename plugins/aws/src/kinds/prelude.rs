//! What nearly every kind's file uses.

pub use khost_judge::Relation::{Contains, Names, PartOf, Recreates, UsedBy, Uses};
pub use khost_judge::{Key, Life, Tags};
pub use khost_sdk::{Item, Permit, Progress, Value, json, try_join};
pub use serde::Deserialize;

pub use crate::api::ec2::List;
pub use crate::api::*;
pub(super) use crate::ec2_record::{self, Ec2Record};
pub use crate::kind::{BASE, Kind, by_id};
pub use crate::reading::{Reading, Wave};
pub use crate::resource::{ARN, Found, Incarnated, Resource, given};
pub use crate::rules::Detail;
pub use crate::rules::kind::*;
pub use crate::tag_reads::{Index, TagReads};
pub use crate::writing::{Outcomes, at_once, each, pending, selected, slowly, together};
