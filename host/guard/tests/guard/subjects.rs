//! Which resources an item's writes can harm, whatever its plugin calls their fields.

use khost_guard::Subject;

use crate::*;

const RECORD: &str = "ChangeBatch.Changes.*.ResourceRecordSet";

/// A permit that calls each field a parent, bound to the selector value of its own name, as the guard settles it.
fn settled(cloud: Cloud, service: &str, name: &str, bound: &[&str]) -> Permit {
    let bound = bound.iter().map(|&name| Field { name: name.into(), value: name.into() }).collect();
    let permit = permit(service, &name.replace('~', "/compute/v1/projects/{project}"), &[], &[], &[]);
    Permit { parents: bound, ..permit }.confirmed(cloud.profile())
}

fn values(cloud: Cloud, permits: &[Permit], selector: Pairs) -> Vec<String> {
    cloud.profile().subjects(permits, &fields(selector)).into_iter().map(|subject| subject.value).collect()
}

fn only(cloud: Cloud, service: &str, name: &str, selector: Pairs) -> Subject {
    let bound: Vec<&str> = selector.iter().map(|(name, _)| *name).collect();
    let [subject] = &cloud.profile().subjects(&[settled(cloud, service, name, &bound)], &fields(selector))[..] else {
        panic!("{name} has not one subject")
    };
    subject.clone()
}

#[test]
fn the_guard_settles_which_fields_are_subjects() {
    for (cloud, service, name, bound, wanted) in [
        (Aws, "ec2", "TerminateInstances", &["InstanceId.*"][..], &["InstanceId.*"][..]),
        (Aws, "ec2", "DeleteTags", &["ResourceId.*", "Tag.*.Key"], &["ResourceId.*"]),
        (Aws, "ec2", "DetachInternetGateway", &["VpcId", "InternetGatewayId"], &["InternetGatewayId"]),
        (Aws, "ec2", "RevokeSecurityGroupIngress", &["GroupId", "SecurityGroupRuleId.*"], &["SecurityGroupRuleId.*"]),
        (Aws, "ec2", "RevokeSecurityGroupIngress", &["GroupId"], &["GroupId"]),
        (Aws, "iam", "DeleteRolePolicy", &["RoleName", "PolicyName"], &["RoleName"]),
        (Aws, "iam", "DetachRolePolicy", &["PolicyArn", "RoleName"], &["RoleName"]),
        (Aws, "iam", "RemoveRoleFromInstanceProfile", &["RoleName", "InstanceProfileName"], &["InstanceProfileName"]),
        (
            Aws,
            "rds",
            "RemoveRoleFromDBInstance",
            &["DBInstanceIdentifier", "RoleArn"],
            &["DBInstanceIdentifier", "RoleArn"],
        ),
        (Aws, "eks", "DELETE /clusters/{cluster}/node-groups/{group}", &["cluster", "group"], &["group"]),
        (Google, "compute", "DELETE ~/zones/{zone}/disks/{disk}", &["zone", "disk"], &["disk"]),
        (
            Google,
            "compute",
            "POST ~/regions/{r}/instanceGroupManagers/{m}/deleteInstances",
            &["m", "instances.*"],
            &["instances.*"],
        ),
        (Rest, "api", "DELETE /zones/{zone}/records/{id}", &["zone", "id"], &["id"]),
        (Rest, "api", "DELETE /zones/{zone}/servers/{id}/tags/{key}", &["zone", "id", "key"], &["id", "key"]),
        (Rest, "api", "DELETE /servers/{id}/{what}", &["id", "what"], &["id", "what"]),
        (Google, "dns", "DELETE /dns/v1/projects/{p}/managedZones/{z}/rrsets/{n}/{t}", &["z", "n", "t"], &["n t"]),
        (Google, "dns", "DELETE /dns/v1/projects/{p}/managedZones/{z}/rrsets/{n}/A", &["z", "n"], &["n A"]),
        (Rest, "api", "POST /servers/{id}/actions/detach", &["id", "network"], &["id", "network"]),
        (Rest, "api", "DELETE /servers/{id}/settings/{name}", &["id", "name"], &["id", "name"]),
        (Aws, "s3", "DELETE /{bucket}/{key}", &["bucket", "key"], &["bucket"]),
    ] {
        let permit = settled(cloud, service, name, bound);
        assert_eq!(cloud.profile().vet_permit(&permit), Ok(()), "{name}");
        let selector: Vec<_> = bound.iter().map(|&name| (name, name)).collect();
        assert_eq!(values(cloud, &[permit], &selector), wanted, "{name}");
    }
}

