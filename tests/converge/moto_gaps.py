"""What AWS does and moto does not, as far as these tests need it. Nothing here knows about khost."""

import base64

from moto.autoscaling import models as autoscaling
from moto.autoscaling.responses import AutoScalingResponse
from moto.ec2 import models as ec2
from moto.ec2.models.elastic_ip_addresses import ElasticAddress
from moto.ec2.models.launch_templates import LaunchTemplate
from moto.elbv2 import models as elbv2
from moto.elbv2.exceptions import InvalidConfigurationRequest
from moto_cloud import ACCOUNT, REGION


def fill(patch, aws):
    keep_addresses(patch)
    modify_tls_listeners(patch)
    keep_tenancy(patch)
    omit_ebs_of_local_disks(patch)
    show_current_template_tags(patch)
    create_stacks_through_the_api(patch, aws)


def keep_addresses(patch):
    """moto drops the addresses of subnet mappings, and lets one call exchange a zone's subnet."""
    create = elbv2.ELBv2Backend.create_load_balancer

    def create_keeping(self, *args, **kwargs):
        balancer = create(self, *args, **kwargs)
        balancer.mappings = kwargs.get("subnet_mappings") or []
        return balancer

    def set_keeping(self, arn, subnets, subnet_mappings):
        before = {it.availability_zone: it.id for it in self.load_balancers[arn].subnets}
        for subnet in (self.ec2_backend.get_subnet(it["SubnetId"]) for it in subnet_mappings):
            if before.get(subnet.availability_zone, subnet.id) != subnet.id:
                raise InvalidConfigurationRequest("remove the zone's subnet before adding another")
        # moto also asks for two subnets, as only an application balancer does.
        balancer = self.load_balancers[arn]
        balancer.subnets = [self.ec2_backend.get_subnet(it["SubnetId"]) for it in subnet_mappings]
        balancer.mappings = subnet_mappings
        return [{"ZoneName": it.availability_zone, "SubnetId": it.id} for it in balancer.subnets]

    def addresses(balancer, subnet):
        for mapping in balancer.mappings:
            if mapping["SubnetId"] == subnet.id and "AllocationId" in mapping:
                [address] = subnet.ec2_backend.address_by_allocation([mapping["AllocationId"]])
                yield {"AllocationId": address.allocation_id, "IpAddress": address.public_ip}
            elif mapping["SubnetId"] == subnet.id and "PrivateIPv4Address" in mapping:
                yield {"PrivateIPv4Address": mapping["PrivateIPv4Address"]}

    def zones(self):
        return [
            {"SubnetId": it.id, "ZoneName": it.availability_zone, "LoadBalancerAddresses": list(addresses(self, it))}
            for it in self.subnets
        ]

    patch.setattr(elbv2.ELBv2Backend, "create_load_balancer", create_keeping)
    patch.setattr(elbv2.ELBv2Backend, "set_subnets", set_keeping)
    patch.setattr(elbv2.FakeLoadBalancer, "availability_zones", property(zones))


def modify_tls_listeners(patch):
    """moto's ModifyListener knows HTTPS but not TLS."""
    modify = elbv2.ELBv2Backend.modify_listener

    def modify_tls(self, arn, port, protocol, ssl_policy, certificates, actions):
        listener = modify(self, arn, port, None if protocol == "TLS" else protocol, ssl_policy, certificates, actions)
        listener.protocol = protocol or listener.protocol
        if certificates or listener.protocol == "TCP":
            listener.certificates = [certificate["CertificateArn"] for certificate in certificates]
            listener.certificate = next(iter(listener.certificates), None)
        return listener

    patch.setattr(elbv2.ELBv2Backend, "modify_listener", modify_tls)


