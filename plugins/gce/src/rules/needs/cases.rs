use crate::rules::scene::Google;

khost_judge::cases! {
    Google, for "dev.example.com";

    a_machine_with_no_public_address_needs_the_nat: "
        ours    template/nodes  meta=$ names=subnet/lent
        shared  subnet/lent  uses=net/corp
        ours    router/nat-$  uses=subnet/lent in=corp
        ours    vm/node  kops meta=$ uses=subnet/lent internal
        blocker vm/batch  uses=subnet/lent internal
        unseen  vm/public  uses=subnet/lent
        edge vm/batch blocks router/nat-$
        edge vm/node recreates router/nat-$
        no-edge vm/node blocks router/nat-$",

    also_when_only_an_earlier_listing_proves_the_router: "
        cluster shoot--core--web
        remember router/$-cloud-router
        doubtful subnet/$-nodes
        doubtful router/$-cloud-router  uses=subnet/$-nodes
        blocker  vm/batch  uses=subnet/$-nodes internal
        edge vm/batch blocks router/$-cloud-router",

    a_subnet_that_people_added_keeps_the_router: "
        ours   subnet/us-central1-$  uses=net/corp
        shared subnet/team  uses=net/corp
        ours   router/nat-$  uses=subnet/us-central1-$,subnet/team in=corp
        protected router/nat-$",

    a_nat_for_all_subnets_is_held_by_a_strangers_in_its_region: "
        ours    subnet/us-central1-$  uses=net/corp
        ours    router/nat-$  uses=net/corp all-subnets
        blocker subnet/team  uses=net/corp
        unseen  subnet/team@us-east1  uses=net/corp
        blocker vm/batch  uses=subnet/team,net/corp internal
        edge subnet/team blocks router/nat-$",

    a_strangers_empty_group_needs_the_account: "
        ours    account/node-$
        unseen  template/batch  names=account/node-$
        blocker mig/batch  uses=template/batch
        edge mig/batch blocks account/node-$",

    a_private_zone_stays_for_a_strangers_network: "
        cluster demo-x7k2p
        ours    net/own  about=capg-cluster-$
        shared  net/corp
        ours    zone/$-private-zone  openshift internal domain=demo.example.com names=net/own,net/corp
        ours    A/api.demo.example.com@$-private-zone  to=10.0.0.2
        protected zone/$-private-zone
        protected A/api.demo.example.com@$-private-zone",

    it_goes_before_what_shows_that_a_network_is_borrowed: "
        cluster demo-x7k2p
        shared  net/corp
        ours    rule/$-api  tags=$-control-plane uses=net/corp
        ours    zone/$-private-zone  openshift internal domain=demo.example.com names=net/corp,net/deleted
        edge zone/$-private-zone blocks rule/$-api",
}
