//! Whether two spellings may be one resource's, with no knowledge of its kind.

/// An id, name, ARN, path or URL, as its parts in lower case with `/` between them.
pub struct Id(String);

impl Id {
    pub fn new(text: &str) -> Self {
        // A domain name may end in a dot, and Route 53 writes its wildcard in octal.
        let text = text.to_lowercase().replace("\\052", "*");
        let parts = text.split(['/', ':']).map(|part| part.trim_end_matches('.')).filter(|part| !part.is_empty());
        Self(Vec::from_iter(parts).join("/"))
    }

    pub fn last(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, last)| last)
    }

    /// All but the last part.
    pub fn parent(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(parent, _)| parent)
    }

    /// Whether both end alike, and one only leaves out parts of the other: `z/d` and `projects/p/zones/z/disks/d`.
    pub fn may_be(&self, other: &Self) -> bool {
        self.last() == other.last() && (self.abridges(other) || other.abridges(self))
    }

    fn abridges(&self, longer: &Self) -> bool {
        let mut parts = longer.0.split('/');
        self.0.split('/').all(|part| parts.any(|other| other == part))
    }

    /// Whether things of two kinds cannot share it: it is a whole path, or the cloud made it up, as `vpc-0a1b2c3d`
    /// or a UUID.
    pub fn is_unique(&self) -> bool {
        let is_hex = |digits: &str| digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let is_numbered = self.last().split_once('-').is_some_and(|(_, digits)| digits.len() >= 8 && is_hex(digits));
        let groups = || self.last().split('-');
        let is_uuid = groups().map(str::len).eq([8, 4, 4, 4, 12]) && groups().all(is_hex);
        self.parent().contains('/') || is_numbered || is_uuid
    }

    /// Whether it is a path below the other, as a machine's is below its scale set's.
    pub fn is_below(&self, other: &Self) -> bool {
        other.is_unique() && self.0.strip_prefix(&other.0).is_some_and(|rest| rest.starts_with('/'))
    }
}
