//! S3: buckets, and never an object's contents.

use crate::*;

fn call() -> Call {
    let permits = vec![
        permit("s3", "POST /{bucket}?delete", &[("bucket", "id")], &[], &["Object", "Quiet"]),
        permit("s3", "DELETE /{bucket}", &[("bucket", "id")], &[], &[]),
        permit("s3", "DELETE /{bucket}/{key}", &[("bucket", "id")], &[], &["key", "versionId"]),
    ];
    let reads = [("s3", "GET /"), ("s3", "GET /{bucket}?tagging"), ("s3", "GET /{bucket}?versions")];
    Call::new(Aws, &reads).deleting(permits, &[&[("id", "ours")]])
}

#[test]
fn the_sub_resource_chooses_the_operation() {
    for (line, operation) in [
        ("GET /?bucket-region=eu-west-1&max-buckets=100", "GET /"),
        ("GET /any?tagging", "GET /{bucket}?tagging"),
        ("GET /any?versions&key-marker=a%2Fb&version-id-marker=1", "GET /{bucket}?versions"),
        ("DELETE /ours", "DELETE /{bucket}"),
    ] {
        assert_eq!(call().allows(&request("s3", line, "")).operation, operation);
    }
    for (line, because) in [
        ("GET /any", "not among"),
        ("GET /any/key?tagging", "not among"),
        ("GET /any%2Fkey?tagging", "may not hold"),
        ("GET /arn:aws:s3:::any%2Fkey?tagging", "not the name of a bucket"),
        ("GET /any-s3alias?tagging", "not the name of a bucket"),
        ("GET /any?policy&tagging", "not among"),
        ("GET /any?tagging&website", "another operation"),
        ("DELETE /ours?policy", "not among"),
        ("DELETE /theirs", "is not the `id`"),
    ] {
        call().refuses(&request("s3", line, ""), because);
    }
}

#[test]
fn a_bucket_of_the_batch_can_be_emptied() {
    let objects = "<Object><Key> a&amp;b/../c</Key><VersionId>1</VersionId></Object><Object><Key>d</Key></Object>";
    let asked = format!("<Delete><Quiet>true</Quiet>{objects}</Delete>");
    let approved = call().allows(&request("s3", "POST /ours?delete", &asked));
    let sent =
        format!("<Delete xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">{objects}<Quiet>true</Quiet></Delete>");
    assert_eq!((body(&approved), approved.request.path.as_str()), (&*sent, "/ours?delete="));
    call().refuses(&request("s3", "POST /theirs?delete", &asked), "is not the `id`");
}

#[test]
fn a_key_that_xml_cannot_hold_is_deleted_by_itself() {
    for (path, sent) in [
        ("/ours/a%01%2Fb%0D?versionId=1", "/ours/a%01/b%0D?versionId=1"),
        ("/ours//a%1B/%25%3F%23;../", "/ours//a%1B/%25%3F%23%3B../"),
    ] {
        let approved = call().allows(&request("s3", &format!("DELETE {path}"), ""));
        assert_eq!((approved.request.path.as_str(), &approved.items[..]), (sent, &[0][..]));
    }
    for (line, because) in [
        ("DELETE /theirs/a%01", "is not the `id`"),
        ("DELETE /ours/..%2Ftheirs%2Fa", "dot segment"),
        ("DELETE /ours/a/%2E%2E/%2E%2E/theirs", "dot segment"),
        ("DELETE /ours/a?tagging", "not among"),
        ("GET /ours/a%01", "not among"),
    ] {
        call().refuses(&request("s3", line, ""), because);
    }
    let by_key = permit("s3", "DELETE /{bucket}/{key}", &[("key", "id")], &[("bucket", "theirs")], &[]);
    expect("by key", Aws.profile().vet_permit(&by_key), "binds no field");
}
