//! The members of a stack. One that has no kind of its own, such as a database, is an item of this kind: only its
//! stack deletes it, and the plan must still show that it goes.

use super::prelude::*;
use super::stack_member_tags::{self, LIST_POLICY_TAGS};
use super::stack_template::{Fate, Fates};
use crate::rules::CDK_CLUSTER_TYPE;

/// The types whose physical id is an item's id, or for an elastic IP its address.
pub const KINDS: [(&str, &str); 45] = [
    ("AutoScaling::AutoScalingGroup", SCALING_GROUP),
    ("AutoScaling::LaunchConfiguration", LAUNCH_CONFIG),
    ("CloudFormation::Stack", STACK),
    ("EC2::DHCPOptions", DHCP_OPTIONS),
    ("EC2::EIP", ELASTIC_IP),
    ("EC2::EgressOnlyInternetGateway", EGRESS_GATEWAY),
    ("EC2::FlowLog", FLOW_LOG),
    ("EC2::Instance", INSTANCE),
    ("EC2::InternetGateway", INTERNET_GATEWAY),
    ("EC2::KeyPair", KEY_PAIR),
    ("EC2::LaunchTemplate", LAUNCH_CONFIG),
    ("EC2::NatGateway", NAT_GATEWAY),
    ("EC2::NetworkAcl", NETWORK_ACL),
    ("EC2::NetworkInterface", INTERFACE),
    ("EC2::RouteTable", ROUTE_TABLE),
    ("EC2::SecurityGroup", SECURITY_GROUP),
    ("EC2::SecurityGroupEgress", GROUP_RULE),
    ("EC2::SecurityGroupIngress", GROUP_RULE),
    ("EC2::Subnet", SUBNET),
    ("EC2::TransitGatewayAttachment", TRANSIT_ATTACHMENT),
    ("EC2::TransitGatewayVpcAttachment", TRANSIT_ATTACHMENT),
    ("EC2::VPC", VPC),
    ("EC2::VPCEndpoint", ENDPOINT),
    ("EC2::VPCPeeringConnection", PEERING),
    ("EC2::VPNGateway", VPN_GATEWAY),
    ("EC2::Volume", VOLUME),
    ("EFS::AccessPoint", ACCESS_POINT),
    ("EFS::FileSystem", FILE_SYSTEM),
    ("EFS::MountTarget", MOUNT_TARGET),
    ("EKS::Capability", CAPABILITY),
    ("EKS::Cluster", EKS_CLUSTER),
    ("EKS::FargateProfile", FARGATE_PROFILE),
    ("EKS::Nodegroup", NODE_GROUP),
    ("ElasticLoadBalancing::LoadBalancer", BALANCER),
    ("ElasticLoadBalancingV2::LoadBalancer", BALANCER),
    ("ElasticLoadBalancingV2::TargetGroup", TARGET_GROUP),
    ("Events::Rule", EVENT_RULE),
    ("IAM::InstanceProfile", PROFILE),
    ("IAM::OIDCProvider", OIDC_PROVIDER),
    ("IAM::Role", ROLE),
    ("IAM::User", USER),
    ("Logs::LogGroup", LOG_GROUP),
    ("Route53::HostedZone", ZONE),
    ("S3::Bucket", BUCKET),
    ("SQS::Queue", QUEUE),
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
    reads: || vec![CLOUDFORMATION.operation("ListStackResources"), IAM.operation(LIST_POLICY_TAGS)],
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
    /// Only `DescribeStackResources` gives it.
    pub stack_id: String,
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
            Some(FARGATE_PROFILE) => Key::new(FARGATE_PROFILE, physical.replace('|', "/")),
            // The ARN ends in `capability/CLUSTER/TYPE/NAME/ID`.
            Some(CAPABILITY) => match physical.split('/').collect::<Vec<_>>()[..] {
                [_, cluster, _, name, _] => Key::new(CAPABILITY, format!("{cluster}/{name}")),
                _ => Key::new(CAPABILITY, physical.replace('|', "/")),
            },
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

    /// If it is CDK's entry for a cluster, deleted or not, the fact that `root` lists that cluster.
    pub fn listing(&self, root: &str) -> Option<Resource> {
        let cluster = given(&self.physical_resource_id).filter(|_| self.resource_type == CDK_CLUSTER_TYPE)?;
        let listing = Resource::new(STACK_MEMBER, &format!("{root}/{cluster}")).named(cluster).implicit(true);
        Some(listing.with(Detail::Member { sort: CDK_CLUSTER_TYPE.into() }).refer(Names, STACK, [root]))
    }

    /// Whether it is there, and more than a setting of another member.
    pub fn exists(&self) -> bool {
        let is_made = self.resource_status != "DELETE_COMPLETE" && !self.physical_resource_id.is_empty();
        is_made && !SETTINGS.contains(&self.sort())
    }

    /// None if it has a kind of its own.
    pub fn resource(&self, stack: &str) -> Option<Resource> {
        let (sort, physical) = (&self.resource_type, &self.physical_resource_id);
        self.kind().is_none().then(|| {
            Resource::new(STACK_MEMBER, &self.key(stack).id)
                .and(|fact| fact.named(physical))
                .labelled(&format!("{sort} {}", physical.rsplit([':', '/']).next().unwrap_or(physical)))
                .with(Detail::Member { sort: self.sort().into() })
                .storing(None, None)
                .select("stack", [stack])
                .raw(json!({"ResourceType": sort, "PhysicalResourceId": physical}))
        })
    }
}

/// All that a stack has had.
pub async fn of_stack(stack: &str) -> AwsResult<Vec<Member>> {
    let call = CLOUDFORMATION.call("ListStackResources").with("StackName", stack);
    call.xml_list(Paging::by("NextToken", "StackResourceSummaries"), &Some).await
}

async fn look(stacks: &[&str]) -> Found {
    let remaining = async |stack: &&str| {
        // moto makes a deleted stack's members again when they are listed.
        let members = if is_deleted(stack).await? { Vec::new() } else { of_stack(stack).await? };
        Ok(Vec::from_iter(members.iter().filter(|member| member.exists()).filter_map(|member| member.resource(stack))))
    };
    Ok(stack_member_tags::add(each_found(stacks, remaining).await?.into_iter().flatten().collect()).await)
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
