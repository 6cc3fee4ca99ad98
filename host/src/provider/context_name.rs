//! The names that clouds' own tools give a kubeconfig's context. Each says where its cluster is.

/// What such a name says.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Located<'a> {
    pub cluster: &'a str,
    pub region: &'a str,
    pub account: Option<&'a str>,
    pub project: Option<&'a str>,
}

/// One provider's way to name contexts.
pub struct ContextNames {
    /// The built-in plugin that such names lead to.
    pub plugin: &'static str,
    pub parse: fn(&str) -> Option<Located<'_>>,
}

pub fn all() -> impl Iterator<Item = &'static ContextNames> {
    super::VENDORS.iter().filter_map(|vendor| vendor.context_names.as_ref())
}

/// With the plugin that it leads to.
pub fn parse(name: &str) -> Option<(&'static str, Located<'_>)> {
    all().find_map(|names| Some((names.plugin, (names.parse)(name)?)))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn each_form_gives_its_place_and_a_plain_name_none() {
        let said = |name| parse(name).map(|(plugin, it)| (plugin, it.cluster, it.region, it.account.or(it.project)));
        assert_eq!(said("arn:aws-cn:eks:cn-north-1:12:cluster/a_b"), Some(("aws", "a_b", "cn-north-1", Some("12"))));
        assert_eq!(said("me@corp.com@shop.eu-west-1.eksctl.io"), Some(("aws", "shop", "eu-west-1", None)));
        assert_eq!(said("gke_corp.com:p_us-east1-b_shop"), Some(("gce", "shop", "us-east1", Some("corp.com:p"))));
        assert_eq!(said("gke_p_europe-west10_shop"), Some(("gce", "shop", "europe-west10", Some("p"))));
        for name in ["shop", "gke_my_old_cluster", "gke_p_a-b_c", "arn:aws:eks:eu-west-1:12:nodegroup/a/b"] {
            assert_eq!(said(name), None, "{name}");
        }
    }
}
