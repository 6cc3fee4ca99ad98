//! The AWS services that plugins may call.
//!
//! For these, the floor knows which operations hand out secrets. The user answers for any other that they declare.

use std::sync::LazyLock;

use crate::{Declared, Dialect, Operation};

/// How a service's requests are written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// Form parameters with an `Action`.
    Query {
        /// The API's version, such as `2016-11-15`.
        version: String,
    },
    /// A JSON body, with the action in a header.
    Json {
        /// What stands before the action in `x-amz-target`.
        target: String,
        /// `1.0` or `1.1`.
        version: String,
    },
    /// Paths, with XML bodies.
    RestXml,
    /// Paths, with JSON bodies.
    RestJson,
}

/// How to reach and sign for one AWS service.
#[derive(Clone, Debug)]
pub struct AwsService {
    /// What manifests call it.
    pub name: String,
    /// What stands before the region in its host name.
    pub host_prefix: String,
    /// The service's name in a signature.
    pub signing_name: String,
    /// The name from which `AWS_ENDPOINT_URL_<SDK_ID>` is made.
    pub sdk_id: String,
    /// Whether one endpoint serves a whole partition.
    pub global: bool,
    /// How its requests are written.
    pub protocol: Protocol,
    permission_prefix: String,
    /// Starts of the names of actions that hand out secrets or stored data, or send data on.
    pub(crate) withheld: &'static [&'static str],
    /// Actions that are named like a secret and return none.
    pub(crate) harmless: &'static [&'static str],
    /// Whether every action but the harmless ones is withheld.
    pub(crate) closed: bool,
}

fn service(name: &str, signing_name: &str, sdk_id: &str, protocol: Protocol) -> AwsService {
    AwsService { sdk_id: sdk_id.into(), ..AwsService::new(name, signing_name, protocol) }
}

fn query(version: &str) -> Protocol {
    Protocol::Query { version: version.into() }
}

fn json(target: &str, version: &str) -> Protocol {
    Protocol::Json { target: target.into(), version: version.into() }
}

impl AwsService {
    /// A regional service whose host is named as its signatures are.
    pub fn new(name: &str, signing_name: &str, protocol: Protocol) -> Self {
        Self {
            name: name.into(),
            host_prefix: signing_name.into(),
            signing_name: signing_name.into(),
            sdk_id: name.into(),
            global: false,
            protocol,
            permission_prefix: signing_name.into(),
            withheld: &[],
            harmless: &[],
            closed: false,
        }
    }

    fn at(self, host_prefix: &str) -> Self {
        Self { host_prefix: host_prefix.into(), ..self }
    }

    fn permitted_as(self, prefix: &str) -> Self {
        Self { permission_prefix: prefix.into(), ..self }
    }

    fn everywhere(self) -> Self {
        Self { global: true, ..self }
    }

    fn withholding(self, withheld: &'static [&'static str]) -> Self {
        Self { withheld, ..self }
    }

    fn with_harmless(self, harmless: &'static [&'static str]) -> Self {
        Self { harmless, ..self }
    }

    fn only(self, harmless: &'static [&'static str]) -> Self {
        Self { harmless, closed: true, ..self }
    }
}

