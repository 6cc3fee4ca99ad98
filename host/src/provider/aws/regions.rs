//! AWS's partitions, and the endpoints in each.

use anyhow::Result;
use khost_guard::Service;

use crate::exit::bad_input;
use crate::text;

/// Which of a service's endpoints the user's settings ask for.
#[derive(Clone, Copy, Default)]
pub struct Variant {
    pub fips: bool,
    pub dual_stack: bool,
}

/// In GovCloud the plain IPv4 endpoints of these are the FIPS ones.
const GOV_FIPS_BY_DEFAULT: &[&str] = &[
    "acm",
    "autoscaling",
    "cloudformation",
    "cloudwatch",
    "dynamodb",
    "ec2",
    "eks",
    "elasticache",
    "elb",
    "elbv2",
    "events",
    "logs",
    "rds",
    "sns",
    "sqs",
    "ssm",
    "sts",
];

pub struct Partition {
    pub name: &'static str,
    /// What its regions' names start with.
    prefix: &'static str,
    domain: &'static str,
    dual_stack_domain: &'static str,
    /// The region that signs for IAM, and what stands between `iam` and the domain.
    iam: (&'static str, &'static str),
    /// The same for the other global services.
    global: (&'static str, &'static str),
    regions: &'static str,
}

const fn partition(
    (name, prefix, domain, dual_stack_domain): (&'static str, &'static str, &'static str, &'static str),
    iam: (&'static str, &'static str),
    global: (&'static str, &'static str),
    regions: &'static str,
) -> Partition {
    Partition { name, prefix, domain, dual_stack_domain, iam, global, regions }
}

