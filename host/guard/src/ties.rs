//! The writes that name more than their subject. Without a row here, every id in a write counts as a subject.

use crate::route::Route;
use crate::{Dialect, Operation};

/// What the other fields of a write mean once `subject` is bound. A name stands for all that is nested in it.
pub struct Tie {
    service: &'static str,
    /// An action, or the word that ends a path.
    operation: &'static str,
    pub subject: &'static str,
    /// Fields that say where the subject is. `{}` is the path's last parameter, here and as `subject`.
    pub parents: &'static [&'static str],
    /// Fields that can only name or describe a part of the subject.
    pub parts: &'static [&'static str],
}

pub const LAST_PARAMETER: &str = "{}";
pub const ROUTE53_RECORD: &str = "ChangeBatch.Changes.*.ResourceRecordSet";

type Names = &'static [&'static str];

const fn within(service: &'static str, operation: &'static str, subject: &'static str, parents: Names) -> Tie {
    Tie { service, operation, subject, parents, parts: &[] }
}

const fn parts(service: &'static str, operation: &'static str, subject: &'static str, parts: Names) -> Tie {
    Tie { service, operation, subject, parents: &[], parts }
}

/// Where either end of a link may be the subject, the usual one comes first.
static AWS: &[Tie] = &[
    parts("autoscaling", "DeleteLifecycleHook", "AutoScalingGroupName", &["LifecycleHookName"]),
    parts("autoscaling", "DeleteScheduledAction", "AutoScalingGroupName", &["ScheduledActionName"]),
    within("autoscaling", "DetachInstances", "InstanceIds", &["AutoScalingGroupName"]),
    within("autoscaling", "DetachLoadBalancerTargetGroups", "TargetGroupARNs", &["AutoScalingGroupName"]),
    within("autoscaling", "DetachLoadBalancers", "LoadBalancerNames", &["AutoScalingGroupName"]),
    parts("cloudformation", "DeleteStack", "StackName", &["RetainResources"]),
    parts("ec2", "DeleteLaunchTemplateVersions", "LaunchTemplateId", &["LaunchTemplateVersion"]),
    parts(
        "ec2",
        "DeleteRoute",
        "RouteTableId",
        &["DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId"],
    ),
    parts("ec2", "DeleteTags", "ResourceId", &["Tag"]),
    within("ec2", "DetachInternetGateway", "InternetGatewayId", &["VpcId"]),
    within("ec2", "DetachVolume", "VolumeId", &["InstanceId"]),
    within("ec2", "DetachVpnGateway", "VpnGatewayId", &["VpcId"]),
    within("ec2", "RevokeSecurityGroupEgress", "SecurityGroupRuleId", &["GroupId"]),
    parts("ec2", "RevokeSecurityGroupEgress", "GroupId", &["IpPermissions"]),
    within("ec2", "RevokeSecurityGroupIngress", "SecurityGroupRuleId", &["GroupId"]),
    parts("ec2", "RevokeSecurityGroupIngress", "GroupId", &["IpPermissions"]),
    within("ecs", "DeleteService", "service", &["cluster"]),
    within("ecs", "DeregisterContainerInstance", "containerInstance", &["cluster"]),
    within("elb", "DeregisterInstancesFromLoadBalancer", "Instances", &["LoadBalancerName"]),
    parts("elb", "RemoveTags", "LoadBalancerNames", &["Tags"]),
    within("elbv2", "DeregisterTargets", "Targets", &["TargetGroupArn"]),
    parts("elbv2", "RemoveTags", "ResourceArns", &["TagKeys"]),
    within("events", "DeleteRule", "Name", &["EventBusName"]),
    Tie { parts: &["Ids"], ..within("events", "RemoveTargets", "Rule", &["EventBusName"]) },
    parts("iam", "DeactivateMFADevice", "UserName", &["SerialNumber"]),
    parts("iam", "DeleteAccessKey", "UserName", &["AccessKeyId"]),
    parts("iam", "DeleteGroupPolicy", "GroupName", &["PolicyName"]),
    parts("iam", "DeletePolicyVersion", "PolicyArn", &["VersionId"]),
    parts("iam", "DeleteRolePolicy", "RoleName", &["PolicyName"]),
    parts("iam", "DeleteSSHPublicKey", "UserName", &["SSHPublicKeyId"]),
    parts("iam", "DeleteServiceSpecificCredential", "UserName", &["ServiceSpecificCredentialId"]),
    parts("iam", "DeleteSigningCertificate", "UserName", &["CertificateId"]),
    parts("iam", "DeleteUserPolicy", "UserName", &["PolicyName"]),
    parts("iam", "DetachGroupPolicy", "GroupName", &["PolicyArn"]),
    within("iam", "DetachGroupPolicy", "PolicyArn", &["GroupName"]),
    parts("iam", "DetachRolePolicy", "RoleName", &["PolicyArn"]),
    within("iam", "DetachRolePolicy", "PolicyArn", &["RoleName"]),
    parts("iam", "DetachUserPolicy", "UserName", &["PolicyArn"]),
    within("iam", "DetachUserPolicy", "PolicyArn", &["UserName"]),
    parts("iam", "RemoveRoleFromInstanceProfile", "InstanceProfileName", &["RoleName"]),
    within("iam", "RemoveRoleFromInstanceProfile", "RoleName", &["InstanceProfileName"]),
    parts("iam", "RemoveUserFromGroup", "UserName", &["GroupName"]),
    within("logs", "DeleteLogStream", "logStreamName", &["logGroupName"]),
    parts("rds", "DeleteDBCluster", "DBClusterIdentifier", &["FinalDBSnapshotIdentifier"]),
    parts("rds", "DeleteDBInstance", "DBInstanceIdentifier", &["FinalDBSnapshotIdentifier"]),
    within("route53", "rrset", "ChangeBatch.Changes.*.ResourceRecordSet.Name", &[LAST_PARAMETER]),
    parts("s3", "delete", LAST_PARAMETER, &["Object"]),
    parts("secretsmanager", "RemoveRegionsFromReplication", "SecretId", &["RemoveReplicaRegions"]),
];

static GOOGLE: &[Tie] = &[
    within("compute", "deleteInstances", "instances", &[LAST_PARAMETER]),
    within("compute", "detachNetworkEndpoints", "networkEndpoints", &[LAST_PARAMETER]),
    within("compute", "removeInstance", "instances", &[LAST_PARAMETER]),
    within("compute", "removeInstances", "instances", &[LAST_PARAMETER]),
    within("dns", "changes", "deletions.*.name", &[LAST_PARAMETER]),
];

pub fn of<'a>(
    dialect: Dialect,
    operation: &'a Operation,
    route: Option<&Route<'a>>,
) -> impl Iterator<Item = &'static Tie> + use<'a> {
    let table = match dialect {
        Dialect::Aws => AWS,
        Dialect::Google => GOOGLE,
        Dialect::Rest => &[],
    };
    let name = route.map_or(Some(operation.name.as_str()), Route::ending);
    table.iter().filter(move |tie| tie.service == operation.service && Some(tie.operation) == name)
}
