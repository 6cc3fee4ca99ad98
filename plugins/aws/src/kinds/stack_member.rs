//! The members of a stack. One that has no kind of its own, such as a database, is an item of this kind: only its
//! stack deletes it, and the plan must still show that it goes.

use crate::rules::kind::{self, STACK_MEMBER};
use khost_judge::Key;
use khost_sdk::json;
use khost_sdk::v0_2::Progress;
use serde::Deserialize;

use super::stack_template::{Fate, Fates};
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
    // Asked only once its stack is gone, which has then deleted it.
    delete: |items| each(items, async |_| Ok(Progress::Gone)),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Member {
    logical_resource_id: String,
    physical_resource_id: String,
    resource_type: String,
    resource_status: String,
}

impl Member {
    fn sort(&self) -> &str {
        self.resource_type.trim_start_matches("AWS::")
    }

    fn kind(&self) -> Option<&'static str> {
        KINDS.iter().find(|(name, _)| *name == self.sort()).map(|&(_, kind)| kind)
    }

    pub fn key(&self, stack: &str) -> Key {
        let physical = &self.physical_resource_id;
        match self.kind() {
            // CloudFormation joins its cluster's name and its own with a bar.
            Some(kind::FARGATE_PROFILE) => Key::new(kind::FARGATE_PROFILE, physical.replace('|', "/")),
            Some(kind) => Key::new(kind, physical),
            None if physical.starts_with("arn:") => Key::new(STACK_MEMBER, physical),
            None => {
                let stack_name = stack.split('/').nth(1).unwrap_or(stack);
                Key::new(STACK_MEMBER, format!("{stack_name}/{}", self.logical_resource_id))
            }
        }
    }

    pub fn fate(&self, fates: &Fates) -> Fate {
        match self.resource_status.as_str() {
            "DELETE_SKIPPED" => Fate::Retained,
            _ => fates.get(&self.logical_resource_id).copied().unwrap_or_default(),
        }
    }

    /// None if it has a kind of its own.
    pub fn resource(&self, stack: &str) -> Option<Resource> {
        let (sort, physical) = (&self.resource_type, &self.physical_resource_id);
        self.kind().is_none().then(|| {
            Resource::new(STACK_MEMBER, &self.key(stack).id)
                .and(|fact| fact.named(physical))
                .labelled(&format!("{sort} {}", physical.rsplit([':', '/']).next().unwrap_or(physical)))
                .select("stack", [stack])
                .raw(json!({"ResourceType": sort, "PhysicalResourceId": physical}))
        })
    }
}

/// What a stack has not yet deleted.
pub async fn of_stack(stack: &str) -> AwsResult<Vec<Member>> {
    let exists = |member: &Member| {
        let is_made = member.resource_status != "DELETE_COMPLETE" && !member.physical_resource_id.is_empty();
        is_made && !SETTINGS.contains(&member.sort())
    };
    let call = CLOUDFORMATION.call("ListStackResources").with("StackName", stack);
    call.xml_list(Paging::by("NextToken", "StackResourceSummaries"), &|member| Some(member).filter(exists)).await
}

async fn look(stacks: &[&str]) -> Found {
    let remaining = async |stack: &&str| {
        // moto makes a deleted stack's members again when they are listed.
        let members = if is_deleted(stack).await? { Vec::new() } else { of_stack(stack).await? };
        Ok(Vec::from_iter(members.iter().filter_map(|member| member.resource(stack))))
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
