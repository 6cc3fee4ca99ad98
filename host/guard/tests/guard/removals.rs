//! A removal harms its subject, and nothing that the server could choose in its place.

use crate::*;

const UNENDED: &str = "does not end in its subject";

#[test]
fn a_path_ends_in_its_subject_or_the_guard_knows_the_operation() {
    for (cloud, service, name, subject, because) in [
        (Rest, "api", "DELETE /widgets/{id}", "id", ""),
        (Rest, "api", "DELETE /v2/ipv6_widgets/{id}/", "id", ""),
        (Rest, "api", "POST /widgets/{id}:delete", "id", ""),
        (Rest, "api", "POST /widgets/{id}/actions/terminate", "id", ""),
        (Rest, "api", "DELETE /widgets", "id", UNENDED),
        (Rest, "api", "POST /widgets/delete", "ids.*", UNENDED),
        (Rest, "api", "DELETE /widgets/keeper", "reason", UNENDED),
        (Rest, "api", "POST /widgets/keeper/delete", "reason", UNENDED),
        (Rest, "api", "DELETE /widgets/keeper/tags/{id}", "id", UNENDED),
        (Rest, "api", "DELETE /widgets/w-2/{id}", "id", UNENDED),
        (Rest, "api", "DELETE /v1/{id}", "id", UNENDED),
        (Rest, "api", "DELETE /api/{id}", "id", UNENDED),
        (Rest, "api", "DELETE /shelves/{id}/widgets", "id", UNENDED),
        (Rest, "api", "DELETE /shelves/{id}/remove", "id", UNENDED),
        (Rest, "api", "DELETE /shelves/{id}/widgets/keeper", "id", UNENDED),
        (Rest, "api", "POST /shelves/{id}/widgets:delete", "id", UNENDED),
        (Rest, "api", "POST /shelves/{id}/widgets/delete", "id", UNENDED),
        (Rest, "api", "POST /shelves/{id}/deleteWidgets", "id", UNENDED),
        (Rest, "hetzner", "POST /firewalls/{id}/actions/remove_from_resources", "id", UNENDED),
        (Hetzner, "hetzner", "POST /firewalls/{id}/actions/remove_from_resources", "id", ""),
        (Hetzner, "hetzner", "POST /servers/{id}/actions/shutdown", "id", ""),
        (Hetzner, "hetzner", "POST /servers/{id}/actions/rebuild", "id", "does not only remove"),
        (Hetzner, "hetzner", "POST /firewalls/7/actions/remove_from_resources", "id", "binds no field"),
        (Google, "file", "DELETE /v1/projects/{project}/locations/global/instances/{id}", "id", ""),
        (Google, "cloudresourcemanager", "DELETE /v1/projects/{project}", "reason", UNENDED),
        (Google, "cloudresourcemanager", "DELETE /v1/projects/{project}", "project", UNENDED),
        (Google, "cloudresourcemanager", "POST /v1/projects/ours:delete", "reason", UNENDED),
        (Google, "container", "DELETE /v1/projects/{project}/locations/{id}", "id", UNENDED),
        (Aws, "eks", "DELETE /clusters/{id}", "id", ""),
        (Aws, "eks", "DELETE /clusters/keeper", "clientRequestToken", UNENDED),
        (Aws, "s3", "DELETE /keeper", "prefix", "binds no field"),
    ] {
        expect(name, cloud.profile().vet_permit(&permit(service, name, &[(subject, "id")], &[], &[])), because);
    }
    let fixed = permit("api", "DELETE /widgets/{id}", &[("reason", "id")], &[("id", "keeper")], &[]);
    expect("fixed", Rest.profile().vet_permit(&fixed), UNENDED);
}

#[test]
fn an_action_has_a_subject_that_it_cannot_do_without() {
    for (service, name, subject, because) in [
        ("iam", "DeleteRole", "RoleName", ""),
        ("iam", "DeleteLoginProfile", "UserName", ""),
        ("iam", "DeleteServiceSpecificCredential", "UserName", ""),
        ("ec2", "DeleteSecurityGroup", "GroupId", ""),
        ("states", "DeleteStateMachine", "stateMachineArn", ""),
        ("iam", "DeleteRole", "Reason", "binds no field"),
        ("iam", "DeleteLoginProfile", "ProfileId", "which is `UserName`"),
        ("iam", "DeleteLoginProfile", "UserName.Id", "which is `UserName`"),
        ("iam", "DeleteAccessKey", "UserName.*", "which is `UserName`"),
        ("ec2", "DeleteTags", "ResourceId.*", ""),
        ("ec2", "DeleteTags", "ResourceId.*.Id", "which is `ResourceId.*`"),
        ("ec2", "DeleteSecurityGroup", "GroupName", "which is `GroupId`"),
        ("iam", "DeleteAccountPasswordPolicy", "PolicyId", "whole account"),
        ("ecr", "DeleteRegistryPolicy", "registryId", "whole account"),
        ("organizations", "DeleteOrganization", "Id", "whole account"),
    ] {
        expect(name, Aws.profile().vet_permit(&permit(service, name, &[(subject, "id")], &[], &[])), because);
    }
}

