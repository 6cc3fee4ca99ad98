//! The names that AWS's tools give a kubeconfig's context.

use crate::provider::context_name::{ContextNames, Located};

pub const EKS: ContextNames = ContextNames { plugin: "aws", parse: |name| eks_arn(name).or_else(|| eksctl(name)) };

/// `arn:aws:eks:REGION:ACCOUNT:cluster/NAME`
fn eks_arn(name: &str) -> Option<Located<'_>> {
    let ["arn", _, "eks", region, account, resource] = Vec::from_iter(name.split(':'))[..] else { return None };
    let cluster = resource.strip_prefix("cluster/").filter(|_| !region.is_empty() && !account.is_empty())?;
    Some(Located { cluster, region, account: Some(account), project: None })
}

/// `USER@NAME.REGION.eksctl.io`
fn eksctl(name: &str) -> Option<Located<'_>> {
    let (cluster, region) = name.rsplit_once('@')?.1.strip_suffix(".eksctl.io")?.split_once('.')?;
    Some(Located { cluster, region, ..Located::default() })
}
