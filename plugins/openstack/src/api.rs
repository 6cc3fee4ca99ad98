//! Each service's pages and refusals. The host adds the endpoint and the token.

use khost_kit::prelude::*;

/// Every Nova heeds this header, but `openstack-api-version` only from 2.27.
const VERSION: &str = "x-openstack-nova-api-version";

const COMMON: Api =
    Api { paging: Paging::TokenInLink { told: "_links", asked: "marker" }, created: "created_at", ..Api::PLAIN };

/// Nova and Cinder wrap a refusal's message in its class.
const FAULTS: &[&str] = &["badRequest/message", "conflictingRequest/message", "forbidden/message"];

fn says_not_found(failure: &Failure) -> bool {
    failure.status == 404 && !failure.body.values("itemNotFound").is_empty()
}

pub const NOVA: Api = Api {
    service: "compute",
    // Servers show their tags from 2.26, their lock from 2.9, and which volumes end with them from 2.3.
    versions: &[(VERSION, "2.26"), (VERSION, "2.9"), (VERSION, "2.3")],
    tags: "metadata",
    created: "created",
    problem: FAULTS,
    explain: |failure| {
        if says_not_found(failure) {
            failure.cause = Cause::Gone;
        }
    },
    ..COMMON
};

pub const CINDER: Api = Api {
    service: "block-storage",
    tags: "metadata",
    required: &["metadata", "status"],
    problem: FAULTS,
    explain: |failure| match failure.status {
        // It is attached, has a snapshot, or is busy.
        400 => failure.cause = Cause::Blocked,
        _ if says_not_found(failure) => failure.cause = Cause::Gone,
        _ => {}
    },
    ..COMMON
};

pub const NEUTRON: Api = Api {
    service: "network",
    required: &["project_id"],
    problem: &["NeutronError/type", "NeutronError/message"],
    explain: |failure| {
        let code = failure.body.text("NeutronError/type");
        if code.ends_with("NotFound") && code != "HTTPNotFound" {
            failure.cause = Cause::Gone;
        }
    },
    ..COMMON
};

pub const OCTAVIA: Api = Api {
    service: "load-balancer",
    required: &["project_id"],
    problem: &["faultstring", "description"],
    explain: |failure| {
        // The members of a missing pool are refused by the web framework, in a form of its own.
        let lacks_pool = failure.body.text("description").starts_with("Pool ");
        if failure.status == 404 && (lacks_pool || failure.body.text("faultcode") == "Client") {
            failure.cause = Cause::Gone;
        }
    },
    ..COMMON
};

/// Its 404 has no code, so the list has the last word.
pub const GLANCE: Api = Api {
    service: "image",
    paging: Paging::TokenInLink { told: "next", asked: "marker" },
    problem: &["message"],
    ..COMMON
};
