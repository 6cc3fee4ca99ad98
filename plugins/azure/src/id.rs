//! Azure's ids, which are paths with no letter case, and the short keys that stand for them.

use khost_kit::judge::Key;
use khost_kit::sdk::cloud::escape;

use crate::rules::kind::*;

/// The types of what is in a group. A kind with several has the last word of each in its keys.
const TYPES: &[(&str, &str)] = &[
    (CLUSTER, "Microsoft.ContainerService/managedClusters"),
    (SCALE_SET, "Microsoft.Compute/virtualMachineScaleSets"),
    (MACHINE, "Microsoft.Compute/virtualMachines"),
    (AVAILABILITY_SET, "Microsoft.Compute/availabilitySets"),
    (PLACEMENT_GROUP, "Microsoft.Compute/proximityPlacementGroups"),
    (DISK, "Microsoft.Compute/disks"),
    (SNAPSHOT, "Microsoft.Compute/snapshots"),
    (IMAGE, "Microsoft.Compute/images"),
    (GALLERY, "Microsoft.Compute/galleries"),
    (GALLERY_IMAGE, "Microsoft.Compute/galleries/images"),
    (IMAGE_VERSION, "Microsoft.Compute/galleries/images/versions"),
    (SSH_KEY, "Microsoft.Compute/sshPublicKeys"),
    (NETWORK, "Microsoft.Network/virtualNetworks"),
    (SUBNET, "Microsoft.Network/virtualNetworks/subnets"),
    (PEERING, "Microsoft.Network/virtualNetworks/virtualNetworkPeerings"),
    (SECURITY_GROUP, "Microsoft.Network/networkSecurityGroups"),
    (SECURITY_RULE, "Microsoft.Network/networkSecurityGroups/securityRules"),
    (APPLICATION_GROUP, "Microsoft.Network/applicationSecurityGroups"),
    (ROUTE_TABLE, "Microsoft.Network/routeTables"),
    (ROUTE, "Microsoft.Network/routeTables/routes"),
    (BALANCER, "Microsoft.Network/loadBalancers"),
    (APPLICATION_GATEWAY, "Microsoft.Network/applicationGateways"),
    (BASTION, "Microsoft.Network/bastionHosts"),
    (ADDRESS, "Microsoft.Network/publicIPAddresses"),
    (ADDRESS_PREFIX, "Microsoft.Network/publicIPPrefixes"),
    (NAT_GATEWAY, "Microsoft.Network/natGateways"),
    (INTERFACE, "Microsoft.Network/networkInterfaces"),
    (LINK_SERVICE, "Microsoft.Network/privateLinkServices"),
    (PRIVATE_ENDPOINT, "Microsoft.Network/privateEndpoints"),
    (ZONE, "Microsoft.Network/dnszones"),
    (RECORD, "Microsoft.Network/dnszones/A"),
    (RECORD, "Microsoft.Network/dnszones/AAAA"),
    (RECORD, "Microsoft.Network/dnszones/CNAME"),
    (RECORD, "Microsoft.Network/dnszones/TXT"),
    (PRIVATE_ZONE, "Microsoft.Network/privateDnsZones"),
    (PRIVATE_RECORD, "Microsoft.Network/privateDnsZones/A"),
    (PRIVATE_RECORD, "Microsoft.Network/privateDnsZones/AAAA"),
    (PRIVATE_RECORD, "Microsoft.Network/privateDnsZones/CNAME"),
    (PRIVATE_RECORD, "Microsoft.Network/privateDnsZones/TXT"),
    (ZONE_LINK, "Microsoft.Network/privateDnsZones/virtualNetworkLinks"),
    (IDENTITY, "Microsoft.ManagedIdentity/userAssignedIdentities"),
    (STORAGE_ACCOUNT, "Microsoft.Storage/storageAccounts"),
    (COLLECTION_RULE, "Microsoft.Insights/dataCollectionRules"),
    (COLLECTION_ENDPOINT, "Microsoft.Insights/dataCollectionEndpoints"),
    (RULE_GROUP, "Microsoft.AlertsManagement/prometheusRuleGroups"),
];
const ASSIGNMENTS: &str = "Microsoft.Authorization/roleAssignments";
/// The segments up to a resource's name, when that is no child: subscriptions/S/resourcegroups/G/providers/NS/TYPE/NAME.
const TOP_LEVEL: usize = 8;

/// In lower case.
pub struct Id(Vec<String>);

impl Id {
    pub fn new(text: &str) -> Self {
        Self(text.split('/').filter(|segment| !segment.is_empty()).map(str::to_lowercase).collect())
    }

