//! Cinder CSI: claims' volumes and their snapshots.

use khost_kit::judge::Evidence;

use super::controllers::{Controllers, name_of};
use super::vocabulary::Inquiry;
use super::vocabulary::kind::*;

/// Where the driver's name says nothing, attachments decide.
pub fn claim(inquiry: &mut Inquiry, controllers: &Controllers) {
    let inventory = inquiry.inventory;
    for server in inquiry.ours(SERVER) {
        for volume in inventory.referring(VOLUME, &server.key) {
            if name_of(volume).is_none() {
                inquiry.doubt(volume, format!("it is attached to {}, but no claim made it", server.title()));
            } else if !volume.referred(SERVER).all(|key| inquiry.is_ours(key)) {
                inquiry.doubt(volume, "it is attached to the cluster's servers, and to others too");
            } else if controllers.is_open(inquiry, volume) {
                inquiry.claim(volume, Evidence::tie("is a claim's, attached to", server));
            }
        }
    }
    for volume in inquiry.ours(VOLUME) {
        for snapshot in inventory.referring(SNAPSHOT, &volume.key) {
            if controllers.is_open(inquiry, snapshot) {
                inquiry.claim(snapshot, Evidence::tie("is the driver's snapshot of", volume));
            }
        }
    }
}
