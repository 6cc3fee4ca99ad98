//! An answer in XML as a tree, from which serde types are read.
//!
//! quick-xml's own deserializer is compiled anew for every type, which for this many takes minutes.

use quick_xml::Reader;
use quick_xml::escape::{escape, resolve_xml_entity};
use quick_xml::events::Event;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Error as _, IntoDeserializer, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

/// Far deeper than any of AWS's answers. Dropping a tree recurses.
const MOST_LEVELS: usize = 64;

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    /// The outermost element, if the text holds all of it.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Self> = Vec::new();
        loop {
            match (reader.read_event().map_err(Error::custom)?, open.last_mut()) {
                (Event::Start(start), _) => {
                    open.push(Self { name: start.local_name().as_ref().to_owned(), ..Self::default() });
                }
                (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                    (Some(closed), Some(parent)) => parent.children.push(closed),
                    (closed, _) => return closed.ok_or_else(|| Error::custom("it starts with an end")),
                },
                (Event::Text(part), Some(element)) if element.children.is_empty() => {
                    element.text += &part.xml10_content()
                }
                (Event::CData(part), Some(element)) => element.text += &part.xml10_content(),
                (Event::GeneralRef(name), Some(element)) => match name.resolve_char_ref().map_err(Error::custom)? {
                    Some(character) => element.text.push(character),
                    None => element.text += resolve_xml_entity(&name).ok_or_else(|| Error::custom("unknown entity"))?,
                },
                (Event::Eof, _) => return Err(Error::custom("it ends early")),
                _ => {}
            }
            if open.len() > MOST_LEVELS {
                return Err(Error::custom("it is nested too deeply"));
            }
        }
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    pub fn text_of(&self, name: &str) -> Option<&str> {
        self.child(name).map(|child| child.text.as_str())
    }

    /// Takes a child out.
    pub fn take(&mut self, name: &str) -> Option<Self> {
        let position = self.children.iter().position(|child| child.name == name)?;
        Some(self.children.remove(position))
    }

    /// The first element of this name, at any depth.
    pub fn find(&self, name: &str) -> Option<&Self> {
        self.child(name).or_else(|| self.children.iter().find_map(|child| child.find(name)))
    }

    /// A struct is read from the children by name, and a list from all the children, whatever their name.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(self)
    }

    /// As XML again, without the elements that hold nothing.
    pub fn written(&self) -> String {
        let content: String = if self.children.is_empty() {
            // A parser would read a bare carriage return as a line feed.
            escape(&self.text).replace('\r', "&#13;")
        } else {
            self.children.iter().map(Self::written).collect()
        };
        if content.is_empty() { content } else { format!("<{0}>{content}</{0}>", self.name) }
    }
}

impl<'de> IntoDeserializer<'de> for &'de Element {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for &'de Element {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(&self.text)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.text.trim().eq_ignore_ascii_case("true"))
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_i64(self.text.trim().parse().map_err(Error::custom)?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_i64(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.text.is_empty() && self.children.is_empty() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(self.children.iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(MapDeserializer::new(self.children.iter().map(with_name as fn(_) -> _)))
    }

    forward_to_deserialize_any! {
        i8 i16 i32 u8 u16 u32 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct map enum identifier ignored_any
    }
}

fn with_name(element: &Element) -> (&str, &Element) {
    (&element.name, element)
}
