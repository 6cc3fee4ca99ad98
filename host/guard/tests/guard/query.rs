//! AWS's query protocol.

use crate::*;

fn ec2(body: &str) -> Request {
    request("ec2", "POST /", body)
}

fn listing() -> Call {
    Call::new(Aws, &[("ec2", "DescribeVolumes"), ("elb", "DescribeLoadBalancers")])
}

fn terminating() -> Call {
    let permit = permit("ec2", "TerminateInstances", &[("InstanceId.*", "id")], &[], &["DryRun"]);
    listing().deleting(vec![permit], &[&[("id", "i-1")], &[("id", "i-2")]])
}

#[test]
fn a_read_leaves_as_a_sorted_post_with_its_version() {
    let sent = "Action=DescribeVolumes&Version=2016-11-15&Filter.1.Name=tag%3Aa%20b&MaxResults=5";
    for request in [
        ec2("MaxResults=5&Filter.1.Name=tag:a+b&Action=DescribeVolumes&Version=2016-11-15"),
        request("ec2", "GET /?Action=DescribeVolumes&MaxResults=5&Filter.1.Name=tag%3Aa%20b", ""),
        request("ec2", "POST /?Action=DescribeVolumes", "%4DaxResults=5&Filter.1.Name=tag:a+b"),
        with(&[("User-Agent", "x"), ("amz-sdk-request", "attempt=1"), ("content-type", "text/plain")], ec2(sent)),
    ] {
        let approved = listing().allows(&request);
        assert_eq!(approved.request, with(&[("content-type", "application/x-www-form-urlencoded")], ec2(sent)));
        assert_eq!((approved.operation.as_str(), approved.write), ("DescribeVolumes", false));
    }
}

#[test]
fn ambiguous_or_undeclared_requests_are_refused() {
    for (body, because) in [
        ("", "no valid `Action`"),
        ("Action=DescribeVolumes%0A", "no valid `Action`"),
        ("Action=DescribeVpcs", "not among"),
        ("Action=DeleteVolume&VolumeId=vol-1", "may only read"),
        ("Action=DescribeVolumes&Action=DeleteVolume", "twice"),
        ("Action=DescribeVolumes&action=DeleteVolume", "twice"),
        ("Action=DescribeVolumes&%41ction=DeleteVolume", "twice"),
        ("Action=DescribeVolumes&Action.1=DeleteVolume", "twice"),
        ("Action=DescribeVolumes&Operation=DeleteVolume", "not a plugin's to set"),
        ("Action=DescribeVolumes;Action=DeleteVolume", "no valid `Action`"),
        ("Action=DescribeVolumes&version=2009-01-01", "twice"),
        ("Action=DescribeVolumes&Version=2009-01-01", "`Version` must be"),
        ("Action=DescribeVolumes&AWSAccessKeyId=A", "not a plugin's to set"),
        ("Action=DescribeVolumes&X-Amz-Security-Token=A", "not a parameter name"),
        ("Action=DescribeVolumes&A..B=1", "not a parameter name"),
        ("Action=DescribeVolumes&VolumeId.2=a", "numbered"),
        ("Action=DescribeVolumes&VolumeId.0=a", "numbered"),
        ("Action=DescribeVolumes&VolumeId.1=a&VolumeId.01=b", "numbered"),
        ("Action=DescribeVolumes&VolumeId.1=a&VolumeId.x=b", "numbered"),
        (&format!("Action=DescribeVolumes&{}A=1", "A.".repeat(100_000)), "deeper"),
        (&format!("Action=DescribeVolumes&A={}", "a".repeat(2 << 20)), "larger than 2 MiB"),
    ] {
        listing().refuses(&ec2(body), because);
    }
    for (line, because) in [
        ("POST /?Action=DeleteVolume", "twice"),
        ("POST /other", "only a GET or POST"),
        ("POST //127.0.0.1/", "only a GET or POST"),
        ("PUT /", "only a GET or POST"),
        ("POST /?a=b#c", "percent-encoded"),
        (&format!("POST /?A={}", "a".repeat(64 << 10)), "longer than 64 KiB"),
    ] {
        listing().refuses(&request("ec2", line, "Action=DescribeVolumes"), because);
    }
    listing().refuses(&request("lambda", "GET /bucket", ""), "not one of the services");
}

#[test]
fn headers_outside_the_short_list_are_refused() {
    for name in
        ["Host", "authorization", "X-HTTP-Method-Override", "x-amz-target", "content-encoding", "cookie", "a\r\nb"]
    {
        listing().refuses(&with(&[(name, "x")], ec2("Action=DescribeVolumes")), "is not allowed");
    }
    listing().refuses(&with(&[("accept", "a"), ("Accept", "b")], ec2("Action=DescribeVolumes")), "twice");
    listing().refuses(&with(&[("accept", "a"); 33], ec2("Action=DescribeVolumes")), "more than 32");
}

#[test]
fn one_load_balancing_service_cannot_stand_in_for_the_other() {
    let list =
        |service, version| request(service, "POST /", &format!("Action=DescribeLoadBalancers&Version={version}"));
    listing().allows(&list("elb", "2012-06-01"));
    listing().refuses(&list("elb", "2015-12-01"), "must be 2012-06-01");
    listing().refuses(&list("elbv2", "2015-12-01"), "not among");
}

