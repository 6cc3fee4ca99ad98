//! Whose a thing is on AWS.

mod vocabulary;

pub use vocabulary::{Detail, Fact, kind};
