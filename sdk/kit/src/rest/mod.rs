//! JSON APIs. A [`Collection`] is a whole kind; a kind that is written by hand can use the other parts.

mod api;
mod collection;
mod paging;
mod record;
mod wait;

pub use api::{Api, Cause, Failure};
pub use collection::{Collection, Release, Step};
pub use paging::Paging;
pub use record::{Record, damaged, tags, take_list, values};
pub use wait::{Operations, Wait};
