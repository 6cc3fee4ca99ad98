//! What stacks that are gone, or were asked to go, still tell: what they retained, and which cluster CDK made.

use super::prelude::*;
use super::stack_member::{self, KINDS as MEMBER_KINDS, Member};
use super::stack_template::{self, Fate, Fates};

pub const READS: [&str; 2] = ["ListStacks", "DescribeStackResources"];
/// A busy account deletes thousands of stacks in the 90 days that are listed, the newest first.
const MOST_PAGES: usize = 10;
/// Of those that are named after a cluster, and of the others, so many of the newest are opened.
const MOST_NAMED: usize = 100;
const MOST_UNNAMED: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Summary {
    stack_id: String,
    stack_name: String,
    stack_status: String,
    deletion_time: Time,
}

fn deleted(id: &str, at: Option<u64>) -> Resource {
    let mut stack = Resource::new(STACK, id).with(Detail::DeletedStack { at });
    stack.fact.life = Life::Ended;
    stack
}

/// None if they are not known.
async fn fates(stack: &str) -> AwsResult<Option<Fates>> {
    Ok(unless_gone(stack_template::fates(stack).await)?.and_then(Result::ok))
}

fn retains_nothing(fates: &Fates) -> bool {
    fates.values().all(|fate| *fate != Fate::Retained)
}

/// Notes what a stack retains, so that no later listing of this process opens it once it is gone.
pub fn remember(reading: &Reading, stack: &Resource) {
    let retained = Vec::from_iter(stack.fact.related(Names).map(|key| (key.kind.into(), key.id.clone())));
    if !retained.is_empty() {
        reading.memo.borrow_mut().retained.insert(stack.id().into(), retained);
    }
}

/// The deleted stacks that retained members. Many kinds, such as roles, get no tag that names their stack.
pub async fn retaining(reading: &Reading<'_>) -> Found {
    let call = CLOUDFORMATION.call("ListStacks").with("StackStatusFilter.member.1", "DELETE_COMPLETE");
    let (mut pages, mut stacks) = (call.pages(Paging::by("NextToken", "StackSummaries")), Vec::<Summary>::new());
    for _ in 0..MOST_PAGES {
        if pages.has_more() {
            stacks.extend(pages.xml().await?);
        }
    }
    stacks.retain(|stack| stack.stack_status == "DELETE_COMPLETE");
    stacks.sort_by_key(|stack| std::cmp::Reverse(stack.deletion_time.seconds()));
    let is_named = |stack: &Summary| reading.interest.is_named_after(&stack.stack_name);
    let (named, others): (Vec<_>, Vec<_>) = stacks.into_iter().partition(is_named);
    let open = async |stack: &Summary| {
        let id = stack.stack_id.as_str();
        let resource = deleted(id, stack.deletion_time.seconds());
        if let Some(known) = reading.memo.borrow().retained.get(id) {
            let kind = |name: &str| MEMBER_KINDS.iter().map(|&(_, kind)| kind).find(|kind| *kind == name);
            let refer = |stack: Resource, (name, id): &(String, String)| {
                stack.refer(Names, kind(name).unwrap_or(STACK_MEMBER), [id])
            };
            return Ok(Some(known.iter().fold(resource, refer)));
        }
        let fates = fates(id).await?;
        if fates.as_ref().is_some_and(retains_nothing) {
            return Ok(None);
        }
        // Without the template, a member's status tells.
        let fates = fates.unwrap_or_default();
        let members = stack_member::of_stack(id).await?;
        let retained = members.iter().filter(|member| member.fate(&fates) == Fate::Retained).map(|it| it.key(id));
        let resource = retained.fold(resource, |stack, key| stack.refer(Names, key.kind, [key.id]));
        remember(reading, &resource);
        Ok(Some(resource).filter(|stack| !stack.fact.references.is_empty()))
    };
    let chosen = named.iter().take(MOST_NAMED).chain(others.iter().take(MOST_UNNAMED));
    Ok(each_found(chosen, open).await?.into_iter().flatten().collect())
}

/// A stack that a member's tags name, unless it is known to have retained nothing.
pub async fn outlived(id: &str) -> Found {
    let is_plain = fates(id).await?.is_some_and(|fates| retains_nothing(&fates));
    Ok(Vec::from_iter((!is_plain).then(|| deleted(id, None))))
}

/// The clusters that CDK lists in a stack, which is `root` or is nested in it.
pub async fn clusters_in(stack: &str, root: &str) -> Found {
    let members = unless_gone(stack_member::of_stack(stack).await)?.unwrap_or_default();
    Ok(members.iter().filter_map(|member| member.listing(root)).collect())
}

/// The same for the stack that has a member with a cluster's name as its id.
pub async fn listing(cluster: &str) -> Found {
    let call = CLOUDFORMATION.call("DescribeStackResources").with("PhysicalResourceId", cluster);
    let members = unless_gone(call.xml_list(Paging::by("NextToken", "StackResources"), &Some).await)?;
    Ok(members.iter().flatten().filter_map(|member: &Member| member.listing(&member.stack_id)).collect())
}
