//! A DNS record set, as either cloud has it.

use std::net::IpAddr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordType {
    A,
    Aaaa,
    Cname,
    Txt,
    /// SOA or NS. At the top of a zone, they go with it.
    Authority,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The id of its zone.
    pub zone: String,
    /// In lower case, with no final dot.
    pub name: String,
    pub sort: RecordType,
    /// What tells it from others of its name and type, in a weighted set or the like.
    pub set: Option<String>,
    /// Where it leads, spelt as a fact's addresses are. For a TXT, its texts.
    pub values: Vec<String>,
}

impl Record {
    /// Takes the name, type and values as the API gives them. An alias has its target's host name as its value.
    pub fn new(zone: &str, name: &str, sort: &str, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let sort = match sort {
            "A" => RecordType::A,
            "AAAA" => RecordType::Aaaa,
            "CNAME" => RecordType::Cname,
            "TXT" => RecordType::Txt,
            "SOA" | "NS" => RecordType::Authority,
            _ => RecordType::Other,
        };
        let spell =
            |value: &str| if sort == RecordType::Txt { value.trim_matches('"').into() } else { canonical(value) };
        let values = values.into_iter().map(|value| spell(value.as_ref())).collect();
        Self { zone: zone.into(), name: domain(name), sort, set: None, values }
    }

    /// Whether it is an A, AAAA, CNAME or an alias of those.
    pub fn is_pointer(&self) -> bool {
        matches!(self.sort, RecordType::A | RecordType::Aaaa | RecordType::Cname)
    }

    /// The addresses and host names that it leads to.
    pub fn targets(&self) -> &[String] {
        if self.is_pointer() { &self.values } else { &[] }
    }

    /// What comes before `.domain` in its name.
    pub fn host_under(&self, domain: &str) -> Option<&str> {
        self.name.strip_suffix(domain)?.strip_suffix('.')
    }

    /// The owner's id, if this is a TXT that holds external-dns's notes and nothing else.
    pub fn external_dns_owner(&self) -> Option<&str> {
        let is_note = |text: &String| text.split([',', ';']).any(|part| part == "heritage=external-dns");
        if self.sort != RecordType::Txt || !self.values.iter().all(is_note) {
            return None;
        }
        let parts = self.values.iter().flat_map(|text| text.split([',', ';']));
        let mut owners = parts.filter_map(|part| part.strip_prefix("external-dns/owner="));
        let first = owners.next().unwrap_or_default();
        (!self.values.is_empty() && owners.all(|owner| owner == first)).then_some(first)
    }
}

/// A domain name in lower case, with no final dot.
pub fn domain(name: &str) -> String {
    name.trim_end_matches('.').to_ascii_lowercase()
}

/// One spelling for each IP address or host name.
pub fn canonical(address: &str) -> String {
    if let Ok(ip) = address.parse::<IpAddr>() {
        return ip.to_string();
    }
    let host = domain(address);
    // An AWS balancer also answers under these prefixes.
    let bare = host.strip_prefix("dualstack.").or(host.strip_prefix("ipv6."));
    bare.filter(|bare| is_balancer_host(bare)).map(String::from).unwrap_or(host)
}

/// Whether it is the host name of one of AWS's balancers, live or not.
pub fn is_balancer_host(address: &str) -> bool {
    address.contains(".elb.")
}

pub fn is_ip(address: &str) -> bool {
    address.parse::<IpAddr>().is_ok()
}

/// Whether another network may have the same address.
pub fn is_private(address: &str) -> bool {
    match address.parse() {
        Ok(IpAddr::V4(ip)) => {
            let is_carrier_range = matches!(ip.octets(), [100, 64..=127, ..]);
            ip.is_private() || is_carrier_range
        }
        Ok(IpAddr::V6(ip)) => ip.is_unique_local(),
        Err(_) => address.ends_with(".internal"),
    }
}

/// The address that a target is, or that EC2's name for a machine spells, as in `ip-10-0-0-5.ec2.internal`.
pub fn ip_behind(target: &str) -> Option<String> {
    let spelled = || {
        let label = target.split('.').next()?;
        Some(label.strip_prefix("ip-").or(label.strip_prefix("ec2-"))?.replace('-', "."))
    };
    Some(spelled().unwrap_or_else(|| target.into())).filter(|address| is_ip(address))
}
