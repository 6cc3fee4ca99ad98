"""A fast AWS that holds whole kOps clusters and other people's things by the thousand. It enforces no dependency."""

import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from instant_aws import LONG_AGO, InstantAws, error

ACCOUNT = "eu-west-1:123456789012"
# Sort: action, list element, id element.
EC2 = {
    "vpc": ("DescribeVpcs", "vpcSet", "vpcId"),
    "subnet": ("DescribeSubnets", "subnetSet", "subnetId"),
    "rtb": ("DescribeRouteTables", "routeTableSet", "routeTableId"),
    "igw": ("DescribeInternetGateways", "internetGatewaySet", "internetGatewayId"),
    "dopt": ("DescribeDhcpOptions", "dhcpOptionsSet", "dhcpOptionsId"),
    "sg": ("DescribeSecurityGroups", "securityGroupInfo", "groupId"),
    "i": ("DescribeInstances", "reservationSet", "instanceId"),
    "vol": ("DescribeVolumes", "volumeSet", "volumeId"),
    "lt": ("DescribeLaunchTemplates", "launchTemplates", "launchTemplateId"),
    "key": ("DescribeKeyPairs", "keySet", "keyName"),
    "nat": ("DescribeNatGateways", "natGatewaySet", "natGatewayId"),
    "eipalloc": ("DescribeAddresses", "addressesSet", "allocationId"),
    "eni": ("DescribeNetworkInterfaces", "networkInterfaceSet", "networkInterfaceId"),
}
EC2_SORTS = {action: sort for sort, (action, _, _) in EC2.items()}
# Action: sort, list element, the parameter that names some, page size, the token as told and as asked.
QUERY_LISTS = {
    "DescribeAutoScalingGroups": ("group", "AutoScalingGroups", "AutoScalingGroupNames", 100, "NextToken", "NextToken"),
    "DescribeLoadBalancers": ("balancer", "LoadBalancers", "LoadBalancerArns", 400, "NextMarker", "Marker"),
    "GetAccountAuthorizationDetails": ("role", "RoleDetailList", None, 1000, "Marker", "Marker"),
    "ListInstanceProfiles": ("profile", "InstanceProfiles", None, 1000, "Marker", "Marker"),
    "ListOpenIDConnectProviders": ("provider", "OpenIDConnectProviderList", None, 10**6, "Marker", "Marker"),
}
# Action: sort, parameter, wrapping element.
QUERY_GETS = {
    "GetRole": ("role", "RoleName", "Role"),
    "GetInstanceProfile": ("profile", "InstanceProfileName", "InstanceProfile"),
    "GetOpenIDConnectProvider": ("provider", "OpenIDConnectProviderArn", None),
}
DELETIONS = {
    "DeleteVpc": ("vpc", "VpcId"),
    "DeleteSubnet": ("subnet", "SubnetId"),
    "DeleteRouteTable": ("rtb", "RouteTableId"),
    "DeleteInternetGateway": ("igw", "InternetGatewayId"),
    "DeleteDhcpOptions": ("dopt", "DhcpOptionsId"),
    "DeleteSecurityGroup": ("sg", "GroupId"),
    "DeleteVolume": ("vol", "VolumeId"),
    "DeleteLaunchTemplate": ("lt", "LaunchTemplateId"),
    "DeleteKeyPair": ("key", "KeyName"),
    "DeleteNatGateway": ("nat", "NatGatewayId"),
    "ReleaseAddress": ("eipalloc", "AllocationId"),
    "DeleteAutoScalingGroup": ("group", "AutoScalingGroupName"),
    "DeleteLoadBalancer": ("balancer", "LoadBalancerArn"),
    "DeleteRole": ("role", "RoleName"),
    "DeleteInstanceProfile": ("profile", "InstanceProfileName"),
    "DeleteOpenIDConnectProvider": ("provider", "OpenIDConnectProviderArn"),
    "AmazonSQS.DeleteQueue": ("queue", "QueueUrl"),
    "AWSEvents.DeleteRule": ("rule", "Name"),
}
# By the service in the signature: burst, and requests a second. IAM's and Auto Scaling's are estimates.
RATES = {
    "autoscaling": (40, 10),
    "elasticloadbalancing": (40, 10),
    "events": (50, 50),
    "iam": (20, 10),
    "route53": (5, 5),
}
# The Tagging API's name for each sort.
INDEXED = {"sqs": "queue", "events:rule": "rule", "iam:oidc-provider": "provider"}


def xml(**members):
    return "".join(f"<{name}>{value}</{name}>" for name, value in members.items())