#[test]
fn every_value_of_every_usable_permit_counts_once() {
    let permits = [
        permit("ec2", "DeleteVolume", &[("VolumeId", "id")], &[], &[]),
        permit("ec2", "DeleteVolume", &[("VolumeId", "spare")], &[], &[]),
        permit("ec2", "DeleteTags", &[("ResourceId.*", "id")], &[], &["Tag"]),
        permit("ec2", "DeleteSubnet", &[("SubnetId", "absent")], &[], &[]),
    ];
    let selector = [("id", "vol-1"), ("id", "vol-2"), ("spare", "vol-3"), ("note", "vol-4")];
    assert_eq!(values(Aws, &permits, &selector), ["vol-1", "vol-2", "vol-3"]);
}

#[test]
fn calling_a_subject_a_parent_does_not_hide_it() {
    for (cloud, service, name, real) in [
        (Aws, "ec2", "DeleteVolume", "VolumeId"),
        (Aws, "ec2", "RevokeSecurityGroupIngress", "GroupId"),
        (Aws, "iam", "DeleteRolePolicy", "RoleName"),
        (Aws, "s3", "POST /{bucket}?delete", "bucket"),
        (Rest, "api", "DELETE /widgets/{id}", "id"),
        (Rest, "api", "POST /widgets/{id}/delete", "id"),
    ] {
        let lying =
            Permit { parents: fields(&[(real, "real")]), ..permit(service, name, &[("Reason", "decoy")], &[], &[]) };
        assert!(cloud.profile().vet_permit(&lying).unwrap_err().contains("a parent"), "{name}");
        let found = values(cloud, &[lying.confirmed(cloud.profile())], &[("decoy", "a"), ("real", "b")]);
        assert_eq!(found, ["a", "b"], "{name}");
    }
}

#[test]
fn fixing_a_subject_does_not_hide_it() {
    let decoy = [("reason", "id")];
    for (cloud, permit, wanted) in [
        (Aws, permit("ec2", "DeleteVolume", &decoy, &[("VolumeId", "vol-9")], &[]), &["a", "vol-9"][..]),
        (Aws, permit("ec2", "DeleteKeyPair", &decoy, &[("KeyName", "true")], &[]), &["a", "true"]),
        (Aws, permit("ecs", "DeleteService", &decoy, &[("service", "web")], &[]), &["a", "web"]),
        (Rest, permit("api", "DELETE /widgets/{w}", &decoy, &[("w", "w-9")], &[]), &["a", "w-9"]),
        (Rest, permit("api", "DELETE /widgets/{reason}", &decoy, &[("also", "other")], &[]), &["a", "other"]),
        (Rest, permit("api", "DELETE /widgets/{reason}", &decoy, &[("mode", "hard")], &[]), &["a"]),
        (Aws, permit("autoscaling", "DeleteAutoScalingGroup", &decoy, &[("ForceDelete", "true")], &[]), &["a"]),
        (Aws, permit("secretsmanager", "DeleteSecret", &decoy, &[("RecoveryWindowInDays", "7")], &[]), &["a"]),
    ] {
        assert_eq!(values(cloud, &[permit], &[("id", "a")]), wanted);
    }
}

