//! The AWS SDK for the converge plugin: clients that send through the host, and kOps' tags and names.
//!
//! ```ignore
//! let vpcs = ec2().describe_vpcs().send().await.aws()?;
//! ```
#![deny(missing_docs)]

mod clients;
mod error;
mod names;
mod pages;
mod tags;
mod transport;

pub use aws_sdk_autoscaling as autoscaling;
pub use aws_sdk_ec2 as ec2;
pub use aws_sdk_elasticloadbalancing as elb;
pub use aws_sdk_elasticloadbalancingv2 as elbv2;
pub use aws_smithy_types::DateTime;
pub use base64;
pub use clients::{autoscaling, ec2, elb, elbv2};
pub use error::{Answer, AwsError, AwsResult};
pub use names::hashed;
pub use pages::each_page;
pub use schemars;
pub use tags::{LEGACY_TAG, Mark, OWNER_TAG_PREFIX, cluster_tags, judge};
