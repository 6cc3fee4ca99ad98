//! Whose a thing is on Google Cloud.
