//! The services that are called, under the host's names for them.

use khost_sdk::Operation;

/// How a service writes its requests and answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// A form, answered in XML. The host adds the API's version.
    Ec2,
    /// The same, with the answer wrapped in a further element.
    Query,
    /// JSON, with this prefix before the action in a header.
    Json(&'static str),
    RestJson,
    RestXml,
}

#[derive(Clone, Copy)]
pub struct Service {
    pub name: &'static str,
    /// What stands before the colon in its permissions.
    pub prefix: &'static str,
    pub protocol: Protocol,
}

const fn service(name: &'static str, prefix: &'static str, protocol: Protocol) -> Service {
    Service { name, prefix, protocol }
}

pub const AUTOSCALING: Service = service("autoscaling", "autoscaling", Protocol::Query);
pub const CLOUDFORMATION: Service = service("cloudformation", "cloudformation", Protocol::Query);
pub const EC2: Service = service("ec2", "ec2", Protocol::Ec2);
pub const EFS: Service = service("efs", "elasticfilesystem", Protocol::RestJson);
pub const EKS: Service = service("eks", "eks", Protocol::RestJson);
pub const ELB: Service = service("elb", "elasticloadbalancing", Protocol::Query);
pub const ELBV2: Service = service("elbv2", "elasticloadbalancing", Protocol::Query);
pub const EVENTS: Service = service("events", "events", Protocol::Json("AWSEvents"));
pub const IAM: Service = service("iam", "iam", Protocol::Query);
pub const LOGS: Service = service("logs", "logs", Protocol::Json("Logs_20140328"));
pub const ROUTE53: Service = service("route53", "route53", Protocol::RestXml);
pub const S3: Service = service("s3", "s3", Protocol::RestXml);
pub const SQS: Service = service("sqs", "sqs", Protocol::Json("AmazonSQS"));
pub const TAGGING: Service = service("tagging", "tag", Protocol::Json("ResourceGroupsTaggingAPI_20170126"));

impl Service {
    /// An action that takes only the permission of its own name.
    pub fn operation(self, action: &str) -> Operation {
        Operation::new(self.name, action).needing(&[&format!("{}:{action}", self.prefix)])
    }

    pub fn operations(self, actions: &[&str]) -> Vec<Operation> {
        actions.iter().map(|action| self.operation(action)).collect()
    }

    /// A REST operation, such as `GET /clusters/{name}`.
    pub const fn route(self, template: &'static str, permission: &'static str) -> Route {
        Route { service: self, template, permission }
    }
}

/// One REST operation. The manifest and the request are both made from it, so that they cannot differ.
#[derive(Clone, Copy)]
pub struct Route {
    pub service: Service,
    pub template: &'static str,
    /// Without the service's prefix.
    pub permission: &'static str,
}

impl Route {
    pub fn operation(self) -> Operation {
        let permission = format!("{}:{}", self.service.prefix, self.permission);
        Operation::new(self.service.name, self.template).needing(&[&permission])
    }
}
