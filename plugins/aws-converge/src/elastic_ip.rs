//! An elastic IP address.

use khost_sdk::converge::{Action, Format, Intent, Step};
use khost_sdk::{Error, Result, json};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aws::ec2::types::{Address, DomainType, ResourceType, RouteState};
use crate::aws::{Answer, each_page, ec2};
use crate::kind::{Operations, Resource};
use crate::render::{Sheet, pairs};
use crate::resource::{Problems, Seen, Who, at_most_one, filled, given, step, text};
use crate::tags::{self, Tags, filter};

/// The tags by which kOps notes an address on a subnet.
const ADDRESS_TAG: &str = "AssociatedElasticIp";
const ALLOCATION_TAG: &str = "AssociatedElasticIpAllocationId";

/// An elastic IP address.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ElasticIp {
    /// The allocation id of an address that exists.
    id: Option<String>,
    /// An address that is already allocated.
    public_ip: Option<String>,
    /// A route table. If it leads to a NAT gateway, that gateway's address is the one.
    nat_gateway_route_table: Option<String>,
    /// A subnet whose AssociatedElasticIp tag names the address. khost sets that tag.
    tag_on_subnet: Option<String>,
    /// Only refer to an address that exists: never tag, change or release it.
    #[serde(default)]
    shared: bool,
    /// Tags to set. Others are left alone.
    #[serde(default)]
    tags: Tags,
}

impl Resource for ElasticIp {
    const KIND: &str = "elastic-ip";
    const READS: Operations =
        &[("ec2", &["DescribeAddresses", "DescribeNatGateways", "DescribeRouteTables", "DescribeSubnets"])];
    const WRITES: Operations = &[("ec2", &["AllocateAddress", "CreateTags"])];
    const RENDERED_TYPES: &[&str] = &["aws_eip", "aws_ec2_tag", "AWS::EC2::EIP"];

    fn validate(&self, who: Who, problems: &mut Problems) {
        problems.id("id", self.id.as_deref(), "eipalloc");
        problems.address("publicIp", self.public_ip.as_deref());
        problems.id("natGatewayRouteTable", self.nat_gateway_route_table.as_deref(), "rtb");
        problems.id("tagOnSubnet", self.tag_on_subnet.as_deref(), "subnet");
        tags::validate(who, &self.tags, problems);
        let pointers = [&self.id, &self.public_ip, &self.nat_gateway_route_table, &self.tag_on_subnet];
        problems.when(
            self.shared && pointers.iter().all(|pointer| pointer.is_none()),
            "shared",
            "a shared address needs `id`, `publicIp`, `natGatewayRouteTable` or `tagOnSubnet`",
        );
        problems.when(self.shared && !self.tags.is_empty(), "tags", "a shared address is never tagged; remove `tags`");
    }

    async fn find(&self, who: Who<'_>) -> Result<Seen> {
        let addresses = addresses().await?;
        let pointed = self.pointed(&addresses).await?;
        if self.shared {
            let mut seen = Seen::wanting(json!({}));
            (seen.actual, seen.outputs) = (json!({}), outputs(pointed.ok_or_else(no_shared_address)?));
            return Ok(seen);
        }

        let own = addresses.iter().filter(|address| tags::is_own(who, &tags::from_ec2(address.tags())));
        let own = at_most_one(own.collect(), "addresses with its tags", |address| allocation(address))?;
        let wanted_tags = tags::wanted(who, &self.tags);
        let id = pointed.map(allocation);
        let mut seen = Seen::wanting(given(
            json!({"id": id, "publicIp": self.public_ip, "tagOnSubnet": self.tag_on_subnet, "tags": wanted_tags}),
        ));
        let Some(address) = own.or(pointed) else { return Ok(seen) };
        let mut tags = tags::from_ec2(address.tags());
        let what = format!("the address {}", allocation(address));
        tags::may_adopt(who, &what, &tags, true, "to refer to it only, set `shared: true`")?;
        tags.retain(|key, _| wanted_tags.contains_key(key));
        seen.outputs = outputs(address);
        seen.actual = outputs(address);
        seen.actual["tags"] = json!(tags);
        seen.actual["tagOnSubnet"] = self.subnet_naming(address).await?.into();
        Ok(seen)
    }

