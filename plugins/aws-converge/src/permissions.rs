//! What IAM asks of a caller besides an operation's own action.
//!
//! From the "API permissions" pages of Elastic Load Balancing and Auto Scaling. Tagging at creation is authorised
//! as the service's tagging action.

use khost_sdk::Operation;

/// Each operation that needs more than its own action, or whose name does not tell that, with all that it needs.
const NEEDS: &[(&str, &[&str])] = &[
    ("GET /2013-04-01/hostedzone/{zone}", &["route53:GetHostedZone"]),
    ("GET /2013-04-01/hostedzone/{zone}/rrset", &["route53:ListResourceRecordSets"]),
    ("POST /2013-04-01/hostedzone/{zone}/rrset", &["route53:ChangeResourceRecordSets"]),
    ("AllocateAddress", &["ec2:AllocateAddress", "ec2:CreateTags"]),
    ("CreateLaunchTemplate", &["ec2:CreateLaunchTemplate", "ec2:CreateTags"]),
    (
        "CreateLaunchConfiguration",
        &[
            "autoscaling:CreateLaunchConfiguration",
            "ec2:DescribeImages",
            "ec2:DescribeInstanceAttribute",
            "ec2:DescribeInstances",
            "ec2:DescribeKeyPairs",
            "ec2:DescribeSecurityGroups",
            "ec2:DescribeSpotInstanceRequests",
            "ec2:DescribeVpcClassicLink",
            "iam:PassRole",
        ],
    ),
    (
        "CreateLoadBalancer",
        &[
            "elasticloadbalancing:CreateLoadBalancer",
            "elasticloadbalancing:AddTags",
            "ec2:DescribeAccountAttributes",
            "ec2:DescribeAddresses",
            "ec2:DescribeInternetGateways",
            "ec2:DescribeSecurityGroups",
            "ec2:DescribeSubnets",
            "ec2:DescribeVpcs",
            "iam:CreateServiceLinkedRole",
        ],
    ),
    (
        "CreateTargetGroup",
        &[
            "elasticloadbalancing:CreateTargetGroup",
            "elasticloadbalancing:AddTags",
            "ec2:DescribeInternetGateways",
            "ec2:DescribeVpcs",
        ],
    ),
    ("SetIpAddressType", &["elasticloadbalancing:SetIpAddressType", "ec2:DescribeSubnets"]),
    ("SetSubnets", &["elasticloadbalancing:SetSubnets", "ec2:DescribeSubnets"]),
];

/// An operation, with its permissions if they are more than its own action.
pub fn operation(service: &str, name: &str) -> Operation {
    let needs = NEEDS.iter().find(|(operation, _)| *operation == name);
    Operation::new(service, name).needing(needs.map_or(&[], |(_, permissions)| permissions))
}
