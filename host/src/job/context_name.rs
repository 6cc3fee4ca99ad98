//! The names that clouds' own tools give a kubeconfig's context. Each says where its cluster is.

/// What such a name says.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Located<'a> {
    pub plugin: &'static str,
    pub cluster: &'a str,
    pub region: &'a str,
    pub account: Option<&'a str>,
    pub project: Option<&'a str>,
}

/// The plugins that such names lead to.
pub const PLUGINS: [&str; 2] = [EKS, GKE];
const EKS: &str = "aws";
const GKE: &str = "gce";

pub fn parse(name: &str) -> Option<Located<'_>> {
    eks_arn(name).or_else(|| eksctl(name)).or_else(|| gke(name))
}

/// `arn:aws:eks:REGION:ACCOUNT:cluster/NAME`
fn eks_arn(name: &str) -> Option<Located<'_>> {
    let ["arn", _, "eks", region, account, resource] = Vec::from_iter(name.split(':'))[..] else { return None };
    let cluster = resource.strip_prefix("cluster/").filter(|_| !region.is_empty() && !account.is_empty())?;
    Some(Located { plugin: EKS, cluster, region, account: Some(account), project: None })
}

/// `USER@NAME.REGION.eksctl.io`
fn eksctl(name: &str) -> Option<Located<'_>> {
    let (cluster, region) = name.rsplit_once('@')?.1.strip_suffix(".eksctl.io")?.split_once('.')?;
    Some(Located { plugin: EKS, cluster, region, ..Located::default() })
}

/// `gke_PROJECT_LOCATION_NAME`, where the location is a region such as `us-central1` or one of its zones.
fn gke(name: &str) -> Option<Located<'_>> {
    let ["gke", project, location, cluster] = Vec::from_iter(name.split('_'))[..] else { return None };
    let is_region = |text: &&str| text.contains('-') && text.ends_with(|letter: char| letter.is_ascii_digit());
    let region = [location, location.rsplit_once('-')?.0].into_iter().find(is_region)?;
    (!project.is_empty()).then_some(Located { plugin: GKE, cluster, region, account: None, project: Some(project) })
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn each_form_gives_its_place_and_a_plain_name_none() {
        let said = |name| parse(name).map(|it| (it.plugin, it.cluster, it.region, it.account.or(it.project)));
        assert_eq!(said("arn:aws-cn:eks:cn-north-1:12:cluster/a_b"), Some(("aws", "a_b", "cn-north-1", Some("12"))));
        assert_eq!(said("me@corp.com@shop.eu-west-1.eksctl.io"), Some(("aws", "shop", "eu-west-1", None)));
        assert_eq!(said("gke_corp.com:p_us-east1-b_shop"), Some(("gce", "shop", "us-east1", Some("corp.com:p"))));
        assert_eq!(said("gke_p_europe-west10_shop"), Some(("gce", "shop", "europe-west10", Some("p"))));
        for name in ["shop", "gke_my_old_cluster", "gke_p_a-b_c", "arn:aws:eks:eu-west-1:12:nodegroup/a/b"] {
            assert_eq!(said(name), None, "{name}");
        }
    }
}
