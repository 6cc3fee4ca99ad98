//! CloudFormation stacks. A stack is deleted first, and deletes its members alongside khost.

use std::collections::BTreeSet;

use khost_judge::{Protection, Reference};

use super::prelude::*;
use super::stack_member::{self, Member};
use super::stack_template::{self, Fate, Fates};
use super::{stack_history, stack_member_tags};

const NAME: &str = "StackName";
const PAGING: Paging = Paging::by("NextToken", "Stacks");
const SET_PROTECTION: &str = "UpdateTerminationProtection";
const PROTECTION: &str = "EnableTerminationProtection";
/// A stack with no role of its own deletes its members as the caller. The other kinds' permissions cover most of that;
/// these are for the further types and calls in the stacks that installers make.
const TO_DELETE: &[&str] = &[
    "cloudformation:DeleteStack",
    "autoscaling:DeleteLifecycleHook",
    "autoscaling:DescribeLifecycleHooks",
    "autoscaling:DescribeScalingActivities",
    "autoscaling:UpdateAutoScalingGroup",
    "ec2:AssociateDhcpOptions",
    "ec2:DeleteNetworkAclEntry",
    "ec2:DeletePlacementGroup",
    "ec2:DeleteRoute",
    "ec2:DeleteTransitGatewayVpcAttachment",
    "ec2:DescribePlacementGroups",
    "ec2:DescribeTags",
    "ec2:DescribeTransitGatewayAttachments",
    "ec2:DetachVpnGateway",
    "ec2:DisassociateAddress",
    "ec2:DisassociateSubnetCidrBlock",
    "ec2:DisassociateVpcCidrBlock",
    "ec2:ReplaceNetworkAclAssociation",
    "eks:DeleteAccessEntry",
    "eks:DeleteAddon",
    "eks:DeletePodIdentityAssociation",
    "eks:DescribeAccessEntry",
    "eks:DescribeAddon",
    "eks:DescribePodIdentityAssociation",
    "elasticloadbalancing:DeleteListener",
    "elasticloadbalancing:DescribeListeners",
    "iam:DeletePolicy",
    "iam:DeletePolicyVersion",
    "iam:DetachGroupPolicy",
    "iam:GetPolicy",
    "iam:GetRolePolicy",
    "iam:ListAttachedRolePolicies",
    "iam:ListEntitiesForPolicy",
    "iam:ListPolicyVersions",
    "iam:ListRolePolicies",
    "rolesanywhere:DeleteProfile",
    "rolesanywhere:DeleteTrustAnchor",
    "route53:GetChange",
    "sqs:SetQueueAttributes",
];