def listed(tag, entries):
    return "".join(f"<{tag}>{entry}</{tag}>" for entry in entries)


def pairs(tags):
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def query_tags(tags):
    return xml(Tags=listed("member", (xml(**pair) for pair in pairs(tags))))


def numbered(form, name):
    return [value for key, value in form.items() if key.startswith(f"{name}.")]


def page(entries, token, size):
    start = int(token or 0)
    return entries[start : start + size], str(start + size) if start + size < len(entries) else ""


def done(action):
    """The answer to a write. An action with a dot is of a service that speaks JSON."""
    return 200, "{}" if "." in action else f"<{action}Response/>"


def by_labels(name):
    return name.split(".")[::-1]


@dataclass
class Thing:
    tags: dict
    body: str = ""
    vpc: str = ""
    ends: float | None = None
    more: dict = field(default_factory=dict)


class CrowdedAws(InstantAws):
    """`sorts[sort][id]` is all that it holds. The Tagging API does not show the ARNs in `unindexed`."""

    def __init__(self):
        super().__init__()
        self.sorts = defaultdict(dict)
        self.unindexed = set()
        self.shutdown = 0.0
        self._buckets = None
        self._numbers = count(1)

    def at_life_speed(self):
        self.latency, self.shutdown, self._buckets = 0.15, 45.0, {}

    def size(self):
        return sum(map(len, self.sorts.values()))

    def ec2(self, sort, tags, vpc="", key=None, **members):
        key = key or f"{sort}-{next(self._numbers):017x}"
        tag_set = listed("item", (xml(key=name, value=value) for name, value in tags.items()))
        body = xml(**{EC2[sort][2]: key}, tagSet=tag_set, **({"vpcId": vpc} if vpc else {}), **members)
        self.sorts[sort][key] = Thing(tags, body, vpc, more=members)
        return key

    def role(self, name, tags, **members):
        body = xml(RoleName=name, RoleId=f"id-{name}", Path="/", CreateDate=LONG_AGO, **members)
        self.sorts["role"][name] = Thing(tags, body + query_tags(tags))

    def profile(self, name, tags):
        body = xml(InstanceProfileName=name, Path="/", Roles=xml(member=xml(RoleName=name)))
        self.sorts["profile"][name] = Thing(tags, body)

    def provider(self, host, tags):
        arn = f"arn:aws:iam::123456789012:oidc-provider/{host}"
        self.sorts["provider"][arn] = Thing(tags, xml(Arn=arn, CreateDate=LONG_AGO), more={"Arn": arn})
        return arn

    def balancer(self, name, tags, vpc):
        arn = f"arn:aws:elasticloadbalancing:{ACCOUNT}:loadbalancer/net/{name}/1"
        host = f"{name}-1.elb.eu-west-1.amazonaws.com"
        body = xml(LoadBalancerArn=arn, LoadBalancerName=name, DNSName=host, VpcId=vpc, CreatedTime=LONG_AGO)
        self.sorts["balancer"][arn] = Thing(tags, body)
        return host

    def queue(self, name, tags):
        url, arn = f"https://sqs.example/123456789012/{name}", f"arn:aws:sqs:{ACCOUNT}:{name}"
        self.sorts["queue"][url] = Thing(tags, more={"Arn": arn})
        return url

    def rule(self, name, tags):
        self.sorts["rule"][name] = Thing(tags, more={"Name": name, "Arn": f"arn:aws:events:{ACCOUNT}:rule/{name}"})

    def record(self, name, sort, value):
        body = xml(Name=f"{name}.", Type=sort, TTL=60, ResourceRecords=xml(ResourceRecord=xml(Value=value)))
        self.sorts["record"][name] = Thing({}, body)

    def cluster(self, name):
        """43 resources, in a name under example.com."""
        tags = {"KubernetesCluster": name, f"kubernetes.io/cluster/{name}": "owned"}
        vpc = self.ec2("vpc", tags, dhcpOptionsId=self.ec2("dopt", tags))
        subnets = [self.ec2("subnet", tags, vpc) for _ in range(4)]
        groups = [self.ec2("sg", tags, vpc, groupName=f"{number}.{name}") for number in range(4)]
        self.ec2("igw", tags, attachmentSet=xml(item=xml(vpcId=vpc)))
        self.ec2("key", tags, key=f"kubernetes.{name}")
        for part in ("masters", "nodes"):
            label, machines = f"{part}.{name}", []
            self.ec2("rtb", tags, vpc)
            for subnet in subnets[:3]:
                place = {"subnetId": subnet, "groupSet": xml(item=xml(groupId=groups[0])), "launchTime": LONG_AGO}
                machines.append(self.ec2("i", tags, vpc, **place))
            for machine in [*machines, machines[0]]:
                self.ec2("vol", tags, size=20, createTime=LONG_AGO, attachmentSet=xml(item=xml(instanceId=machine)))
            template = xml(LaunchTemplateId=self.ec2("lt", tags, launchTemplateName=label))
            members = listed("member", (xml(InstanceId=machine) for machine in machines))
            body = xml(AutoScalingGroupName=label, CreatedTime=LONG_AGO, LaunchTemplate=template, Instances=members)
            self.sorts["group"][label] = Thing(tags, body + query_tags(tags))
            self.role(label, tags)
            self.profile(label, tags)
        self.provider(f"discovery.example.com/{name}", tags)
        self.queue(f"{name.replace('.', '-')}-nth", tags)
        self.rule(f"{name}-SpotInterruption", tags)
        self.rule(f"{name}-ASGLifecycle", tags)
        host = self.balancer(f"api-{name.replace('.', '-')}", tags, vpc)
        self.record(f"api.{name}", "CNAME", host)
        self.record(f"kops-controller.internal.{name}", "A", "203.0.113.123")

    def crowd(self, roles=5000, providers=500, balancers=1000, queues=1000, rules=300, records=10_000):
        """Things that are no cluster's. Every other one has no tag at all."""
        makers = [
            (roles, self.role),
            (providers, self.provider),
            (balancers, lambda name, tags: self.balancer(name, tags, "vpc-0")),
            (queues, self.queue),
            (rules, self.rule),
            (records, lambda name, _: self.record(f"{name}.example.com", "A", "198.51.100.1")),
        ]
        for amount, make in makers:
            for number in range(amount):
                make(f"other-{number}", {"team": "web"} if number % 2 else {})

    def _answer(self, action, form):
        return error(400, "Throttling", "Rate exceeded") if self._is_throttled(action) else self._act(action, form)

    def _act(self, action, form):
        if action in DELETIONS:
            sort, parameter = DELETIONS[action]
            return done(action) if self.sorts[sort].pop(form[parameter], None) else error(400, "NotFound")
        if action in EC2_SORTS:
            return self._describe(action, form)
        is_listed = form.get("Filter.member.1") != "User" and form.get("Version") != "2012-06-01"
        if action in QUERY_LISTS and is_listed:
            return self._list(action, form)
        if action in QUERY_GETS:
            return self._get(action, form)
        if handler := getattr(self, "_" + re.sub(r"(?<=.)([A-Z])", r"_\1", action.split(".")[-1]).lower(), None):
            return handler(form)
        return super()._answer(action, form)

    def _addressee(self):
        """The region and the service that the request being answered was signed for."""
        return tuple(self.heads[0]["authorization"].split("/")[2:4])

    def _bucket(self, action):
        """The name of the bucket that a request draws on, and its size and rate if it has any."""
        return self._addressee(), RATES.get(self._addressee()[1])

    def _is_throttled(self, action):
        name, limits = self._bucket(action)
        if self._buckets is None or limits is None:
            return False
        (burst, rate), now = limits, time.monotonic()
        tokens, then = self._buckets.get(name, (burst, now))
        tokens = min(burst, tokens + (now - then) * rate)
        self._buckets[name] = (tokens - (tokens >= 1), now)
        return tokens < 1

    def _describe(self, action, form):
        sort = EC2_SORTS[action]
        things = self.sorts[sort]
        for key in [key for key, thing in things.items() if thing.ends and thing.ends <= time.monotonic()]:
            del things[key]
        found = [key for key in numbered(form, "LaunchTemplateId") or things if key in things]
        name, values = form.get("Filter.1.Name"), set(numbered(form, "Filter.1.Value"))
        if name == "tag-key":
            found = [key for key in found if values & things[key].tags.keys()]
        elif name == "description":
            found = [key for key in found if things[key].more["description"] in values]
        elif name not in (None, "instance-state-name"):
            found = [key for key in found if key in values or things[key].vpc in values]
        keys, token = page(found, form.get("NextToken"), int(form.get("MaxResults", 10**6)))
        bodies = [things[key].body for key in keys]
        if sort == "i":
            states = ["shutting-down" if things[key].ends else "running" for key in keys]
            records = (body + xml(instanceState=xml(name=state)) for body, state in zip(bodies, states, strict=True))
            bodies = [xml(instancesSet=xml(item=record)) for record in records]
        return 200, xml(**{f"{action}Response": xml(**{EC2[sort][1]: listed("item", bodies)}, nextToken=token)})

    def _result(self, action, inner):
        return 200, xml(**{f"{action}Response": xml(**{f"{action}Result": inner})})

    def _list(self, action, form):
        sort, element, selector, size, told, asked = QUERY_LISTS[action]
        things = self.sorts[sort]
        keys, token = page([key for key in numbered(form, selector) or things if key in things], form.get(asked), size)
        return self._result(action, xml(**{element: listed("member", (things[key].body for key in keys)), told: token}))

    def _get(self, action, form):
        sort, parameter, element = QUERY_GETS[action]
        if not (thing := self.sorts[sort].get(form[parameter])):
            return error(404, "NoSuchEntity")
        body = thing.body if sort == "role" else thing.body + query_tags(thing.tags)
        return self._result(action, xml(**{element: body}) if element else body)

    def _terminate_instances(self, form):
        for key in numbered(form, "InstanceId"):
            if (thing := self.sorts["i"].get(key)) and not thing.ends:
                thing.ends = time.monotonic() + self.shutdown
        return 200, "<TerminateInstancesResponse/>"

    def _describe_tags(self, form):
        arns = [arn for arn in numbered(form, "ResourceArns") if arn in self.sorts["balancer"]]
        entries = (xml(ResourceArn=arn) + query_tags(self.sorts["balancer"][arn].tags) for arn in arns)
        return self._result("DescribeTags", xml(TagDescriptions=listed("member", entries)))

    def _found(self, thing, answer):
        return (200, json.dumps(answer(thing))) if thing else (400, '{"__type": "ResourceNotFoundException"}')

    def _list_queues(self, form):
        urls, token = page(list(self.sorts["queue"]), form.get("NextToken"), 1000)
        return 200, json.dumps({"QueueUrls": urls, "NextToken": token})

    def _list_queue_tags(self, form):
        return self._found(self.sorts["queue"].get(form["QueueUrl"]), lambda queue: {"Tags": queue.tags})

    def _get_queue_attributes(self, form):
        return self._found(
            self.sorts["queue"].get(form["QueueUrl"]), lambda _: {"Attributes": {"CreatedTimestamp": "1"}}
        )

    def _list_rules(self, form):
        rules, token = page(list(self.sorts["rule"].values()), form.get("NextToken"), 100)
        return 200, json.dumps({"Rules": [rule.more for rule in rules], "NextToken": token})

    def _describe_rule(self, form):
        return self._found(self.sorts["rule"].get(form["Name"]), lambda rule: rule.more)

    def _list_tags_for_resource(self, form):
        rule = self.sorts["rule"].get(form["ResourceARN"].split("/")[-1])
        return self._found(rule, lambda rule: {"Tags": pairs(rule.tags)})

    def _get_resources(self, form):
        [wanted] = form.get("ResourceTypeFilters", [""])
        is_served = not wanted.startswith("iam:") or self._addressee()[0] == "us-east-1"
        things = self.sorts.get(INDEXED.get(wanted), {}).values() if is_served else []
        shown = [thing for thing in things if thing.tags and thing.more["Arn"] not in self.unindexed]
        shown, token = page(shown, form.get("PaginationToken"), 100)
        entries = [{"ResourceARN": thing.more["Arn"], "Tags": pairs(thing.tags)} for thing in shown]
        return 200, json.dumps({"ResourceTagMappingList": entries, "PaginationToken": token})

    def _list_hosted_zones(self, form):
        zone = xml(Id="/hostedzone/Z1", Name="example.com.", ResourceRecordSetCount=len(self.sorts["record"]))
        return 200, xml(ListHostedZonesResponse=xml(HostedZones=xml(HostedZone=zone), IsTruncated="false"))

    def _list_resource_record_sets(self, form):
        start = by_labels(form.get("name", "").rstrip("."))
        names = sorted((name for name in self.sorts["record"] if by_labels(name) >= start), key=by_labels)
        records = listed("ResourceRecordSet", (self.sorts["record"][name].body for name in names[:300]))
        rest = xml(IsTruncated="true", NextRecordName=f"{names[300]}.") if names[300:] else xml(IsTruncated="false")
        return 200, xml(ListResourceRecordSetsResponse=xml(ResourceRecordSets=records) + rest)

    def _change_resource_record_sets(self, form):
        for name in re.findall(r"<Name>(.*?)\.</Name>", form["body"]):
            del self.sorts["record"][name]
        return 200, "<ChangeResourceRecordSetsResponse/>"
