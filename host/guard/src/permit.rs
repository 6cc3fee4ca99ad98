//! Matching every field of a teardown write against its permit and the batch.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::role::Roles;
use crate::tree::{MAX_DEPTH, Node, likeness, names};
use crate::types::{Field, Permit};
use crate::verdict::{Verdict, quoted};

/// The part of a field's name that stands for each entry of a list.
const EACH: &str = "*";

#[derive(Clone, Copy)]
enum Rule<'a> {
    /// Must equal the selector value of this name.
    Bound(&'a str),
    Fixed(&'a str),
    /// A segment of the path that the run decides.
    Pinned,
}

/// A permit's field names as a tree.
#[derive(Default)]
pub struct Shape<'a> {
    rule: Option<Rule<'a>>,
    free: bool,
    /// Whether it, or anything in it, is bound or fixed.
    required: bool,
    children: BTreeMap<&'a str, Shape<'a>>,
}

/// Selector names and values that one single item must have.
type Claim<'a> = Vec<(&'a str, String)>;

#[derive(Default)]
struct Claims<'a> {
    /// From outside any list, and so part of every entry's claim.
    common: Claim<'a>,
    /// One for each entry of an outermost list.
    entries: BTreeSet<Claim<'a>>,
}

impl<'a> Shape<'a> {
    pub fn of(permit: &'a Permit) -> Verdict<Self> {
        let mut root = Self::default();
        let bound = permit.bound().map(|field| (field, Rule::Bound(&field.value)));
        let fixed = permit.fixed.iter().map(|field| (field, Rule::Fixed(&field.value)));
        for (field, rule) in bound.chain(fixed) {
            let shape = root.descend(&field.name, true)?;
            if shape.rule.replace(rule).is_some() || !shape.children.is_empty() {
                return Err(format!("declares {} twice", quoted(&field.name)));
            }
        }
        for name in &permit.free {
            root.descend(name, false)?.free = true;
        }
        Ok(root)
    }

    fn descend(&mut self, name: &'a str, required: bool) -> Verdict<&mut Self> {
        if name.starts_with(EACH) || name.split('.').any(str::is_empty) || name.split('.').count() > MAX_DEPTH {
            return Err(format!("declares {}, which is not a field's name", quoted(name)));
        }
        let mut shape = self;
        for part in name.split('.') {
            // A free `instance_id` beside a bound `instanceId` would be a second way to name an item.
            if shape.rule.is_some() || !shape.children.contains_key(part) && shape.resembles(part) {
                return Err(format!("declares {} twice", quoted(name)));
            }
            shape = shape.children.entry(part).or_default();
            shape.required |= required;
        }
        Ok(shape)
    }

    fn resembles(&self, name: &str) -> bool {
        let like = likeness(name);
        self.children.iter().any(|(other, child)| child.required && likeness(other) == like)
    }

    /// Accounts for a placeholder that is checked against the run.
    pub fn pin(&mut self, name: &'a str) {
        self.children.entry(name).or_default().rule.get_or_insert(Rule::Pinned);
    }

    /// The positions of the items that `fields` name.
    pub fn admit(&self, fields: &Node, roles: &Roles, selectors: &[Vec<Field>]) -> Verdict<Vec<usize>> {
        let mut claims = Claims::default();
        self.walk(fields, "", Context { roles, free: false, in_list: false }, &mut claims)?;
        if claims.entries.is_empty() {
            claims.entries.insert(Claim::new());
        }
        let mut holders: HashMap<(&str, &str), Vec<usize>> = HashMap::new();
        for (position, selector) in selectors.iter().enumerate() {
            for field in selector {
                holders.entry((&field.name, &field.value)).or_default().push(position);
            }
        }
        let mut named = BTreeSet::new();
        for entry in &claims.entries {
            let mut lists = Vec::new();
            for (name, value) in claims.common.iter().chain(entry) {
                let stranger = || format!("{} is not the {} of an item being deleted", quoted(value), quoted(name));
                lists.push(holders.get(&(*name, value.as_str())).ok_or_else(stranger)?);
            }
            // Starting from the rarest value keeps a batch that shares a zone linear.
            let rarest = lists.iter().min_by_key(|list| list.len()).into_iter().flat_map(|list| list.iter());
            let mut items = rarest.filter(|item| lists.iter().all(|list| list.binary_search(item).is_ok())).peekable();
            items.peek().ok_or("the request mixes values of different items")?;
            named.extend(items);
        }
        Ok(named.into_iter().collect())
    }

    fn walk(&self, node: &Node, path: &str, mut context: Context, claims: &mut Claims<'a>) -> Verdict {
        context.free |= self.free;
        let below = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        if let Some(rule) = self.rule {
            let value = node.text().ok_or_else(|| format!("the field {} must be one plain value", quoted(path)))?;
            match rule {
                Rule::Bound(selector) => claims.common.push((selector, value)),
                Rule::Fixed(wanted) if wanted != value => {
                    return Err(format!("the field {} must be {}", quoted(path), quoted(wanted)));
                }
                Rule::Fixed(_) | Rule::Pinned => {}
            }
            return Ok(());
        }
        if context.free && !self.required {
            return context.roles.admit_free(path, node);
        }
        match (node, self.children.get(EACH)) {
            (Node::Map(fields), None) => {
                for (name, node) in fields {
                    match self.children.get(name.as_str()) {
                        Some(child) => child.walk(node, &below(name), context, claims)?,
                        None if context.free && !self.resembles(name) => {
                            context.roles.admit_free(&below(name), node)?
                        }
                        None => return Err(format!("the field {} is not declared", quoted(&below(name)))),
                    }
                }
                let is_given = |name: &str| names(fields).any(|given| given == name);
                match self.children.iter().find(|(name, child)| child.required && !is_given(name)) {
                    Some((name, _)) => Err(format!("the field {} is missing", quoted(&below(name)))),
                    None => Ok(()),
                }
            }
            // Some APIs read an empty list as "all".
            (Node::List { entries, .. }, Some(_)) if entries.is_empty() && self.required => {
                Err(format!("the list {} is empty", quoted(path)))
            }
            (Node::List { entries, .. }, Some(each)) if self.children.len() == 1 => {
                let (path, inner) = (below(EACH), Context { in_list: true, ..context });
                for entry in entries {
                    let start = claims.common.len();
                    each.walk(entry, &path, inner, claims)?;
                    if !context.in_list && claims.common.len() > start {
                        claims.entries.insert(claims.common.split_off(start));
                    }
                }
                Ok(())
            }
            // The query protocol and XML write an empty list or structure as empty text.
            (Node::Text(text), _) if text.is_empty() && !self.required => Ok(()),
            _ => Err(format!("the field {} does not have the declared shape", quoted(path))),
        }
    }
}

#[derive(Clone, Copy)]
struct Context<'a> {
    roles: &'a Roles<'a>,
    free: bool,
    in_list: bool,
}
