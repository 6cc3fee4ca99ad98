//! AWS's partitions, and the endpoints in each.

use anyhow::Result;
use khost_guard::AwsService;

use crate::exit::bad_input;
use crate::text;

pub struct Partition {
    pub name: &'static str,
    /// What its regions' names start with.
    prefix: &'static str,
    domain: &'static str,
    /// The region that signs for IAM, and what stands between `iam` and the domain.
    iam: (&'static str, &'static str),
    /// The same for the other global services.
    global: (&'static str, &'static str),
    regions: &'static str,
}

const fn partition(
    (name, prefix, domain): (&'static str, &'static str, &'static str),
    iam: (&'static str, &'static str),
    global: (&'static str, &'static str),
    regions: &'static str,
) -> Partition {
    Partition { name, prefix, domain, iam, global, regions }
}

/// The commercial one is last, since its prefix matches every name.
static PARTITIONS: [Partition; 8] = [
    partition(
        ("aws-cn", "cn-", "amazonaws.com.cn"),
        ("cn-north-1", ".cn-north-1"),
        ("cn-northwest-1", ""),
        "cn-north-1 cn-northwest-1",
    ),
    partition(
        ("aws-us-gov", "us-gov-", "amazonaws.com"),
        ("us-gov-west-1", ".us-gov"),
        ("us-gov-west-1", ".us-gov"),
        "us-gov-east-1 us-gov-west-1",
    ),
    partition(
        ("aws-iso", "us-iso-", "c2s.ic.gov"),
        ("us-iso-east-1", ".us-iso-east-1"),
        ("us-iso-east-1", ""),
        "us-iso-east-1 us-iso-west-1",
    ),
    partition(
        ("aws-iso-b", "us-isob-", "sc2s.sgov.gov"),
        ("us-isob-east-1", ".us-isob-east-1"),
        ("us-isob-east-1", ""),
        "us-isob-east-1 us-isob-west-1",
    ),
    partition(
        ("aws-iso-e", "eu-isoe-", "cloud.adc-e.uk"),
        ("eu-isoe-west-1", ".eu-isoe-west-1"),
        ("eu-isoe-west-1", ""),
        "eu-isoe-west-1",
    ),
    partition(
        ("aws-iso-f", "us-isof-", "csp.hci.ic.gov"),
        ("us-isof-south-1", ".us-isof-south-1"),
        ("us-isof-south-1", ""),
        "us-isof-east-1 us-isof-south-1",
    ),
    partition(
        ("aws-eusc", "eusc-", "amazonaws.eu"),
        ("eusc-de-east-1", ".eusc-de-east-1"),
        ("eusc-de-east-1", ""),
        "eusc-de-east-1",
    ),
    partition(
        ("aws", "", "amazonaws.com"),
        ("us-east-1", ""),
        ("us-east-1", ""),
        "af-south-1 ap-east-1 ap-east-2 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-south-2 \
         ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5 ap-southeast-6 ap-southeast-7 \
         ca-central-1 ca-west-1 eu-central-1 eu-central-2 eu-north-1 eu-south-1 eu-south-2 eu-west-1 eu-west-2 \
         eu-west-3 il-central-1 me-central-1 me-south-1 me-west-1 mx-central-1 sa-east-1 sa-west-1 us-east-1 \
         us-east-2 us-west-1 us-west-2",
    ),
];

impl Partition {
    /// A mistyped region must not pass for an empty one, as it would on a custom endpoint.
    pub fn of(region: &str, newer: &[String]) -> Result<&'static Self> {
        let listed = || PARTITIONS.iter().flat_map(|partition| partition.regions.split(' '));
        let known = listed().any(|name| name == region) || newer.iter().any(|name| name == region);
        PARTITIONS.iter().find(|partition| known && region.starts_with(partition.prefix)).ok_or_else(|| {
            bad_input!(
                "`{region}` is not an AWS region.{} If it is a new one, add it to providers.aws.regions in khost.toml",
                text::suggest(region, listed())
            )
        })
    }

    /// The service's host, and the region that signs for it.
    pub fn locate<'a>(&self, service: &AwsService, region: &'a str) -> (String, &'a str) {
        let (prefix, domain) = (service.host_prefix.as_str(), self.domain);
        if !service.global {
            return (format!("{prefix}.{region}.{domain}"), region);
        }
        let (home, infix) = if prefix == "iam" { self.iam } else { self.global };
        (format!("{prefix}{infix}.{domain}"), home)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endpoints_follow_the_partition() {
        for (service, region, host, signs) in [
            ("ec2", "eu-west-1", "ec2.eu-west-1.amazonaws.com", "eu-west-1"),
            ("elbv2", "cn-north-1", "elasticloadbalancing.cn-north-1.amazonaws.com.cn", "cn-north-1"),
            ("iam", "eu-west-1", "iam.amazonaws.com", "us-east-1"),
            ("iam", "cn-northwest-1", "iam.cn-north-1.amazonaws.com.cn", "cn-north-1"),
            ("iam", "us-gov-east-1", "iam.us-gov.amazonaws.com", "us-gov-west-1"),
            ("route53", "cn-north-1", "route53.amazonaws.com.cn", "cn-northwest-1"),
            ("route53", "us-isob-west-1", "route53.sc2s.sgov.gov", "us-isob-east-1"),
        ] {
            let found = Partition::of(region, &[]).unwrap().locate(khost_guard::aws_service(service).unwrap(), region);
            assert_eq!(found, (host.into(), signs));
        }
    }

    #[test]
    fn an_unknown_region_is_refused_unless_configured() {
        let error = Partition::of("eu-wets-1", &[]).err().unwrap().to_string();
        assert!(error.contains("Did you mean `eu-west-1`?"), "{error}");
        assert_eq!(Partition::of("cn-south-9", &["cn-south-9".into()]).unwrap().name, "aws-cn");
    }
}
