# A private cluster of kOps' shape, for `tofu destroy` and khost to delete in turn.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

locals {
  name  = "bench.example.com"
  tags  = { KubernetesCluster = local.name, "kubernetes.io/cluster/${local.name}" = "owned" }
  roles = toset(["masters", "nodes", "bastions"])
}

provider "aws" {
  region                  = "eu-west-1"
  skip_metadata_api_check = true
  default_tags { tags = local.tags }
}

resource "aws_vpc" "main" { cidr_block = "172.20.0.0/16" }
resource "aws_internet_gateway" "main" { vpc_id = aws_vpc.main.id }
resource "aws_eip" "nat" { domain = "vpc" }

resource "aws_subnet" "zone" {
  for_each          = { public = 0, private = 1 }
  vpc_id            = aws_vpc.main.id
  availability_zone = "eu-west-1a"
  cidr_block        = "172.20.${each.value}.0/24"
}

resource "aws_nat_gateway" "main" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.zone["public"].id
}

resource "aws_route_table" "zone" {
  for_each = aws_subnet.zone
  vpc_id   = aws_vpc.main.id
}

resource "aws_route" "default" {
  for_each               = aws_route_table.zone
  route_table_id         = each.value.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = each.key == "public" ? aws_internet_gateway.main.id : null
  nat_gateway_id         = each.key == "private" ? aws_nat_gateway.main.id : null
}

resource "aws_route_table_association" "zone" {
  for_each       = aws_subnet.zone
  subnet_id      = each.value.id
  route_table_id = aws_route_table.zone[each.key].id
}

resource "aws_security_group" "role" {
  for_each = local.roles
  name     = "${each.key}.${local.name}"
  vpc_id   = aws_vpc.main.id
}

resource "aws_security_group_rule" "peer" {
  for_each                 = { for pair in setproduct(local.roles, local.roles) : join("-", pair) => pair }
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 443
  to_port                  = 443
  security_group_id        = aws_security_group.role[each.value[0]].id
  source_security_group_id = aws_security_group.role[each.value[1]].id
}

resource "aws_iam_role" "role" {
  for_each = local.roles
  name     = "${each.key}.${local.name}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "role" {
  for_each = aws_iam_role.role
  name     = each.value.name
  role     = each.value.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:DescribeInstances", Resource = "*" }]
  })
}

resource "aws_iam_instance_profile" "role" {
  for_each = aws_iam_role.role
  name     = each.value.name
  role     = each.value.name
}

resource "aws_launch_template" "role" {
  for_each               = local.roles
  name                   = "${each.key}.${local.name}"
  image_id               = "ami-12345678"
  instance_type          = "t3.medium"
  vpc_security_group_ids = [aws_security_group.role[each.key].id]
}

resource "aws_autoscaling_group" "role" {
  for_each                  = aws_launch_template.role
  name                      = each.value.name
  min_size                  = 1
  max_size                  = 1
  vpc_zone_identifier       = [aws_subnet.zone["private"].id]
  wait_for_capacity_timeout = "0"
  launch_template {
    id      = each.value.id
    version = "$Latest"
  }
  dynamic "tag" {
    for_each = local.tags
    content {
      key                 = tag.key
      value               = tag.value
      propagate_at_launch = true
    }
  }
}

resource "aws_ebs_volume" "etcd" {
  count             = 2
  availability_zone = "eu-west-1a"
  size              = 20
}

resource "aws_lb" "entry" {
  for_each           = toset(["api", "bastion"])
  name               = each.key
  load_balancer_type = "network"
  subnets            = [aws_subnet.zone["public"].id]
}

resource "aws_lb_target_group" "entry" {
  for_each = aws_lb.entry
  name     = each.key
  port     = 443
  protocol = "TCP"
  vpc_id   = aws_vpc.main.id
}

resource "aws_lb_listener" "entry" {
  for_each          = aws_lb.entry
  load_balancer_arn = each.value.arn
  port              = 443
  protocol          = "TCP"
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.entry[each.key].arn
  }
}

resource "aws_cloudwatch_event_rule" "handler" {
  for_each      = toset(["ASGLifecycle", "SpotInterruption", "InstanceStateChange", "InstanceScheduledChange"])
  name          = "${local.name}-${each.key}"
  event_pattern = jsonencode({ source = ["aws.ec2"] })
}

resource "aws_cloudwatch_event_target" "handler" {
  for_each = aws_cloudwatch_event_rule.handler
  rule     = each.value.name
  arn      = "arn:aws:sqs:eu-west-1:123456789012:events"
}
