//! What a manifest may declare.

use crate::*;

fn full(name: &str) -> String {
    name.replace("~", "/compute/v1/projects/{project}").replace("^", "/v1/projects/{project}/serviceAccounts/{id}")
}

#[test]
fn reads_only_read_and_return_no_secret() {
    for (cloud, service, name, because) in [
        (Aws, "ec2", "DescribeKeyPairs", ""),
        (Aws, "iam", "GetRole", ""),
        (Aws, "sts", "GetCallerIdentity", ""),
        (Aws, "route53", "POST /2013-04-01/tags/{Type}", ""),
        (Aws, "ec2", "DeleteVolume", "is not one"),
        (Aws, "ec2", "Getaway", "is not one"),
        (Aws, "ec2", "Describe*", "exact name"),
        (Aws, "ec2", "GET /", "exact name"),
        (Aws, "route53", "ListHostedZones", "method and a path"),
        (Aws, "route53", "POST /2013-04-01/tags/{Type}/{Id}", "is not one"),
        (Aws, "sts", "GetSessionToken", "token or secret"),
        (Aws, "sts", "AssumeRole", "secret"),
        (Aws, "ecr", "GetAuthorizationToken", "token or secret"),
        (Aws, "ec2", "GetPasswordData", "token or secret"),
        (Aws, "ec2", "GetConsoleOutput", "secret"),
        (Aws, "ec2", "DescribeVpnConnections", "secret"),
        (Aws, "dynamodb", "GetItem", "stored data"),
        (Aws, "secretsmanager", "ListSecrets", ""),
        (Aws, "secretsmanager", "GetSecretValue", "token or secret"),
        (Aws, "ssm", "DescribeParameters", ""),
        (Aws, "ssm", "GetParameter", "secret"),
        (Aws, "ssm", "GetParametersByPath", "secret"),
        (Aws, "ssm", "GetParameterHistory", "secret"),
        (Aws, "ssm", "ListCommandInvocations", "secret"),
        (Aws, "tagging", "GetResources", ""),
        (Aws, "iam", "ListAccessKeys", ""),
        (Aws, "iam", "ListServiceSpecificCredentials", ""),
        (Aws, "iam", "GetCredentialReport", "token or secret"),
        (Aws, "s3", "GET /", ""),
        (Aws, "s3", "GET /{bucket}?versions", ""),
        (Aws, "s3", "GET /{bucket}/{key}", "not offered"),
        (Aws, "s3", "GET /{bucket}?policy", "not offered"),
        (Aws, "s3", "GET /{bucket}/{key}?tagging", "not offered"),
        (Aws, "s3", "POST /{bucket}?delete", "is not one"),
        (Google, "container", "GET /v1/projects/{project}/locations/-/clusters", ""),
        (Rest, "hetzner", "GET /ssh_keys/{id}", ""),
        (Rest, "api", "GET /urn:a:b/widgets", ""),
        (Google, "compute", "GET ~/aggregated/disks", ""),
        (Google, "compute", "POST ~/zones/{zone}/instanceGroups/{name}/listInstances", ""),
        (Google, "compute", "POST ~/global/operations/{name}/wait", ""),
        (Google, "iam", "POST ^:getIamPolicy", ""),
        (Google, "iam", "GET ^/keys", ""),
        (Google, "iam", "POST ^:setIamPolicy", "is not one"),
        (Google, "iam", "POST ^:getAccessToken", "token or secret"),
        (Google, "compute", "POST ~/global/networks", "is not one"),
        (Google, "compute", "GET ~/zones/{zone}/instances/{name}/serialPort", "secret"),
        (Google, "compute", "GET ~/zones/{zone}/instances/{name}/{verb}", "collection or a verb"),
        (Google, "compute", "GET ~/zones/{zone}/instances/vm/{verb}", "collection or a verb"),
        (Google, "compute", "GET ~/global/{collection}", "collection or a verb"),
        (Google, "dns", "GET /dns/v1/projects/{project}/managedZones/{zone}/rrsets/{name}/{type}", ""),
        (Google, "compute", "GET ~/{scope}/x/disks", "collection or a verb"),
        (Google, "compute", "GET /compute/v1/{projects}/x/global/networks", "must start with"),
        (Google, "compute", "GET /compute/v1/locations/global/firewallPolicies", "must start with"),
        (Google, "compute", "POST /batch/compute/v1", "batch endpoint"),
        (Google, "storage", "GET /storage/v1/b", "must start with"),
        (Rest, "api", "GET /{tenant}/widgets", ""),
        (Rest, "api", "POST /widgets/list", "is not one"),
        (Rest, "api", "DELETE /widgets/{id}", "is not one"),
        (Rest, "api", "GET /{anything}", "without wildcards"),
        (Rest, "api", "GET /widgets/*", "without wildcards"),
        (Rest, "api", "GET /widgets/{path+}", "without wildcards"),
        (Rest, "api", "GET /widgets/../admin", "without wildcards"),
        (Rest, "api", "GET /widgets?all=true", "without wildcards"),
        (Rest, "api", "GET /a/{id}/b/{ID}", "twice"),
        (Rest, "api", "GET /graphql", "batch endpoint"),
        (Rest, "api", "GET /users/{id}/api-keys", "token or secret"),
        (Rest, "api", "GET /oauth/token", "token or secret"),
    ] {
        expect(name, cloud.profile().vet_read(&operation(service, &full(name))), because);
    }
}

