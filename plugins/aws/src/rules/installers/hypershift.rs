//! HyperShift, by its infrastructure id. Its zones and records go as [OpenShift's](super::openshift) do.

use super::rules::Rules;
use crate::rules::marks::naming;
use khost_judge::Installer;

pub const HYPERSHIFT: Installer = Installer("hypershift");

/// Its roles, profiles and OIDC providers have only this tag.
pub const RULES: Rules = Rules { tags: &[naming("hypershift.openshift.io/infra-id", Some(HYPERSHIFT))], ..Rules::NONE };

#[cfg(test)]
mod cases;
