# What is left of an EKS cluster's configuration once the cluster itself is destroyed.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region                  = "eu-west-1"
  skip_metadata_api_check = true
}

resource "aws_vpc" "main" { cidr_block = "172.20.0.0/16" }

resource "aws_subnet" "nodes" {
  vpc_id            = aws_vpc.main.id
  availability_zone = "eu-west-1a"
  cidr_block        = "172.20.1.0/24"
  # Terraform writes this tag too, so it is no sign of a leftover.
  tags = { "kubernetes.io/cluster/shop" = "owned" }

  # Twenty minutes by default.
  timeouts { delete = "5s" }
}

output "vpc" { value = aws_vpc.main.id }
output "subnet" { value = aws_subnet.nodes.id }
