//! The kinds. To add one, write its file and name it here.

mod autoscaling_config;
pub mod autoscaling_group;
mod balancer_tags;
mod bucket;
mod classic_balancer;
mod cloud_formation;
mod dhcp_options;
mod efs_access_point;
mod efs_file_system;
mod efs_mount_target;
mod egress_only_gateway;
mod eks_capability;
pub mod eks_cluster;
mod eks_fargate_profile;
mod eks_node_group;
mod eks_part;
mod elastic_ip;
mod eventbridge_rule;
mod flow_log;
mod iam_entity;
mod iam_instance_profile;
mod iam_role;
mod iam_user;
pub mod instance;
mod internet_gateway;
mod keypair;
mod launch_configuration;
mod launch_template;
mod load_balancer;
mod log_group;
mod nat_gateway;
mod network_acl;
mod network_interface;
mod oidc_provider;
mod other;
mod peering;
mod prelude;
mod record_set;
mod route53_record;
mod route53_zone;
mod route_table;
mod security_group;
mod security_group_rule;
mod sqs_queue;
mod stack_history;
mod stack_member;
mod stack_member_tags;
mod stack_template;
mod subnet;
mod target_group;
mod transit_attachment;
mod v2_balancer;
mod volume;
mod vpc;
mod vpc_endpoint;
mod vpn_gateway;

use crate::kind::Kind;
use crate::rules::Detail;

pub const ALL: &[&Kind] = &[
    &autoscaling_config::KIND,
    &autoscaling_group::KIND,
    &bucket::KIND,
    &cloud_formation::KIND,
    &dhcp_options::KIND,
    &efs_access_point::KIND,
    &efs_file_system::KIND,
    &efs_mount_target::KIND,
    &egress_only_gateway::KIND,
    &eks_capability::KIND,
    &eks_cluster::KIND,
    &eks_fargate_profile::KIND,
    &eks_node_group::KIND,
    &elastic_ip::KIND,
    &eventbridge_rule::KIND,
    &flow_log::KIND,
    &iam_instance_profile::KIND,
    &iam_role::KIND,
    &iam_user::KIND,
    &instance::KIND,
    &internet_gateway::KIND,
    &keypair::KIND,
    &load_balancer::KIND,
    &log_group::KIND,
    &nat_gateway::KIND,
    &network_acl::KIND,
    &network_interface::KIND,
    &oidc_provider::KIND,
    &other::KIND,
    &peering::KIND,
    &route53_record::KIND,
    &route53_zone::KIND,
    &route_table::KIND,
    &security_group::KIND,
    &security_group_rule::KIND,
    &sqs_queue::KIND,
    &stack_member::KIND,
    &subnet::KIND,
    &target_group::KIND,
    &transit_attachment::KIND,
    &volume::KIND,
    &vpc::KIND,
    &vpc_endpoint::KIND,
    &vpn_gateway::KIND,
];

pub fn for_the_kit() -> khost_kit::Kinds<Detail> {
    ALL.iter().map(|&kind| kind as _).collect()
}

pub fn named(name: &str) -> Option<&'static Kind> {
    ALL.iter().copied().find(|kind| kind.name == name)
}
