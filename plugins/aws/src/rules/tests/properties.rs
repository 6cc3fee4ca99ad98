//! The invariants, on accounts of clusters with alike names, from any installer and partly deleted.

use fastrand::Rng;

use crate::rules::scene::{account, fact};
use crate::rules::{Detail, Fact, kind};
use khost_judge::invariants::{Cloud, World, check};
use khost_judge::scene::assert_can_be_carried_out;
use khost_judge::{Judge, Judgement, Question, Stance, Tag};

// In these, `$` is the cluster's name and `%` a number that no other cluster has.

const OLD_KOPS: &str = "
    vpc-% legacy #Name=$
    subnet-% legacy in=vpc-% #Name=a.$ #AssociatedNatgateway=nat-% #AssociatedElasticIp=198.51.100.%
    rtb-% in=vpc-% used-by=subnet-% names=nat-%,igw-%
    igw-% in=vpc-%
    nat-% in=vpc-% uses=subnet-%,eip-%
    eip-% name=198.51.100.% at=198.51.100.%
    sg-% legacy in=vpc-%
    lt-% name=nodes.$-20201102141500 names=sg-%
    asg/nodes.$ legacy uses=lt-% contains=i-% recreates=i-%
    i-% legacy in=vpc-% uses=subnet-%,sg-%,profile/nodes.$ at=172.20.0.1 contains=vol-%
    vol-% part-of=i-% used-by=i-%
    role/nodes.$ inline
    profile/nodes.$ uses=role/nodes.$
    key/kubernetes.$-00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff
    lb/api-% legacy in=vpc-% public uses=subnet-% at=api-%.eu-west-1.elb.amazonaws.com
    A/api.$ to=api-%.eu-west-1.elb.amazonaws.com
    A/etcd-a.internal.$ to=172.20.0.1";

const KOPS: &str = "
    subnet-% owned legacy in=vpc-0
    rtb-% owned legacy in=vpc-0 used-by=subnet-% names=nat-0
    sg-% owned legacy in=vpc-0
    lt-% owned name=nodes.$
    asg/nodes.$ owned legacy uses=lt-% contains=i-% recreates=i-%
    i-% owned legacy in=vpc-0 uses=subnet-%,sg-% at=10.0.0.%
    eni-% in=vpc-0 uses=sg-%,subnet-% #node.k8s.amazonaws.com/instance_id=i-%
    role/masters.$ owned inline
    rule/$-ASGLifecycle owned
    lb/web-% owned in=vpc-0 at=web-%.elb.eu-west-1.amazonaws.com
    CNAME/web.$ to=web-%.elb.eu-west-1.amazonaws.com
    TXT/cname-web.$ owner=default
    A/kops-controller.internal.$ to=10.0.0.%";

const EKSCTL: &str = "
    stack/eksctl-$-cluster #alpha.eksctl.io/cluster-name=$ contains=eks/$,vpc-%,subnet-% used-by=stack/eksctl-$-ng
    stack/eksctl-$-ng #alpha.eksctl.io/cluster-name=$ contains=nodes/$/a,role/r%
    key/eksctl-$-ng-00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff
    vpc-% #alpha.eksctl.io/cluster-name=$
    subnet-% in=vpc-% #kubernetes.io/cluster/$=
    eks/$ in=vpc-% uses=subnet-% contains=sg-% issuer=https://oidc.eks.eu-west-1.amazonaws.com/id/%
    oidc/oidc.eks.eu-west-1.amazonaws.com/id/%
    sg-% in=vpc-% owned #aws:eks:cluster-name=$
    nodes/$/a uses=eks/$ contains=asg/ng-% names=role/r%
    asg/ng-% #eks:cluster-name=$ contains=i-% recreates=i-%
    i-% in=vpc-% uses=sg-%,subnet-%
    i-%k in=vpc-% owned #karpenter.sh/nodepool=a uses=sg-%,profile/$_1
    profile/$_1 owned uses=role/r%
    role/r% #alpha.eksctl.io/cluster-name=$
    vol-% owned #CSIVolumeName=pvc used-by=i-%
    lb/web-% #elbv2.k8s.aws/cluster=$ in=vpc-% uses=subnet-% at=web-%.eu-west-1.elb.amazonaws.com
    A/site%.example.org to=web-%.eu-west-1.elb.amazonaws.com
    TXT/a-site%.example.org owner=$";

