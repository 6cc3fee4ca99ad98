# yaml-language-server: $schema=../docs/spec.schema.json
# A public endpoint for the Kubernetes API, with a fixed address in one zone.
version: 1
cluster: demo.example.com
resources:
  - kind: elastic-ip
    name: api-a
    tags:
      team: infra

  - kind: target-group
    name: api-tcp
    vpc: vpc-0abc
    port: 443
    protocol: TCP
    healthCheck: {interval: 10, healthyThreshold: 2, unhealthyThreshold: 2}

  - kind: target-group
    name: api-tls
    vpc: vpc-0abc
    port: 443
    protocol: TLS

  - kind: network-load-balancer
    name: api.demo.example.com
    scheme: internet-facing
    crossZoneLoadBalancing: true
    securityGroups: [sg-0abc]
    subnetMappings:
      - subnet: subnet-0abc
        allocationId: {ref: elastic-ip/api-a}
      - subnet: subnet-0def
    listeners:
      - port: 443
        targetGroup: {ref: target-group/api-tls}
        certificate: arn:aws:iam::123456789012:server-certificate/api
        sslPolicy: ELBSecurityPolicy-TLS13-1-2-2021-06
      - port: 8443
        targetGroup: {ref: target-group/api-tcp}

  - kind: dns-record
    name: api.demo.example.com
    zone: Z0ABC
    type: A
    alias: {ref: network-load-balancer/api.demo.example.com}
