//! AWS. For these services the guard knows which operations hand out secrets. The user answers for any other.

use super::shape::Profile;
use crate::service::{Buckets, Names, Protocol, Removal, Service, Xml};
use crate::{subject, words};

pub fn profile() -> Profile {
    Profile {
        provider: "aws",
        services: [plain_services(), data_services(), vec![autoscaling(), ec2(), iam(), route53(), s3()]].concat(),
        strict: true,
        arns: true,
        seen_headers: &["x-amz-bucket-region", "x-amzn-errortype", "x-amzn-query-error"],
        link_headers: &[],
        accounts_in: Some(accounts_in),
        ..Profile::plain()
    }
}

/// A resource's policy can let another account in, which then names it by an ARN, a queue's URL or its owner's id.
fn accounts_in(field: &str, value: &str) -> Vec<String> {
    let says = |nouns: Names| words::split(field).iter().any(|word| nouns.contains(&word.as_str()));
    let mut named = Vec::new();
    if value.trim_start().to_lowercase().starts_with("arn:") {
        named.extend(value.split(':').nth(4).map(String::from));
    } else if says(&["url"]) {
        named.extend(subject::segments(value).into_iter().rev().skip(1));
    } else if says(&["account", "owner", "registry"]) {
        named.push(value.trim().into());
    }
    named.retain(|id| id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_digit()));
    named
}

fn service(name: &str, signing_name: &str, sdk_id: &str, protocol: Protocol) -> Service {
    Service { sdk_id: sdk_id.into(), ..Service::new(name, signing_name, protocol) }
}

fn query(version: &str) -> Protocol {
    Protocol::Query { version: version.into() }
}

fn json(target: &str, version: &str) -> Protocol {
    Protocol::Json { target: target.into(), version: version.into() }
}

impl Service {
    fn permitted_as(self, prefix: &str) -> Self {
        Self { permission_prefix: prefix.into(), ..self }
    }

    fn withholding(self, withheld: Names) -> Self {
        Self { withheld, ..self }
    }

    fn only(self, harmless: Names) -> Self {
        Self { harmless, closed: true, ..self }
    }

    fn never(self, unbounded: Names) -> Self {
        Self { unbounded, ..self }
    }

    fn removing(self, removals: impl Into<Vec<Removal>>) -> Self {
        Self { removals: removals.into(), ..self }
    }
}

fn plain_services() -> Vec<Service> {
    let stack = Removal::of("DeleteStack", "StackName").with(&["RetainResources"]);
    let tagging = json("ResourceGroupsTaggingAPI_20170126", "1.1");
    let tagging = service("tagging", "tagging", "Resource Groups Tagging API", tagging);
    let target = &["Targets.member.*.AvailabilityZone", "Targets.member.*.Port"];
    vec![
        service("acm", "acm", "ACM", json("CertificateManager", "1.1")).withholding(&["ExportCertificate"]),
        service("cloudformation", "cloudformation", "CloudFormation", query("2010-05-15"))
            // It reaches into other accounts, which it can name by their unit in the organisation.
            .never(&["DeleteStackInstances"])
            .removing([stack]),
        service("cloudwatch", "monitoring", "CloudWatch", query("2010-08-01")).permitted_as("cloudwatch"),
        service("ecs", "ecs", "ECS", json("AmazonEC2ContainerServiceV20141113", "1.1"))
            .withholding(&["ExecuteCommand"])
            .removing([
                Removal::of("DeleteService", "service").within(&["cluster"]),
                Removal::of("DeregisterContainerInstance", "containerInstance").within(&["cluster"]),
            ]),
        service("efs", "elasticfilesystem", "EFS", Protocol::RestJson)
            .withholding(&["mount-sessions"])
            .removing([Removal::of("DELETE /resource-tags/{id}", "{id}").with(&["tagKeys"])]),
        service("eks", "eks", "EKS", Protocol::RestJson)
            .withholding(&["cluster-registrations"])
            .removing([Removal::of("DELETE /tags/{arn}", "{arn}").with(&["tagKeys"])]),
        service("elasticache", "elasticache", "ElastiCache", query("2015-02-02")),
        service("elb", "elasticloadbalancing", "Elastic Load Balancing", query("2012-06-01")).removing([
            Removal::of("DeregisterInstancesFromLoadBalancer", "Instances.member.*.InstanceId")
                .within(&["LoadBalancerName"]),
            Removal::of("RemoveTags", "LoadBalancerNames.member.*").with(&["Tags"]),
        ]),
        service("elbv2", "elasticloadbalancing", "Elastic Load Balancing v2", query("2015-12-01"))
            .withholding(&["GetTrustStore"])
            .removing([
                Removal::of("DeregisterTargets", "Targets.member.*.Id").within(&["TargetGroupArn"]).with(target),
                Removal::of("RemoveTags", "ResourceArns.member.*").with(&["TagKeys"]),
            ]),
        service("events", "events", "EventBridge", json("AWSEvents", "1.1"))
            .withholding(&["PutEvents", "PutPartnerEvents"])
            .never(&["RemovePermission"])
            .removing([
                Removal::of("DeleteRule", "Name").within(&["EventBusName"]),
                Removal::of("RemoveTargets", "Rule").within(&["EventBusName"]).with(&["Ids"]),
            ]),
        service("sts", "sts", "STS", query("2011-06-15")).withholding(&["Assume"]),
        tagging.permitted_as("tag").only(&["GetResources", "GetTagKeys", "GetTagValues"]),
    ]
}