static SERVICES: LazyLock<Vec<AwsService>> = LazyLock::new(|| {
    vec![
        service("acm", "acm", "ACM", json("CertificateManager", "1.1")).withholding(&["ExportCertificate"]),
        service("autoscaling", "autoscaling", "Auto Scaling", query("2011-01-01")),
        service("cloudformation", "cloudformation", "CloudFormation", query("2010-05-15")),
        service("cloudwatch", "monitoring", "CloudWatch", query("2010-08-01")).permitted_as("cloudwatch"),
        service("dynamodb", "dynamodb", "DynamoDB", json("DynamoDB_20120810", "1.0")).withholding(&[
            "Batch",
            "DeleteItem",
            "Execute",
            "Export",
            "GetItem",
            "PutItem",
            "Query",
            "Scan",
            "Search",
            "Transact",
            "UpdateItem",
        ]),
        service("ec2", "ec2", "EC2", query("2016-11-15")).withholding(&[
            "BundleInstance",
            "CancelBundleTask",
            "CreateKeyPair",
            "CreateVpnConnection",
            "DescribeBundleTasks",
            "DescribeConversionTasks",
            "DescribeImport",
            "DescribeVpnConnections",
            "ExportVerifiedAccessInstanceClientConfiguration",
            "GetConsole",
            "GetInstanceUefiData",
            "GetVpnConnectionDeviceSampleConfiguration",
            "ModifyVpnConnection",
            "ModifyVpnTunnel",
        ]),
        service("ecr", "ecr", "ECR", json("AmazonEC2ContainerRegistry_V20150921", "1.1"))
            .at("api.ecr")
            .withholding(&["BatchGetImage", "GetDownloadUrlForLayer"]),
        service("ecs", "ecs", "ECS", json("AmazonEC2ContainerServiceV20141113", "1.1"))
            .withholding(&["ExecuteCommand"]),
        service("efs", "elasticfilesystem", "EFS", Protocol::RestJson).withholding(&["mount-sessions"]),
        service("eks", "eks", "EKS", Protocol::RestJson).withholding(&["cluster-registrations"]),
        service("elasticache", "elasticache", "ElastiCache", query("2015-02-02")),
        service("elb", "elasticloadbalancing", "Elastic Load Balancing", query("2012-06-01")),
        service("elbv2", "elasticloadbalancing", "Elastic Load Balancing v2", query("2015-12-01"))
            .withholding(&["GetTrustStore"]),
        service("events", "events", "EventBridge", json("AWSEvents", "1.1"))
            .withholding(&["PutEvents", "PutPartnerEvents"]),
        service("iam", "iam", "IAM", query("2010-05-08"))
            .everywhere()
            .withholding(&["CreateAccessKey", "CreateVirtualMFADevice"])
            .with_harmless(&["ListServiceSpecificCredentials"]),
        service("kms", "kms", "KMS", json("TrentService", "1.1")).withholding(&[
            "Decrypt",
            "Generate",
            "GetParametersForImport",
            "ReEncrypt",
            "Sign",
        ]),
        service("logs", "logs", "CloudWatch Logs", json("Logs_20140328", "1.1")).withholding(&[
            "FilterLogEvents",
            "GetLogEvents",
            "GetLogObject",
            "GetLogRecord",
            "GetQueryResults",
            "StartLiveTail",
        ]),
        service("rds", "rds", "RDS", query("2014-10-31")).withholding(&["Download"]),
        service("route53", "route53", "Route 53", Protocol::RestXml).everywhere(),
        service("s3", "s3", "S3", Protocol::RestXml),
        service("secretsmanager", "secretsmanager", "Secrets Manager", json("secretsmanager", "1.1")).only(&[
            "DeleteSecret",
            "DescribeSecret",
            "ListSecretVersionIds",
            "ListSecrets",
            "RemoveRegionsFromReplication",
        ]),
        service("sns", "sns", "SNS", query("2010-03-31")).withholding(&[
            "GetEndpointAttributes",
            "ListEndpoints",
            "Publish",
        ]),
        service("sqs", "sqs", "SQS", json("AmazonSQS", "1.0")).withholding(&["ReceiveMessage", "SendMessage"]),
        service("ssm", "ssm", "SSM", json("AmazonSSM", "1.1")).only(&[
            "DeleteParameter",
            "DeleteParameters",
            "DescribeParameters",
            "ListTagsForResource",
        ]),
        service("sts", "sts", "STS", query("2011-06-15")).withholding(&["Assume"]),
        service("tagging", "tagging", "Resource Groups Tagging API", json("ResourceGroupsTaggingAPI_20170126", "1.1"))
            .permitted_as("tag")
            .only(&["GetResources", "GetTagKeys", "GetTagValues"]),
    ]
});

/// The built-in service that a manifest calls `name`.
pub fn aws_service(name: &str) -> Option<&'static AwsService> {
    SERVICES.iter().find(|service| service.name == name)
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    SERVICES.iter().map(|service| service.name.as_str())
}

impl Declared {
    /// The service that a manifest calls `name`, built in or declared.
    pub fn aws_service(&self, name: &str) -> Option<&AwsService> {
        aws_service(name).or_else(|| self.aws.iter().find(|service| service.name == name))
    }
}

/// The provider's permissions that an operation takes: those declared, or else on AWS the action's own name.
pub fn permissions(dialect: Dialect, operation: &Operation) -> Vec<String> {
    if dialect != Dialect::Aws || !operation.permissions.is_empty() {
        return operation.permissions.clone();
    }
    let prefix = aws_service(&operation.service).map_or(&operation.service, |service| &service.permission_prefix);
    vec![format!("{prefix}:{}", operation.name)]
}