#[test]
fn a_subject_in_a_path_is_no_wildcard() {
    let delete = |id: &str| request("api", &format!("DELETE /widgets/{id}"), "");
    for id in ["w-1", "allotment"] {
        rest::deleting(id).allows(&delete(id));
    }
    for id in ["*", "w-*", "w-1,w-2", "-", "_all", "ALL"] {
        rest::deleting(id).refuses(&delete(id), "more than one");
    }
}

#[test]
fn a_free_field_holds_nothing_that_could_be_an_id() {
    let free = ["also", "force", "reason", "grace_seconds", "propagationPolicy", "requestId"];
    let permit = permit("api", "DELETE /widgets/{id}", &[("id", "id")], &[], &free);
    let call = Call::new(Rest, &[]).deleting(vec![permit], &[&[("id", "w-1")]]);
    let delete = |query: &str, body| request("api", &format!("DELETE /widgets/w-1?{query}"), body);
    call.allows(&delete("also=true&force=1&reason=old&grace_seconds=30&propagationPolicy=Orphan&requestId=a", ""));
    call.allows(&delete("", r#"{"also":[{"quick":false}]}"#));
    for (query, body) in [("also=keeper", ""), ("", r#"{"also":[7]}"#), ("", r#"{"also":{"all":true}}"#)] {
        call.refuses(&delete(query, body), "could choose what is harmed");
    }
}

#[test]
fn no_field_widens_a_removal_to_all() {
    let vet = |fixed: Pairs, free: &[&str]| {
        Rest.profile().vet_permit(&permit("api", "DELETE /widgets/{id}", &[("id", "id")], fixed, free))
    };
    expect("allowed", vet(&[("allow_missing", "true")], &[]), "");
    expect("fixed", vet(&[("all", "true")], &[]), "beyond its subject");
    expect("free", vet(&[], &["forceAll"]), "beyond its subject");
}

#[test]
fn a_known_operation_may_describe_the_parts_of_its_subject() {
    let name = "POST /firewalls/{id}/actions/remove_from_resources";
    let call = Call::new(Hetzner, &[]);
    let call = call.deleting(vec![permit("hetzner", name, &[("id", "id")], &[], &["remove_from"])], &[&[("id", "7")]]);
    let body = r#"{"remove_from":[{"type":"label_selector","label_selector":{"selector":"a=b"}}]}"#;
    call.allows(&request("hetzner", &name.replace("{id}", "7"), body));
    call.refuses(&request("hetzner", &name.replace("{id}", "8"), body), "is not the `id`");
}

#[test]
fn a_removal_names_nothing_of_another_account() {
    let (ours, theirs) = ("111111111111", "222222222222");
    for (service, target, action, field, value) in [
        ("sqs", "AmazonSQS", "DeleteQueue", "QueueUrl", "https://sqs.us-east-1.amazonaws.com/ID/333333333333"),
        ("kms", "TrentService", "ScheduleKeyDeletion", "KeyId", "arn:aws:kms:us-east-1:ID:key/333333333333"),
        ("ecr", "AmazonEC2ContainerRegistry_V20150921", "DeleteRepository", "registryId", "ID"),
    ] {
        for (account, because) in [(ours, ""), (theirs, "another account")] {
            let value = value.replace("ID", account);
            let permit = permit(service, action, &[(field, "id")], &[], &[]);
            let mut call = Call::new(Aws, &[]).deleting(vec![permit], &[&[("id", &value)]]);
            call.guard.settings.insert("account".into(), ours.into());
            let delete = request(service, "POST /", &format!(r#"{{"{field}":"{value}"}}"#));
            let delete = with(&[("x-amz-target", &format!("{target}.{action}"))], delete);
            expect(&value, call.check(&delete).map(drop), because);
        }
    }
    let vet = |action| Aws.profile().vet_permit(&permit("cloudformation", action, &[("StackSetName", "id")], &[], &[]));
    expect("set", vet("DeleteStackSet"), "");
    expect("instances", vet("DeleteStackInstances"), "whole account");
}

#[test]
fn a_full_name_beside_the_path_is_of_the_same_project() {
    let path = "DELETE /v1/projects/ours/zones/us-east1-b/clusters/{id}";
    let permit = permit("container", path, &[("id", "id"), ("name", "full")], &[], &[]);
    for (project, because) in [("ours", ""), ("theirs", "another account")] {
        let full = format!("projects/{project}/locations/us-east1-b/clusters/c");
        let call = Call::new(Google, &[]).deleting(vec![permit.clone()], &[&[("id", "c"), ("full", &full)]]);
        let delete = request("container", &format!("{}?name={full}", path.replace("{id}", "c")), "");
        expect(project, call.check(&delete).map(drop), because);
    }
}
