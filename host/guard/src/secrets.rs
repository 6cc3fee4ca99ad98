//! Operations and paths that could return a secret or stored data.

use crate::route::Route;
use crate::{Dialect, Operation, Verdict, aws_service, quoted};

/// A name that holds one of these is taken to return what it names.
const SECRETS: &[&str] = &["apikey", "credential", "kubeconfig", "password", "privatekey", "secret", "token"];
/// Google's verbs that sign, or show what a machine printed.
const GOOGLE_WITHHELD: &[&str] = &["getGuestAttributes", "screenshot", "serialPort", "signBlob", "signJwt"];

fn squeezed(word: &str) -> String {
    word.to_lowercase().replace(['-', '_', '.'], "")
}

fn holds_secret(word: &str) -> bool {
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

/// Whether `words`, an action or the literals of a path, name a secret.
pub fn named(dialect: Dialect, operation: &Operation, words: &[&str]) -> bool {
    let service = aws_service(&operation.service).filter(|_| dialect == Dialect::Aws);
    let harmless = service.is_some_and(|service| service.harmless.contains(&operation.name.as_str()));
    !harmless && words.iter().any(|word| holds_secret(word))
}

/// `words` are an action, or the segments of a path.
pub fn not_withheld(dialect: Dialect, operation: &Operation, words: &[&str]) -> Verdict {
    let service = aws_service(&operation.service).filter(|_| dialect == Dialect::Aws);
    let withheld = match (service, dialect) {
        (Some(service), _) => service.withheld,
        (None, Dialect::Google) => GOOGLE_WITHHELD,
        (None, _) => &[],
    };
    let unlisted = service.is_some_and(|it| it.closed && !it.harmless.contains(&operation.name.as_str()));
    let starts = |word: &str, start: &str| word.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    if unlisted || words.iter().any(|word| withheld.iter().any(|start| starts(word, start))) {
        return Err(format!("{} could return a secret or stored data, or pass data on", quoted(&operation.name)));
    }
    Ok(())
}

/// Holds the values of a route's placeholders to the floor, since a placeholder can stand for any word.
pub fn screen_path(dialect: Dialect, operation: &Operation, route: &Route, values: &[&str]) -> Verdict {
    // None of their paths ends in a secret, and a cluster may well be named `batch`.
    if dialect == Dialect::Aws && aws_service(&operation.service).is_some() {
        return not_withheld(dialect, operation, values);
    }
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
