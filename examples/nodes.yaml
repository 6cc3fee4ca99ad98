# yaml-language-server: $schema=../docs/spec.schema.json
# What nodes start from. AWS accounts made since October 2024 can have only the template.
version: 1
cluster: demo.example.com
resources:
  - kind: launch-template
    name: nodes.demo.example.com
    image: ami-0abc
    instanceType: t3.medium
    securityGroups: [sg-0abc]
    iamInstanceProfile: nodes.demo.example.com
    rootVolumeSize: 64
    rootVolumeType: gp3
    rootVolumeEncryption: true
    userData: {file: node-setup.sh}
    tags:
      team: infra

  - kind: launch-configuration
    name: batch.demo.example.com
    image: ami-0abc
    instanceType: m5d.large
    spotPrice: 0.05
    keep: 5
    blockDeviceMappings:
      - {deviceName: /dev/sdf, size: 200, type: gp3}
    userData: |
      #!/bin/sh
      echo "batch node ${HOSTNAME}" > /etc/motd
