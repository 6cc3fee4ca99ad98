//! CloudFormation stacks: what their members are, and in which order both go.

use super::edges::clean_up_after;
use super::installers::{cdk, eks};
use super::vocabulary::{Detail, Fact, Inquiry, Inventory, Report, kind};
use khost_judge::record::domain;
use khost_judge::{Evidence, Key, Protection, Relation, Stance};

/// The stack deletes these in its own order, and their age counts in a sweep.
const LEFT_TO_THE_STACK: [&str; 10] = [
    kind::ZONE,
    kind::EKS_CLUSTER,
    kind::NODE_GROUP,
    kind::FARGATE_PROFILE,
    kind::CAPABILITY,
    kind::STACK,
    kind::STACK_MEMBER,
    kind::PEERING,
    kind::TRANSIT_ATTACHMENT,
    kind::VPN_GATEWAY,
];
/// What the function behind a custom member needs in order to answer, and AWS would let go all the same.
const NEEDED_BY_FUNCTIONS: [&str; 5] =
    [kind::ROLE, kind::NAT_GATEWAY, kind::INTERNET_GATEWAY, kind::EGRESS_GATEWAY, kind::ENDPOINT];
const RUN_MACHINES: [&str; 4] = [kind::EKS_CLUSTER, kind::NODE_GROUP, kind::FARGATE_PROFILE, kind::SCALING_GROUP];

/// Whether CloudFormation calls a function to delete a member of this type.
pub fn is_custom(sort: &str) -> bool {
    sort.starts_with("Custom::") || sort == "CloudFormation::CustomResource"
}

fn calls_functions(members: &[&Fact]) -> bool {
    members.iter().any(|member| matches!(&member.detail, Detail::Member { sort } if is_custom(sort)))
}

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

/// Whether a stack of eksctl, Rancher or CDK made it. A role then has a name that no other region's cluster has.
pub fn is_made_by_installer(inquiry: &Inquiry, fact: &Fact) -> bool {
    inquiry.inventory.wholes(fact).any(|whole| inquiry.is_ours(&whole.key) && is_installers(inquiry, whole))
}

/// kOps' stacks have only tags that others write too.
pub fn is_installers(inquiry: &Inquiry, stack: &Fact) -> bool {
    let is_marked = inquiry.own_marks(stack).any(|mark| mark.installer.is_some());
    stack.is(kind::STACK) && (is_marked || cdk::stacks(inquiry).iter().any(|own| own.key == stack.key))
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
        judge_records(inquiry, stack);
        if !is_eks && !is_installers(inquiry, stack) {
            continue;
        }
        for member in inventory.parts(stack) {
            inquiry.claim_despite_dispute(member, Evidence::tie("goes with", stack));
            claim_unclear_parts(inquiry, member);
        }
    }
}

/// CloudFormation knows a record only by its name. So one that it retains saves all of that name, and the records of
/// its own zone go only if they are no more than its members.
fn judge_records<'a>(inquiry: &mut Inquiry<'a>, stack: &'a Fact) {
    let inventory = inquiry.inventory;
    let is_record = |member: &&Fact| matches!(&member.detail, Detail::Member { sort } if sort == "Route53::RecordSet");
    let named = |member: &Fact| inventory.named(&domain(&member.name)).filter(|it| it.is(kind::RECORD) && !it.implicit);
    for record in retained(inventory, stack).filter(is_record).flat_map(named) {
        inquiry.spare(record, format!("the stack {} retains it, by its DeletionPolicy", stack.name));
    }
    let is_own = |zone: &Key| stack.related(Relation::Contains).any(|part| part == zone);
    let members: Vec<_> = inventory.parts(stack).filter(is_record).collect();
    for member in &members {
        let records: Vec<_> = named(member).filter(|record| record.referred(kind::ZONE).any(is_own)).collect();
        if records.len() <= members.iter().filter(|other| other.name == member.name).count() {
            records.into_iter().for_each(|record| {
                inquiry.claim(record, Evidence::note(format!("it is a member of {}", stack.title())))
            });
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
        let calls_functions = calls_functions(&members);
        for &member in &members {
            report.link(stack, Relation::Contains, member);
            if calls_functions && NEEDED_BY_FUNCTIONS.contains(&member.key.kind) {
                clean_up_after(report, stack, member);
            }
            // The rest are deleted alongside, once the stack's deletion is accepted. To wait for all that holds them
            // would never end: a pod's interface holds the nodes' group, and waits for a node of the same stack.
            if !LEFT_TO_THE_STACK.contains(&member.key.kind) && !is_snapshotted(inventory, member) {
                report.link(stack, Relation::Recreates, member);
            }
            // The stack would wait for its own role to let go of its policy.
            for policy in inventory.referred(member, kind::STACK_MEMBER).filter(|_| member.is(kind::ROLE)) {
                if members.iter().any(|other| other.key == policy.key) {
                    report.unlink(member, Relation::Uses, policy);
                }
            }
        }
        if calls_functions {
            keep_functions_roles(report, stack);
        }
        wait_for_holders(report, stack, &members);
    }
}