#[test]
fn teardown_writes_only_remove() {
    for (cloud, service, name, because) in [
        (Aws, "ec2", "DeleteVolume", ""),
        (Aws, "ec2", "RevokeClientVpnIngress", ""),
        (Aws, "iam", "RemoveClientIDFromOpenIDConnectProvider", ""),
        (Aws, "kms", "ScheduleKeyDeletion", ""),
        (Aws, "ec2", "ModifyInstanceAttribute", "does not only remove"),
        (Aws, "ec2", "CreateTags", "does not only remove"),
        (Aws, "dynamodb", "DeleteItem", "stored data"),
        (Aws, "route53", "POST /2013-04-01/hostedzone/{id}/rrset", "binds no field"),
        (Aws, "route53", "POST /2013-04-01/hostedzone/{id}", "does not only remove"),
        (Google, "compute", "DELETE ~/regions/{r}/addresses/{id}", ""),
        (Google, "compute", "POST ~/global/networks/{id}/removePeering", ""),
        (Google, "compute", "POST ~/global/firewalls/{id}/removePeering", "end in its subject"),
        (Google, "compute", "DELETE ~/zones/{zone}/disks/{id}", "must bind `zone`"),
        (Google, "compute", "DELETE ~/zones/{id}/disks/boot", "end in its subject"),
        (Google, "compute", "DELETE ~/global/networks/{region}", "must bind `region`"),
        (Google, "iam", "POST ^:undelete", "does not only remove"),
        (Google, "iam", "DELETE ^:undelete", "does not only remove"),
        (Google, "dns", "POST /dns/v1/projects/{project}/managedZones/{id}/changes", "binds no field"),
        (Rest, "api", "POST /widgets/{id}/delete", ""),
        (Rest, "api", "POST /widgets/{id}/deleted", "does not only remove"),
        (Rest, "api", "POST /delete/{id}", "does not only remove"),
        (Rest, "api", "PUT /widgets/{id}", "does not only remove"),
        (Rest, "api", "DELETE /{project}/widgets/{id}", "must bind `project`"),
    ] {
        expect(name, cloud.profile().vet_permit(&permit(service, &full(name), &[("id", "id")], &[], &[])), because);
    }
}

