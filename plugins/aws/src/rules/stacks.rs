//! CloudFormation stacks: what their members are, and in which order both go.

use super::installers::eksctl::EKSCTL;
use super::vocabulary::{Detail, Fact, Inquiry, Inventory, Report, kind};
use khost_judge::{Evidence, Key, Protection, Relation, Stance};

/// The stack deletes these in its own order, and their age counts in a sweep.
const LEFT_TO_THE_STACK: [&str; 5] =
    [kind::EKS_CLUSTER, kind::NODE_GROUP, kind::FARGATE_PROFILE, kind::STACK, kind::STACK_MEMBER];

/// The members that go with a stack, with those of its nested stacks.
fn members<'a>(inventory: &'a Inventory, stack: &'a Fact) -> Vec<&'a Fact> {
    let going = |stack: &'a Fact| {
        inventory.parts(stack).filter(|part| !stack.related(Relation::Names).any(|key| *key == part.key))
    };
    let mut found: Vec<_> = going(stack).collect();
    let mut next = 0;
    while let Some(&member) = found.get(next) {
        next += 1;
        if member.is(kind::STACK) {
            let is_new = |part: &&Fact| !part.is(kind::STACK) || !found.iter().any(|seen| seen.key == part.key);
            let nested: Vec<_> = going(member).filter(is_new).collect();
            found.extend(nested);
        }
    }
    found
}

/// The members that outlive it, by their `DeletionPolicy`.
fn retained<'a>(inventory: &'a Inventory, stack: &'a Fact) -> impl Iterator<Item = &'a Fact> {
    stack.related(Relation::Names).filter_map(|key| inventory.get(key))
}

/// Whether deleting it directly would lose the snapshot that its stack takes.
fn is_snapshotted(inventory: &Inventory, member: &Fact) -> bool {
    let takes_one =
        |whole: &Fact| matches!(&whole.detail, Detail::Stack { snapshotted, .. } if snapshotted.contains(&member.key));
    inventory.wholes(member).any(takes_one)
}

/// The stack that a tag says it is a member of.
pub fn named_in_tags(fact: &Fact) -> Option<Key> {
    fact.tag("aws:cloudformation:stack-id").map(|id| Key::new(kind::STACK, id))
}

/// Whether CloudFormation manages it.
pub fn is_member(inventory: &Inventory, fact: &Fact) -> bool {
    named_in_tags(fact).is_some() || inventory.wholes(fact).any(|whole| whole.is(kind::STACK))
}

/// Whether one of the cluster's stacks of eksctl made it. A role then has a name that no other region's cluster has.
pub fn is_made_by_eksctl(inquiry: &Inquiry, fact: &Fact) -> bool {
    inquiry.inventory.wholes(fact).any(|whole| inquiry.is_ours(&whole.key) && is_eksctls(inquiry, whole))
}

fn is_eksctls(inquiry: &Inquiry, stack: &Fact) -> bool {
    stack.is(kind::STACK) && inquiry.own_marks(stack).any(|mark| mark.installer == Some(EKSCTL))
}

/// Membership beats a value other than `owned`: with Karpenter, eksctl gives its own subnets an empty one.
/// kOps writes `shared` only on what it borrows, so in its stacks that still keeps a member.
pub fn claim(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    let is_eks = inventory.find(kind::EKS_CLUSTER, inquiry.cluster()).is_some();
    for stack in inquiry.ours(kind::STACK) {
        for member in retained(inventory, stack) {
            inquiry.spare(member, format!("the stack {} retains it, by its DeletionPolicy", stack.name));
        }
        if !is_eks && !is_eksctls(inquiry, stack) {
            continue;
        }
        for member in inventory.parts(stack) {
            inquiry.claim_despite_dispute(member, Evidence::tie("goes with", stack));
            claim_unclear_parts(inquiry, member);
        }
    }
}

/// A member group hands its odd value on to its machines.
fn claim_unclear_parts<'a>(inquiry: &mut Inquiry<'a>, member: &'a Fact) {
    let mut wholes = vec![member];
    while let Some(whole) = wholes.pop().filter(|whole| inquiry.is_ours(&whole.key) && !whole.is(kind::STACK)) {
        for part in inquiry.inventory.parts(whole) {
            if inquiry.dispute(part).is_some_and(|mark| mark.stance == Stance::Unclear) {
                inquiry.claim_despite_dispute(part, Evidence::tie("goes with", whole));
            }
            if inquiry.is_ours(&part.key) {
                wholes.push(part);
            }
        }
    }
}

pub fn order(report: &mut Report) {
    let inquiry = report.inquiry;
    let inventory = inquiry.inventory;
    for stack in inquiry.ours(kind::STACK) {
        for member in retained(inventory, stack) {
            report.unlink(stack, Relation::Contains, member);
        }
        if inventory.wholes(stack).next().is_some() {
            for member in inventory.parts(stack) {
                report.unlink(stack, Relation::Contains, member);
            }
            continue;
        }
        let members = members(inventory, stack);
        for &member in &members {
            report.link(stack, Relation::Contains, member);
            // The rest are deleted alongside, once the stack's deletion is accepted. To wait for all that holds them
            // would never end: a pod's interface holds the nodes' group, and waits for a node of the same stack.
            if !LEFT_TO_THE_STACK.contains(&member.key.kind) && !is_snapshotted(inventory, member) {
                report.link(stack, Relation::Recreates, member);
            }
            if is_beyond_the_plugin(member) && inquiry.is_ours(&member.key) {
                report.hide(member);
            }
            // The stack would wait for its own role to let go of its policy.
            for policy in inventory.referred(member, kind::STACK_MEMBER).filter(|_| member.is(kind::ROLE)) {
                if members.iter().any(|other| other.key == policy.key) {
                    report.unlink(member, Relation::Uses, policy);
                }
            }
        }
        let runs_machines = |member: &&Fact| {
            [kind::EKS_CLUSTER, kind::NODE_GROUP, kind::FARGATE_PROFILE, kind::SCALING_GROUP].contains(&member.key.kind)
        };
        if !members.iter().any(runs_machines) {
            wait_for_iam_holders(report, stack, &members);
        }
    }
}

/// A stack that is not the cluster's protects a control plane all the same, and khost never lifts that.
pub fn guard_control_plane(report: &mut Report) {
    let inquiry = report.inquiry;
    for plane in inquiry.ours(kind::EKS_CLUSTER) {
        let stack = named_in_tags(plane).and_then(|key| inquiry.inventory.get(&key));
        if let Some(stack) = stack.filter(|stack| stack.protection.is_some() && inquiry.is_stranger(stack)) {
            let reason = format!("its stack {} has termination protection, and is not the cluster's", stack.name);
            report.protect(plane, Protection { reason, liftable: false });
        }
    }
}

fn is_beyond_the_plugin(fact: &Fact) -> bool {
    [kind::UNSUPPORTED, kind::PEERING, kind::TRANSIT_ATTACHMENT, kind::VPN_GATEWAY].contains(&fact.key.kind)
}

/// A role that a profile holds fails its stack at once.
fn wait_for_iam_holders<'a>(report: &mut Report<'_, 'a>, stack: &'a Fact, members: &[&'a Fact]) {
    let inventory = report.inquiry.inventory;
    let profiles = members.iter().filter(|member| member.is(kind::ROLE)).flat_map(|role| inventory.users(role));
    for holder in profiles.filter(|holder| !members.iter().any(|member| member.key == holder.key)) {
        report.link(holder, Relation::Uses, stack);
    }
}
