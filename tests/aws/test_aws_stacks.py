"""What a stack's template says of its members."""

import json

import pytest
from moto.cloudformation.responses import CloudFormationResponse
from moto.core.responses import ActionResult
from moto.resourcegroupstaggingapi.responses import ResourceGroupsTaggingAPIResponse
from moto_cloud import aws, moto_server  # noqa: F401
from scene import by_id, delete, denied, owned, pairs, run, scope, without_journal

# ruff: noqa: F811
MEMBERS = {
    "Work": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "work"}},
    "Audit": {"Type": "AWS::SQS::Queue", "DeletionPolicy": "Retain", "Properties": {"QueueName": "audit"}},
    "Alerts": {"Type": "AWS::SNS::Topic", "DeletionPolicy": "Retain", "Properties": {"TopicName": "alerts"}},
}
IN_YAML = """\
AWSTemplateFormatVersion: 2010-09-09
Conditions:
  Always: !Equals [1, 1]
Resources:
  Work:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    Properties:
      QueueName: !Join ["", [wo, rk]]
  Audit:
    Type: AWS::SQS::Queue
    DeletionPolicy: Retain # for the auditors & <others>
    Properties:
      QueueName: !Sub audit
  Alerts:
    Type: AWS::SNS::Topic
    DeletionPolicy: "Retain"
    Properties: {TopicName: alerts}
Outputs:
  Work:
    Value: !GetAtt Work.Arn
"""
TEMPLATES = {
    "json": json.dumps({"Resources": MEMBERS}),
    "json-with-tabs": json.dumps({"Resources": MEMBERS}, indent="\t"),
    "yaml": IN_YAML,
    "yaml-from-windows": IN_YAML.replace("\n", "\r\n"),
    "yaml-with-a-repeated-key": IN_YAML.replace("    DeletionPolicy: Delete\n", "    DeletionPolicy: Delete\n" * 2),
    "yaml-with-a-function": IN_YAML.replace("Retain # for", "!If [Always, Retain, Delete] #"),
}


TABLE = {
    "Type": "AWS::DynamoDB::Table",
    "Properties": {
        "TableName": "orders",
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    },
}


def stack_of(aws, members):
    template, tags = json.dumps({"Resources": members}), pairs({"alpha.eksctl.io/cluster-name": "blog"})
    aws.client("cloudformation").create_stack(StackName="eksctl-blog-extras", TemplateBody=template, Tags=tags)


def tables(aws):
    return aws.client("dynamodb").list_tables()["TableNames"]


def make_stack(aws, monkeypatch, template):
    """moto parses fewer templates than CloudFormation does, so it builds from one and shows another."""
    monkeypatch.setattr(CloudFormationResponse, "get_template", lambda _: ActionResult({"TemplateBody": template}))
    aws.client("cloudformation").create_stack(
        StackName="eksctl-blog-queues",
        TemplateBody=TEMPLATES["json"],
        Tags=pairs({"alpha.eksctl.io/cluster-name": "blog"}),
    )


def queues(aws):
    return sorted(url.rsplit("/", 1)[1] for url in aws.client("sqs").list_queues().get("QueueUrls", []))


@pytest.mark.parametrize("template", TEMPLATES)
def test_what_a_stack_retains_stays_and_is_named(aws, khost, monkeypatch, template):
    make_stack(aws, monkeypatch, TEMPLATES[template])

    resources = by_id(khost("run", *scope("blog"), "--yes", "-o", "json"))

    assert queues(aws) == ["audit"]
    kept = {one["name"] for one in resources.values() if one["status"] == "kept" and "retains it" in str(one["why"])}
    assert kept == {"audit", "AWS::SNS::Topic alerts"}


def test_a_template_that_cannot_be_parsed_holds_its_stack_and_is_not_quoted(aws, khost, monkeypatch):
    make_stack(aws, monkeypatch, "Resources: [DeletionPolicy: hunter2")

    result = khost("run", *scope("blog"), "--yes", status=1)

    assert "cannot be parsed" in result.stdout and "hunter2" not in result.stdout + result.stderr
    assert queues(aws) == ["audit", "work"]


def test_so_does_one_that_is_denied(aws, khost, monkeypatch):
    stack_of(aws, MEMBERS)
    monkeypatch.setattr(CloudFormationResponse, "get_template", denied)

    assert "cloudformation:GetTemplate" in run(khost, "--delete-data", name="blog", status=1).stdout
    assert queues(aws) == ["audit", "work"]


def test_what_a_stack_retained_stays_when_the_stack_is_gone(aws, khost):
    stack_of(aws, {"Audit": MEMBERS["Audit"]})
    sqs = aws.client("sqs")
    sqs.tag_queue(QueueUrl=sqs.get_queue_url(QueueName="audit")["QueueUrl"], Tags=owned("blog"))

    delete(khost, name="blog")
    [queue] = run(khost, name="blog", env=without_journal(khost)).json()["resources"]

    assert queues(aws) == ["audit"] and "retained it" in str(queue["why"])


def test_a_table_holds_its_stack_until_data_is_to_go(aws, khost):
    stack_of(aws, {"Orders": TABLE})

    assert len(run(khost, name="blog", status=1).json()["keptData"]) == 1
    assert tables(aws) == ["orders"]
    delete(khost, name="blog")
    assert tables(aws) == []


def test_the_keep_tag_on_a_table_keeps_its_stack(aws, khost):
    stack_of(aws, {"Orders": TABLE})
    arn = aws.client("dynamodb").describe_table(TableName="orders")["Table"]["TableArn"]
    aws.client("dynamodb").tag_resource(ResourceArn=arn, Tags=pairs({"khost-keep": "true"}))

    delete(khost, name="blog")

    assert tables(aws) == ["orders"]


def test_so_do_tags_that_cannot_be_read(aws, khost, monkeypatch):
    stack_of(aws, {"Orders": TABLE})
    monkeypatch.setattr(ResourceGroupsTaggingAPIResponse, "get_resources", denied)

    delete(khost, name="blog", status=1)

    assert tables(aws) == ["orders"]
