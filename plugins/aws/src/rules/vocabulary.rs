//! The kinds of AWS, and what a reader fills in for each.
//!
//! For every kind: `tags`, and `created`, `protection` and `life` where the API tells. `name` is the API's own name
//! for the resource and never its `Name` tag. `global` is set for IAM and Route 53. "In a VPC" means `network`; the
//! judge adds that it uses the VPC, and that what is public uses the VPC's internet gateway.

use std::collections::BTreeMap;

pub type Fact = khost_judge::Fact<Detail>;
pub(super) type Inventory = khost_judge::Inventory<Detail>;
pub(super) type Inquiry<'a> = khost_judge::Inquiry<'a, Detail>;
pub(super) type Report<'i, 'a> = khost_judge::Report<'i, 'a, Detail>;

/// What a few kinds tell beyond their tags and references.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    Instance {
        /// It has a public IPv4 address.
        public: bool,
        /// `Operator.Managed`: only the service that launched it can end it.
        managed: bool,
        spot: bool,
    },
    Interface {
        description: String,
        /// `InterfaceType`, such as `interface`, `nat_gateway`, `vpc_endpoint` or `trunk`.
        sort: String,
        /// `RequesterManaged` or `Operator.Managed`.
        managed: bool,
        public: bool,
    },
    Volume {
        /// It is attached as a device such as `/dev/xvdba`, which only Kubernetes' drivers choose.
        by_driver: bool,
        /// No instance would take it along.
        is_free: bool,
    },
    Balancer {
        /// Its scheme is not `internal`.
        public: bool,
    },
    /// Only once `Leads::details` has asked.
    TargetGroup {
        /// None if the read was denied.
        has_healthy_target: Option<bool>,
    },
    Address {
        /// The id of the interface that has it now.
        interface: Option<String>,
    },
    Role {
        path: String,
        has_inline_policy: bool,
        has_managed_policy: bool,
        /// The region of its last use.
        last_used_in: Option<String>,
        /// It trusts Lambda.
        for_functions: bool,
    },
    Profile {
        path: String,
    },
    Stack {
        /// The names of its exports.
        exports: Vec<String>,
        /// The members of which it takes a snapshot before it deletes them.
        snapshotted: Vec<khost_judge::Key>,
        /// It is being deleted, or its deletion has failed.
        is_condemned: bool,
    },
    /// A stack that is gone, and that retained members or may have. It `Names` those that are known.
    DeletedStack {
        /// When it went, in seconds since 1970.
        at: Option<u64>,
    },
    Member {
        /// Its type without `AWS::`, such as `DynamoDB::Table` or `Custom::Seed`.
        sort: String,
    },
    ControlPlane {
        /// `identity.oidc.issuer`.
        issuer: Option<String>,
        /// The role of Auto Mode's nodes.
        node_role: Option<String>,
    },
    Zone {
        private: bool,
    },
    Bucket {
        region: Option<String>,
    },
    Rule {
        /// It has `ManagedBy`.
        managed: bool,
    },
    /// An instance or a VPC that is known only by its id, since it is in another region or account.
    Abroad {
        region: String,
    },
    Region {
        /// By cluster, a machine or control plane that it has there.
        running: BTreeMap<String, String>,
    },
}