#[test]
fn a_field_that_could_name_a_resource_is_never_free() {
    for (cloud, service, name, bound, free, allowed) in [
        (Aws, "ec2", "TerminateInstances", "InstanceId.*", "SkipOsShutdown", true),
        (Aws, "events", "RemoveTargets", "Rule", "Ids", true),
        (Aws, "cloudformation", "DeleteStack", "StackName", "ClientRequestToken", true),
        (Rest, "api", "DELETE /widgets/{id}", "id", "force", true),
        (Aws, "ec2", "DeleteVolume", "DryRun", "VolumeId", false),
        (Aws, "ec2", "DeleteSecurityGroup", "GroupId", "GroupName", false),
        (Aws, "ec2", "ReleaseAddress", "AllocationId", "PublicIp", false),
        (Aws, "ec2", "RevokeSecurityGroupIngress", "SecurityGroupRuleId.*", "IpPermissions", false),
        (Aws, "events", "RemoveTargets", "Ids.*", "Rule", false),
        (Aws, "ecs", "DeleteService", "force", "service", false),
        (Rest, "api", "DELETE /widgets/{id}", "id", "other_ids", false),
        (Rest, "api", "POST /widgets/delete", "reason", "widgets", false),
    ] {
        let declared = permit(service, name, &[(bound, "id")], &[], &[free]);
        assert_eq!(cloud.profile().vet_permit(&declared).is_ok(), allowed, "{name} {free}");
    }
}

#[test]
fn a_free_field_around_a_subject_holds_no_second_name() {
    let permit = permit("autoscaling", "DeleteTags", &[("Tags.member.*.ResourceId", "id")], &[], &["Tags"]);
    let call = Call::new(Aws, &[]).deleting(vec![permit], &[&[("id", "ours")]]);
    let body = "Action=DeleteTags&Tags.member.1.Key=keep&Tags.member.1.ResourceId=ours";
    call.allows(&request("autoscaling", "POST /", body));
    call.refuses(&request("autoscaling", "POST /", &format!("{body}&Tags.member.1.Group=theirs")), "holds `theirs`");
}

#[test]
fn things_of_one_name_are_told_apart_and_one_thing_by_two_names_is_not() {
    let role = only(Aws, "iam", "DeleteRole", &[("RoleName", "nodes")]);
    let disk = |zone| only(Google, "compute", "DELETE ~/zones/{z}/disks/{n}", &[("z", zone), ("n", "a")]);
    let instance = only(Google, "compute", "DELETE ~/zones/{z}/instances/{n}", &[("z", "b"), ("n", "a")]);
    let member = [("m", "group"), ("instances.*", "https://host/compute/v1/projects/p/zones/b/instances/a")];
    let member = only(Google, "compute", "POST ~/regions/{r}/instanceGroupManagers/{m}/deleteInstances", &member);
    let address = |place: &str| only(Google, "compute", &format!("DELETE ~/{place}/addresses/{{n}}"), &[("n", "a")]);
    let volume = only(Aws, "ec2", "DeleteVolume", &[("VolumeId", "vol-1")]);
    let queue = |url| only(Aws, "sqs", "DeleteQueue", &[("QueueUrl", url)]);
    let stack = |name| only(Aws, "cloudformation", "DeleteStack", &[("StackName", name)]);
    let part = |shelf| only(Rest, "api", "DELETE /shelves/{s}/widgets/{n}", &[("s", shelf), ("n", "a")]);
    let stack_id = "arn:aws:cloudformation:eu-west-1:1:stack/web/0a1b";
    for (a, b, overlap) in [
        (&role, &only(Aws, "iam", "DeleteInstanceProfile", &[("InstanceProfileName", "nodes")]), false),
        (&role, &only(Aws, "iam", "DeleteRolePermissionsBoundary", &[("RoleName", "NODES")]), true),
        (&volume, &only(Aws, "ec2", "DeleteTags", &[("ResourceId.*", "vol-1")]), true),
        (&volume, &Subject::named("vol-1"), true),
        (&disk("b"), &disk("c"), false),
        (&disk("b"), &instance, false),
        (&member, &instance, true),
        (&member, &disk("b"), false),
        (&address("global"), &address("regions/{r}"), false),
        (&queue("https://one/1/jobs"), &queue("http://two/1/jobs"), true),
        (&queue("https://one/1/jobs"), &queue("jobs"), true),
        (&queue("https://one/1/jobs"), &queue("https://one/2/jobs"), false),
        (&queue("https://one/1/jobs"), &queue("https://one/2/../1/./%6Aobs/?a=b"), true),
        (&Subject::named("7"), &Subject::named("+007.json"), true),
        (&Subject::named("7"), &Subject::named("70"), false),
        (&part("shelf"), &part("12"), true),
        (&part("13"), &part("12"), false),
        (&stack("web"), &stack(stack_id), true),
        (&stack("api"), &stack(stack_id), false),
    ] {
        assert_eq!((a.overlaps(b), b.overlaps(a)), (overlap, overlap), "{a:?} {b:?}");
        assert!(!overlap || a.key() == b.key());
    }
}

