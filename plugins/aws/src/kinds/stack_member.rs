//! The members of a stack. One that has no kind of its own, such as a database, is an item of this kind: only its
//! stack deletes it, and the plan must still show that it goes.

use khost_ownership::Key;
use khost_ownership::aws::kind::{self, STACK_MEMBER};
use khost_sdk::json;
use khost_sdk::v0_2::Progress;
use serde::Deserialize;

use crate::api::{AwsResult, CLOUDFORMATION, Paging, each_found};
use crate::kind::{BASE, Found, Kind};
use crate::resource::Resource;
use crate::writing::each;

/// The types whose physical id is an item's id, or for an elastic IP its address.
const KINDS: [(&str, &str); 43] = [
    ("AutoScaling::AutoScalingGroup", kind::SCALING_GROUP),
    ("AutoScaling::LaunchConfiguration", kind::LAUNCH_CONFIG),
    ("CloudFormation::Stack", kind::STACK),
    ("EC2::DHCPOptions", kind::DHCP_OPTIONS),
    ("EC2::EIP", kind::ELASTIC_IP),
    ("EC2::EgressOnlyInternetGateway", kind::EGRESS_GATEWAY),
    ("EC2::FlowLog", kind::FLOW_LOG),
    ("EC2::Instance", kind::INSTANCE),
    ("EC2::InternetGateway", kind::INTERNET_GATEWAY),
    ("EC2::KeyPair", kind::KEY_PAIR),
    ("EC2::LaunchTemplate", kind::LAUNCH_CONFIG),
    ("EC2::NatGateway", kind::NAT_GATEWAY),
    ("EC2::NetworkAcl", kind::NETWORK_ACL),
    ("EC2::NetworkInterface", kind::INTERFACE),
    ("EC2::RouteTable", kind::ROUTE_TABLE),
    ("EC2::SecurityGroup", kind::SECURITY_GROUP),
    ("EC2::SecurityGroupEgress", kind::GROUP_RULE),
    ("EC2::SecurityGroupIngress", kind::GROUP_RULE),
    ("EC2::Subnet", kind::SUBNET),
    ("EC2::TransitGatewayAttachment", kind::TRANSIT_ATTACHMENT),
    ("EC2::TransitGatewayVpcAttachment", kind::TRANSIT_ATTACHMENT),
    ("EC2::VPC", kind::VPC),
    ("EC2::VPCEndpoint", kind::ENDPOINT),
    ("EC2::VPCPeeringConnection", kind::PEERING),
    ("EC2::VPNGateway", kind::VPN_GATEWAY),
    ("EC2::Volume", kind::VOLUME),
    ("EFS::AccessPoint", kind::ACCESS_POINT),
    ("EFS::FileSystem", kind::FILE_SYSTEM),
    ("EFS::MountTarget", kind::MOUNT_TARGET),
    ("EKS::Cluster", kind::EKS_CLUSTER),
    ("EKS::FargateProfile", kind::FARGATE_PROFILE),
    ("EKS::Nodegroup", kind::NODE_GROUP),
    ("ElasticLoadBalancing::LoadBalancer", kind::BALANCER),
    ("ElasticLoadBalancingV2::LoadBalancer", kind::BALANCER),
    ("ElasticLoadBalancingV2::TargetGroup", kind::TARGET_GROUP),
    ("Events::Rule", kind::EVENT_RULE),
    ("IAM::InstanceProfile", kind::PROFILE),
    ("IAM::OIDCProvider", kind::OIDC_PROVIDER),
    ("IAM::Role", kind::ROLE),
    ("IAM::User", kind::USER),
    ("Logs::LogGroup", kind::LOG_GROUP),
    ("S3::Bucket", kind::BUCKET),
    ("SQS::Queue", kind::QUEUE),
];
/// The types that are only a setting of another member.
const SETTINGS: [&str; 14] = [
    "AutoScaling::LifecycleHook",
    "EC2::NetworkAclEntry",
    "EC2::Route",
    "EC2::SubnetCidrBlock",
    "EC2::SubnetNetworkAclAssociation",
    "EC2::SubnetRouteTableAssociation",
    "EC2::VPCCidrBlock",
    "EC2::VPCDHCPOptionsAssociation",
    "EC2::VPCGatewayAttachment",
    "ElasticLoadBalancingV2::Listener",
    "ElasticLoadBalancingV2::ListenerRule",
    "IAM::Policy",
    "IAM::RolePolicy",
    "SQS::QueuePolicy",
];