    pub fn whole(&self) -> String {
        format!("/{}", self.0.join("/"))
    }

    /// Below the subscription, and fit for a request.
    pub fn path(&self) -> String {
        self.0.iter().skip(2).map(|segment| format!("/{}", escape(segment))).collect()
    }

    pub fn group(&self) -> Option<&str> {
        self.0.get(3).filter(|_| self.0[2] == "resourcegroups").map(String::as_str)
    }

    /// Whether `khost why` takes it.
    pub fn is_explained(&self) -> bool {
        self.0.first().is_some_and(|it| it == "subscriptions")
            && [NETWORK, SECURITY_GROUP, SUBNET].contains(&self.key().kind)
    }

    fn start(&self, length: usize) -> Self {
        Self(self.0.iter().take(length).cloned().collect())
    }

    /// What a lock, a role assignment or another extension hangs on.
    pub fn scope(&self) -> Self {
        self.start(self.0.len().saturating_sub(4))
    }

    /// The key of the resource that it is a child of.
    pub fn parent(&self) -> Option<Key> {
        (self.0.len() > TOP_LEVEL).then(|| self.start(self.0.len() - 2).owner())
    }

    /// The key of exactly this. What has no kind of its own is a `resource`.
    pub fn key(&self) -> Key {
        let words: Vec<_> = self.0.iter().map(String::as_str).collect();
        match words[..] {
            [.., "microsoft.authorization", "roleassignments", name] => Key::new(ASSIGNMENT, name),
            [_, _, "resourcegroups", group] => Key::new(GROUP, group),
            [_, _, "resourcegroups", group, "providers", namespace, ref rest @ ..] if rest.len().is_multiple_of(2) => {
                let (types, mut names): (Vec<_>, Vec<_>) = rest.chunks(2).map(|pair| (pair[0], pair[1])).unzip();
                let full_type = format!("{namespace}/{}", types.join("/"));
                match TYPES.iter().find(|(_, known)| known.eq_ignore_ascii_case(&full_type)) {
                    Some(&(kind, _)) => {
                        if RECORDS.contains(&kind) {
                            names.insert(1, types[1]);
                        }
                        Key::new(kind, format!("{group}/{}", names.join("/")))
                    }
                    None => Key::new(RESOURCE, format!("{group}/{namespace}/{}", rest.join("/"))),
                }
            }
            _ => Key::new(RESOURCE, words.join("/")),
        }
    }

    /// The key of the resource that has this as a part, as a balancer has its pools. It may be its own.
    pub fn owner(&self) -> Key {
        let mut nested = (TOP_LEVEL + 2..=self.0.len()).rev().step_by(2).map(|length| self.start(length).key());
        nested.find(|key| key.kind != RESOURCE).unwrap_or_else(|| self.start(TOP_LEVEL).key())
    }

    /// The same, for an id in the record of `referrer`. A name in another subscription is not the one in this.
    pub fn owner_seen_from(&self, referrer: &Self) -> Key {
        if self.0.get(..2) == referrer.0.get(..2) {
            self.owner()
        } else {
            Key::new(RESOURCE, self.start(TOP_LEVEL).0.join("/"))
        }
    }
}

/// One form that the ids of a kind have below the subscription.
pub struct Form {
    /// Such as `/resourceGroups/{group}/providers/Microsoft.Compute/disks/{name}`. Each form of a kind ends in
    /// another placeholder, so that an item's selector fits only one.
    pub path: String,
    /// Such as `Microsoft.Compute/disks`.
    pub full_type: &'static str,
}

impl Form {
    pub fn of(kind: &str) -> Vec<Self> {
        match kind {
            GROUP => {
                let full_type = "Microsoft.Resources/subscriptions/resourceGroups";
                vec![Self { path: "/resourceGroups/{name}".into(), full_type }]
            }
            ASSIGNMENT => Self::of_assignments(),
            _ => TYPES.iter().filter(|row| row.0 == kind).map(|row| Self::in_group(kind, row.1)).collect(),
        }
    }

    fn in_group(kind: &str, full_type: &'static str) -> Self {
        let words: Vec<_> = full_type.split('/').collect();
        let last = if RECORDS.contains(&kind) { words[words.len() - 1].to_lowercase() } else { "name".into() };
        let names = ["parent", "child"].into_iter().take(words.len() - 2).chain([last.as_str()]);
        let steps: String = words[1..].iter().zip(names).map(|(word, name)| format!("/{word}/{{{name}}}")).collect();
        Self { path: format!("/resourceGroups/{{group}}/providers/{}{steps}", words[0]), full_type }
    }