    fn check(&self, seen: &Seen) -> Result<Action> {
        let is_fixed = |field: &&str| seen.differs(field) && !seen.actual[field].is_null();
        match ["publicIp", "id", "tagOnSubnet"].into_iter().find(is_fixed) {
            Some(field) => Err(Error::Invalid(format!(
                "`{field}` cannot change from {}; give another address a resource of its own",
                seen.actual[field]
            ))),
            None => Ok(Action::Update),
        }
    }

    async fn apply(&self, who: Who<'_>, seen: &Seen, _: &Intent) -> Result<Step> {
        let write = async {
            if !seen.exists() {
                // This call has no idempotency token. Its tags are how the address is found if the answer is lost.
                let tags = tags::at_birth(ResourceType::ElasticIp, &tags::wanted(who, &self.tags));
                let request = ec2().allocate_address().domain(DomainType::Vpc).tag_specifications(tags);
                return request.send().await.aws().map(drop);
            }
            tags::set_on_ec2(seen.id(), &tags::difference(seen).0).await?;
            if let Some(subnet) = self.tag_on_subnet.as_ref().filter(|_| seen.differs("tagOnSubnet")) {
                let address = text(&seen.outputs["publicIp"]).unwrap_or_default();
                let note = [(ADDRESS_TAG.into(), address), (ALLOCATION_TAG.into(), seen.id().into())];
                tags::set_on_ec2(subnet, &note.into()).await?;
            }
            Ok(())
        };
        step(write.await, &["InvalidAllocationID.NotFound"])
    }

    async fn render(&self, who: Who<'_>, sheet: &mut Sheet) -> Result<()> {
        if self.shared {
            let addresses = addresses().await?;
            let address = self.pointed(&addresses).await?.ok_or_else(no_shared_address)?;
            sheet.output("id", allocation(address).into());
            sheet.output("publicIp", address.public_ip().into());
            return Ok(());
        }
        if self.id.is_some() || self.public_ip.is_some() {
            let message = "this target would allocate another address than the one named; set `shared: true` to \
                           refer to it, or remove `id` and `publicIp`";
            return Err(Error::Invalid(message.into()));
        }
        let unused =
            "`natGatewayRouteTable` only serves to find an address; import one that exists, or a new one is made";
        sheet.note(self.nat_gateway_route_table.is_some(), unused);
        let tags = tags::wanted(who, &self.tags);
        if sheet.format == Format::Cloudformation {
            let address = sheet.add("AWS::EC2::EIP", who.name, json!({"Domain": "vpc", "Tags": pairs(&tags)}));
            sheet.outputs(&address, &[("id", "AllocationId"), ("publicIp", "Ref")]);
            let untagged = "CloudFormation cannot tag a subnet that it did not make; a direct apply sets `tagOnSubnet`";
            sheet.note(self.tag_on_subnet.is_some(), untagged);
            return Ok(());
        }
        let address = sheet.add("aws_eip", who.name, json!({"domain": "vpc", "tags": tags}));
        sheet.outputs(&address, &[("id", "allocation_id"), ("publicIp", "public_ip")]);
        if let Some(subnet) = &self.tag_on_subnet {
            for (key, attribute) in [(ADDRESS_TAG, "public_ip"), (ALLOCATION_TAG, "allocation_id")] {
                let body = json!({"resource_id": subnet, "key": key, "value": address.attribute(attribute)});
                sheet.add("aws_ec2_tag", &format!("{}/{attribute}", who.name), body);
            }
        }
        Ok(())
    }
}

