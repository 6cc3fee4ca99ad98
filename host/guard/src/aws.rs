//! The AWS services that plugins may call.
//!
//! The list is closed because the floor must know which of a service's operations hand out secrets.

use crate::{Dialect, Operation, Verdict, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Query { version: &'static str },
    Json { target: &'static str, version: &'static str },
    RestXml,
    RestJson,
}

/// How to reach and sign for one AWS service.
#[derive(Debug)]
pub struct AwsService {
    /// What stands before the region in its host name.
    pub host_prefix: &'static str,
    /// The service's name in a signature.
    pub signing_name: &'static str,
    /// The name from which `AWS_ENDPOINT_URL_<SDK_ID>` is made.
    pub sdk_id: &'static str,
    /// Whether one endpoint serves a whole partition.
    pub global: bool,
    name: &'static str,
    protocol: Protocol,
    /// Starts of the names of actions that hand out secrets or stored data, or send data on.
    pub(crate) withheld: &'static [&'static str],
}

const fn service(
    name: &'static str,
    signing_name: &'static str,
    sdk_id: &'static str,
    protocol: Protocol,
) -> AwsService {
    AwsService { name, host_prefix: signing_name, signing_name, sdk_id, protocol, global: false, withheld: &[] }
}

const fn query(version: &'static str) -> Protocol {
    Protocol::Query { version }
}

const fn json(target: &'static str, version: &'static str) -> Protocol {
    Protocol::Json { target, version }
}

impl AwsService {
    const fn at(self, host_prefix: &'static str) -> Self {
        Self { host_prefix, ..self }
    }

    const fn everywhere(self) -> Self {
        Self { global: true, ..self }
    }

    const fn withholding(self, withheld: &'static [&'static str]) -> Self {
        Self { withheld, ..self }
    }
}

static SERVICES: &[AwsService] = &[
    service("acm", "acm", "ACM", json("CertificateManager", "1.1")).withholding(&["ExportCertificate"]),
    service("autoscaling", "autoscaling", "Auto Scaling", query("2011-01-01")),
    service("cloudformation", "cloudformation", "CloudFormation", query("2010-05-15")),
    service("cloudwatch", "monitoring", "CloudWatch", query("2010-08-01")),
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
    service("ecs", "ecs", "ECS", json("AmazonEC2ContainerServiceV20141113", "1.1")).withholding(&["ExecuteCommand"]),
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
        .withholding(&["CreateAccessKey", "CreateVirtualMFADevice"]),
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
    service("sns", "sns", "SNS", query("2010-03-31")).withholding(&[
        "GetEndpointAttributes",
        "ListEndpoints",
        "Publish",
    ]),
    service("sqs", "sqs", "SQS", json("AmazonSQS", "1.0")).withholding(&["ReceiveMessage", "SendMessage"]),
    service("sts", "sts", "STS", query("2011-06-15")).withholding(&["Assume"]),
];

/// The service that a manifest calls `name`.
pub fn aws_service(name: &str) -> Option<&'static AwsService> {
    SERVICES.iter().find(|service| service.name == name)
}

/// The provider's permissions that an operation takes: those declared, or else on AWS the action's own name.
pub fn permissions(dialect: Dialect, operation: &Operation) -> Vec<String> {
    match aws_service(&operation.service) {
        Some(service) if dialect == Dialect::Aws && operation.permissions.is_empty() => {
            let prefix = if service.name == "cloudwatch" { service.name } else { service.signing_name };
            vec![format!("{prefix}:{}", operation.name)]
        }
        _ => operation.permissions.clone(),
    }
}

pub(crate) fn protocol(dialect: Dialect, service: &str) -> Verdict<Protocol> {
    if dialect != Dialect::Aws {
        return Ok(Protocol::RestJson);
    }
    aws_service(service).map(|service| service.protocol).ok_or_else(|| {
        let known: Vec<_> = SERVICES.iter().map(|service| service.name).collect();
        format!("{} is not one of the AWS services {}", quoted(service), known.join(", "))
    })
}
