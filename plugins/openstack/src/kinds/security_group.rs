//! A group takes along its rules, and every rule that names it.

use super::{Collection, neutron};
use crate::rules::kind::SECURITY_GROUP;

pub const KIND: Collection = neutron(SECURITY_GROUP, "/v2.0/security-groups", "security_groups");