#[test]
fn a_permit_ties_its_write_to_an_item() {
    let id = ("VolumeId", "id");
    let cases: [(Pairs, Pairs, &[&str], &str); 9] = [
        (&[id], &[("Force", "true")], &["DryRun"], ""),
        (&[], &[], &["VolumeId"], "free"),
        (&[("Reason", "id")], &[], &[], "binds no field"),
        (&[], &[("VolumeId", "vol-1")], &[], "binds no field"),
        (&[id], &[id], &[], "twice"),
        (&[id], &[], &["volume_id"], "twice"),
        (&[id], &[], &["VolumeId.*"], "twice"),
        (&[id], &[], &["*"], "not a field's name"),
        (&[id], &[], &[""], "not a field's name"),
    ];
    for (bound, fixed, free, because) in cases {
        let permit = permit("ec2", "DeleteVolume", bound, fixed, free);
        expect(&format!("{permit:?}"), Aws.profile().vet_permit(&permit), because);
    }
}

#[test]
fn converge_writes_return_no_secret() {
    for (cloud, service, name, because) in [
        (Aws, "ec2", "AllocateAddress", ""),
        (Aws, "ec2", "ImportKeyPair", ""),
        (Aws, "ec2", "CreateKeyPair", "secret"),
        (Aws, "iam", "CreateAccessKey", "secret"),
        (Aws, "sts", "AssumeRoleWithWebIdentity", "secret"),
        (Aws, "kms", "Decrypt", "secret"),
        (Aws, "sqs", "SendMessage", "pass data on"),
        (Google, "compute", "POST ~/global/networks", ""),
        (Google, "iam", "POST ^/keys", "secret"),
        (Google, "iam", "POST ^:signJwt", "secret"),
        (Google, "iam", "POST ^/{collection}", "collection or a verb"),
        (Rest, "api", "POST /tokens", "secret"),
        (Rest, "api", "POST /batch", "batch endpoint"),
    ] {
        expect(name, cloud.profile().vet_converge_write(&operation(service, &full(name))), because);
    }
}

#[test]
fn check_keeps_the_floor_even_if_the_manifest_was_not_vetted() {
    let send = |service, body| request(service, "POST /", body);
    Call::new(Aws, &[("sts", "GetSessionToken")]).refuses(&send("sts", "Action=GetSessionToken"), "token");
    Call::new(Aws, &[("ec2", "DeleteVpc")]).refuses(&send("ec2", "Action=DeleteVpc"), "is not one");
    let open_ended = Call::new(Aws, &[]).converging(&[("efs", "POST /2015-02-01/file-systems/{id}/{verb}")]);
    open_ended.refuses(&request("efs", "POST /2015-02-01/file-systems/fs-1/mount-sessions", ""), "secret");
    let create = permit("ec2", "CreateSnapshot", &[("VolumeId", "id")], &[], &[]);
    let call = Call::new(Aws, &[]).deleting(vec![create], &[&[("id", "v")]]);
    call.refuses(&send("ec2", "Action=CreateSnapshot&VolumeId=v"), "does not only remove");
}

#[test]
fn permissions_are_exact() {
    let needing = |service, name, needed: &[&str]| Operation {
        permissions: needed.iter().map(|&text| text.into()).collect(),
        ..operation(service, name)
    };
    assert_eq!(
        Aws.profile().permissions(&operation("elbv2", "DeleteListener")),
        ["elasticloadbalancing:DeleteListener"]
    );
    assert_eq!(Aws.profile().permissions(&operation("cloudwatch", "DeleteAlarms")), ["cloudwatch:DeleteAlarms"]);
    assert_eq!(Aws.profile().permissions(&needing("ec2", "AllocateAddress", &["ec2:CreateTags"])), ["ec2:CreateTags"]);
    assert!(Rest.profile().permissions(&needing("ec2", "GET /widgets", &[])).is_empty());
    expect("wildcard", Aws.profile().vet_read(&needing("ec2", "DescribeVpcs", &["ec2:*"])), "exact permission");
    expect("none", Aws.profile().vet_read(&needing("eks", "GET /clusters", &[])), "must name the permissions");
}

#[test]
fn a_service_knows_its_host_and_its_signing_name() {
    let facts = |name| {
        Aws.profile().service(name).map(|service| (&*service.host_prefix, &*service.signing_name, service.global))
    };
    assert_eq!(facts("ecr"), Some(("api.ecr", "ecr", false)));
    assert_eq!(facts("iam"), Some(("iam", "iam", true)));
    assert_eq!(facts("lambda"), None);
}
