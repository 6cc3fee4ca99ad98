//! Resources in the words that users know them by, for a plan's evidence and for `khost why`.

use super::edges::is_public;
use super::service_interfaces::owner;
use super::vocabulary::{Detail, Fact, Inventory, kind};
use khost_judge::{Life, Relation};

/// The tags by which controllers name the object that they made a thing for.
const OBJECTS: [(&str, &str); 7] = [
    ("ingress.k8s.aws/stack", "Ingress"),
    ("ingress.eks.amazonaws.com/stack", "Ingress"),
    ("service.k8s.aws/stack", "Service"),
    ("service.eks.amazonaws.com/stack", "Service"),
    ("kubernetes.io/service-name", "Service"),
    ("karpenter.sh/nodepool", "NodePool"),
    ("karpenter.k8s.aws/ec2nodeclass", "EC2NodeClass"),
];
/// How services start the descriptions of their interfaces, and what the rest then names.
const DESCRIPTIONS: [(&str, &str); 12] = [
    ("AWS Lambda VPC ENI-", "the function"),
    ("Amazon EKS ", "the control plane of"),
    ("EFS mount target for ", "a mount target of the file system"),
    ("ELB ", "the balancer"),
    ("ES ", "the search domain"),
    ("ElastiCache ", "the cache"),
    ("Interface for NAT Gateway ", "the NAT gateway"),
    ("Network Interface for Transit Gateway Attachment ", "the transit gateway attachment"),
    ("RDSNetworkInterface", "a database of RDS"),
    ("RedshiftNetworkInterface", "a cluster of Redshift"),
    ("VPC Endpoint Interface ", "the endpoint"),
    ("aws-K8S-", "the pods' interface of the node"),
];
const NOUNS: [(&str, &str); 8] = [
    (kind::BALANCER, "balancer"),
    (kind::EKS_CLUSTER, "control plane of"),
    (kind::ENDPOINT, "endpoint"),
    (kind::NAT_GATEWAY, "NAT gateway"),
    (kind::NETWORK_ACL, "network ACL"),
    (kind::NODE_GROUP, "node group"),
    (kind::VPC, "VPC"),
    (kind::VPN_GATEWAY, "VPN gateway"),
];

/// What a controller made it for, such as "the Ingress web/site".
pub fn made_for(fact: &Fact) -> Option<String> {
    OBJECTS.iter().find_map(|(key, sort)| Some(format!("the {sort} {}", fact.tag(key)?)))
}

fn behind(description: &str) -> Option<String> {
    /// A hyphen and a UUID, which Lambda used to add.
    const SUFFIX_LENGTH: usize = 37;
    if description.starts_with("arn:") && description.contains(":ecs:") {
        return Some("a task of ECS".into());
    }
    let (noun, rest) = DESCRIPTIONS.iter().find_map(|(start, noun)| Some((noun, description.strip_prefix(start)?)))?;
    let is_uuid =
        |end: &str| end.matches('-').count() == 5 && end.bytes().all(|it| it == b'-' || it.is_ascii_hexdigit());
    let stem = rest.len().checked_sub(SUFFIX_LENGTH).and_then(|cut| rest.split_at_checked(cut));
    let name = stem.filter(|(_, end)| is_uuid(end)).map_or(rest, |(stem, _)| stem);
    // A v2 balancer is `app/NAME/ID`.
    Some(format!("{noun} {}", name.split('/').nth(1).unwrap_or(name)).trim_end().into())
}

pub fn what(inventory: &Inventory, fact: &Fact) -> String {
    if let Detail::Interface { description, .. } = &fact.detail
        && !description.is_empty()
    {
        return behind(description).unwrap_or(format!("the interface \"{description}\""));
    }
    if let Some(group) = fact.related(Relation::Names).next().filter(|_| fact.is(kind::GROUP_RULE)) {
        return format!("a rule of the security group {}", inventory.get(group).map_or(&group.id, |it| &it.name));
    }
    let noun =
        NOUNS.iter().find(|(kind, _)| fact.is(kind)).map_or(fact.key.kind.replace('-', " "), |(_, it)| (*it).into());
    let name = fact.tag("Name").filter(|name| !name.is_empty() && fact.name == fact.key.id).unwrap_or(&fact.name);
    format!("the {noun} {name}{}", made_for(fact).map(|object| format!(" of {object}")).unwrap_or_default())
}

/// An interface that comes and goes with a machine or a service is told as that.
pub fn holders<'a>(inventory: &'a Inventory, held: &'a Fact) -> Vec<&'a Fact> {
    let mut found = inventory.holders(held);
    if held.is(kind::INTERNET_GATEWAY) {
        let inside = held.network.iter().flat_map(|vpc| inventory.in_network(vpc)).filter(|it| it.life != Life::Ended);
        found.extend(inside.filter(|it| is_public(it) || matches!(it.detail, Detail::Interface { public: true, .. })));
    }
    let standing_for = |fact: &'a Fact| {
        let whole = || owner(inventory, fact).or_else(|| inventory.wholes(fact).find(|it| it.is(kind::INSTANCE)));
        fact.is(kind::INTERFACE).then(whole).flatten().unwrap_or(fact)
    };
    found.into_iter().filter(|fact| !fact.is(kind::TARGET_GROUP)).map(standing_for).collect()
}

#[cfg(test)]
mod tests {
    use crate::rules::scene::{account, fact};
    use khost_judge::Judge;

    fn told(held: &str, lines: &[&str]) -> Vec<String> {
        let held = fact(held, "shop");
        let account = account(lines.iter().map(|line| fact(line, "shop")).chain([held.clone()]).collect());
        let holders = account.holders(account.inventory().get(&held.key).unwrap());
        let told: std::collections::BTreeSet<_> = holders.into_iter().map(|holder| account.what(holder)).collect();
        told.into_iter().collect()
    }

    #[test]
    fn an_interface_is_told_as_what_it_serves() {
        let lines = [
            "eni-1 uses=subnet-1 about=AWS_Lambda_VPC_ENI-thumb-nails-0a1b2c3d-0000-1111-2222-333344445555",
            "eni-2 uses=subnet-1 managed about=ELB_app/gone/1",
            "eni-3 uses=subnet-1 managed about=ELB_web",
            "lb/web uses=subnet-1 #kubernetes.io/service-name=web/site",
            "eni-4 uses=subnet-1 part-of=i-1",
            "i-1 uses=subnet-1 #Name=bastion",
            "eni-5 uses=subnet-1 about=spare",
        ];
        let expected = [
            "the balancer gone",
            "the balancer web of the Service web/site",
            "the function thumb-nails",
            "the instance bastion",
            "the interface \"spare\"",
        ];
        assert_eq!(told("subnet-1", &lines), expected);
    }

    #[test]
    fn only_what_is_public_holds_an_internet_gateway() {
        let lines = ["i-1 in=vpc-1 public", "i-2 in=vpc-1", "eni-1 in=vpc-1 public managed about=RDSNetworkInterface"];
        assert_eq!(told("igw-1 in=vpc-1", &lines), ["a database of RDS", "the instance i-1"]);
    }
}
