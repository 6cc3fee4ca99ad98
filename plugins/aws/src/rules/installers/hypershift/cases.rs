use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "ci-4kq9z";

    its_tag_is_a_mark_for_and_against: "
        ours   role/$-worker-role  #hypershift.openshift.io/infra-id=$
        ours   oidc/keys.example.org/$  #hypershift.openshift.io/infra-id=$
        unseen role/other          #hypershift.openshift.io/infra-id=ci-2
        shared sg-1                owned #hypershift.openshift.io/infra-id=ci-2
        installers hypershift",

    any_node_shows_that_its_control_plane_runs: "
        ours role/a  #hypershift.openshift.io/infra-id=$
        ours i-1     owned #karpenter.sh/nodepool=a
        state running",
}
