# Things that have the cluster's tag, and that Terraform manages.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region                  = "eu-west-1"
  skip_metadata_api_check = true
  default_tags { tags = { "kubernetes.io/cluster/dev.example.com" = "owned" } }
}

variable "looked_up" { type = string }

resource "aws_vpc" "main" { cidr_block = "172.20.0.0/16" }

resource "aws_subnet" "nodes" {
  count      = 2
  vpc_id     = aws_vpc.main.id
  cidr_block = "172.20.${count.index}.0/24"
}

resource "aws_iam_role" "nodes" {
  name               = "nodes.dev.example.com"
  description        = "hunter2"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [] })
}

resource "aws_route53_zone" "public" { name = "example.com" }

resource "aws_route53_record" "controller" {
  zone_id = aws_route53_zone.public.id
  name    = "kops-controller.internal.dev"
  type    = "A"
  ttl     = 60
  records = ["203.0.113.123"]
}

module "disks" {
  source   = "./disks"
  for_each = toset(["web"])
}

data "aws_ebs_volume" "looked_up" {
  filter {
    name   = "volume-id"
    values = [var.looked_up]
  }
}

resource "terraform_data" "password" { input = "hunter2" }

output "password" {
  value     = "hunter2"
  sensitive = true
}
