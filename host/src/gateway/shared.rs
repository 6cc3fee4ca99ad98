//! Identical reads within one listing are sent once.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use khost_guard::Request;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::{Answer, lock};
use crate::text::MIB;

/// Past this, an answer serves only those already waiting for it, so a large account costs no more memory.
const MOST_BYTES: usize = 16 * MIB;

#[derive(Default)]
pub struct SharedReads {
    answers: Mutex<HashMap<[u8; 32], Arc<OnceCell<Answer>>>>,
    bytes: AtomicUsize,
}

impl SharedReads {
    /// `place` tells apart the providers, and the regions in which one request has different answers.
    pub(super) async fn once(&self, place: &str, request: &Request, send: impl Future<Output = Answer>) -> Answer {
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

fn fingerprint(place: &str, request: &Request) -> [u8; 32] {
    let mut hash = Sha256::new();
    let headers = request.headers.iter().flat_map(|header| [header.name.as_str(), &header.value]);
    // The guard lets no line break into any of these.
    for part in [place, &request.service, &request.method, &request.path].into_iter().chain(headers) {
        hash.update(part);
        hash.update("\n");
    }
    hash.chain_update("\n").chain_update(&request.body).finalize().into()
}
