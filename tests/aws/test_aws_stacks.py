"""What a stack's template says of its members."""

import json

import pytest
from moto.cloudformation.responses import CloudFormationResponse
from moto.core.responses import ActionResult
from moto_cloud import aws, moto_server  # noqa: F401
from scene import by_id, pairs, scope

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
    "yaml-with-a-function": IN_YAML.replace("Retain # for", "!If [Always, Retain, Delete] #"),
}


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


def test_a_template_that_cannot_be_read_stops_the_run_and_is_not_quoted(aws, khost, monkeypatch):
    make_stack(aws, monkeypatch, "Resources: [DeletionPolicy: hunter2")

    result = khost("run", *scope("blog"), "--yes", status=1)

    assert "eksctl-blog-queues" in result.stderr and "hunter2" not in result.stdout + result.stderr
    assert queues(aws) == ["audit", "work"]