pub const KIND: Kind = Kind {
    name: STACK_MEMBER,
    reads: || CLOUDFORMATION.operations(&["ListStackResources"]),
    is_listed_whole: true,
    look: |stacks| Box::pin(look(stacks)),
    looked_up_by: Some("stack"),
    // Asked only once its stack is gone, which has then deleted it or let it go.
    delete: |items| each(items, async |_| Ok(Progress::Gone)),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Member {
    logical_resource_id: String,
    physical_resource_id: String,
    resource_type: String,
    resource_status: String,
}

/// What a stack has not yet deleted.
#[derive(Default)]
pub struct Members {
    pub keys: Vec<Key>,
    /// Those of this kind.
    pub kindless: Vec<Resource>,
}

impl Member {
    fn resource(&self, stack: &str) -> Resource {
        let (sort, physical) = (&self.resource_type, &self.physical_resource_id);
        let stack_name = stack.split('/').nth(1).unwrap_or(stack);
        let id =
            if physical.starts_with("arn:") { physical } else { &format!("{stack_name}/{}", self.logical_resource_id) };
        Resource::new(STACK_MEMBER, id)
            .and(|fact| fact.named(physical))
            .labelled(&format!("{sort} {}", physical.rsplit([':', '/']).next().unwrap_or(physical)))
            .select("stack", [stack])
            .raw(json!({"ResourceType": sort, "PhysicalResourceId": physical}))
    }
}

pub async fn of_stack(stack: &str) -> AwsResult<Members> {
    let exists =
        |member: &Member| member.resource_status != "DELETE_COMPLETE" && !member.physical_resource_id.is_empty();
    let call = CLOUDFORMATION.call("ListStackResources").with("StackName", stack);
    let paging = Paging::by("NextToken", "StackResourceSummaries");
    let mut members = Members::default();
    for member in call.xml_list(paging, &|member| Some(member).filter(exists)).await? {
        let sort = member.resource_type.trim_start_matches("AWS::");
        let id = &member.physical_resource_id;
        match KINDS.iter().find(|(name, _)| *name == sort).map(|&(_, kind)| kind) {
            // CloudFormation joins its cluster's name and its own with a bar.
            Some(kind::FARGATE_PROFILE) => members.keys.push(Key::new(kind::FARGATE_PROFILE, id.replace('|', "/"))),
            Some(kind) => members.keys.push(Key::new(kind, id)),
            None if SETTINGS.contains(&sort) || member.resource_status == "DELETE_SKIPPED" => {}
            None => {
                let resource = member.resource(stack);
                members.keys.push(resource.fact.key.clone());
                members.kindless.push(resource);
            }
        }
    }
    Ok(members)
}

async fn look(stacks: &[&str]) -> Found {
    let remaining = async |stack: &&str| {
        // moto makes a deleted stack's members again when they are listed.
        Ok(if is_deleted(stack).await? { Vec::new() } else { of_stack(stack).await?.kindless })
    };
    Ok(each_found(stacks, remaining).await?.into_iter().flatten().collect())
}

async fn is_deleted(stack: &str) -> AwsResult<bool> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Stack {
        stack_status: String,
    }
    let is_complete = |stack: Stack| Some(stack.stack_status == "DELETE_COMPLETE");
    let call = CLOUDFORMATION.call("DescribeStacks").with("StackName", stack);
    Ok(call.xml_list(Paging::by("NextToken", "Stacks"), &is_complete).await?.contains(&true))
}
