//! Writes that lift protection.

use khost_guard::Dialect::{Aws, Google, Rest};
use khost_guard::vet_permit;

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
    for (dialect, permit, because) in [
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
        let reason = vet_permit(dialect, &permit).err().map(|refusal| refusal.reason).unwrap_or_default();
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