/// The commercial one is last, since its prefix matches every name.
static PARTITIONS: [Partition; 8] = [
    partition(
        ("aws-cn", "cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"),
        ("cn-north-1", ".cn-north-1"),
        ("cn-northwest-1", ""),
        "cn-north-1 cn-northwest-1",
    ),
    partition(
        ("aws-us-gov", "us-gov-", "amazonaws.com", "api.aws"),
        ("us-gov-west-1", ".us-gov"),
        ("us-gov-west-1", ".us-gov"),
        "us-gov-east-1 us-gov-west-1",
    ),
    partition(
        ("aws-iso", "us-iso-", "c2s.ic.gov", "api.aws.ic.gov"),
        ("us-iso-east-1", ".us-iso-east-1"),
        ("us-iso-east-1", ""),
        "us-iso-east-1 us-iso-west-1",
    ),
    partition(
        ("aws-iso-b", "us-isob-", "sc2s.sgov.gov", "api.aws.scloud"),
        ("us-isob-east-1", ".us-isob-east-1"),
        ("us-isob-east-1", ""),
        "us-isob-east-1 us-isob-west-1",
    ),
    partition(
        ("aws-iso-e", "eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"),
        ("eu-isoe-west-1", ".eu-isoe-west-1"),
        ("eu-isoe-west-1", ""),
        "eu-isoe-west-1",
    ),
    partition(
        ("aws-iso-f", "us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"),
        ("us-isof-south-1", ".us-isof-south-1"),
        ("us-isof-south-1", ""),
        "us-isof-east-1 us-isof-south-1",
    ),
    partition(
        ("aws-eusc", "eusc-", "amazonaws.eu", "api.amazonwebservices.eu"),
        ("eusc-de-east-1", ".eusc-de-east-1"),
        ("eusc-de-east-1", ""),
        "eusc-de-east-1",
    ),
    partition(
        ("aws", "", "amazonaws.com", "api.aws"),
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

    /// The region that signs for a service.
    pub fn signing_region<'a>(&self, service: &Service, region: &'a str) -> &'a str {
        if service.global { self.home(service).0 } else { region }
    }

    fn home(&self, service: &Service) -> (&'static str, &'static str) {
        if service.name == "iam" { self.iam } else { self.global }
    }

    /// The service's host, as the endpoint rules of AWS's SDKs give it.
    pub fn host(&self, service: &Service, region: &str, Variant { fips, dual_stack }: Variant) -> String {
        let (name, is_gov) = (service.name.as_str(), self.name == "aws-us-gov");
        let plain_is_fips = is_gov
            && match dual_stack {
                _ if service.global => true,
                false => GOV_FIPS_BY_DEFAULT.contains(&name),
                true => matches!(name, "cloudwatch" | "events"),
            };
        let fips = fips && !plain_is_fips;
        let mark = if fips { "-fips" } else { "" };
        let prefix = &service.host_prefix;
        let domain = if dual_stack { self.dual_stack_domain } else { self.domain };
        match (name, dual_stack) {
            (_, true) if service.global && !is_gov => format!("{prefix}{mark}.global.{domain}"),
            _ if service.global => format!("{prefix}{mark}{}.{domain}", self.home(service).1),
            ("eks", false) if fips => format!("fips.eks.{region}.{domain}"),
            ("ecr" | "efs", true) => format!("{name}{mark}.{region}.{domain}"),
            ("s3", true) => format!("s3{mark}.dualstack.{region}.{}", self.domain),
            ("secretsmanager", true) => format!("{prefix}{mark}.{region}.{}", self.domain),
            _ => format!("{prefix}{mark}.{region}.{domain}"),
        }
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
            let (partition, service) =
                (Partition::of(region, &[]).unwrap(), khost_guard::Profile::of("aws").service(service).unwrap());
            assert_eq!(partition.host(service, region, Variant::default()), host);
            assert_eq!(partition.signing_region(service, region), signs);
        }
    }

    /// The hosts are those that botocore resolves.
    #[test]
    fn endpoints_follow_the_settings_for_fips_and_dual_stack() {
        for (service, region, fips, dual_stack, host) in [
            ("ec2", "us-east-1", true, false, "ec2-fips.us-east-1.amazonaws.com"),
            ("ec2", "us-east-1", false, true, "ec2.us-east-1.api.aws"),
            ("ec2", "us-gov-east-1", true, false, "ec2.us-gov-east-1.amazonaws.com"),
            ("ec2", "us-gov-east-1", true, true, "ec2-fips.us-gov-east-1.api.aws"),
            ("ec2", "cn-north-1", false, true, "ec2.cn-north-1.api.amazonwebservices.com.cn"),
            ("events", "us-gov-east-1", true, true, "events.us-gov-east-1.api.aws"),
            ("efs", "us-gov-east-1", true, false, "elasticfilesystem-fips.us-gov-east-1.amazonaws.com"),
            ("efs", "us-east-1", true, true, "efs-fips.us-east-1.api.aws"),
            ("ecr", "us-east-1", false, true, "ecr.us-east-1.api.aws"),
            ("eks", "us-east-1", true, false, "fips.eks.us-east-1.amazonaws.com"),
            ("eks", "us-gov-east-1", true, false, "eks.us-gov-east-1.amazonaws.com"),
            ("iam", "us-east-1", true, false, "iam-fips.amazonaws.com"),
            ("iam", "us-east-1", true, true, "iam-fips.global.api.aws"),
            ("iam", "us-gov-east-1", true, true, "iam.us-gov.api.aws"),
            ("route53", "cn-north-1", false, true, "route53.global.api.amazonwebservices.com.cn"),
            ("s3", "us-east-1", true, true, "s3-fips.dualstack.us-east-1.amazonaws.com"),
            ("secretsmanager", "us-east-1", false, true, "secretsmanager.us-east-1.amazonaws.com"),
        ] {
            let (partition, service) =
                (Partition::of(region, &[]).unwrap(), khost_guard::Profile::of("aws").service(service).unwrap());
            assert_eq!(partition.host(service, region, Variant { fips, dual_stack }), host);
        }
    }

    #[test]
    fn an_unknown_region_is_refused_unless_configured() {
        let error = Partition::of("eu-wets-1", &[]).err().unwrap().to_string();
        assert!(error.contains("Did you mean `eu-west-1`?"), "{error}");
        assert_eq!(Partition::of("cn-south-9", &["cn-south-9".into()]).unwrap().name, "aws-cn");
    }
}