    /// A role is assigned on the subscription, a group, a resource of any type, or a child such as a blob container.
    fn of_assignments() -> Vec<Self> {
        let mut scopes = vec![String::new(), "/resourceGroups/{group}".into()];
        let mut scope = "/resourceGroups/{group}/providers/{namespace}".to_owned();
        for depth in 1..=4 {
            scope += &format!("/{{type{depth}}}/{{name{depth}}}");
            scopes.push(scope.clone());
        }
        let form = |(depth, scope)| Self {
            path: format!("{scope}/providers/{ASSIGNMENTS}/{{assignment{depth}}}"),
            full_type: ASSIGNMENTS,
        };
        scopes.into_iter().enumerate().map(form).collect()
    }

    pub fn placeholders(&self) -> Vec<&str> {
        self.path.split('/').filter_map(placeholder).collect()
    }

    /// The placeholders' values, if the id has this form.
    pub fn bind<'i>(&self, id: &'i Id) -> Option<Vec<(&str, &'i str)>> {
        bind(&self.path, id)
    }

    /// The path, if `value_of` knows every placeholder.
    pub fn fill<'v>(&self, value_of: impl Fn(&str) -> Option<&'v str>) -> Option<String> {
        let fill = |segment| placeholder(segment).map_or(Some(segment.to_owned()), |name| value_of(name).map(escape));
        Some(self.path.split('/').map(fill).collect::<Option<Vec<_>>>()?.join("/"))
    }
}

fn placeholder(segment: &str) -> Option<&str> {
    segment.strip_prefix('{')?.strip_suffix('}')
}

pub fn bind<'p, 'i>(path: &'p str, id: &'i Id) -> Option<Vec<(&'p str, &'i str)>> {
    let (wanted, given): (Vec<_>, _) = (path.split('/').skip(1).collect(), id.0.get(2..)?);
    let pairs = || wanted.iter().copied().zip(given.iter().map(String::as_str));
    let fits = |(word, value): (&str, &str)| placeholder(word).is_some() || word.eq_ignore_ascii_case(value);
    (wanted.len() == given.len() && pairs().all(fits))
        .then(|| pairs().filter_map(|(word, value)| Some((placeholder(word)?, value))).collect())
}

/// The path of the list that a resource is in.
pub fn collection(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(list, _)| list)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(rest: &str) -> Id {
        Id::new(&format!("/subscriptions/S/resourcegroups/Shop/providers/{rest}"))
    }

    #[test]
    fn a_part_leads_to_the_nearest_resource_of_a_known_kind() {
        for (rest, owner) in [
            ("Microsoft.Network/loadBalancers/LB/backendAddressPools/p", "load-balancer/shop/lb"),
            ("MICROSOFT.NETWORK/virtualnetworks/n/subnets/s", "subnet/shop/n/s"),
            ("Microsoft.Compute/virtualMachineScaleSets/a/virtualMachines/a_0", "scale-set/shop/a"),
            ("Microsoft.Network/dnsZones/example.com/TXT/a-www", "dns-record/shop/example.com/txt/a-www"),
            ("Microsoft.Sql/servers/db/databases/d", "resource/shop/microsoft.sql/servers/db"),
        ] {
            assert_eq!(id(rest).owner().to_string(), owner);
        }
    }

    #[test]
    fn a_namesake_in_another_subscription_is_another_resource() {
        let here = id("Microsoft.Compute/disks/d");
        let there = Id::new(&here.whole().replace("/s/", "/other/"));
        assert_eq!((here.owner_seen_from(&here).kind, there.owner_seen_from(&here).kind), (DISK, RESOURCE));
    }

    #[test]
    fn an_id_fits_one_form_of_its_kind() {
        for rest in [
            "Microsoft.Network/privateDnsZones/z/AAAA/*.apps",
            "Microsoft.Compute/galleries/g/images/i/versions/1.0.0",
            "Microsoft.KeyVault/vaults/v/secrets/s/providers/Microsoft.Authorization/roleAssignments/7",
        ] {
            let (id, mut paths) = (id(rest), Vec::new());
            let forms = Form::of(id.key().kind);
            let values = forms.iter().find_map(|form| form.bind(&id)).unwrap();
            paths.extend(
                forms.iter().filter_map(|form| form.fill(|name| Some(values.iter().find(|it| it.0 == name)?.1))),
            );
            assert!(paths.len() == 1 && paths[0].eq_ignore_ascii_case(&id.path()), "{paths:?}");
        }
    }
}
