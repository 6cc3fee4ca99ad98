//! Stands in for the witness in a build without the feature `kubeconfig`.

use std::path::Path;

use anyhow::Result;

use crate::exit::bad_input;
use crate::plan::Policy;
use crate::session::Session;

pub async fn hear(_: &Path, _: Option<&str>, _: &str, _: &mut Session, _: &mut Policy) -> Result<()> {
    Err(bad_input!("this khost was built without --kubeconfig. Build it with the feature `kubeconfig`, as by default"))
}
