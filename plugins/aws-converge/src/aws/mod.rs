//! The AWS SDK, with clients that send through the host.

mod clients;
mod error;
mod pages;
mod transport;

pub use aws_sdk_autoscaling as autoscaling;
pub use aws_sdk_ec2 as ec2;
pub use aws_sdk_elasticloadbalancing as elb;
pub use aws_sdk_elasticloadbalancingv2 as elbv2;
pub use aws_sdk_route53 as route53;
pub use aws_smithy_types::DateTime;
pub use clients::{autoscaling, ec2, elb, elbv2, route53};
pub use error::Answer;
pub use khost_aws::{AwsError, AwsResult};
pub use pages::each_page;
