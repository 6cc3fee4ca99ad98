//! Identical reads within one listing are sent once.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use khost_guard::Request;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::{Answer, lock};
use crate::scope::Place;
use crate::text::MIB;

/// Past this, an answer serves only those already waiting for it, so a large account costs no more memory.
const MOST_BYTES: usize = 16 * MIB;

#[derive(Default)]
pub struct SharedReads {
    answers: Mutex<HashMap<[u8; 32], Arc<OnceCell<Answer>>>>,
    bytes: AtomicUsize,
}

impl SharedReads {
    pub(super) async fn once(&self, place: &Place, request: &Request, send: impl Future<Output = Answer>) -> Answer {
        let key = fingerprint(place, request);
        let cell = lock(&self.answers).entry(key).or_default().clone();
        let first = async || {
            let answer = send.await;
            let size = answer.as_ref().map_or(0, |response| response.body.len());
            if self.bytes.fetch_add(size, Ordering::Relaxed) + size > MOST_BYTES {
                lock(&self.answers).remove(&key);
            }
            answer
        };
        cell.get_or_init(first).await.clone()
    }
}

fn fingerprint(place: &Place, request: &Request) -> [u8; 32] {
    let mut hash = Sha256::new();
    let headers = request.headers.iter().flat_map(|header| [header.name.as_str(), &header.value]);
    // The guard lets no line break into any of these.
    let Place { provider, account, region } = place;
    let parts = [provider, account, region, &request.service, &request.method, &request.path];
    for part in parts.map(String::as_str).into_iter().chain(headers) {
        hash.update(part);
        hash.update("\n");
    }
    hash.chain_update("\n").chain_update(&request.body).finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::Response;

    #[tokio::test]
    async fn an_answer_is_shared_only_within_its_place() {
        let (reads, [service, method, path]) = (SharedReads::default(), ["ec2", "GET", "/"].map(String::from));
        let request = Request { service, method, path, headers: Vec::new(), body: Vec::new() };
        let places = [["a", "1", "r"], ["a", "2", "r"], ["a", "1", "s"], ["b", "1", "r"], ["a", "1", "r"]];
        let mut statuses = Vec::new();
        for (status, place) in (200..).zip(places) {
            let [provider, account, region] = place.map(String::from);
            let send = async { Ok(Response { status, headers: Vec::new(), body: "".into() }) };
            statuses.push(reads.once(&Place { provider, account, region }, &request, send).await.unwrap().status);
        }
        assert_eq!(statuses, [200, 201, 202, 203, 200]);
    }
}
