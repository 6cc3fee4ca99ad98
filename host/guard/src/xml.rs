//! XML bodies: nested elements and text, and nothing else that XML offers.

use roxmltree::Document;

use crate::service::Xml;
use crate::tree::{Fields, MAX_DEPTH, Node, distinct, names, too_deep};
use crate::verdict::{Verdict, quoted};

/// Room for the longest root name with its namespace.
const MAX_TAG: usize = 256;

/// The body's fields, and the body written anew from them.
pub fn rewrite(body: &[u8], style: &Xml) -> Verdict<(Fields, Vec<u8>)> {
    let text = str::from_utf8(body).map_err(|_| "the body is not UTF-8")?;
    screen(text)?;
    let document =
        Document::parse(text).map_err(|error| format!("the body is not XML: {}", quoted(&error.to_string())))?;
    let root = document.root_element();
    let namespace = style.namespace.or(root.tag_name().namespace()).unwrap_or_default();
    let fields = match node(root, namespace, style)? {
        Node::Map(fields) => fields,
        Node::Text(text) if text.trim().is_empty() => Fields::new(),
        _ => return Err("the root element must hold named fields".into()),
    };
    let root = root.tag_name().name();
    let mut out = format!("<{root} xmlns=\"{}\">", html_escape::encode_double_quoted_attribute(namespace));
    fields.iter().for_each(|(name, node)| element(&mut out, name, node));
    Ok((fields, format!("{out}</{root}>").into_bytes()))
}

/// The parser recurses, so depth is bounded before it runs. With these constructs out, each `<` starts a tag.
fn screen(text: &str) -> Verdict {
    let mut depth = 0_usize;
    for (position, piece) in text.split('<').skip(1).enumerate() {
        let tag = piece.split('>').next().unwrap_or(piece);
        if position == 0 && tag.starts_with("?xml ") && tag.ends_with('?') {
            continue;
        } else if tag.starts_with(['!', '?']) {
            return Err("XML may hold no DTD, comment, CDATA or processing instruction".into());
        } else if tag.len() > MAX_TAG || tag.matches(['"', '\'']).count() > if depth == 0 { 2 } else { 0 } {
            return Err("XML may hold no attribute but the root's namespace".into());
        } else if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if depth == 0 || !tag.ends_with('/') {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
    }
    Ok(())
}

fn node(element: roxmltree::Node, namespace: &str, style: &Xml) -> Verdict<Node> {
    let name = element.tag_name().name();
    let foreign = element.tag_name().namespace().is_some_and(|other| other != namespace);
    if foreign || element.attributes().len() > 0 || !name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(format!("the element {} has an attribute, a foreign namespace or an odd name", quoted(name)));
    }
    let text: String = element.children().filter(|child| child.is_text()).filter_map(|child| child.text()).collect();
    let children = element.children().filter(|child| child.is_element());
    let fields = children
        .map(|child| Ok((child.tag_name().name().into(), node(child, namespace, style)?)))
        .collect::<Verdict<Fields>>()?;
    let Some((first, _)) = fields.first() else { return Ok(Node::Text(text)) };
    if !text.trim().is_empty() {
        return Err(format!("the element {} mixes text and elements", quoted(name)));
    }
    if is_list(name, first, style) && names(&fields).all(|other| other == first) {
        return Ok(Node::List { tag: first.clone(), entries: fields.into_iter().map(|(_, entry)| entry).collect() });
    }
    let inline = style.inline.iter().filter(|(parent, _)| *parent == name);
    let fields = inline.fold(fields, |fields, (_, tag)| gather(fields, tag));
    distinct(names(&fields))?;
    Ok(Node::Map(fields))
}

/// Makes one list of the elements named `tag`, which stand among the other fields with no element around them.
fn gather(fields: Fields, tag: &str) -> Fields {
    let (entries, mut others): (Fields, Fields) = fields.into_iter().partition(|(name, _)| name == tag);
    let entries = entries.into_iter().map(|(_, entry)| entry).collect();
    others.insert(0, (tag.into(), Node::List { tag: tag.into(), entries }));
    others
}

/// `<Changes><Change>`, `<RemoveTagKeys><Key>`, and the lists that the profile names.
fn is_list(parent: &str, child: &str, style: &Xml) -> bool {
    parent.strip_suffix('s').is_some_and(|singular| singular.ends_with(child)) || style.lists.contains(&(parent, child))
}

fn element(out: &mut String, name: &str, node: &Node) {
    if let Node::List { tag, entries } = node
        && tag == name
    {
        return entries.iter().for_each(|entry| element(out, tag, entry));
    }
    out.extend(["<", name, ">"]);
    match node {
        // A parser turns a bare carriage return into a line feed.
        Node::Text(text) => out.push_str(&html_escape::encode_text(text).replace('\r', "&#13;")),
        Node::Literal(value) => out.push_str(&value.to_string()),
        Node::List { tag, entries } => entries.iter().for_each(|entry| element(out, tag, entry)),
        Node::Map(fields) => fields.iter().for_each(|(name, node)| element(out, name, node)),
    }
    out.extend(["</", name, ">"]);
}