/// A stack that is not the cluster's protects a control plane all the same, and khost never lifts that.
pub fn guard_control_plane(report: &mut Report) {
    let inquiry = report.inquiry;
    for plane in inquiry.ours(kind::EKS_CLUSTER) {
        let stacks = named_in_tags(plane).and_then(|key| inquiry.inventory.get(&key)).into_iter();
        let guards = |stack: &&Fact| stack.protection.is_some() && inquiry.is_stranger(stack);
        if let Some(stack) = stacks.chain(cdk::stacks(inquiry)).find(guards) {
            let cause = stack.protection.iter().map(|protection| protection.reason.as_str()).collect::<String>();
            let reason = format!("its stack {} is not the cluster's, and {cause}", stack.name);
            report.protect(plane, Protection { reason, liftable: false });
        }
    }
}

/// No call is spent on a stack that only bears the cluster's name, so nothing shows what `--also` would take along.
pub fn guard_unopened(report: &mut Report) {
    let inquiry = report.inquiry;
    let is_unopened = |stack: &&Fact| stack.references.iter().all(|reference| reference.relation != Relation::Contains);
    let unplaced = |stack: &&Fact| inquiry.is_stranger(stack) && !inquiry.is_doubted(&stack.key);
    for stack in inquiry.inventory.of_kind(kind::STACK).iter().filter(unplaced).filter(is_unopened) {
        let reason = "khost has not read its members; delete it with CloudFormation".into();
        report.protect(stack, Protection { reason, liftable: false });
    }
}

/// A custom member's function may be outside the stack, and nothing that khost reads tells its role.
fn keep_functions_roles<'a>(report: &mut Report<'_, 'a>, stack: &'a Fact) {
    let inquiry = report.inquiry;
    let inventory = inquiry.inventory;
    let is_for_functions = |role: &&Fact| matches!(role.detail, Detail::Role { for_functions: true, .. });
    for role in inquiry.ours(kind::ROLE).into_iter().filter(is_for_functions) {
        // A stack that another waits for cannot wait in turn.
        let can_wait = |other: &&'a Fact| {
            let is_awaited = inventory.referring(kind::STACK, &other.key).next().is_some();
            !is_awaited && inventory.wholes(other).next().is_none() && !calls_functions(&members(inventory, other))
        };
        let last = inventory.wholes(role).next().map_or(Some(role), |other| Some(other).filter(can_wait));
        last.into_iter().for_each(|needed| report.link(stack, Relation::Uses, needed));
    }
}

/// A stack deletes its members whoever needs them: a role that a profile holds fails it at once, and a network loses
/// its routes under a control plane. One that runs machines waits only for other stacks, or it would wait for itself.
fn wait_for_holders<'a>(report: &mut Report<'_, 'a>, stack: &'a Fact, members: &[&'a Fact]) {
    let inventory = report.inquiry.inventory;
    let runs_machines = members.iter().any(|member| RUN_MACHINES.contains(&member.key.kind));
    for member in members {
        for holder in inventory.users(member).filter(|holder| members.iter().all(|other| other.key != holder.key)) {
            let is_lone_plane = holder.is(kind::EKS_CLUSTER) && inventory.wholes(holder).next().is_none();
            let is_awaited = match member.key.kind {
                kind::ROLE if holder.is(kind::STACK) => true,
                kind::ROLE => !runs_machines && !eks::is_own_profile(inventory, holder),
                _ => !runs_machines && is_lone_plane,
            };
            if is_awaited {
                report.link(holder, Relation::Uses, stack);
            }
        }
    }
}
