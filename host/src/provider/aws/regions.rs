//! AWS's partitions, and the endpoints in each.

use std::sync::LazyLock;

use anyhow::Result;
use khost_guard::Service;
use serde::Deserialize;

use crate::exit::bad_input;
use crate::text;

static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("hosts.toml")).expect("the tests read hosts.toml"));

#[derive(Deserialize)]
struct Table {
    partitions: Vec<Partition>,
    hosts: Vec<Rule>,
}

/// Which of a service's endpoints the user's settings ask for.
#[derive(Clone, Copy, Default)]
pub struct Variant {
    pub fips: bool,
    pub dual_stack: bool,
}

/// `hosts.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    pub name: String,
    prefix: String,
    domain: String,
    dual_stack_domain: String,
    home: String,
    iam_home: Option<String>,
    regions: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    services: Option<String>,
    partitions: Option<String>,
    fips: Option<bool>,
    dual_stack: Option<bool>,
    host: String,
}

impl Partition {
    fn by_prefix(region: &str) -> Option<&'static Self> {
        TABLE.partitions.iter().find(|partition| region.starts_with(&partition.prefix))
    }

    /// A mistyped region must not pass for an empty one, as it would on a custom endpoint.
    pub fn of(region: &str, newer: &[String]) -> Result<&'static Self> {
        let listed = || TABLE.partitions.iter().flat_map(|partition| partition.regions.split_whitespace());
        let known = listed().any(|name| name == region) || newer.iter().any(|name| name == region);
        Self::by_prefix(region).filter(|_| known).ok_or_else(|| {
            bad_input!(
                "`{region}` is not an AWS region.{} If it is a new one, add it to providers.aws.regions in khost.toml",
                text::suggest(region, listed())
            )
        })
    }

    /// Whether a plugin's text is named as this partition's regions are, and so can stand in a host that only AWS
    /// answers. The account may have regions that are newer than the table.
    pub fn could_have(&self, region: &str) -> bool {
        let is_word = |word: &&str| (2..=12).contains(&word.len()) && word.bytes().all(|it| it.is_ascii_lowercase());
        let Some((words, number)) = region.rsplit_once('-') else { return false };
        let words = Vec::from_iter(words.split('-'));
        let is_number = (1..=2).contains(&number.len()) && number.bytes().all(|byte| byte.is_ascii_digit());
        let is_named_so = is_number && (2..=3).contains(&words.len()) && words.iter().all(is_word);
        is_named_so && Self::by_prefix(region).is_some_and(|partition| partition.name == self.name)
    }

    /// The region that signs for a service.
    pub fn signing_region<'a>(&'a self, service: &Service, region: &'a str) -> &'a str {
        let home = self.iam_home.as_ref().filter(|_| service.name == "iam").unwrap_or(&self.home);
        if service.global { home } else { region }
    }

    pub fn host(&self, service: &Service, region: &str, Variant { fips, dual_stack }: Variant) -> String {
        let has = |list: &Option<String>, word: &str| {
            list.as_ref().is_none_or(|list| list.split_whitespace().any(|entry| entry == word))
        };
        let fits = |rule: &&Rule| {
            (has(&rule.services, &service.name) || service.global && has(&rule.services, "GLOBAL"))
                && has(&rule.partitions, &self.name)
                && rule.fips.is_none_or(|it| it == fips)
                && rule.dual_stack.is_none_or(|it| it == dual_stack)
        };
        let host = TABLE.hosts.iter().find(fits).map_or("", |rule| &rule.host);
        host.replace("{prefix}", &service.host_prefix)
            .replace("{fips}", if fips { "-fips" } else { "" })
            .replace("{domain}", if dual_stack { &self.dual_stack_domain } else { &self.domain })
            .replace("{plain_domain}", &self.domain)
            .replace("{region}", self.signing_region(service, region))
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
            ("eks", "cn-north-1", true, false, "eks-fips.cn-north-1.amazonaws.com.cn"),
            ("iam", "us-iso-west-1", false, true, "iam.api.aws.ic.gov"),
            ("s3", "us-east-1", true, true, "s3-fips.dualstack.us-east-1.amazonaws.com"),
            ("secretsmanager", "us-east-1", false, true, "secretsmanager.us-east-1.amazonaws.com"),
        ] {
            let (partition, service) =
                (Partition::of(region, &[]).unwrap(), khost_guard::Profile::of("aws").service(service).unwrap());
            assert_eq!(partition.host(service, region, Variant { fips, dual_stack }), host);
        }
    }

    #[test]
    fn a_plugin_reads_only_in_what_is_named_as_a_region_of_the_partition() {
        let partition = Partition::of("eu-west-1", &[]).unwrap();
        assert!(partition.could_have("us-west-2") && partition.could_have("xx-new-1"));
        for region in
            ["", "cn-north-1", "us-gov-west-1", "compute-1", "s3-website-us-1", "a.example/us-west-2", "us-west-"]
        {
            assert!(!partition.could_have(region), "{region}");
        }
    }

    #[test]
    fn an_unknown_region_is_refused_unless_configured() {
        let error = Partition::of("eu-wets-1", &[]).err().unwrap().to_string();
        assert!(error.contains("Did you mean `eu-west-1`?"), "{error}");
        assert_eq!(Partition::of("cn-south-9", &["cn-south-9".into()]).unwrap().name, "aws-cn");
    }
}
