//! SSH key pairs.

use khost_aws_client::ec2::types::KeyPairInfo;
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Progress, json};

use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::writing::each;

pub const NAME: &str = "keypair";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeKeyPairs"]),
    permits: || vec![by_id("ec2", "DeleteKeyPair", "KeyName")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

/// EC2 does not page this list.
async fn pairs() -> AwsResult<Vec<KeyPairInfo>> {
    Ok(ec2().describe_key_pairs().send().await?.key_pairs.unwrap_or_default())
}

/// Only a fingerprint may follow the name: any other suffix could be part of another cluster's.
fn has_kops_name(name: &str, cluster: &str) -> bool {
    let is_byte = |part: &str| part.len() == 2 && part.bytes().all(|digit| digit.is_ascii_hexdigit());
    let is_fingerprint = |rest: &str| matches!(rest.split(':').count(), 16 | 20) && rest.split(':').all(is_byte);
    let rest = name.strip_prefix("kubernetes.").and_then(|rest| rest.strip_prefix(cluster));
    cluster.contains('.')
        && rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(is_fingerprint))
}

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |pair: KeyPairInfo| {
        let name = pair.key_name()?;
        let mut item = listing.item(NAME, name, tags!(pair.tags())).labelled(name).made(pair.create_time());
        if has_kops_name(name, listing.cluster) {
            item = item.named("kubernetes.<cluster>, alone or with a fingerprint");
        }
        listing.relevant(Item { incarnation: pair.key_pair_id, ..item })
    };
    Ok(pairs().await?.into_iter().filter_map(pick).collect())
}

async fn look(_: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |pair: &KeyPairInfo| {
        let raw = json!({
            "KeyName": pair.key_name(),
            "KeyPairId": pair.key_pair_id(),
            "KeyFingerprint": pair.key_fingerprint(),
        });
        Seen::new(pair.key_name(), tags!(pair.tags()), raw).incarnation(pair.key_pair_id())
    };
    Ok(pairs().await?.iter().map(seen).collect())
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_key_pair().key_name(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
