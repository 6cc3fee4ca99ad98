//! Rules that name one of the cluster's security groups from another group, whoever's that is.
//!
//! A rule is revoked only once nothing uses the group that it names, when it no longer lets anything through.

use std::collections::BTreeMap;

use khost_aws_client::ec2::types::{SecurityGroup, SecurityGroupRule};
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Claim, Evidence, Item, Key, Permit, Progress, json};

use super::{instance, load_balancer, network_interface, security_group};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{any_of, select, text, these};
use crate::writing::together;

pub const NAME: &str = "security-group-rule";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[security_group::NAME, instance::NAME, network_interface::NAME, load_balancer::NAME],
    max_batch: 100,
    reads: || operations("ec2", &["DescribeSecurityGroups", "DescribeSecurityGroupRules"]),
    permits: || vec![permit("RevokeSecurityGroupIngress"), permit("RevokeSecurityGroupEgress")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| together(items, |items| Box::pin(delete(items))),
};

ec2_page!(SecurityGroupRule, describe_security_group_rules, security_group_rules, 1000);

fn permit(action: &str) -> Permit {
    by_id("ec2", action, "SecurityGroupRuleId.*").bind("GroupId", "group")
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let is_ours = |id: &str| listing.owns(security_group::NAME, id);
    let naming = |group: SecurityGroup| {
        let rules = group.ip_permissions().iter().chain(group.ip_permissions_egress());
        let mut named = rules.flat_map(|rule| rule.user_id_group_pairs()).filter_map(|pair| pair.group_id());
        let names_ours = named.any(|id| is_ours(id) && group.group_id() != Some(id));
        names_ours.then(|| (text(group.group_id()).to_owned(), group))
    };
    let groups = BTreeMap::from_iter(select(security_group::page, listing.nearby(), &naming).await?);
    let mut users = BTreeMap::<&str, Vec<Key>>::new();
    for user in listing.known {
        for key in user.blocks.iter().filter(|key| key.kind == security_group::NAME) {
            users.entry(&key.id).or_default().push(user.key.clone());
        }
    }
    let pick = |rule: SecurityGroupRule| {
        let (id, group) = groups.get_key_value(rule.group_id()?)?;
        let named = rule.referenced_group_info()?.group_id().filter(|named| is_ours(named) && named != id)?;
        let (direction, peer) = if rule.is_egress() == Some(true) { ("egress", "to") } else { ("ingress", "from") };
        let evidence = Evidence::Via(Key::new(security_group::NAME, named));
        let item = Item::new(NAME, rule.security_group_rule_id()?, Claim::Owned, evidence)
            .labelled(format!("{} {direction} {peer} {named}", text(group.group_name())))
            .select("group", id)
            .select("direction", direction)
            .within(group.vpc_id())
            .blocking(security_group::NAME, [named]);
        let blocked_by = users.get(named).cloned().unwrap_or_default();
        // So that protecting the group keeps the rules that let it in.
        let recreates = item.blocks.clone();
        Some(Item { batch: Some(format!("{id}/{direction}")), tags: tags!(rule.tags()), blocked_by, recreates, ..item })
    };
    select(page, any_of("group-id", groups.keys().map(String::as_str)), &pick).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |rule: SecurityGroupRule| {
        let raw = json!({
            "SecurityGroupRuleId": rule.security_group_rule_id(),
            "GroupId": rule.group_id(),
            "IsEgress": rule.is_egress(),
            "IpProtocol": rule.ip_protocol(),
            "FromPort": rule.from_port(),
            "ToPort": rule.to_port(),
            "ReferencedGroupInfo": {"GroupId": rule.referenced_group_info().and_then(|group| group.group_id())},
        });
        Some(Seen::new(rule.security_group_rule_id(), Vec::new(), raw))
    };
    select(page, these("security-group-rule-id", items), &seen).await
}

async fn delete(items: &[Item]) -> AwsResult<Progress> {
    let shared = |name| items.first().and_then(|item| item.selected(name));
    let ids = Some(items.iter().map(|item| item.key.id.clone()).collect());
    let group = text(shared("group"));
    if shared("direction") == Some("egress") {
        ec2().revoke_security_group_egress().group_id(group).set_security_group_rule_ids(ids).send().await?;
    } else {
        ec2().revoke_security_group_ingress().group_id(group).set_security_group_rule_ids(ids).send().await?;
    }
    Ok(Progress::Gone)
}
