"""An AWS at life speed: it takes time to answer and to delete, limits each action's rate, and refuses what is in use.

The rates are those of EC2's guide to request throttling. The durations are estimates.
"""

import time
from collections import defaultdict
from functools import cache

from crowded_aws import DELETIONS, CrowdedAws, Thing, done, listed, numbered, query_tags, xml
from instant_aws import LONG_AGO, error

HOME = "eu-west-1"
ABROAD = [f"{area}-{number}" for area in ("us-east", "us-west", "ap-southeast", "ap-northeast") for number in (1, 2)]
ABROAD += ["ap-northeast-3", "ap-south-1", "ca-central-1", "sa-east-1"]
ABROAD += ["eu-central-1", "eu-north-1", "eu-west-2", "eu-west-3"]
# By sort, the seconds from the call that ends one to its end. Only a balancer has an interface here.
SECONDS = {"i": 45.0, "nat": 50.0, "eni": 20.0}
WHILE_ENDING = {"group": xml(Status="Delete in progress"), "nat": xml(state="deleting")}
IN_USE = error(400, "DependencyViolation", "It is in use")
# Burst, and requests a second. EC2 has a bucket for each action.
READS, WRITES = (100, 20), (50, 5)
OTHER_RATES = {"TerminateInstances": (100, 5), "DeleteVolume": (100, 5), "DeleteNatGateway": (10, 1)}


def items(*entries):
    return listed("item", entries)


