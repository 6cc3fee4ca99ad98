//! Writes that lift protection.

use crate::*;

fn lifting(service: &str, name: &str, subjects: Pairs, fixed: Pairs, free: &[&str]) -> Permit {
    Permit { purpose: Purpose::Unprotect, ..permit(service, name, subjects, fixed, free) }
}

fn stack(fixed: Pairs, free: &[&str]) -> Permit {
    lifting("cloudformation", "UpdateTerminationProtection", &[("StackName", "id")], fixed, free)
}

const OFF: Pairs = &[("EnableTerminationProtection", "false")];

#[test]
fn it_may_only_turn_protection_off() {
    let instance = [("InstanceId", "id")];
    let modify = |subjects: Pairs, fixed: Pairs| lifting("ec2", "ModifyInstanceAttribute", subjects, fixed, &[]);
    let off = [("DisableApiTermination.Value", "false")];
    let server = |name, fixed: Pairs| lifting("api", name, &[("id", "id")], fixed, &[]);
    let google = "POST /compute/v1/projects/{project}/zones/z/instances/{id}/setDeletionProtection";
    for (cloud, permit, because) in [
        (Aws, stack(OFF, &[]), ""),
        (Aws, modify(&instance, &off), ""),
        (Google, lifting("compute", google, &[("id", "id")], &[("deletionProtection", "false")], &[]), ""),
        (Rest, server("POST /servers/{id}/actions/change_protection", &[("delete", "false")]), ""),
        (Rest, server("PATCH /servers/{id}", &[("deletion_protection", "false")]), ""),
        (Aws, stack(&[("EnableTerminationProtection", "true")], &[]), "does not turn protection off"),
        (Aws, stack(&[], &["EnableTerminationProtection"]), "must turn protection off"),
        (Aws, stack(OFF, &["Anything"]), "may not be free"),
        (Aws, Permit { purpose: Purpose::Remove, ..stack(OFF, &[]) }, "does not only remove"),
        (Aws, modify(&instance, &[("SourceDestCheck.Value", "false")]), "does not turn protection off"),
        (Aws, modify(&[instance[0], ("UserData.Value", "script")], &off), "may not set"),
        (Aws, lifting("ec2", "RunInstances", &[("ImageId", "id")], &off, &[]), "must turn protection off"),
        (Rest, server("PUT /servers/{id}", &[("protection", "false")]), "must turn protection off"),
        (Rest, server("POST /servers/{id}/actions/rebuild", &[("protection", "false")]), "must turn protection off"),
    ] {
        let reason = cloud.profile().vet_permit(&permit).err().unwrap_or_default();
        assert!(reason.contains(because) && reason.is_empty() == because.is_empty(), "{permit:?}: {reason}");
    }
}

#[test]
fn it_needs_the_users_leave_and_stays_within_the_batch() {
    let call = Call::new(Aws, &[]).deleting(vec![stack(OFF, &[])], &[&[("id", "ours")]]);
    let lift = |name: &str, value: &str| {
        let body = format!("Action=UpdateTerminationProtection&StackName={name}&EnableTerminationProtection={value}");
        request("cloudformation", "POST /", &body)
    };
    call.refuses(&lift("ours", "false"), "--unprotect");
    let call = Call { unprotect: true, ..call };
    assert_eq!(call.allows(&lift("ours", "false")).items, [0]);
    call.refuses(&lift("theirs", "false"), "is not the `id`");
    call.refuses(&lift("ours", "true"), "must be `false`");
}

#[test]
fn what_lifts_protection_is_allowed_only_under_that_purpose() {
    let id = ("id", "id");
    for (cloud, service, name, subjects) in [
        (Rest, "api", "DELETE /servers/{id}/protection", &[id][..]),
        (Rest, "api", "DELETE /servers/{id}/deletionprotection", &[id]),
        (Rest, "api", "DELETE /servers/{id}/locks/{lock}", &[id, ("lock", "lock")]),
        (Rest, "api", "POST /servers/{id}/actions/remove_protection", &[id]),
        (Rest, "api", "POST /servers/{id}:releaseHold", &[id]),
        (Aws, "shield", "DeleteProtection", &[("ProtectionId", "id")]),
        (Aws, "backup", "DeleteBackupVaultLockConfiguration", &[("BackupVaultName", "id")]),
    ] {
        expect(name, cloud.profile().vet_permit(&permit(service, name, subjects, &[], &[])), "must be `unprotect`");
        expect(name, cloud.profile().vet_permit(&lifting(service, name, subjects, &[], &[])), "");
    }
    let cases: [(&str, Pairs, &[&str], &str); 6] = [
        ("DELETE /block_storage/{id}", &[("force", "true")], &["reason"], ""),
        ("DELETE /locks/{id}", &[], &[], "must be `unprotect`"),
        ("DELETE /servers/{id}", &[("deletion_protection", "false")], &[], "must be `unprotect`"),
        ("DELETE /servers/{id}", &[("mode", "unlock")], &[], "must be `unprotect`"),
        ("DELETE /servers/{id}", &[], &["skipProtection"], "must be `unprotect`"),
        ("POST /servers/{id}/remove", &[("what", "protection")], &[], "must be `unprotect`"),
    ];
    for (name, fixed, free, because) in cases {
        expect(name, Rest.profile().vet_permit(&permit("api", name, &[id], fixed, free)), because);
    }
}

#[test]
fn a_removal_cannot_reach_protection_through_a_placeholder_or_a_free_field() {
    let permit = permit("api", "DELETE /servers/{id}/{what}", &[("id", "id"), ("what", "what")], &[], &["options"]);
    let names = ["backup", "lock-server", "protection", "Deletion_Protection", "locks"].map(|name| ("what", name));
    let call = Call::new(Rest, &[]).deleting(vec![permit], &[&[&names[..], &[("id", "a")]].concat()]);
    let delete = |what: &str, body| request("api", &format!("DELETE /servers/a/{what}"), body);
    call.allows(&delete("backup", r#"{"options":{"quick":true}}"#));
    call.allows(&delete("lock-server", ""));
    names[2..].iter().for_each(|(_, what)| call.refuses(&delete(what, ""), "could lift protection"));
    call.refuses(&delete("backup", r#"{"options":{"protected":false}}"#), "could choose");
}

#[test]
fn it_lifts_only_its_subjects_protection() {
    let off = [("protected", "false")];
    for (name, because) in [
        ("PATCH /zones/{id}", ""),
        ("PATCH /zones/{id}/servers/keeper", "end in its subject"),
        ("PATCH /zones/{id}/keeper", "end in its subject"),
        ("POST /zones/{id}/servers/keeper/protection", "end in its subject"),
    ] {
        expect(name, Rest.profile().vet_permit(&lifting("api", name, &[("id", "id")], &off, &[])), because);
    }
}