def keep_tenancy(patch):
    """moto drops a launch configuration's tenancy."""
    create = AutoScalingResponse.create_launch_configuration

    def create_keeping(self):
        result = create(self)
        made = self.autoscaling_backend.launch_configurations[self._get_param("LaunchConfigurationName")]
        made.placement_tenancy = self._get_param("PlacementTenancy")
        return result

    patch.setattr(AutoScalingResponse, "create_launch_configuration", create_keeping)


def omit_ebs_of_local_disks(patch):
    """moto gives an instance store disk an empty `Ebs` and `NoDevice`, which Terraform's provider cannot read."""
    mappings = autoscaling.FakeLaunchConfiguration.block_device_mappings.fget

    def without(self):
        return [it | {"Ebs": None, "NoDevice": None} if it["VirtualName"] else it for it in mappings(self)]

    patch.setattr(autoscaling.FakeLaunchConfiguration, "block_device_mappings", property(without))


def show_current_template_tags(patch):
    """moto lists a launch template with the tags that it was made with."""
    patch.setattr(LaunchTemplate, "tags", property(LaunchTemplate.get_tags, lambda *_: None), raising=False)


def create_stacks_through_the_api(patch, aws):
    """moto's CloudFormation ignores tags, disks, subnet mappings and a balancer's type.

    These properties are the API's parameters, so they are passed on whole, and boto3 refuses any that it does not know.
    """
    balancing = aws.client("elbv2")

    def maker(model):
        def register(make):
            def create(_, name, resource, *args, **kwargs):
                return make(name, **resource["Properties"])

            patch.setattr(model, "create_from_cloudformation_json", classmethod(create))

        return register

    @maker(ElasticAddress)
    def address(_, Tags, **properties):
        tags = [{"ResourceType": "elastic-ip", "Tags": Tags}]
        made = aws.client("ec2").allocate_address(TagSpecifications=tags, **properties)
        return ec2.ec2_backends[ACCOUNT][REGION].address_by_allocation([made["AllocationId"]])[0]

    @maker(LaunchTemplate)
    def template(_, **properties):
        made = aws.client("ec2").create_launch_template(**properties)["LaunchTemplate"]
        return ec2.ec2_backends[ACCOUNT][REGION].launch_templates[made["LaunchTemplateId"]]

    @maker(autoscaling.FakeLaunchConfiguration)
    def configuration(_, InstanceMonitoring, **properties):
        if "UserData" in properties:
            # boto3 encodes this one parameter itself.
            properties["UserData"] = base64.b64decode(properties["UserData"])
        monitoring = {"Enabled": InstanceMonitoring}
        aws.client("autoscaling").create_launch_configuration(InstanceMonitoring=monitoring, **properties)
        backend = autoscaling.autoscaling_backends[ACCOUNT][REGION]
        return backend.launch_configurations[properties["LaunchConfigurationName"]]

    @maker(elbv2.FakeTargetGroup)
    def group(_, TargetGroupAttributes=(), **properties):
        arn = balancing.create_target_group(**properties)["TargetGroups"][0]["TargetGroupArn"]
        if TargetGroupAttributes:
            balancing.modify_target_group_attributes(TargetGroupArn=arn, Attributes=TargetGroupAttributes)
        return elbv2.elbv2_backends[ACCOUNT][REGION].target_groups[arn]

    @maker(elbv2.FakeLoadBalancer)
    def balancer(_, LoadBalancerAttributes=(), **properties):
        arn = balancing.create_load_balancer(**properties)["LoadBalancers"][0]["LoadBalancerArn"]
        if LoadBalancerAttributes:
            balancing.modify_load_balancer_attributes(LoadBalancerArn=arn, Attributes=LoadBalancerAttributes)
        return elbv2.elbv2_backends[ACCOUNT][REGION].load_balancers[arn]

    attribute = elbv2.FakeLoadBalancer.get_cfn_attribute

    def with_zone(self, name):
        return self.canonical_hosted_zone_id if name == "CanonicalHostedZoneID" else attribute(self, name)

    patch.setattr(elbv2.FakeLoadBalancer, "get_cfn_attribute", with_zone)