#[test]
fn a_write_names_items_of_the_batch_and_nothing_else() {
    let terminate = |rest: &str| ec2(&format!("Action=TerminateInstances&{rest}"));
    for (rest, items) in [
        ("InstanceId.1=i-2", &[1][..]),
        ("InstanceId.2=i-1&InstanceId.1=i-2", &[0, 1]),
        ("InstanceId.1=i-1&DryRun=true", &[0]),
    ] {
        let approved = terminating().allows(&terminate(rest));
        assert_eq!((&approved.items[..], approved.write), (items, true));
    }
    for (rest, because) in [
        ("InstanceId.1=i-9", "`i-9` is not the `id`"),
        ("InstanceId.1=i-1&InstanceId.2=i-9", "`i-9` is not the `id`"),
        ("InstanceId.1=i-1,i-9", "is not the `id`"),
        ("InstanceId.1=I-1", "is not the `id`"),
        ("InstanceId.1=i-1&instanceId.1=i-9", "twice"),
        ("InstanceId.1=i-1&InstanceId=i-9", "twice"),
        ("InstanceId.1=i-1&InstanceIds.1=i-9", "`InstanceIds` is not declared"),
        ("InstanceId.1.Id=i-1", "one plain value"),
        ("InstanceId.member.1=i-1", "declared shape"),
        ("InstanceId=", "declared shape"),
        ("DryRun=i-1", "`InstanceId` is missing"),
    ] {
        terminating().refuses(&terminate(rest), because);
    }
    assert!(!terminating().allows(&ec2("Action=DescribeVolumes")).write);
    terminating().refuses(&ec2("Action=DeleteVolume&VolumeId=i-1"), "not among");
}

#[test]
fn values_of_different_items_cannot_be_combined() {
    let bound = [("TargetGroupArn", "group"), ("Targets.member.*.Id", "id"), ("Targets.member.*.Port", "port")];
    let call = listing().deleting(
        vec![permit("elbv2", "DeregisterTargets", &bound, &[], &["Targets"])],
        &[
            &[("group", "a"), ("id", "i-1"), ("port", "80"), ("port", "443")],
            &[("group", "a"), ("id", "i-2"), ("port", "22")],
            &[("group", "b"), ("id", "i-3"), ("port", "80")],
        ],
    );
    let deregister = |rest: &str| {
        request(
            "elbv2",
            "POST /",
            &format!("Action=DeregisterTargets&TargetGroupArn=a&{}", rest.replace('~', "Targets.member.")),
        )
    };
    assert_eq!(
        call.allows(&deregister("~1.Id=i-1&~1.Port=443&~1.AvailabilityZone=z&~2.Id=i-2&~2.Port=22")).items,
        [0, 1]
    );
    for (rest, because) in [
        ("~1.Id=i-1&~1.Port=22", "mixes"),
        ("~1.Id=i-3&~1.Port=80", "mixes"),
        ("~1.Id=i-9&~1.Port=80", "is not the `id`"),
        ("~1.Id=i-1&~1.Port=80&~2.Port=80", "`Targets.member.*.Id` is missing"),
        ("Targets=", "declared shape"),
    ] {
        call.refuses(&deregister(rest), because);
    }
}

#[test]
fn a_fixed_field_is_required_and_any_permit_of_an_operation_will_do() {
    let delete = |fixed| permit("autoscaling", "DeleteAutoScalingGroup", &[("Name", "id")], fixed, &[]);
    let send = |rest| request("autoscaling", "POST /", &format!("Action=DeleteAutoScalingGroup&Name=g{rest}"));
    let forced = listing().deleting(vec![delete(&[("Force", "true")])], &[&[("id", "g")]]);
    forced.allows(&send("&Force=true"));
    forced.refuses(&send("&Force=false"), "must be `true`");
    forced.refuses(&send(""), "`Force` is missing");
    listing().deleting(vec![delete(&[("Force", "true")]), delete(&[])], &[&[("id", "g")]]).allows(&send(""));
}

#[test]
fn a_batch_of_a_thousand_keeps_its_order() {
    let mut call = terminating();
    call.selectors = (1..=1000).map(|number| fields(&[("id", &format!("i-{number}"))])).collect();
    let ids: String = (1..=1000).map(|number| format!("&InstanceId.{number}=i-{number}")).collect();
    let sent = format!("Action=TerminateInstances&Version=2016-11-15{ids}");
    let approved = call.allows(&ec2(&sent));
    assert_eq!((body(&approved), approved.items.len()), (sent.as_str(), 1000));
}

#[test]
fn converge_writes_match_by_operation_only() {
    let call = listing().converging(&[("ec2", "AllocateAddress"), ("iam", "CreateAccessKey")]);
    assert!(call.allows(&ec2("Action=AllocateAddress&Domain=vpc&Any.1.Thing=x")).write);
    call.refuses(&ec2("Action=RunInstances"), "not among");
    call.refuses(&request("iam", "POST /", "Action=CreateAccessKey"), "secret");
}
