resource "aws_ebs_volume" "data" {
  for_each          = toset(["db"])
  availability_zone = "eu-west-1a"
  size              = 20
}
