//! What a cloud says to a write whose subject is gone. A recording holds only the first deletion's success, so
//! `khost plugin check` answers the second from here. Nothing in a real run depends on it.

use khost_guard::{Approved, Dialect, Field};
use serde_json::json;

use crate::gateway::Response;

/// The form of an AWS error, with its HTTP status.
#[derive(Clone, Copy)]
enum Form {
    Ec2,
    Query(u16),
    Json(u16),
    S3,
    /// The call succeeds again, so its recorded answer holds.
    Success,
}

use Form::*;

/// The service, the operation, and the answer's form and code. The first row that fits counts. An operation that ends
/// in `*` is a prefix, and `{}` in a code stands for the rest of the operation's name.
const AWS: &[(&str, &str, Form, &str)] = &[
    ("acm", "*", Json(400), "ResourceNotFoundException"),
    ("autoscaling", "*", Query(400), "ValidationError"),
    ("cloudformation", "DeleteStack", Success, ""),
    ("cloudformation", "*", Query(400), "ValidationError"),
    ("cloudwatch", "*", Query(404), "ResourceNotFound"),
    ("dynamodb", "*", Json(400), "ResourceNotFoundException"),
    ("ec2", "DeleteDhcpOptions", Ec2, "InvalidDhcpOptionID.NotFound"),
    ("ec2", "DeleteEgressOnlyInternetGateway", Ec2, "InvalidGatewayID.NotFound"),
    ("ec2", "DeleteFlowLogs", Ec2, "InvalidFlowLogId.NotFound"),
    ("ec2", "DeleteKeyPair", Success, ""),
    ("ec2", "DeleteLaunchTemplate", Ec2, "InvalidLaunchTemplateId.NotFound"),
    ("ec2", "DeleteNatGateway", Ec2, "NatGatewayNotFound"),
    ("ec2", "DeletePlacementGroup", Ec2, "InvalidPlacementGroup.Unknown"),
    ("ec2", "DeleteRoute", Ec2, "InvalidRoute.NotFound"),
    ("ec2", "DeleteSecurityGroup", Ec2, "InvalidGroup.NotFound"),
    ("ec2", "DeleteSnapshot", Ec2, "InvalidSnapshot.NotFound"),
    ("ec2", "DeleteTags", Success, ""),
    ("ec2", "DeleteVolume", Ec2, "InvalidVolume.NotFound"),
    ("ec2", "DeleteVpcEndpoints", Ec2, "InvalidVpcEndpointId.NotFound"),
    ("ec2", "Delete*", Ec2, "Invalid{}ID.NotFound"),
    ("ec2", "DeregisterImage", Ec2, "InvalidAMIID.NotFound"),
    ("ec2", "DetachInternetGateway", Ec2, "InvalidInternetGatewayID.NotFound"),
    ("ec2", "DetachNetworkInterface", Ec2, "InvalidAttachmentID.NotFound"),
    ("ec2", "DetachVolume", Ec2, "InvalidVolume.NotFound"),
    ("ec2", "Disassociate*", Ec2, "InvalidAssociationID.NotFound"),
    ("ec2", "ReleaseAddress", Ec2, "InvalidAllocationID.NotFound"),
    ("ec2", "RevokeSecurityGroup*", Ec2, "InvalidPermission.NotFound"),
    ("ec2", "TerminateInstances", Ec2, "InvalidInstanceID.NotFound"),
    ("ecr", "DeleteRepository", Json(400), "RepositoryNotFoundException"),
    ("ecs", "Delete*", Json(400), "{}NotFoundException"),
    ("efs", "DELETE /2015-02-01/access-points/*", Json(404), "AccessPointNotFound"),
    ("efs", "DELETE /2015-02-01/file-systems/*", Json(404), "FileSystemNotFound"),
    ("efs", "DELETE /2015-02-01/mount-targets/*", Json(404), "MountTargetNotFound"),
    ("eks", "*", Json(404), "ResourceNotFoundException"),
    ("elasticache", "DeleteCacheCluster", Query(404), "CacheClusterNotFound"),
    ("elasticache", "DeleteReplicationGroup", Query(404), "ReplicationGroupNotFoundFault"),
    ("elb", "DeleteLoadBalancer", Success, ""),
    ("elbv2", "DeleteLoadBalancer", Success, ""),
    ("elbv2", "DeleteTargetGroup", Success, ""),
    ("elbv2", "Delete*", Query(400), "{}NotFound"),
    ("events", "DeleteRule", Success, ""),
    ("events", "*", Json(400), "ResourceNotFoundException"),
    ("iam", "*", Query(404), "NoSuchEntity"),
    ("kms", "*", Json(400), "NotFoundException"),
    ("logs", "*", Json(400), "ResourceNotFoundException"),
    ("rds", "DeleteDBInstance", Query(404), "DBInstanceNotFound"),
    ("rds", "DeleteDBSnapshot", Query(404), "DBSnapshotNotFound"),
    ("rds", "DeleteDBCluster", Query(404), "DBClusterNotFoundFault"),
    ("rds", "DeleteDBSubnetGroup", Query(404), "DBSubnetGroupNotFoundFault"),
    ("route53", "DELETE /2013-04-01/hostedzone/*", Query(404), "NoSuchHostedZone"),
    ("route53", "POST /2013-04-01/hostedzone/*", Query(400), "InvalidChangeBatch"),
    ("s3", "*", S3, "NoSuchBucket"),
    ("secretsmanager", "*", Json(400), "ResourceNotFoundException"),
    ("sns", "DeleteTopic", Success, ""),
    ("sqs", "*", Json(400), "QueueDoesNotExist"),
    ("ssm", "DeleteParameter", Json(400), "ParameterNotFound"),
];