pub const KIND: Kind = Kind {
    name: STACK,
    reads: || {
        let permissions = ["cloudformation:DescribeStacks", "cloudformation:ListStacks"];
        let mut reads =
            CLOUDFORMATION.operations(&[["ListImports", stack_template::GET], stack_history::READS].concat());
        reads.push(CLOUDFORMATION.operation("DescribeStacks").needing(&permissions));
        reads
    },
    permits: || {
        vec![
            CLOUDFORMATION.operation("DeleteStack").needing(TO_DELETE).subject(NAME, "id"),
            by_id(CLOUDFORMATION, SET_PROTECTION, NAME).fix(PROTECTION, "false").unprotecting(),
        ]
    },
    list: |reading| Box::pin(list(reading)),
    is_listed_whole: true,
    follow: |wave| Box::pin(follow(wave)),
    details: |reading, stacks| Box::pin(details(reading, stacks)),
    look: |ids| Box::pin(look(ids.to_vec())),
    status: "DELETE_IN_PROGRESS",
    delete: |items| each(items, delete),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Stack {
    stack_id: String,
    stack_name: String,
    parent_id: String,
    root_id: String,
    #[serde(rename = "RoleARN")]
    role: String,
    stack_status: String,
    stack_status_reason: String,
    creation_time: Time,
    /// May be left out unless one stack is asked for.
    enable_termination_protection: bool,
    outputs: Vec<Output>,
    tags: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Output {
    export_name: String,
}

impl Stack {
    fn resource(&self) -> Resource {
        let exports = self.outputs.iter().filter_map(|output| given(&output.export_name)).map(String::from).collect();
        let mut stack = Resource::new(STACK, &self.stack_id)
            .named(&self.stack_name)
            .tagged(self.tags.plain())
            .made(self.creation_time.seconds())
            .with(Detail::Stack { exports, snapshotted: Vec::new(), is_condemned: self.is_condemned() })
            .storing(None, None)
            .refer(Uses, ROLE, self.role.rsplit('/').next())
            .refer(PartOf, STACK, [&self.parent_id])
            .in_state(&self.stack_status, &["DELETE_IN_PROGRESS"], &["DELETE_COMPLETE"])
            .set_back(self.setback());
        // A nested stack shows its root's protection, which only the root can lose.
        let is_protected = self.enable_termination_protection && self.parent_id.is_empty();
        stack.fact.protection =
            is_protected.then(|| Protection { reason: "termination protection is on".into(), liftable: true });
        stack
    }

    fn is_condemned(&self) -> bool {
        matches!(self.stack_status.as_str(), "DELETE_FAILED" | "DELETE_IN_PROGRESS")
    }

    /// The deletion of a stack whose exports are in use is accepted, and the stack then goes back to what it was.
    fn setback(&self) -> Option<String> {
        let reason = given(&self.stack_status_reason).unwrap_or("see the stack's events");
        let has_failed = self.stack_status == "DELETE_FAILED" || reason.contains("in use by");
        has_failed.then(|| format!("CloudFormation could not delete it: {reason}"))
    }
}

async fn list(reading: &Reading<'_>) -> Found {
    let is_needless = reading.brief || reading.is_settled("retaining", "");
    let history = async { if is_needless { Ok(Vec::new()) } else { stack_history::retaining(reading).await } };
    let (live, deleted) = try_join!(live(reading), history)?;
    // A stack that lives now may be in the history by the next survey.
    if !is_needless && live.is_empty() && deleted.is_empty() {
        reading.settle("retaining", "");
    }
    Ok(live.into_iter().chain(deleted).collect())
}

/// The stacks, and the clusters that CDK lists in those that were asked to go.
async fn live(reading: &Reading<'_>) -> Found {
    let pick = |stack: Stack| {
        let (resource, root) = (stack.resource(), given(&stack.root_id).unwrap_or(&stack.stack_id));
        let is_to_open = stack.is_condemned() && !reading.interest.is_marked(resource.fact.known_tags());
        (resource.fact.life != Life::Ended).then(|| (resource, is_to_open.then(|| root.to_owned())))
    };
    let stacks = CLOUDFORMATION.call("DescribeStacks").xml_list(PAGING, &pick).await?;
    let to_open = stacks.iter().filter_map(|(stack, root)| Some((stack.id(), root.as_deref()?)));
    let open = |(id, root)| reading.until_empty("clusters", id, Box::pin(stack_history::clusters_in(id, root)));
    let listings = all(to_open.map(open)).await?;
    Ok(stacks.into_iter().map(|(stack, _)| stack).chain(listings.into_iter().flatten()).collect())
}

async fn follow(wave: &Wave<'_>) -> Found {
    let reading = wave.reading;
    if reading.brief {
        return Ok(Vec::new());
    }
    let outlived =
        wave.deleted_stacks.iter().map(|id| ("outlived", id, Box::pin(stack_history::outlived(id)) as Task<_>));
    let listings = wave.listed_clusters.iter().map(|name| {
        // It finds only a stack to name, which stays.
        let read = async { Ok(reading.unless_denied(stack_history::listing(name).await)?.unwrap_or_default()) };
        ("listing", name, Box::pin(read) as Task<_>)
    });
    let found =
        all(outlived.chain(listings).map(|(errand, name, read)| reading.until_empty(errand, name, read))).await?;
    Ok(found.into_iter().flatten().collect())
}

/// Takes ids or names.
async fn look(stacks: Vec<&str>) -> Found {
    let pick = |stack: Stack| {
        Some(stack.resource().raw(json!({
            "StackId": stack.stack_id,
            NAME: stack.stack_name,
            "StackStatus": stack.stack_status,
            "CreationTime": stack.creation_time.stamp(),
        })))
    };
    let get = async |id: &str| CLOUDFORMATION.call("DescribeStacks").with(NAME, id).xml_list(PAGING, &pick).await;
    Ok(each_found(stacks, get).await?.into_iter().flatten().collect())
}

async fn details(reading: &Reading<'_>, stacks: Vec<Resource>) -> Found {
    let found = each_found(stacks, async |stack| completed(reading, stack).await).await?;
    let (stacks, others): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    stacks.iter().for_each(|stack| stack_history::remember(reading, stack));
    // The completed stacks come last, so that they count where one is also an importer.
    Ok(others.into_iter().flatten().chain(stacks).collect())
}

/// The stack with its members and protection, and then its importers and its members that have no kind.
async fn completed(reading: &Reading<'_>, listed: Resource) -> AwsResult<(Resource, Vec<Resource>)> {
    let for_deletion = async {
        if reading.brief || listed.fact.life != Life::Live {
            return Ok((Vec::new(), Vec::new()));
        }
        try_join!(look(vec![listed.id()]), importers(reading, &listed))
    };
    let fates = async {
        // A stack that was never carried out has no template.
        let read = if reading.brief { None } else { unless_gone(stack_template::fates(listed.id()).await)? };
        Ok(read.unwrap_or(Ok(Fates::new())))
    };
    let (mut members, fates, (mut fresh, importers)) =
        try_join!(stack_member::of_stack(listed.id()), fates, for_deletion)?;
    members.retain(Member::exists);
    let mut stack = fresh.pop().unwrap_or(listed).refer(UsedBy, STACK, importers.iter().map(Resource::id));
    if let Err(why) = &fates {
        stack =
            stack.protected_if(true, &format!("any member may be retained, since its template is not known: {why}"));
    }
    let mut kindless: Vec<_> = members.iter().filter_map(|member| member.resource(stack.id())).collect();
    if !reading.brief {
        kindless = stack_member_tags::add(kindless).await;
    }
    Ok((with_members(stack, &members, &fates.unwrap_or_default()), importers.into_iter().chain(kindless).collect()))
}

fn with_members(mut stack: Resource, members: &[Member], fates: &Fates) -> Resource {
    let members: Vec<_> = members.iter().map(|member| (member.key(stack.id()), member.fate(fates))).collect();
    let has_control_plane = members.iter().any(|(key, _)| key.kind == EKS_CLUSTER);
    for (key, fate) in members {
        let relations: &[_] = match key.kind {
            _ if fate == Fate::Retained => &[Names],
            // Left to a stack, EKS's long deletions would each start late, one after the other.
            // This stack waits for its importers, and these need not.
            NODE_GROUP | FARGATE_PROFILE | CAPABILITY if has_control_plane => &[Contains, UsedBy],
            NODE_GROUP | FARGATE_PROFILE | CAPABILITY | EKS_CLUSTER => &[Contains, Recreates],
            _ => &[Contains],
        };
        stack.fact.references.extend(relations.iter().map(|&relation| Reference { relation, to: key.clone() }));
        if let (Fate::Snapshotted, Detail::Stack { snapshotted, .. }) = (fate, &mut stack.fact.detail) {
            snapshotted.push(key);
        }
    }
    stack
}

/// The stacks that import any of its exports.
async fn importers(reading: &Reading<'_>, stack: &Resource) -> Found {
    let Detail::Stack { exports, .. } = &stack.fact.detail else { return Ok(Vec::new()) };
    let importing = async |export: &String| {
        let call = CLOUDFORMATION.call("ListImports").with("ExportName", export.as_str());
        match call.xml_list::<String, _>(Paging::by("NextToken", "Imports"), &Some).await {
            Err(error) if error.message.contains("not imported") => Ok(Vec::new()),
            answer => answer,
        }
    };
    let lists = reading.unless_denied(each_found(exports, importing).await)?.unwrap_or_default();
    let names: BTreeSet<_> = lists.iter().flatten().map(String::as_str).collect();
    look(names.into_iter().collect()).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let id = item.key.id.as_str();
    if item.protection.is_some() {
        CLOUDFORMATION.call(SET_PROTECTION).with(NAME, id).with(PROTECTION, false).send().await?;
    }
    CLOUDFORMATION.call("DeleteStack").with(NAME, id).send().await?;
    Ok(pending())
}