#[test]
fn a_dns_record_is_one_subject_of_its_zone_name_type_and_set() {
    let [name, kind, set] = ["Name", "Type", "SetIdentifier"].map(|field| format!("{RECORD}.{field}"));
    let change = |bound: &[&str]| settled(Aws, "route53", "POST /2013-04-01/hostedzone/{zone}/rrset", bound);
    let permits = [change(&["zone", &name, &kind]), change(&["zone", &name, &kind, &set])];
    let record = |given: &str| {
        let selector: Vec<_> = ["zone", &name, &kind, &set].into_iter().zip(given.split(' ')).collect();
        let [subject] = &Aws.profile().subjects(&permits, &fields(&selector))[..] else { panic!("{given} is not one") };
        subject.clone()
    };
    assert_eq!(record("Z1 api. A blue").value, "api. A blue");
    for (a, b, overlap) in [
        ("Z1 api. A", "Z1 API A", true),
        ("Z1 *.apps. A", "Z1 \\052.apps. A", true),
        ("Z1 api. A", "Z1 \\141pi\\056 A", true),
        ("Z1 api. A", "Z1 api. A decoy", true),
        ("Z1 api. A", "Z1 api. TXT", false),
        ("Z1 api. A", "Z2 api. A", false),
        ("Z1 api. A blue", "Z1 api. A green", false),
    ] {
        assert_eq!(record(a).overlaps(&record(b)), overlap, "{a}, {b}");
    }
}

#[test]
fn a_selector_with_too_many_combinations_to_show_allows_no_write() {
    let numbers: Vec<String> = (0..400).map(|number| number.to_string()).collect();
    let selector: Vec<_> = numbers.iter().flat_map(|number| [("zone", &**number), ("id", &**number)]).collect();
    let permit = settled(Rest, "api", "DELETE /zones/{zone}/records/{id}", &["zone", "id"]);
    let call = Call::new(Rest, &[]).deleting(vec![permit], &[&selector]);
    call.refuses(&request("api", "DELETE /zones/1/records/1", ""), "could name over");
}

#[test]
fn every_word_of_a_path_is_taken_for_an_id_and_every_parent_for_a_container() {
    let mut permit = settled(Rest, "api", "DELETE /shelves/keeper/rows/{row}/boxes/{box}/widgets/{id}", &["row", "id"]);
    permit.fixed = fields(&[("box", "b-1")]);
    let (permits, selector) = ([permit], fields(&[("row", "r-1"), ("id", "w-1")]));
    let values = |found: Vec<Subject>| Vec::from_iter(found.into_iter().map(|subject| subject.value));
    let spelled = values(Rest.profile().spelled(&permits, &selector));
    assert_eq!(spelled, ["b-1", "boxes", "keeper", "rows", "shelves", "widgets"]);
    assert_eq!(values(Rest.profile().containers(&permits, &selector)), ["b-1", "r-1"]);
    assert_eq!(values(Rest.profile().subjects(&permits, &selector)), ["w-1"]);

    let disk = settled(Google, "compute", "DELETE ~/zones/{zone}/disks/{id}", &["zone", "id"]);
    assert_eq!(Google.profile().containers(&[disk], &fields(&[("zone", "us-east1-b"), ("id", "a")])), []);
}