/// Some services have one code for every mistake, and tell this one by these words.
const MESSAGE: &str = "The resource was not found: it does not exist";

/// What a repeated write gets.
pub enum Absence {
    Error(Response),
    /// The same success as the first time.
    Success,
    /// Nobody has told khost.
    Unknown,
}

pub fn of(dialect: Dialect, write: &Approved) -> Absence {
    match dialect {
        Dialect::Aws => aws(&write.request.service, &write.operation),
        Dialect::Google => {
            let errors = [json!({"domain": "global", "reason": "notFound", "message": MESSAGE})];
            let body = json!({"error": {"code": 404, "status": "NOT_FOUND", "message": MESSAGE, "errors": errors}});
            Absence::Error(response(404, "application/json", body.to_string()))
        }
        Dialect::Rest => Absence::Error(response(404, "application/json", "{}".into())),
    }
}

fn aws(service: &str, operation: &str) -> Absence {
    let rest_of = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => operation.strip_prefix(prefix),
        None => (pattern == operation).then_some(""),
    };
    let mut rows = AWS.iter().filter(|(of, ..)| *of == service);
    let row = rows.find_map(|&(_, pattern, form, code)| Some((form, code.replace("{}", rest_of(pattern)?))));
    let Some((form, code)) = row else { return Absence::Unknown };
    let error = format!("<Error><Code>{code}</Code><Message>{MESSAGE}</Message></Error>");
    Absence::Error(match form {
        Success => return Absence::Success,
        Ec2 => response(400, "text/xml", format!("<Response><Errors>{error}</Errors></Response>")),
        Query(status) => response(status, "text/xml", format!("<ErrorResponse>{error}</ErrorResponse>")),
        S3 => response(404, "application/xml", error),
        Json(status) => {
            let body = json!({"__type": code, "message": MESSAGE});
            let mut response = response(status, "application/json", body.to_string());
            response.headers.push(Field { name: "x-amzn-errortype".into(), value: code });
            response
        }
    })
}

fn response(status: u16, content_type: &str, body: String) -> Response {
    let headers = vec![Field { name: "content-type".into(), value: content_type.into() }];
    Response { status, headers, body: body.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_aws_operation_gets_its_own_code() {
        let said = |service, operation| match aws(service, operation) {
            Absence::Error(response) => String::from_utf8_lossy(&response.body).into_owned(),
            Absence::Success => "success".into(),
            Absence::Unknown => "unknown".into(),
        };
        for (service, operation, expected) in [
            ("ec2", "DeleteVolume", "<Code>InvalidVolume.NotFound</Code>"),
            ("ec2", "DeleteRoute", "<Code>InvalidRoute.NotFound</Code>"),
            ("ec2", "DeleteRouteTable", "<Code>InvalidRouteTableID.NotFound</Code>"),
            ("eks", "DELETE /clusters/{name}", "\"ResourceNotFoundException\""),
            ("elbv2", "DeleteLoadBalancer", "success"),
            ("athena", "DeleteWorkGroup", "unknown"),
        ] {
            assert!(said(service, operation).contains(expected), "{service} {operation}");
        }
    }
}
