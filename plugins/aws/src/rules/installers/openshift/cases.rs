use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "ocp-7xk2p";

    it_goes_by_tags_and_never_by_the_prefix: "
        ours   user/$-openshift-ingress-1a2b3  owned
        ours   role/$-master-role  owned
        doubtful user/$-installer
        doubtful bucket/$-backups
        ours   bucket/$-image-registry  owned region=eu-west-1
        shared bucket/far  owned region=us-east-2
        shared bucket/$-locked  unreadable
        installers openshift
        expects iam-user yes
        expects s3-bucket yes",

    its_id_tag_is_no_second_cluster: "
        ours   i-1  owned #openshiftClusterID=6f1c2d3e-0000-4000-8000-1234567890ab
        ours   i-2  #openshiftClusterID=$
        unseen i-3  #openshiftClusterID=other",

    untagged_things_in_its_vpc_are_blockers: "
        ours    vpc-1  owned
        blocker sg-1   in=vpc-1
        blocker i-1    in=vpc-1",

    the_private_zone_goes_with_its_records_and_their_public_twins: r"
        ours   zone/private  name=ocp.example.com private owned
        unseen zone/Z        name=example.com
        unseen zone/top      name=com
        ours   lb/ext        owned at=ext.elb.eu-west-1.amazonaws.com
        unseen SOA/ocp.example.com@private  implicit
        ours   A/api.ocp.example.com@private         to=int.elb.eu-west-1.amazonaws.com
        ours   A/api-int.ocp.example.com@private     to=int.elb.eu-west-1.amazonaws.com
        ours   A/\052.apps.ocp.example.com@private   to=gone.eu-west-1.elb.amazonaws.com
        ours   MX/ocp.example.com@private
        ours   A/api.ocp.example.com                 to=ext.elb.eu-west-1.amazonaws.com
        ours   A/\052.apps.ocp.example.com           to=gone.eu-west-1.elb.amazonaws.com
        doubtful A/api.ocp.example.com/office        set=office to=198.51.100.2
        unseen TXT/api.ocp.example.com               to=proof
        unseen SRV/ocp.example.com
        unseen A/docs.ocp.example.com                to=198.51.100.1
        unseen A/api.ocp.example.com@top             to=198.51.100.1
        edge A/api.ocp.example.com rests-on A/api.ocp.example.com@private
        edge A/api.ocp.example.com@private blocks zone/private
        installers openshift",

    a_twin_that_leads_to_a_successor_stays: "
        ours     i-1           owned
        ours     zone/private  name=ocp.example.com private owned
        unseen   zone/Z        name=example.com
        unseen   lb/new        owned:ocp-n3w00 at=new.elb.eu-west-1.amazonaws.com
        ours     A/api.ocp.example.com@private
        ours     A/far.ocp.example.com@private
        doubtful A/api.ocp.example.com  to=dualstack.new.elb.eu-west-1.amazonaws.com.
        doubtful A/far.ocp.example.com  to=far.elb.us-west-2.amazonaws.com",

    another_installers_private_zone_does_not_prove_the_companys_records: "
        ours     zone/private  name=example.com private owned
        unseen   zone/Z        name=example.com
        ours     MX/example.com@private
        doubtful MX/example.com
        ours     A/www.example.com@private  to=10.0.0.1
        doubtful A/www.example.com          to=d1.cloudfront.net",

    a_borrowed_zone_loses_only_the_clusters_records: "
        shared zone/private  name=example.com private shared
        unseen zone/Z        name=example.com
        ours   lb/int        owned at=int.elb.eu-west-1.amazonaws.com
        ours   A/api.ocp.example.com@private    to=int.elb.eu-west-1.amazonaws.com
        unseen lb/other      at=other.elb.eu-west-1.amazonaws.com
        unseen A/api.other.example.com@private  to=other.elb.eu-west-1.amazonaws.com
        doubtful A/api.old.example.com@private  to=gone.elb.eu-west-1.amazonaws.com
        doubtful A/wiki.example.com@private       to=int.elb.eu-west-1.amazonaws.com
        ours   A/api.ocp.example.com            to=int.elb.eu-west-1.amazonaws.com",

    a_file_system_goes_with_its_mount_targets_and_access_points: "
        ours   sg-1    owned in=vpc-1
        ours   fs-1    owned
        ours   fsmt-1  uses=fs-1 names=eni-1
        unseen eni-1   in=vpc-1 uses=sg-1 managed about=EFS_mount_target_for_fs-1_(fsmt-1)
        ours   fsap-1  uses=fs-1
        unseen fs-2
        ours   fsap-2  uses=fs-2 owned
        unseen fsap-3  uses=fs-2 #efs.csi.aws.com/cluster=true
        edge fsmt-1 blocks sg-1
        edge fsmt-1 blocks fs-1
        expects efs-mount-target yes",

    a_twin_that_people_pointed_at_a_cdn_stays: "
        ours     zone/private  name=ocp.example.com private owned
        unseen   zone/Z        name=example.com
        ours     A/api-int.ocp.example.com@private  to=int.elb.eu-west-1.amazonaws.com
        ours     A/www.ocp.example.com@private      to=int.elb.eu-west-1.amazonaws.com
        doubtful A/www.ocp.example.com              to=d1.cloudfront.net",

    public_records_go_by_the_name_of_a_balancer_that_is_gone: r"
        ours   A/api.ocp.example.com        to=$-ext-0a1b.elb.eu-west-1.amazonaws.com
        ours   A/\052.apps.ocp.example.com  to=a1b2-3.eu-west-1.elb.amazonaws.com
        unseen A/api.new.example.com        to=$-2-ext-0a1b.elb.eu-west-1.amazonaws.com
        unseen A/\052.apps.new.example.com  to=a1b2-3.eu-west-1.elb.amazonaws.com
        unseen A/api.far.example.com        to=$-ext-0a1b.elb.us-west-2.amazonaws.com
        edge A/\052.apps.ocp.example.com rests-on A/api.ocp.example.com
        installers openshift",

    but_not_while_a_strangers_balancer_answers: r"
        ours   A/api.ocp.example.com        to=$-ext-0a1b.elb.eu-west-1.amazonaws.com
        unseen lb/web                       at=web-3.eu-west-1.elb.amazonaws.com
        unseen A/\052.apps.ocp.example.com  to=web-3.eu-west-1.elb.amazonaws.com",
}
