//! The kinds. To add one, write its file and name it here.

pub mod autoscaling_config;
pub mod autoscaling_group;
mod classic_balancer;
pub mod cloud_formation;
pub mod dhcp_options;
pub mod egress_only_gateway;
pub mod elastic_ip;
pub mod eventbridge_rule;
pub mod iam_instance_profile;
pub mod iam_role;
pub mod instance;
pub mod internet_gateway;
pub mod keypair;
mod launch_configuration;
mod launch_template;
pub mod load_balancer;
pub mod nat_gateway;
pub mod network_acl;
pub mod network_interface;
pub mod oidc_provider;
pub mod route53_record;
pub mod route_table;
pub mod security_group;
pub mod security_group_rule;
pub mod sqs_queue;
pub mod subnet;
pub mod target_group;
mod v2_balancer;
pub mod volume;
pub mod vpc;
pub mod vpc_endpoint;

use crate::kind::Kind;

pub const ALL: &[&Kind] = &[
    &autoscaling_config::KIND,
    &autoscaling_group::KIND,
    &cloud_formation::KIND,
    &dhcp_options::KIND,
    &egress_only_gateway::KIND,
    &elastic_ip::KIND,
    &eventbridge_rule::KIND,
    &iam_instance_profile::KIND,
    &iam_role::KIND,
    &instance::KIND,
    &internet_gateway::KIND,
    &keypair::KIND,
    &load_balancer::KIND,
    &nat_gateway::KIND,
    &network_acl::KIND,
    &network_interface::KIND,
    &oidc_provider::KIND,
    &route53_record::KIND,
    &route_table::KIND,
    &security_group::KIND,
    &security_group_rule::KIND,
    &sqs_queue::KIND,
    &subnet::KIND,
    &target_group::KIND,
    &volume::KIND,
    &vpc::KIND,
    &vpc_endpoint::KIND,
];

/// Whether a kind's resources belong to no region.
pub fn is_global(kind: &str) -> bool {
    [iam_instance_profile::NAME, iam_role::NAME, oidc_provider::NAME, route53_record::NAME].contains(&kind)
}