/// The names of kinds. Each says which id, name, references and detail its facts have.
pub mod kind {
    /// Id: a template's id or a configuration's name. Name: its name. `Names` the security groups of any version;
    /// for a template that takes a call, made when `Leads::details` asks.
    pub const LAUNCH_CONFIG: &str = "autoscaling-config";
    /// Id and name: its name. `Uses` every template or configuration, those of a mixed-instances policy and its
    /// overrides too. `Contains` and `Recreates` its instances. `Names` its subnets. Those of its warm pool
    /// are found by their tag, and need no reference.
    pub const SCALING_GROUP: &str = "autoscaling-group";
    /// Id: its ARN. Name: its name. [`Detail::Stack`](super::Detail). A nested one is `PartOf` its parent.
    /// Details: `Contains` each member that is not deleted, by its kind's id, or else as a
    /// [`STACK_MEMBER`], but only `Names` one that it retains; is `UsedBy` the stacks that import its exports; and
    /// its protection. `Uses` its service role.
    pub const STACK: &str = "cloud-formation";
    /// A stack's member that has no kind here, such as a managed policy. Id: its ARN, or else `stack/logical id`.
    pub const STACK_MEMBER: &str = "stack-member";
    pub const DHCP_OPTIONS: &str = "dhcp-options";
    /// In its VPC.
    pub const EGRESS_GATEWAY: &str = "egress-only-internet-gateway";
    /// Id: the allocation's. Name and address: its public IP. [`Detail::Address`](super::Detail). `UsedBy` its
    /// instance and its interface.
    pub const ELASTIC_IP: &str = "elastic-ip";
    /// Id and name: its name. [`Detail::Rule`](super::Detail).
    pub const EVENT_RULE: &str = "eventbridge-rule";
    /// Id and name: its name. [`Detail::Profile`](super::Detail). `Uses` its roles.
    pub const PROFILE: &str = "iam-instance-profile";
    /// Id and name: its name. [`Detail::Role`](super::Detail). `UsedBy` its profiles. `Uses` its attached
    /// policies, as [`STACK_MEMBER`] by ARN. `Names` the OIDC providers that it trusts.
    pub const ROLE: &str = "iam-role";
    /// Id and name: its name.
    pub const USER: &str = "iam-user";
    /// In its VPC. [`Detail::Instance`](super::Detail). Addresses: every IP and host name of every interface. `Uses`
    /// their subnets and groups, and its profile by name. `Contains` the volumes and interfaces that are deleted on
    /// termination, and `Names` its other volumes. `Ending` while it shuts down; leave out a terminated one. Details: its protection.
    pub const INSTANCE: &str = "instance";
    /// In the VPC that it is attached to.
    pub const INTERNET_GATEWAY: &str = "internet-gateway";
    /// Id and name: its name.
    pub const KEY_PAIR: &str = "keypair";
    /// Id: a classic one's name or a v2 one's ARN. Name: its name. In its VPC. [`Detail::Balancer`](super::Detail).
    /// Addresses: its host name and any fixed IPs. `Uses` its subnets, groups and elastic IPs. Details: its protection.
    pub const BALANCER: &str = "load-balancer";
    /// In its VPC. `Uses` its subnet and elastic IPs, and `Names` its interfaces. `Ended` if deleted or failed: such
    /// a one is still a fact, since it leads to its address.
    pub const NAT_GATEWAY: &str = "nat-gateway";
    /// In its VPC. `UsedBy` its subnets. The default one is `implicit`.
    pub const NETWORK_ACL: &str = "network-acl";
    /// Every one, those of services too. In its VPC. [`Detail::Interface`](super::Detail). Addresses: its IPs. `Uses`
    /// its subnet and groups. `UsedBy` its instance, and also `PartOf` it if it is deleted on termination.
    pub const INTERFACE: &str = "network-interface";
    /// Id: its ARN. Name: what follows `oidc-provider/` there.
    pub const OIDC_PROVIDER: &str = "oidc-provider";
    /// Id: `zone/type/name[/set]`. Made with [`Fact::publishing`](khost_judge::Fact::publishing). `Uses` its zone. The SOA
    /// and NS at the top of a zone are `implicit`. Details: its protection.
    pub const RECORD: &str = "route53-record";
    /// In its VPC. `UsedBy` its associated subnets and gateways. `Names` the NAT, internet and egress-only gateways
    /// of its routes, dead routes too. The main one is `implicit`.
    pub const ROUTE_TABLE: &str = "route-table";
    /// Name: the group's name. In its VPC. `Names` the other groups that its rules name. `default` is `implicit`.
    /// Details: its rules.
    pub const SECURITY_GROUP: &str = "security-group";
    /// Only a rule that names another group. It `Uses` that one, and `Names` the group that it is in.
    pub const GROUP_RULE: &str = "security-group-rule";
    /// Id: its URL. Name: its name.
    pub const QUEUE: &str = "sqs";
    /// In its VPC.
    pub const SUBNET: &str = "subnet";
    /// Id: its ARN. Name: its name. In its VPC. `UsedBy` its balancers.
    pub const TARGET_GROUP: &str = "target-group";
    /// `UsedBy` its instances, and also `PartOf` one that deletes it on termination.
    pub const VOLUME: &str = "volume";
    /// In itself. `Uses` its DHCP options.
    pub const VPC: &str = "vpc";
    /// Name: its service's name. In its VPC. `Uses` its subnets and groups, and `Names` its interfaces.
    pub const ENDPOINT: &str = "vpc-endpoint";