impl ElasticIp {
    /// The address that the spec points at, by the surest means that it gives.
    async fn pointed<'a>(&self, addresses: &'a [Address]) -> Result<Option<&'a Address>> {
        let with = |key: &str| addresses.iter().find(|a| allocation(a) == key || a.public_ip() == Some(key));
        if let Some(key) = self.id.as_ref().or(self.public_ip.as_ref()) {
            let missing = format!("there is no address {key} in this account and region, and khost cannot choose one");
            let address = with(key).ok_or(Error::Invalid(missing))?;
            if let Some(ip) = self.public_ip.as_deref().filter(|&ip| address.public_ip() != Some(ip)) {
                return Err(Error::Invalid(format!(
                    "`publicIp` cannot change, and {key} is not {ip}; remove one of them"
                )));
            }
            return Ok(Some(address));
        }
        if let Some(table) = &self.nat_gateway_route_table
            && let Some(id) = behind_route_table(table).await?
        {
            let missing = Error::Other(format!("the address {id} of the NAT gateway of {table} is not listed"));
            return with(&id).map(Some).ok_or(missing);
        }
        let Some(subnet) = &self.tag_on_subnet else { return Ok(None) };
        let answer = ec2().describe_subnets().subnet_ids(subnet).send().await.aws()?;
        // A borrowed subnet keeps its tag when the address is released, so one that leads nowhere counts as none.
        Ok(answer.subnets().iter().find_map(|subnet| with(tags::from_ec2(subnet.tags()).get(ADDRESS_TAG)?)))
    }

    /// The subnet whose tag names the address: the wanted one, if several do.
    async fn subnet_naming(&self, address: &Address) -> Result<Option<String>> {
        let (Some(wanted), Some(ip)) = (&self.tag_on_subnet, address.public_ip()) else { return Ok(None) };
        let mut subnets = Vec::new();
        each_page(async |token| {
            let request = ec2().describe_subnets().filters(filter(&format!("tag:{ADDRESS_TAG}"), ip));
            let page = request.set_next_token(token).send().await.aws()?;
            subnets.extend(page.subnets().iter().filter_map(|subnet| filled(subnet.subnet_id())));
            Ok(page.next_token)
        })
        .await?;
        Ok(subnets.into_iter().max_by_key(|subnet| subnet == wanted))
    }
}

/// All of them: an account has few, and a filter would read `*` and `?` in a name as wildcards.
pub async fn addresses() -> Result<Vec<Address>> {
    Ok(ec2().describe_addresses().send().await.aws()?.addresses.unwrap_or_default())
}

fn allocation(address: &Address) -> &str {
    address.allocation_id().unwrap_or_default()
}

fn outputs(address: &Address) -> khost_sdk::Value {
    json!({"id": allocation(address), "publicIp": address.public_ip()})
}

fn no_shared_address() -> Error {
    Error::Invalid("no address is found that way, and a shared one is never allocated; give its `id`".into())
}

/// The allocation id of the NAT gateway that a route table leads to.
async fn behind_route_table(table: &str) -> Result<Option<String>> {
    let answer = ec2().describe_route_tables().route_table_ids(table).send().await.aws()?;
    let routes = answer.route_tables().iter().flat_map(|table| table.routes());
    let live = routes.filter(|route| route.state() != Some(&RouteState::Blackhole));
    let mut gateways: Vec<_> = live.filter_map(|route| filled(route.nat_gateway_id())).collect();
    gateways.sort();
    gateways.dedup();
    let only = |mut ids: Vec<String>, what: &str| match ids.len() {
        0 | 1 => Ok(ids.pop()),
        _ => Err(Error::Invalid(format!("{table} leads to several {what}: {}; give an `id` instead", ids.join(", ")))),
    };
    let Some(gateway) = only(gateways, "NAT gateways")? else { return Ok(None) };
    let answer = ec2().describe_nat_gateways().nat_gateway_ids(&gateway).send().await.aws()?;
    let addresses = answer.nat_gateways().iter().flat_map(|gateway| gateway.nat_gateway_addresses());
    let id = only(addresses.filter_map(|address| filled(address.allocation_id())).collect(), "addresses")?;
    id.map(Some).ok_or(Error::Invalid(format!("{table} leads to {gateway}, which has no elastic IP address")))
}