/// Those that store users' data or secrets.
fn data_services() -> Vec<Service> {
    let items = &[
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
    ];
    let ecr = service("ecr", "ecr", "ECR", json("AmazonEC2ContainerRegistry_V20150921", "1.1"));
    let keys = &["Decrypt", "Generate", "GetParametersForImport", "ReEncrypt", "Sign"];
    let events =
        &["FilterLogEvents", "GetLogEvents", "GetLogObject", "GetLogRecord", "GetQueryResults", "StartLiveTail"];
    let messages = &["GetEndpointAttributes", "ListEndpoints", "Publish"];
    let parameters = &["DeleteParameter", "DeleteParameters", "DescribeParameters", "ListTagsForResource"];
    vec![
        service("dynamodb", "dynamodb", "DynamoDB", json("DynamoDB_20120810", "1.0")).withholding(items),
        Service { host_prefix: "api.ecr".into(), ..ecr }
            .withholding(&["BatchGetImage", "GetDownloadUrlForLayer"])
            .never(&["DeleteRegistryPolicy", "DeleteSigningConfiguration"]),
        service("kms", "kms", "KMS", json("TrentService", "1.1")).withholding(keys),
        service("logs", "logs", "CloudWatch Logs", json("Logs_20140328", "1.1"))
            .withholding(events)
            .removing([Removal::of("DeleteLogStream", "logStreamName").within(&["logGroupName"])]),
        service("rds", "rds", "RDS", query("2014-10-31")).withholding(&["Download"]).removing([
            Removal::of("DeleteDBCluster", "DBClusterIdentifier").with(&["FinalDBSnapshotIdentifier"]),
            Removal::of("DeleteDBInstance", "DBInstanceIdentifier").with(&["FinalDBSnapshotIdentifier"]),
        ]),
        service("secretsmanager", "secretsmanager", "Secrets Manager", json("secretsmanager", "1.1"))
            .only(&[
                "DeleteSecret",
                "DescribeSecret",
                "ListSecretVersionIds",
                "ListSecrets",
                "RemoveRegionsFromReplication",
            ])
            .removing([Removal::of("RemoveRegionsFromReplication", "SecretId").with(&["RemoveReplicaRegions"])]),
        service("sns", "sns", "SNS", query("2010-03-31")).withholding(messages),
        service("sqs", "sqs", "SQS", json("AmazonSQS", "1.0")).withholding(&["ReceiveMessage", "SendMessage"]),
        service("ssm", "ssm", "SSM", json("AmazonSSM", "1.1")).only(parameters),
    ]
}

fn autoscaling() -> Service {
    const GROUP: &str = "AutoScalingGroupName";
    let tag = &["Tags.member.*.Key", "Tags.member.*.ResourceType", "Tags.member.*.Value"];
    service("autoscaling", "autoscaling", "Auto Scaling", query("2011-01-01")).removing([
        Removal::of("DeleteLifecycleHook", GROUP).with(&["LifecycleHookName"]),
        Removal::of("DeleteScheduledAction", GROUP).with(&["ScheduledActionName"]),
        Removal::of("DeleteTags", "Tags.member.*.ResourceId").with(tag),
        Removal::of("DetachInstances", "InstanceIds.member.*").within(&[GROUP]),
        Removal::of("DetachLoadBalancerTargetGroups", "TargetGroupARNs.member.*").within(&[GROUP]),
        Removal::of("DetachLoadBalancers", "LoadBalancerNames.member.*").within(&[GROUP]),
    ])
}

fn ec2() -> Service {
    let destinations = &["DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId"];
    service("ec2", "ec2", "EC2", query("2016-11-15"))
        .withholding(&[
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
        ])
        .never(&["DeleteSpotDatafeedSubscription", "DeregisterInstanceEventNotificationAttributes"])
        // A group, a template and an address also go by a name, by which the plan would not know one that stays.
        .removing([
            Removal::of("DeleteLaunchTemplate", "LaunchTemplateId"),
            Removal::of("DeleteLaunchTemplateVersions", "LaunchTemplateId").with(&["LaunchTemplateVersion"]),
            Removal::of("DeleteRoute", "RouteTableId").with(destinations),
            Removal::of("DeleteSecurityGroup", "GroupId"),
            Removal::of("DeleteTags", "ResourceId.*").with(&["Tag"]),
            Removal::of("DetachInternetGateway", "InternetGatewayId").within(&["VpcId"]),
            Removal::of("DetachVolume", "VolumeId").within(&["InstanceId"]).with(&["Device"]),
            Removal::of("DetachVpnGateway", "VpnGatewayId").within(&["VpcId"]),
            Removal::of("ReleaseAddress", "AllocationId").with(&["NetworkBorderGroup"]),
            Removal::of("RevokeSecurityGroupEgress", "SecurityGroupRuleId.*").within(&["GroupId"]),
            Removal::of("RevokeSecurityGroupEgress", "GroupId").with(&["IpPermissions"]),
            Removal::of("RevokeSecurityGroupIngress", "SecurityGroupRuleId.*").within(&["GroupId"]),
            Removal::of("RevokeSecurityGroupIngress", "GroupId").with(&["IpPermissions"]),
        ])
}

