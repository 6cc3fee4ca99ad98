//! Hetzner's pages and error codes. The host adds the endpoint and the token.

use khost_kit::prelude::*;

pub const API: Api = Api {
    service: "hetzner",
    paging: Paging::Number {
        size: "per_page",
        most: 50,
        total: "meta/pagination/total_entries",
        next: Some("meta/pagination/next_page"),
    },
    tags: "labels",
    required: &["labels"],
    explain: |failure| match failure.body.text("error/code") {
        "not_found" => failure.cause = Cause::Gone,
        "protected" => failure.cause = Cause::Protected,
        // `service_error` is what a volume that is still attached gets.
        "resource_in_use" | "locked" | "conflict" | "service_error" => failure.cause = Cause::Blocked,
        _ => {}
    },
    ..Api::PLAIN
};
