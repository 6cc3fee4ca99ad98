//! What every listing knows: the cluster, its VPC, and what other kinds have found.

use std::collections::{BTreeMap, BTreeSet};

use khost_aws_client::{AwsResult, LEGACY_TAG, Mark, OWNER_TAG_PREFIX, judge, owner};
use khost_sdk::{Claim, Error, Evidence, Field, Item, Key, Result, Scope};

use crate::finding::Finding;
use crate::kinds::{autoscaling_group, cloud_formation, internet_gateway, security_group, subnet, vpc};
use crate::reading::{Page, Query, any_of, everything, filter, select, text};

#[derive(Default)]
pub struct Listing<'a> {
    /// Empty in a census, where each resource is judged for whichever cluster its tags name.
    pub cluster: &'a str,
    pub known: &'a [Item],
    /// The VPC that the cluster owns.
    pub vpc: Option<Item>,
    /// The value of the `vpc` setting.
    pub chosen_vpc: Option<&'a str>,
    /// VPCs that the cluster's name owns too, and that the user did not choose.
    rivals: Vec<String>,
    /// Ids by kind of the known items that are the cluster's.
    owned: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// Ids by kind of what those items wait for.
    awaited: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// Ids by VPC of the cluster's internet gateways.
    gateways: BTreeMap<&'a str, &'a str>,
}

impl<'a> Listing<'a> {
    /// Every source starts here, so that none reports anything while the name is ambiguous.
    pub async fn start(scope: &'a Scope, known: &'a [Item]) -> Result<Self> {
        let chosen_vpc = scope.setting("vpc").filter(|id| !id.is_empty());
        if let Some(id) = chosen_vpc.filter(|id| !id.starts_with("vpc-")) {
            return Err(Error::Invalid(format!("the setting `vpc` must be an id such as vpc-0abc, not `{id}`")));
        }
        if scope.cluster.is_empty() {
            return Err(Error::Invalid("the cluster's name is empty".into()));
        }
        let mut listing = Self { cluster: &scope.cluster, known, chosen_vpc, ..Self::default() };
        let (mut vpcs, rivals): (Vec<_>, Vec<_>) =
            vpc::owned(&listing).await?.into_iter().partition(|vpc| chosen_vpc.is_none_or(|id| id == vpc.key.id));
        if vpcs.len() > 1 {
            let ids = vpcs.iter().map(|vpc| vpc.key.id.as_str()).collect::<Vec<_>>().join(", ");
            return Err(Error::Other(format!(
                "several VPCs are tagged as owned by {}: {ids}; choose one with --set vpc=ID",
                scope.cluster
            )));
        }
        listing.vpc = vpcs.pop();
        listing.rivals = rivals.into_iter().map(|vpc| vpc.key.id).collect();
        for item in known.iter().filter(|item| item.is_owned()) {
            listing.owned.entry(&item.key.kind).or_default().insert(&item.key.id);
            for key in &item.blocked_by {
                listing.awaited.entry(&key.kind).or_default().insert(&key.id);
            }
            if let (internet_gateway::NAME, Some(vpc)) = (item.key.kind.as_str(), item.selected("vpc")) {
                listing.gateways.insert(vpc, &item.key.id);
            }
        }
        Ok(listing)
    }

    /// Knows the cluster's name and nothing else.
    pub fn blind(cluster: &'a str) -> Self {
        Self { cluster, ..Self::default() }
    }

    pub fn is_census(&self) -> bool {
        self.cluster.is_empty()
    }

