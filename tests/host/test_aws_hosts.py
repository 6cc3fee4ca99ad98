"""The host's table of AWS's partitions and hosts, against botocore's endpoint rules. Nothing is sent."""

import itertools
import tomllib

import pytest
from botocore.endpoint_provider import EndpointProvider
from botocore.exceptions import EndpointResolutionError
from botocore.loaders import Loader
from locations import ROOT

TABLE = tomllib.loads((ROOT / "host/src/provider/aws/hosts.toml").read_text())
LOADER = Loader()
PARTITIONS = LOADER.load_data("partitions")
SERVICES = (
    "acm autoscaling cloudformation cloudwatch dynamodb ec2 ecr ecs efs eks elasticache elb elbv2 events iam kms logs "
    "organizations rds route53 s3 secretsmanager sns sqs ssm sts tagging"
)


def ours(service, prefix, partition, region, **variant):
    """The host and the region that signs, as the file's comments say to read it."""
    names = {service, "GLOBAL"} if service in ("iam", "organizations", "route53") else {service}
    if "GLOBAL" in names:
        region = partition.get(f"{service}_home", partition["home"])
    rule = next(
        rule
        for rule in TABLE["hosts"]
        if names & set(rule.get("services", service).split())
        and partition["name"] in rule.get("partitions", partition["name"]).split()
        and all(rule.get(key, value) == value for key, value in variant.items())
    )
    domain, fips = partition["dual_stack_domain" if variant["dual_stack"] else "domain"], "-fips" * variant["fips"]
    host = rule["host"].format(prefix=prefix, fips=fips, region=region, domain=domain, plain_domain=partition["domain"])
    return f"https://{host}", region


def test_the_regions_are_botocores():
    theirs = {it["id"]: {name for name in it["regions"] if "global" not in name} for it in PARTITIONS["partitions"]}
    assert {it["name"]: set(it["regions"].split()) for it in TABLE["partitions"]} == theirs


@pytest.mark.parametrize("service", SERVICES.split())
def test_every_host_is_botocores(service):
    model = "resourcegroupstaggingapi" if service == "tagging" else service
    rules = EndpointProvider(LOADER.load_service_model(model, "endpoint-rule-set-1"), PARTITIONS)
    prefix = LOADER.load_service_model(model, "service-2")["metadata"]["endpointPrefix"]
    extra = {"ServiceType": "ACM"} if service == "acm" else {}
    expected, found = {}, {}
    for partition, fips, dual_stack in itertools.product(TABLE["partitions"], (False, True), (False, True)):
        for region in partition["regions"].split():
            try:
                endpoint = rules.resolve_endpoint(Region=region, UseFIPS=fips, UseDualStack=dual_stack, **extra)
            except EndpointResolutionError:
                continue
            signs = endpoint.properties.get("authSchemes", [{}])[0].get("signingRegion", region)
            expected[region, fips, dual_stack] = (endpoint.url, signs)
            found[region, fips, dual_stack] = ours(service, prefix, partition, region, fips=fips, dual_stack=dual_stack)
    assert expected and found == expected
