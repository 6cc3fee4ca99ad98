//! Azure's Resource Manager, whose paths name the subscription and have no letter case.

use super::shape::Profile;
use crate::grammar::{Grammar, Pin};
use crate::service::{Removal, Service};

const GRAMMAR: Grammar = Grammar {
    root: Pin { after: "subscriptions", setting: "project", values: &["{}"], in_reads: &[] },
    // No resource's path has its region.
    places: &[],
    lone: &[],
    double: &[],
    extensions: &["roleAssignments"],
};

pub fn profile() -> Profile {
    // Otherwise the API's version could be taken for the image's.
    let removals = vec![Removal::of("DELETE /versions/{version}", "{version}").with(&["api-version"])];
    Profile {
        provider: "azure",
        services: vec![Service { base: Some(&[]), removals, ..Service::rest("management") }],
        strict: true,
        grammar: Some(GRAMMAR),
        ignores_case: true,
        link_headers: &["azure-asyncoperation", "location"],
        // Keys come by POST, which is no read here. These give a kubeconfig, a key or a stored value to a GET.
        withheld: &["accessProfiles", "appSettings", "deployments", "runCommands", "sharedKey", "variables"],
        ..Profile::plain()
    }
}

#[cfg(test)]
mod tests {
    use crate::headers::header;
    use crate::{Guard, Operation, Permit, Profile, Purpose, Request, Writes};

    fn operation(name: &str) -> Operation {
        let name = name.replace(" /", " /subscriptions/{subscription}/");
        Operation { service: "management".into(), name, permissions: vec!["A/b/c".into()], repeats: Vec::new() }
    }

    fn passes(line: &str) -> bool {
        let scope = "resourceGroups/{group}/providers/{namespace}/{type}/{of}";
        let permits = [Permit {
            operation: operation(&format!(
                "DELETE /{scope}/providers/Microsoft.Authorization/roleAssignments/{{name}}"
            )),
            purpose: Purpose::Remove,
            subjects: vec![header("name", "name")],
            parents: ["group", "namespace", "type", "of"].map(|name| header(name, name)).into(),
            fixed: Vec::new(),
            free: Vec::new(),
        }];
        let values = [("name", "7"), ("group", "g"), ("namespace", "n"), ("type", "t"), ("of", "x")];
        let selectors = [values.map(|(name, value)| header(name, value)).into()];
        let (method, path) = line.split_once(' ').unwrap();
        let (service, headers, body) = ("management".into(), Vec::new(), Vec::new());
        let request = Request { service, method: method.into(), path: path.into(), headers, body };
        let settings = [("project".into(), "s".into())].into();
        let guard = Guard { profile: Profile::of("azure"), services: Vec::new(), colons: false, settings };
        let writes = Writes::Teardown { permits: &permits, selectors: &selectors, unprotect: false };
        guard.check(&[operation("GET /resourceGroups")], writes, &request).is_ok()
    }

    #[test]
    fn a_path_is_held_to_the_subscription_in_any_letter_case() {
        assert!(passes("GET /Subscriptions/s/RESOURCEGROUPS?api-version=1"));
        assert!(!passes("GET /subscriptions/other/resourceGroups?api-version=1"));
    }

    #[test]
    fn only_a_role_assignment_may_hang_on_any_type() {
        let scope = "DELETE /subscriptions/s/resourceGroups/g/providers/n/t/x";
        assert!(passes(&format!("{scope}/providers/Microsoft.Authorization/roleAssignments/7")));
        assert!(!passes(&format!("{scope}/providers/Microsoft.Authorization/locks/7")));
        assert!(!passes(scope));
        let is_read = |name| Profile::of("azure").vet_read(&operation(name)).is_ok();
        assert!(is_read("GET /providers/{namespace}/locations/{location}/operations/{id}"));
        assert!(!is_read("GET /providers/{namespace}/{type}"));
        assert!(!is_read("GET /providers/{namespace}/managedClusters/{name}/accessProfiles/{role}"));
        assert!(!is_read("POST /providers/{namespace}/storageAccounts/{name}/listKeys"));
    }
}
