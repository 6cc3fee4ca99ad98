//! Google Cloud, whose paths name the project and the place.

use super::shape::Profile;
use crate::grammar::{Grammar, Pin};
use crate::service::{Removal, Service};

const GRAMMAR: Grammar = Grammar {
    root: Pin { after: "projects", setting: "project", values: &["{}"], in_reads: &[] },
    places: &[
        Pin { after: "regions", setting: "region", values: &["{}"], in_reads: &[] },
        Pin { after: "zones", setting: "region", values: &["{}-*"], in_reads: &[] },
        // A hyphen is every location at once.
        Pin { after: "locations", setting: "region", values: &["{}", "{}-*", "global"], in_reads: &["-"] },
    ],
    lone: &["aggregated", "global"],
    // A DNS record has a name and a type.
    double: &["rrsets"],
    extensions: &[],
};

pub fn profile() -> Profile {
    let versioned = |name| Service { base: Some(&["v1"]), ..Service::rest(name) };
    let mut services = vec![compute(), dns()];
    services.extend(["cloudresourcemanager", "container", "file", "iam"].map(versioned));
    Profile {
        provider: "google",
        services,
        strict: true,
        grammar: Some(GRAMMAR),
        // System parameters, which can carry headers or a whole request, and second names for the place.
        reserved_parameters: &[
            "$",
            "callback",
            "project",
            "projectid",
            "quotauser",
            "region",
            "uploadprotocol",
            "uploadtype",
            "userproject",
            "zone",
        ],
        link_headers: &[],
        reading_verbs: &["get", "list", "testIamPermissions", "wait"],
        // These sign, or show what a machine printed.
        withheld: &["getGuestAttributes", "screenshot", "serialPort", "signBlob", "signJwt"],
        accounts_in: Some(projects_in),
        ..Profile::plain()
    }
}

/// Some calls also take a resource's full name in a field, beside the one in their path.
fn projects_in(field: &str, value: &str) -> Vec<String> {
    let project = value.split('/').skip_while(|word| *word != "projects").nth(1);
    Vec::from_iter(project.filter(|_| matches!(field, "name" | "parent")).map(String::from))
}

fn compute() -> Service {
    let member = |operation, subject| Removal::of(operation, subject).within(&["{group}"]);
    let endpoints = "POST /networkEndpointGroups/{group}/detachNetworkEndpoints";
    let endpoint = |subject| member(endpoints, subject).with(&["networkEndpoints.*.port"]);
    let removals = vec![
        member("POST /instanceGroupManagers/{group}/deleteInstances", "instances.*"),
        member("POST /instanceGroups/{group}/removeInstances", "instances.*.instance"),
        member("POST /targetPools/{group}/removeInstance", "instances.*.instance"),
        endpoint("networkEndpoints.*.instance"),
        endpoint("networkEndpoints.*.ipAddress"),
        endpoint("networkEndpoints.*.fqdn"),
        Removal::of("POST /instances/{vm}/deleteAccessConfig", "{vm}").with(&["accessConfig", "networkInterface"]),
        Removal::of("POST /instances/{vm}/detachDisk", "{vm}").with(&["deviceName"]),
        Removal::of("POST /networks/{network}/removePeering", "{network}").with(&["name"]),
    ];
    Service { base: Some(&["compute", "*"]), removals, ..Service::rest("compute") }
}

fn dns() -> Service {
    let record = |operation, subject, qualifiers| Removal { qualifiers, ..Removal::of(operation, subject) };
    let change = record("POST /managedZones/{zone}/changes", "deletions.*.name", &["deletions.*.type"]);
    let removals = vec![
        Removal { forbids: &["additions"], ..change.within(&["{zone}"]).with(&["additions", "deletions"]) },
        record("DELETE /managedZones/{zone}/rrsets/{name}/{type}", "{name}", &["{type}"]).within(&["{zone}"]),
    ];
    Service { base: Some(&["dns", "*"]), removals, ..Service::rest("dns") }
}
