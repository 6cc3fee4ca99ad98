//! Operations and paths that could return a secret or stored data.

use crate::profile::Profile;
use crate::route::Route;
use crate::service::is_among;
use crate::types::Operation;
use crate::verdict::{Verdict, quoted};

/// A name that holds one of these is taken to return what it names.
const SECRETS: &[&str] = &["apikey", "credential", "kubeconfig", "password", "privatekey", "secret", "token"];

fn squeezed(word: &str) -> String {
    word.to_lowercase().replace(['-', '_', '.'], "")
}

pub fn holds_secret(word: &str) -> bool {
    let word = squeezed(word);
    SECRETS.iter().any(|secret| word.contains(secret))
}

/// `kubeconfig`, `api-keys` and `token.json`, but not the name `token-service`.
fn is_secret(word: &str) -> bool {
    word.split(['.', ':']).map(squeezed).any(|part| SECRETS.contains(&part.trim().trim_end_matches('s')))
}

/// Such an endpoint could carry any request.
pub fn is_batch(word: &str) -> bool {
    word.eq_ignore_ascii_case("batch") || word.eq_ignore_ascii_case("graphql")
}

/// `words` are an action, or the segments of a path.
pub fn not_withheld(profile: &Profile, operation: &Operation, words: &[&str]) -> Verdict {
    let (service, shown) = (profile.service(&operation.service), || quoted(&operation.name));
    if service.is_some_and(|service| service.closed && !is_among(service.harmless, &operation.name)) {
        return Err(format!("{} is not offered, since this service holds secrets or stored data", shown()));
    }
    let starts = |word: &str, start: &str| word.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    let mut withheld = profile.withheld.iter().chain(service.into_iter().flat_map(|service| service.withheld));
    if withheld.any(|start| words.iter().any(|word| starts(word, start))) {
        return Err(format!("{} could return a secret or stored data, or pass data on", shown()));
    }
    Ok(())
}

/// Holds the values of a route's placeholders to the floor, where a placeholder can stand for any word.
pub fn screen_path(route: &Route, values: &[&str]) -> Verdict {
    for (position, _) in route.placeholders() {
        let value = values[position];
        // After `clusters` comes a name that someone chose. Anywhere else it is a word of the API.
        let is_name = route.collection(position).is_some_and(|collection| collection.ends_with('s'));
        let verb = value.rsplit_once(':').map_or("", |(_, verb)| verb);
        if is_secret(value) || holds_secret(if is_name { verb } else { value }) {
            return Err(format!("a path with {} could return a token or secret", quoted(value)));
        }
        if !is_name && is_batch(value) {
            return Err(format!("{} is a batch endpoint, which could carry any request", quoted(value)));
        }
    }
    Ok(())
}
