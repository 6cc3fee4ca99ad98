//! What a stack needs until it has gone, and what outlives it.

use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "shop";

    a_stack_keeps_its_service_role: "
        ours    stack/a  owned uses=role/a
        ours    role/a   owned
        ours    stack/b  owned contains=role/b,asg/a
        ours    role/b
        ours    asg/a
        ours    stack/c  owned uses=role/b
        ours    role/c   owned
        blocker stack/d  uses=role/c
        edge stack/a blocks role/a
        edge stack/c blocks stack/b
        edge stack/d blocks role/c",

    and_what_its_custom_members_need: "
        ours stack/a   owned contains=member/a,role/a,nat-1,asg/a
        ours member/a  type=Custom::Seed
        ours role/a
        ours nat-1
        ours asg/a
        ours role/b    owned lambda
        ours role/c    owned
        ours stack/b   owned contains=role/d
        ours role/d    lambda
        edge stack/a blocks role/a
        edge stack/a blocks nat-1
        no-edge stack/a blocks asg/a
        edge stack/a blocks role/b
        no-edge stack/a blocks role/c
        edge stack/a blocks stack/b
        no-edge stack/b blocks role/d",

    a_member_that_only_the_stack_can_delete_is_in_the_plan: "
        ours stack/a  owned contains=pcx-1
        ours pcx-1    #khost-keep=true
        edge stack/a takes pcx-1
        no-edge stack/a recreates pcx-1",

    its_zone_goes_with_it_once_its_records_have: "
        ours    stack/a   owned contains=zone/Z,member/a,member/b names=member/c
        ours    zone/Z    name=example.org
        ours    member/a  type=Route53::RecordSet name=www.example.org
        ours    A/www.example.org
        ours    member/b  type=Route53::RecordSet name=mail.example.org
        blocker A/mail.example.org
        blocker MX/mail.example.org
        shared  member/c  type=Route53::RecordSet name=old.example.org.
        shared  A/old.example.org
        edge stack/a takes zone/Z
        no-edge stack/a recreates zone/Z",

    one_that_only_bears_the_name_cannot_be_added_unread: "
        doubtful stack/$-billing
        protected stack/$-billing",

    a_queue_is_a_member_under_any_host: "
        ours   stack/a  owned names=queue/https://sqs.example/1/audit
        shared queue/https://sqs-fips.example/1/audit  name=audit owned",

    what_a_deleted_stack_retained_stays: "
        unseen stack/a  ended went=200 names=role/a,role/b,role/c
        shared role/a   owned made=100
        ours   role/b   owned made=300
        unseen role/c
        why role/a retained it",

    and_what_its_tags_show_to_have_outlived_one_is_doubtful: "
        unseen   stack/a  ended
        doubtful vol-1    owned #aws:cloudformation:stack-id=a
        ours     i-1      owned #aws:cloudformation:stack-id=a #aws:autoscaling:groupName=nodes
        ours     vol-2    owned #aws:cloudformation:stack-id=b
        why vol-1 outlived its stack",
}