    /// Id and name: its name. In its VPC. [`Detail::ControlPlane`](super::Detail). Address: its endpoint's host.
    /// `Uses` its subnets and added groups. `Contains` its cluster security group. `Names` its role.
    /// Details: its node groups, Fargate profiles and capabilities.
    pub const EKS_CLUSTER: &str = "eks-cluster";
    /// Id: `cluster/name`. Name: its name. `Uses` its cluster. `Contains` its scaling groups and its remote access
    /// group. `Names` its subnets, its role and the launch template that it was given.
    pub const NODE_GROUP: &str = "eks-nodegroup";
    /// Id: `cluster/name`. Name: its name. `Uses` its cluster. `Names` its subnets and its role.
    pub const FARGATE_PROFILE: &str = "eks-fargate-profile";
    /// Id: `cluster/name`. Name: its name. `Uses` its cluster and its role.
    pub const CAPABILITY: &str = "eks-capability";
    /// `Names` the VPC, subnet or interface that it watches.
    pub const FLOW_LOG: &str = "flow-log";
    /// Id and name: its name. Details: its protection, if the list does not tell.
    pub const LOG_GROUP: &str = "log-group";
    /// Id: without `/hostedzone/`. Name: its domain, in lower case with no final dot. [`Detail::Zone`](super::Detail).
    /// Details: all its records, and it `Names` the VPCs that use it.
    pub const ZONE: &str = "route53-zone";
    /// Id and name: its name. [`Detail::Bucket`](super::Detail).
    pub const BUCKET: &str = "s3-bucket";
    /// Details: its mount targets.
    pub const FILE_SYSTEM: &str = "efs-file-system";
    /// In its VPC. `Uses` its file system and subnet, and `Names` its interface, which shows its groups.
    pub const MOUNT_TARGET: &str = "efs-mount-target";
    /// `Uses` its file system.
    pub const ACCESS_POINT: &str = "efs-access-point";
    /// Only ever a blocker. `Uses` the VPCs on both sides. Leave out one that is deleted, rejected, failed or expired.
    pub const PEERING: &str = "vpc-peering-connection";
    /// Only ever a blocker. In its VPC. `Uses` its subnets.
    pub const TRANSIT_ATTACHMENT: &str = "transit-gateway-attachment";
    /// Only ever a blocker. Id: the gateway's. In the VPC that it is attached to.
    pub const VPN_GATEWAY: &str = "vpn-gateway";
    /// Another region that was read. It is `implicit`, and so never in a plan.
    pub const REGION: &str = "region";
    pub const GATEWAYS: [&str; 3] = [NAT_GATEWAY, INTERNET_GATEWAY, EGRESS_GATEWAY];
    /// The parts of an EKS cluster that must go before its control plane.
    pub const EKS_PARTS: [&str; 3] = [NODE_GROUP, FARGATE_PROFILE, CAPABILITY];
    /// Id and name: its ARN. What the Tagging API shows of a type that has no kind here.
    pub const UNSUPPORTED: &str = "other";
}