fn iam() -> Service {
    let iam = service("iam", "iam", "IAM", query("2010-05-08"));
    Service { global: true, harmless: &["ListServiceSpecificCredentials"], ..iam }
        .withholding(&["CreateAccessKey", "CreateVirtualMFADevice"])
        .removing([
            Removal::of("DeactivateMFADevice", "UserName").with(&["SerialNumber"]),
            Removal::of("DeleteAccessKey", "UserName").with(&["AccessKeyId"]),
            Removal::of("DeleteGroupPolicy", "GroupName").with(&["PolicyName"]),
            // With no user, it is the caller's.
            Removal::of("DeleteLoginProfile", "UserName"),
            Removal::of("DeletePolicyVersion", "PolicyArn").with(&["VersionId"]),
            Removal::of("DeleteRolePolicy", "RoleName").with(&["PolicyName"]),
            Removal::of("DeleteSSHPublicKey", "UserName").with(&["SSHPublicKeyId"]),
            Removal::of("DeleteServiceSpecificCredential", "UserName").with(&["ServiceSpecificCredentialId"]),
            Removal::of("DeleteSigningCertificate", "UserName").with(&["CertificateId"]),
            Removal::of("DeleteUserPolicy", "UserName").with(&["PolicyName"]),
            Removal::of("DetachGroupPolicy", "GroupName").with(&["PolicyArn"]),
            Removal::of("DetachRolePolicy", "RoleName").with(&["PolicyArn"]),
            Removal::of("DetachUserPolicy", "UserName").with(&["PolicyArn"]),
            Removal::of("RemoveRoleFromInstanceProfile", "InstanceProfileName").with(&["RoleName"]),
            Removal::of("RemoveRoleFromInstanceProfile", "RoleName").within(&["InstanceProfileName"]),
            Removal::of("RemoveUserFromGroup", "UserName").with(&["GroupName"]),
        ])
}

fn route53() -> Service {
    const ACTION: &str = "ChangeBatch.Changes.*.Action";
    Service {
        global: true,
        reads: &["POST /2013-04-01/tags/{type}"],
        removals: vec![Removal {
            operation: "POST /2013-04-01/hostedzone/{zone}/rrset",
            subject: "ChangeBatch.Changes.*.ResourceRecordSet.Name",
            qualifiers: &[
                "ChangeBatch.Changes.*.ResourceRecordSet.Type",
                "ChangeBatch.Changes.*.ResourceRecordSet.SetIdentifier",
            ],
            parents: &["{zone}"],
            parts: &[ACTION, "ChangeBatch.Changes.*.ResourceRecordSet", "ChangeBatch.Comment"],
            demands: Some((ACTION, "DELETE")),
            forbids: &[],
        }],
        xml: Xml {
            namespace: Some("https://route53.amazonaws.com/doc/2013-04-01/"),
            lists: &[("CidrList", "Cidr"), ("ResetElements", "ResettableElementName")],
            inline: &[],
        },
        ..service("route53", "route53", "Route 53", Protocol::RestXml)
    }
}

/// A plugin may list, empty and delete buckets, and read no object.
fn s3() -> Service {
    let parameters = &[
        "bucket-region",
        "continuation-token",
        "delimiter",
        "encoding-type",
        "key-marker",
        "max-buckets",
        "max-keys",
        "max-uploads",
        "prefix",
        "start-after",
        "upload-id-marker",
        "version-id-marker",
        "versionId",
    ];
    // Access points and directory buckets.
    let aliases = &["-s3alias", "--ol-s3", "--x-s3", "--table-s3", ".mrap"];
    let namespace = Some("http://s3.amazonaws.com/doc/2006-03-01/");
    Service {
        xml: Xml { namespace, lists: &[], inline: &[("Delete", "Object")] },
        buckets: Some(Buckets { parameters, aliases }),
        ..service("s3", "s3", "S3", Protocol::RestXml)
    }
    .only(&[
        "GET /",
        "HEAD /{bucket}",
        "GET /{bucket}?list-type",
        "GET /{bucket}?location",
        "GET /{bucket}?object-lock",
        "GET /{bucket}?tagging",
        "GET /{bucket}?uploads",
        "GET /{bucket}?versioning",
        "GET /{bucket}?versions",
        "POST /{bucket}?delete",
        "DELETE /{bucket}",
        "DELETE /{bucket}/{key}",
    ])
    .removing([
        Removal::of("POST /{bucket}?delete", "{bucket}").with(&["Object"]),
        Removal::of("DELETE /{bucket}", "{bucket}"),
        // For a key with control characters, which XML cannot hold.
        Removal::of("DELETE /{bucket}/{key}", "{bucket}").with(&["{key}", "versionId"]),
    ])
}
