//! Hosted zones. One must lose every record but its own SOA and NS first.

use khost_judge::record::domain;
use quick_xml::escape::escape;

use super::prelude::*;
use super::record_set::{self, Cursor, Zone};

const LIST_TAGS: Route = ROUTE53.route("POST /2013-04-01/tags/hostedzone", "ListTagsForResources");
const GET: Route = ROUTE53.route("GET /2013-04-01/hostedzone/{zone}", "GetHostedZone");
const DELETE: Route = ROUTE53.route("DELETE /2013-04-01/hostedzone/{zone}", "DeleteHostedZone");
const TAGS: TagReads = TagReads { batch: 10, ..TagReads::one_by_one(|batch| Box::pin(with_tags(batch))) };

pub const KIND: Kind = Kind {
    name: ZONE,
    reads: || vec![record_set::LIST_ZONES.operation(), LIST_TAGS.operation(), GET.operation()],
    permits: || {
        vec![DELETE.operation().needing(&["route53:DeleteHostedZone", "ec2:DescribeVpcs"]).subject("zone", "id")]
    },
    list: |reading| Box::pin(list(reading)),
    is_listed_whole: true,
    details: |_, zones| Box::pin(details(zones)),
    details_kind: Some(RECORD),
    look: |ids| Box::pin(look(ids)),
    delete: |items| at_once(items, |id| DELETE.call(&[id])),
    ..BASE
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TagAnswer {
    resource_tag_sets: Vec<TagSet>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct TagSet {
    resource_id: String,
    tags: Vec<Tag>,
}

#[derive(Deserialize)]
struct Associations {
    #[serde(default, rename = "VPCs")]
    vpcs: Vec<Association>,
}

#[derive(Deserialize)]
struct Association {
    #[serde(rename = "VPCId")]
    id: String,
    #[serde(default, rename = "VPCRegion")]
    region: String,
}

fn resource(zone: &Zone) -> Resource {
    let private = zone.config.private_zone;
    Resource::new(ZONE, zone.id())
        .named(&domain(&zone.name))
        .global()
        .with_unread_tags()
        .with(Detail::Zone { private })
        .raw(json!({"Id": zone.id(), "Name": zone.name, "Config": {"PrivateZone": private}}))
}

async fn with_tags(zones: &[Resource]) -> Found {
    let ids: String = zones.iter().map(|zone| format!("<ResourceId>{}</ResourceId>", escape(zone.id()))).collect();
    let body = format!("<ListTagsForResourcesRequest><ResourceIds>{ids}</ResourceIds></ListTagsForResourcesRequest>");
    let answer: TagAnswer = LIST_TAGS.call(&[]).xml_body(body).xml().await?;
    let tagged = |zone: &Resource| {
        let set = answer.resource_tag_sets.iter().find(|set| set.resource_id == zone.id());
        zone.clone().tagged(set.map(|set| set.tags.plain()).unwrap_or_default())
    };
    Ok(zones.iter().map(tagged).collect())
}

async fn list(reading: &Reading<'_>) -> Found {
    TAGS.complete(reading, record_set::zones().await?.iter().map(resource).collect()).await
}

async fn look(ids: &[&str]) -> Found {
    let zones: Vec<_> =
        record_set::zones().await?.iter().filter(|zone| ids.contains(&zone.id())).map(resource).collect();
    in_batches(&zones, TAGS.batch, with_tags).await
}

async fn details(zones: Vec<Resource>) -> Found {
    let found = each_found(&zones, async |zone: &Resource| try_join!(with_vpcs(zone), records(zone))).await?;
    Ok(found.into_iter().flat_map(|(zone, records)| zone.into_iter().chain(records)).collect())
}

/// The zone, and each VPC that uses it. Those of this region and account are known already, and stay as they are.
async fn with_vpcs(zone: &Resource) -> Found {
    if zone.fact.detail != (Detail::Zone { private: true }) {
        return Ok(Vec::new());
    }
    let Associations { vpcs } = GET.call(&[zone.id()]).xml().await?;
    let zone = zone.clone().refer(Names, VPC, vpcs.iter().map(|vpc| &vpc.id));
    let abroad = |Association { id, region }| Resource::new(VPC, &id).with(Detail::Abroad { region });
    Ok(vpcs.into_iter().map(abroad).chain([zone]).collect())
}

async fn records(zone: &Resource) -> Found {
    let (mut found, mut cursor) = (Vec::new(), Cursor::new(zone.id(), ""));
    while cursor.next_name().is_some() {
        let page = cursor.page().await?;
        found.extend(page.iter().map(|record| record.resource(zone.id()).implicit(record.is_apex_of(&zone.fact.name))));
    }
    Ok(found)
}