class LifelikeAws(CrowdedAws):
    """Things are known by sort and id. `users[thing]` hold it, and `parts[thing]` end with it."""

    def __init__(self):
        super().__init__()
        self.at_life_speed()
        self.users, self.parts = defaultdict(set), defaultdict(list)
        self.refusals = 0
        self._ending = {}

    def own_waits(self):
        """The longest chain of deletions that must follow one another, in seconds."""

        @cache
        def until_gone(thing):
            start = max(map(until_gone, self.users[thing]), default=0.0)
            return start + max(SECONDS.get(sort, 0.0) for sort, _ in [thing, *self.parts[thing]])

        return max(until_gone((sort, key)) for sort, things in self.sorts.items() for key in things)

    def protection_reads(self):
        """The seconds that EC2's limit adds to reading two attributes of each instance."""
        burst, rate = READS
        return max(0, 2 * len(self.sorts["i"]) - burst) / rate

    def private_cluster(self, name, groups, group_size, claims, services):
        """A kOps cluster in three zones, with three control-plane machines and a NAT gateway in each zone."""
        tags = {"KubernetesCluster": name, f"kubernetes.io/cluster/{name}": "owned"}
        options = self.ec2("dopt", tags)
        vpc = self._make("vpc", tags, "", [("dopt", options)], dhcpOptionsId=options)
        gateway = self._make("igw", tags, "", [("vpc", vpc)], attachmentSet=items(xml(vpcId=vpc)))
        public = [self._make("subnet", tags, vpc) for _ in range(3)]
        self._table(tags, vpc, public, xml(gatewayId=gateway))
        private = [self._subnet_behind_nat(tags, vpc, subnet, gateway) for subnet in public]

        masters = self._machines(f"masters.{name}", tags, vpc, [[subnet] for subnet in private])
        nodes = self._machines(f"nodes.{name}", tags, vpc, [(private * group_size)[:group_size]] * groups)
        for master in masters:
            for store in ("main", "events"):
                self._volume(tags | {f"k8s.io/etcd/{store}": "a/a,b,c"}, master)
        for number in range(claims):
            self._volume(tags | {"kubernetes.io/created-for/pvc/name": f"data-{number}"}, nodes[number % len(nodes)])

        labels = ["api", *(f"service-{number}" for number in range(services))]
        hosts = [self._balancer(label, tags, vpc, public, gateway) for label in labels]
        self.record(f"api.{name}", "CNAME", hosts[0])
        self.record(f"kops-controller.internal.{name}", "A", "203.0.113.123")
        self.ec2("key", tags, key=f"kubernetes.{name}")
        self.provider(f"discovery.example.com/{name}", tags)
        self.queue(f"{name.replace('.', '-')}-nth", tags)
        self.rule(f"{name}-SpotInterruption", tags)

    def _make(self, sort, tags, vpc, used=(), **members):
        key = self.ec2(sort, tags, vpc, **members)
        self._hold((sort, key), [*used, ("vpc", vpc)])
        return key

    def _hold(self, user, used):
        for thing in used:
            self.users[thing].add(user)

    def _table(self, tags, vpc, subnets, route):
        links = items(*(xml(routeTableAssociationId=f"rtbassoc-{it[7:]}", subnetId=it) for it in subnets))
        table = self._make("rtb", tags, vpc, associationSet=links, routeSet=items(route))
        self.users["rtb", table] |= {("subnet", subnet) for subnet in subnets}

    def _subnet_behind_nat(self, tags, vpc, public, gateway):
        address = self.ec2("eipalloc", tags, publicIp=f"192.0.2.{len(self.sorts['eipalloc']) + 1}")
        used = [("eipalloc", address), ("subnet", public), ("igw", gateway)]
        nat = self._make("nat", tags, vpc, used, subnetId=public, natGatewayAddressSet=items(xml(allocationId=address)))
        subnet = self._make("subnet", tags, vpc)
        self._table(tags, vpc, [subnet], xml(natGatewayId=nat))
        return subnet

    def _machines(self, role, tags, vpc, groups):
        """Makes a scaling group for each list of subnets, with a machine in each of those."""
        self.role(role, tags)
        self.profile(role, tags)
        self._hold(("profile", role), [("role", role)])
        firewall, made = self._make("sg", tags, vpc, groupName=role), []
        for number, subnets in enumerate(groups):
            name, template = f"{number}.{role}", self.ec2("lt", tags, launchTemplateName=f"{number}.{role}")
            machines = [self._machine(tags, vpc, subnet, firewall, role) for subnet in subnets]
            body = xml(AutoScalingGroupName=name, CreatedTime=LONG_AGO, LaunchTemplate=xml(LaunchTemplateId=template))
            body += xml(Instances=listed("member", (xml(InstanceId=machine) for machine in machines)))
            self.sorts["group"][name] = Thing(tags, body + query_tags(tags))
            self.parts["group", name] = [("i", machine) for machine in machines]
            made += machines
        return made

    def _machine(self, tags, vpc, subnet, firewall, role):
        root = f"vol-{next(self._numbers):017x}"
        members = {
            "subnetId": subnet,
            "launchTime": LONG_AGO,
            "groupSet": items(xml(groupId=firewall)),
            "iamInstanceProfile": xml(arn=f"arn:aws:iam::123456789012:instance-profile/{role}"),
            "blockDeviceMapping": items(xml(ebs=xml(volumeId=root, deleteOnTermination="true"))),
        }
        machine = self._make("i", tags, vpc, [("subnet", subnet), ("sg", firewall)], **members)
        self._volume(tags, machine, root)
        return machine

    def _volume(self, tags, machine, root=None):
        link = xml(instanceId=machine, deleteOnTermination="true" if root else "false")
        volume = self.ec2("vol", tags, key=root, size=20, createTime=LONG_AGO, attachmentSet=items(link))
        self._hold(("i", machine), [("vol", volume)])
        if root:
            self.parts["i", machine].append(("vol", root))

    def _balancer(self, name, tags, vpc, subnets, gateway):
        host = self.balancer(name, tags, vpc)
        arn, balancer = next(reversed(self.sorts["balancer"].items()))
        balancer.body += xml(AvailabilityZones=listed("member", (xml(SubnetId=subnet) for subnet in subnets)))
        for subnet in subnets:
            members = {"description": f"ELB net/{name}/1", "subnetId": subnet, "requesterManaged": "true"}
            interface = self._make("eni", {}, vpc, [("subnet", subnet), ("igw", gateway)], **members)
            self.parts["balancer", arn].append(("eni", interface))
        return host

    def _bucket(self, action):
        region, service = self._addressee()
        if service != "ec2":
            return super()._bucket(action)
        return (region, action), OTHER_RATES.get(action, READS if action.startswith("Describe") else WRITES)

    def _act(self, action, form):
        for thing in [thing for thing, ends in self._ending.items() if ends <= time.monotonic()]:
            self._remove(thing)
        if self._addressee()[0] in ABROAD and action == "DescribeInstances":
            return 200, "<DescribeInstancesResponse/>"
        sort, parameter = DELETIONS.get(action, (None, None))
        if sort is None or form[parameter] not in self.sorts[sort]:
            return super()._act(action, form)
        thing = sort, form[parameter]
        if self._is_held(thing):
            return IN_USE
        self._end(thing)
        return done(action)

    def _is_held(self, thing):
        is_held = any(key in self.sorts[sort] for sort, key in self.users[thing])
        self.refusals += is_held
        return is_held

    def _end(self, thing):
        """Starts a deletion. A balancer leaves its interfaces behind, and a group lasts as long as its machines."""
        sort, key = thing
        if thing in self._ending or key not in self.sorts[sort]:
            return
        if sort in ("balancer", "group"):
            for part in self.parts[thing]:
                self._end(part)
        if seconds := SECONDS.get("i" if sort == "group" else sort):
            found = self.sorts[sort][key]
            found.ends = self._ending[thing] = time.monotonic() + seconds
            found.body += WHILE_ENDING.get(sort, "")
        else:
            del self.sorts[sort][key]

    def _remove(self, thing):
        for sort, key in [thing, *self.parts[thing]]:
            self.sorts[sort].pop(key, None)
        del self._ending[thing]

    def _terminate_instances(self, form):
        for key in numbered(form, "InstanceId"):
            self._end(("i", key))
        return done("TerminateInstances")

    def _detach_internet_gateway(self, form):
        return IN_USE if self._is_held(("igw", form["InternetGatewayId"])) else done("DetachInternetGateway")

    def _describe_regions(self, form):
        regions = items(*(xml(regionName=region) for region in [HOME, *ABROAD]))
        return 200, xml(DescribeRegionsResponse=xml(regionInfo=regions))
