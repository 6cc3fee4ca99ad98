//! The reads that most of EC2's kinds have in common.

use khost_sdk::Value;
use serde::de::DeserializeOwned;

use crate::api::Task;
use crate::api::ec2::{List, any_of, everything};
use crate::kind::{BASE, Kind};
use crate::reading::{self, Reading, Wave};
use crate::resource::{Found, Resource};

/// One entry of one of EC2's lists.
pub trait Ec2Record: DeserializeOwned + 'static {
    const LIST: List<'static>;
    /// The filter that takes ids. Without one, a look-up reads the whole list.
    const ID_FILTER: Option<&str>;

    fn resource(&self) -> Resource;
    /// Its main fields under AWS's names.
    fn raw(&self) -> Value;
}

/// A kind of which a region has few, so that all are listed.
pub const fn few<T: Ec2Record>(name: &'static str) -> Kind {
    Kind { list: |_| whole::<T>(), is_listed_whole: true, ..plain::<T>(name) }
}

/// A kind that its file says how to list.
pub const fn plain<T: Ec2Record>(name: &'static str) -> Kind {
    Kind { name, reads: || vec![T::LIST.operation()], look: look::<T>, ..BASE }
}

fn whole<'a, T: Ec2Record>() -> Task<'a, Found> {
    Box::pin(async { T::LIST.select(everything(), &|record: T| Some(record.resource())).await })
}

/// Those that matter, of a list that is read whole.
pub fn sifted<'a, T: Ec2Record>(reading: &'a Reading<'a>) -> Task<'a, Found> {
    Box::pin(async { T::LIST.select(everything(), &|record: T| reading.keep(record.resource())).await })
}

/// Those with a mark, for a kind of which a region may have very many. A short list is read unfiltered, since moto
/// takes a filter's several tag keys to mean all of them.
pub fn marked<'a, T: Ec2Record>(reading: &'a Reading<'a>) -> Task<'a, Found> {
    if reading.clusters.is_none() {
        return sifted::<T>(reading);
    }
    Box::pin(async {
        T::LIST.search(&[], reading::marked(&reading.interest), &|record: T| reading.keep(record.resource())).await
    })
}

/// Those in the wave's VPCs.
pub fn nearby<'a, T: Ec2Record>(wave: &'a Wave<'a>) -> Task<'a, Found> {
    Box::pin(async { T::LIST.select(wave.nearby(), &|record: T| wave.keep(record.resource())).await })
}

/// Every resource, once a cluster is known to have a VPC that one could hold.
pub fn whole_if_any_network<'a, T: Ec2Record>(wave: &'a Wave<'a>) -> Task<'a, Found> {
    Box::pin(async { if wave.networks.is_empty() { Ok(Vec::new()) } else { whole::<T>().await } })
}

fn look<'a, T: Ec2Record>(ids: &'a [&'a str]) -> Task<'a, Found> {
    let selections = T::ID_FILTER.map_or_else(everything, |name| any_of(name, ids.iter().copied()));
    Box::pin(async { T::LIST.select(selections, &|record: T| Some(record.resource().raw(record.raw()))).await })
}
