use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "news";

    an_owner_of_exactly_the_name_is_a_mark: "
        ours   lb/a  owned at=a.eu-west-1.elb.amazonaws.com
        ours   A/one.example.com        to=a.eu-west-1.elb.amazonaws.com
        ours   TXT/a-one.example.com    owner=$
        unseen MX/one.example.com
        ours   A/two.example.com        to=a.eu-west-1.elb.amazonaws.com
        ours   TXT/two.example.com      owner=$
        ours   TXT/cname-two.example.com  owner=$
        ours   TXT/a-gone.example.com   owner=$
        doubtful A/three.example.com      to=a.eu-west-1.elb.amazonaws.com
        unseen TXT/a-three.example.com  owner=$-2
        doubtful A/four.example.com       to=a.eu-west-1.elb.amazonaws.com
        unseen TXT/a-four.example.com   owner=default
        doubtful A/www.example.com        to=a.eu-west-1.elb.amazonaws.com
        edge A/one.example.com rests-on TXT/a-one.example.com",

    a_note_describes_only_its_own_zone_type_and_set: "
        ours   TXT/a-one.example.com     owner=$
        ours   A/one.example.com         to=gone.eu-west-1.elb.amazonaws.com
        unseen AAAA/one.example.com      to=2001:db8::1
        unseen A/one.example.com@other   to=198.51.100.1
        ours   TXT/a-two.example.com/blue   owner=$ set=blue
        ours   A/two.example.com/blue       set=blue to=gone.eu-west-1.elb.amazonaws.com
        unseen A/two.example.com/green      set=green to=198.51.100.3
        ours   TXT/a-three.example.com/blue owner=$ set=blue
        unseen A/three.example.com/green    set=green to=198.51.100.3",

    a_note_that_fits_two_names_goes_together_with_what_leads_to_the_cluster: "
        ours     lb/a  owned at=a.eu-west-1.elb.amazonaws.com
        ours     TXT/a-team.example.com  owner=$
        ours     A/team.example.com      to=a.eu-west-1.elb.amazonaws.com
        doubtful A/a-team.example.com    to=198.51.100.1
        ours     TXT/a-b.example.com     owner=$
        ours     A/a-b.example.com       to=a.eu-west-1.elb.amazonaws.com
        doubtful A/b.example.com         to=198.51.100.2
        no-edge TXT/a-team.example.com rests-on A/team.example.com
        no-edge A/team.example.com rests-on TXT/a-team.example.com",

    or_what_another_note_proves: "
        ours     TXT/a-b.example.com    owner=$
        ours     TXT/a-a-b.example.com  owner=$
        ours     A/a-b.example.com      to=gone.eu-west-1.elb.amazonaws.com
        doubtful A/b.example.com        to=gone.eu-west-1.elb.amazonaws.com",

    and_otherwise_nothing: "
        doubtful TXT/a-b.example.com  owner=$
        doubtful A/a-b.example.com    to=198.51.100.1
        doubtful A/b.example.com      to=198.51.100.2",

    a_note_that_outlived_its_record_does_not_prove_a_strangers: "
        unseen   lb/a  at=a.eu-west-1.elb.amazonaws.com
        doubtful TXT/a-team.example.com  owner=$
        doubtful A/a-team.example.com    to=a.eu-west-1.elb.amazonaws.com",

    a_note_with_a_prefix_or_suffix_is_in_doubt_with_its_record: "
        ours     lb/a  owned at=a.eu-west-1.elb.amazonaws.com
        doubtful TXT/txt-cname-my-shop.example.com  owner=$
        doubtful A/my-shop.example.com              to=a.eu-west-1.elb.amazonaws.com
        doubtful TXT/_owner.cname-blog.example.com  owner=$
        doubtful CNAME/blog.example.com             to=gone.eu-west-1.elb.amazonaws.com
        doubtful TXT/cname-wiki-txt.example.com     owner=$
        doubtful A/wiki.example.com                 to=a.eu-west-1.elb.amazonaws.com
        why A/wiki.example.com prefix or suffix",

    unless_that_leads_elsewhere_or_the_note_has_a_record: "
        ours   lb/a  owned at=a.eu-west-1.elb.amazonaws.com
        unseen lb/b  at=b.eu-west-1.elb.amazonaws.com
        ours   TXT/a-old-shop.example.com  owner=$
        unseen A/shop.example.com          to=b.eu-west-1.elb.amazonaws.com
        unseen A/example.com               to=198.51.100.1
        unseen A/old.example.com           to=gone.us-west-2.elb.amazonaws.com
        ours   TXT/a-my-blog.example.com   owner=$
        ours   A/my-blog.example.com       to=a.eu-west-1.elb.amazonaws.com
        doubtful A/blog.example.com          to=a.eu-west-1.elb.amazonaws.com",

    a_txt_with_other_text_is_no_note: "
        unseen TXT/one.example.com  owner=$ to=v=spf1
        unseen A/one.example.com    to=198.51.100.1",

    a_namesake_in_another_region_keeps_its_records: "
        doubtful TXT/a-one.example.com  owner=$
        doubtful A/one.example.com      to=a.us-west-2.elb.amazonaws.com",

    and_with_nothing_here_all_of_them: "
        doubtful TXT/a-one.example.com  owner=$
        doubtful A/one.example.com      to=a.us-west-2.elb.amazonaws.com
        shared   TXT/a-two.example.com  owner=$
        stop invalid --region us-west-2",

    so_does_a_successor_that_took_over_the_id: "
        unseen   lb/a  owned:$-green at=a.eu-west-1.elb.amazonaws.com
        doubtful TXT/a-one.example.com  owner=$
        doubtful A/one.example.com      to=a.eu-west-1.elb.amazonaws.com",

    so_does_a_strangers_machine: "
        unseen   eni-1  at=10.0.0.5,198.51.100.5
        doubtful TXT/a-one.example.com      owner=$
        doubtful A/one.example.com          to=10.0.0.5
        doubtful TXT/cname-two.example.com  owner=$
        doubtful CNAME/two.example.com      to=ec2-198-51-100-5.eu-west-1.compute.amazonaws.com",

    two_owners_leave_a_record_in_doubt: "
        doubtful TXT/one.example.com    owner=$
        unseen   TXT/a-one.example.com  owner=other
        doubtful A/one.example.com      to=198.51.100.1",

    the_default_id_needs_a_target_of_the_clusters: "
        cluster default
        ours     lb/a  owned at=a.eu-west-1.elb.amazonaws.com
        ours     TXT/a-one.example.com  owner=$
        ours     A/one.example.com      to=a.eu-west-1.elb.amazonaws.com
        doubtful TXT/a-two.example.com  owner=$
        doubtful A/two.example.com      to=198.51.100.1",

    its_records_are_leftovers: "
        leftovers
        ours     TXT/a-one.example.com    owner=$
        ours     A/one.example.com        to=gone.eu-west-1.elb.amazonaws.com
        doubtful TXT/txt.two.example.com  owner=$
        doubtful A/two.example.com        to=gone.eu-west-1.elb.amazonaws.com",

    what_people_added_or_moved_is_doubtful: "
        ours     lb/a  owned at=a.eu-west-1.elb.amazonaws.com
        unseen   lb/b  at=b.eu-west-1.elb.amazonaws.com
        ours     TXT/one.example.com     owner=$
        ours     A/one.example.com       to=a.eu-west-1.elb.amazonaws.com
        doubtful AAAA/one.example.com    to=2001:db8::1
        doubtful TXT/two.example.com     owner=$
        doubtful A/two.example.com       to=d1.cloudfront.net
        doubtful TXT/three.example.com   owner=$
        doubtful CNAME/three.example.com to=b.eu-west-1.elb.amazonaws.com
        replaced A/four.example.com
        doubtful TXT/four.example.com    owner=$
        doubtful A/four.example.com      to=unlisted.eu-west-1.elb.amazonaws.com",

    a_record_goes_before_the_machine_whose_address_it_has: "
        ours i-1  owned at=198.51.100.1
        ours TXT/one.example.com  owner=$
        ours A/one.example.com    to=198.51.100.1
        edge A/one.example.com rests-on i-1",

    the_note_on_the_top_of_a_zone_is_in_the_zone_above: "
        unseen zone/Z    name=example.com
        unseen zone/sub  name=shop.example.com
        ours   TXT/a-shop.example.com  owner=$
        ours   A/shop.example.com@sub  to=gone.eu-west-1.elb.amazonaws.com",
}