    /// An item claimed as its tags say, and labelled with its `Name` tag.
    pub fn item<'b>(&self, kind: &str, id: impl Into<Option<&'b str>>, tags: Vec<Field>) -> Item {
        self.judged(kind, text(id), tags)
    }

    fn judged(&self, kind: &str, id: &str, tags: Vec<Field>) -> Item {
        let another = |tag: Field| format!("it has another cluster's tag, {}={}", tag.name, tag.value);
        let (claim, evidence) = match self.mark(&tags) {
            Mark::Owned(tag) => (Claim::Owned, Evidence::Tag(tag)),
            Mark::Shared(tag) if tag.name.strip_prefix(OWNER_TAG_PREFIX) == Some(self.cluster) => {
                (Claim::Shared, Evidence::Tag(tag))
            }
            Mark::Shared(tag) | Mark::Other(tag) => (Claim::Shared, Evidence::Note(another(tag))),
            Mark::Untagged => (Claim::Foreign, Evidence::Note("it has no tag of the cluster".into())),
        };
        let mut item = Item { tags, ..Item::new(kind, id, claim, evidence) };
        item.label = item.tag("Name").filter(|name| !name.is_empty()).unwrap_or(id).into();
        if claim == Claim::Shared {
            // Deleting its scaling group or stack would take it along.
            let parents = [
                (autoscaling_group::NAME, autoscaling_group::MEMBER_TAG),
                (cloud_formation::NAME, "aws:cloudformation:stack-id"),
            ];
            item.blocks = parents.iter().filter_map(|(kind, tag)| Some(Key::new(kind, item.tag(tag)?))).collect();
        }
        item
    }

    /// An item of a kind that is never the cluster's by its tags. None if the cluster's stack will remove it.
    pub fn blocker(&self, kind: &str, id: &str, tags: Vec<Field>) -> Option<Item> {
        let mut item = self.judged(kind, id, tags);
        if item.is_owned() {
            item.claim = Claim::Foreign;
            item.evidence = vec![Evidence::Note("kOps makes nothing of this kind".into())];
        }
        (!self.goes_with_stack(&item)).then_some(item)
    }

    fn goes_with_stack(&self, item: &Item) -> bool {
        item.is_unclaimed() && item.tag("aws:cloudformation:stack-name") == Some(self.cluster)
    }

    pub fn mark(&self, tags: &[Field]) -> Mark {
        judge(if self.is_census() { owner(tags).unwrap_or_default() } else { self.cluster }, tags)
    }

    /// The item, if it belongs in the plan: it is the cluster's, has its tag, or holds something of the cluster's.
    pub fn relevant(&self, item: Item) -> Option<Item> {
        let tagged = matches!(self.mark(&item.tags), Mark::Owned(_) | Mark::Shared(_));
        (item.is_owned() || tagged || self.is_holder(&item)).then_some(item)
    }

    fn is_holder(&self, item: &Item) -> bool {
        let awaited = self.awaited.get(item.key.kind.as_str()).is_some_and(|ids| ids.contains(item.key.id.as_str()));
        !self.goes_with_stack(item) && (awaited || item.blocks.iter().any(|key| self.owns(&key.kind, &key.id)))
    }

    /// Whether this is the cluster's VPC, or one of the known items and the cluster's.
    pub fn owns(&self, kind: &str, id: &str) -> bool {
        kind == vpc::NAME && self.vpc_id() == Some(id) || self.owned.get(kind).is_some_and(|ids| ids.contains(id))
    }

    pub fn vpc_id(&self) -> Option<&str> {
        self.vpc.as_ref().map(|vpc| vpc.key.id.as_str())
    }

    /// The key of `vpc`, if it is the cluster's.
    pub fn own_vpc(&self, vpc: Option<&str>) -> Option<Key> {
        vpc.filter(|&id| self.vpc_id() == Some(id)).map(|id| Key::new(vpc::NAME, id))
    }

    /// The cluster's internet gateway on `vpc`, which cannot be detached while a public address is in use there.
    pub fn gateway_of(&self, vpc: Option<&str>) -> Option<&str> {
        self.gateways.get(vpc?).copied()
    }

    /// Queries for all that has either of the cluster's tags.
    pub fn tagged(&self) -> Vec<Query> {
        if self.is_census() {
            return everything();
        }
        let owner_tag = format!("{OWNER_TAG_PREFIX}{}", self.cluster);
        vec![vec![filter(&format!("tag:{LEGACY_TAG}"), &[self.cluster])], vec![filter("tag-key", &[&owner_tag])]]
    }

    /// As `tagged` in one call, for kinds so few that other clusters' may come along.
    pub fn loosely_tagged(&self) -> Vec<Query> {
        if self.is_census() {
            return everything();
        }
        any_of("tag-key", [LEGACY_TAG, &format!("{OWNER_TAG_PREFIX}{}", self.cluster)])
    }

    /// Queries for all that is in a VPC where the cluster has something that can be held.
    pub fn nearby(&self) -> Vec<Query> {
        let can_be_held = |item: &&Item| {
            item.is_owned()
                && [subnet::NAME, security_group::NAME, internet_gateway::NAME].contains(&item.key.kind.as_str())
        };
        let vpcs: BTreeSet<_> = self.known.iter().filter(can_be_held).filter_map(Finding::vpc).collect();
        any_of("vpc-id", vpcs.iter().map(String::as_str).chain(self.vpc_id()))
    }

    /// The relevant items of an EC2 kind: those that the queries find, and any other that a known item waits for.
    pub async fn with_holders<T>(
        &self,
        (kind, id_filter): (&str, &str),
        page: Page<T>,
        queries: Vec<Query>,
        item: &dyn Fn(T) -> Option<Item>,
    ) -> AwsResult<Vec<Item>> {
        let pick = |record| self.relevant(item(record)?);
        let mut items = select(page, queries, &pick).await?;
        let mut missing = self.awaited.get(kind).cloned().unwrap_or_default();
        for item in &items {
            missing.remove(item.key.id.as_str());
        }
        items.extend(select(page, any_of(id_filter, missing), &pick).await?);
        Ok(items)
    }

    /// Drops repeats, and keeps what the choice of a VPC leaves out or in doubt.
    pub fn finish(&self, mut items: Vec<Item>) -> Vec<Item> {
        items.sort_by(|one, other| one.key.id.cmp(&other.key.id));
        items.dedup_by(|one, other| one.key == other.key);
        items.into_iter().map(|item| self.confined(item)).collect()
    }

    fn confined(&self, item: Item) -> Item {
        let Some(chosen) = self.chosen_vpc.filter(|_| item.is_owned()) else { return item };
        match (item.vpc(), self.rivals.first()) {
            (Some(vpc), _) if vpc != chosen => item.kept(format!("it belongs with {vpc}, and {chosen} was chosen")),
            (None, Some(rival)) => item.kept(format!("it is in no VPC, so it may belong with {rival}")),
            _ => item,
        }
    }
}
