//! AWS's protocols: building a request, and reading an answer whole or not at all. Knows no kind of resource.

mod call;
pub mod ec2;
mod error;
mod pages;
mod service;
mod tags;
mod tasks;
mod time;
mod xml;

pub use call::Call;
pub use error::{AwsError, AwsResult, unless_gone};
pub use pages::{Paging, Tokens};
pub use service::*;
pub use tags::{Tag, TagList, TagMap};
pub use tasks::{Task, all, each_found, in_batches};
pub use time::Time;
pub use xml::Element;