const OPENSHIFT: &str = "
    vpc-% #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned
    subnet-% in=vpc-% shared #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned
    i-% owned in=vpc-% uses=subnet-%
    user/$-openshift-a owned
    bucket/$-image-registry owned
    fs-% owned
    fsmt-% in=vpc-% uses=fs-%,subnet-%
    lb/ext-% owned in=vpc-% at=ext-%.elb.eu-west-1.amazonaws.com
    zone/p% name=o%.example.org private owned
    A/api.o%.example.org@p% to=ext-%.elb.eu-west-1.amazonaws.com
    A/api.o%.example.org to=ext-%.elb.eu-west-1.amazonaws.com";

/// What people made, much of it named after the cluster or next to its things.
const PEOPLES: &str = "
    zone/Z name=example.org
    vpc-0 #Name=$
    subnet-0 in=vpc-0 legacy #Name=office
    nat-0 in=vpc-0 uses=subnet-0,eip-0
    eip-0 name=198.51.100.0
    rtb-0 in=vpc-0 used-by=subnet-0 names=nat-0
    sg-0 in=vpc-0 #karpenter.sh/discovery=$
    i-0 in=vpc-1 uses=subnet-1,sg-1 at=192.0.2.1
    eni-0 in=vpc-0 uses=sg-0,sg-1 #node.k8s.amazonaws.com/instance_id=i-0
    vol-0 #ebs.csi.aws.com/cluster-name=$ used-by=i-1
    lt-0 name=batch.$ names=sg-1
    asg/batch uses=lt-0
    role/auditors.$ inline
    role/bastions.$ attached
    role/apiservers.$ inline
    key/kubernetes.$-admin
    stack/$ contains=queue/orders
    queue/orders
    rule/$-SpotInterruption
    bucket/$-backups
    lb/shop at=shop.eu-west-1.elb.amazonaws.com
    A/bastion.$ to=shop.eu-west-1.elb.amazonaws.com
    A/wiki.$ to=192.0.2.1
    A/docs.o1.example.org to=192.0.2.1";

/// What the rules rest on where they take an unmarked thing for a stranger's.
const ALWAYS_THERE: [&str; 7] = ["zone/Z", "rtb-0", "asg/batch", "lb/shop", "role/masters", "lb/api-", "lb/web-"];

fn build(template: &str, cluster: &str, number: usize, rng: &mut Rng) -> Vec<Fact> {
    let text = template.replace('$', cluster).replace('%', &number.to_string());
    let is_partly_deleted = rng.bool();
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()).filter(|line| !line.is_empty());
    let is_there = |line: &Vec<&str>| {
        !is_partly_deleted || ALWAYS_THERE.iter().any(|start| line[0].starts_with(start)) || rng.u8(..5) > 0
    };
    lines.filter(is_there).map(|line| fact(&line.join(" "), cluster)).collect()
}

struct Aws;

impl Cloud for Aws {
    type Detail = Detail;

    fn world(rng: &mut Rng) -> World<Detail> {
        let mut names =
            ["$", "a.$", "x$", "$-2", "$.au", "internal.$"].map(|form| form.replace('$', "dev.example.com"));
        rng.shuffle(&mut names);
        let templates = [OLD_KOPS, KOPS, EKSCTL, OPENSHIFT];
        let own_template = templates[rng.usize(..templates.len())];
        let mut own = build(own_template, &names[0], 1, rng);
        own.push(fact("vol-data owned", &names[0]));
        let mut others = build(PEOPLES, &names[0], 0, rng);
        // Only beside tagged IAM does a role with kOps' name and an inline policy show that people made it.
        others.retain(|fact| own_template == KOPS || !fact.name.starts_with("apiservers."));
        for (index, name) in names.iter().enumerate().skip(1) {
            others.extend(build(templates[rng.usize(..templates.len())], name, index + 1, rng));
        }
        World { cluster: names[0].clone(), own, others }
    }

    fn judge(facts: Vec<Fact>, cluster: &str) -> Judgement {
        let judgement = account(facts).judge(&Question::new(cluster));
        assert_can_be_carried_out(&judgement);
        judgement
    }

    fn mark_against(fact: &mut Fact, cluster: &str, rng: &mut Rng) -> bool {
        let is_overridden =
            crate::rules::installers::marks_of(fact).iter().any(|mark| mark.stance == Stance::Overriding);
        let is_stack_member =
            matches!(fact.key.kind, kind::VPC | kind::SUBNET | kind::ROLE | kind::NODE_GROUP | kind::EKS_CLUSTER);
        let name = if is_overridden || is_stack_member || rng.bool() { "rival" } else { cluster };
        let tag = Tag::new(format!("kubernetes.io/cluster/{name}"), "shared");
        *fact = fact.clone().tagged([tag]);
        true
    }
}

#[test]
fn the_invariants_hold() {
    check::<Aws>(0..100);
}
