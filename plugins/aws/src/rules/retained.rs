//! What a stack retained stays when the stack is gone too, whatever its marks. CloudFormation remembers for 90 days.

use std::collections::BTreeSet;

use super::stacks::named_in_tags;
use super::vocabulary::{Detail, Fact, Inquiry, kind};
use khost_judge::{Key, Relation};

/// The tag by which an instance names its scaling group.
pub const GROUP_TAG: &str = "aws:autoscaling:groupName";

/// The stack that it was a member of. A scaling group hands that tag on to instances, which are none.
pub fn stack_of(fact: &Fact) -> Option<Key> {
    named_in_tags(fact).filter(|_| fact.tag(GROUP_TAG).is_none() && !fact.is(kind::STACK))
}

/// The deleted stacks that retained members, or may have.
pub fn deleted_stacks(facts: &[Fact]) -> BTreeSet<Key> {
    let is_deleted = |fact: &&Fact| matches!(fact.detail, Detail::DeletedStack { .. });
    facts.iter().filter(is_deleted).map(|stack| stack.key.clone()).collect()
}

/// Whether its tags show that it outlived one of those. Its marks are then only hints.
pub fn has_outlived(fact: &Fact, deleted: &BTreeSet<Key>) -> bool {
    !deleted.is_empty() && stack_of(fact).is_some_and(|stack| deleted.contains(&stack))
}

pub fn claim(inquiry: &mut Inquiry, deleted: &BTreeSet<Key>) {
    if deleted.is_empty() {
        return;
    }
    let inventory = inquiry.inventory;
    for stack in deleted.iter().filter_map(|key| inventory.get(key)) {
        let Detail::DeletedStack { at } = stack.detail else { continue };
        let name = stack.key.id.split('/').nth(1).unwrap_or(&stack.key.id);
        for member in stack.related(Relation::Names).filter_map(|key| inventory.get(key)) {
            let is_successor = member.created.zip(at).is_some_and(|(made, gone)| made > gone);
            if !is_successor && (inquiry.is_ours(&member.key) || inquiry.own_marks(member).next().is_some()) {
                inquiry.spare(member, format!("the deleted stack {name} retained it, by its DeletionPolicy"));
            }
        }
    }
    for fact in inquiry.marked().into_iter().filter(|fact| has_outlived(fact, deleted)) {
        inquiry.doubt(fact, "it has outlived its stack, which may have retained it by its DeletionPolicy");
    }
}
