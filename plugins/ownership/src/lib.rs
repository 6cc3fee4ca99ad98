//! Decides whose a cloud resource is.
