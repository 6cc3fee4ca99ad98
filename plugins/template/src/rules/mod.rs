//! Whose a thing is. No request is made here.

#[cfg(test)]
mod cases;

use khost_kit::prelude::*;

pub const WIDGET: &str = "widget";

/// One entry for each installer or controller.
pub const ALL: &[Rules] = &[Rules { tags: &[TagRule::naming("cluster", None)], ..Rules::NONE }];
