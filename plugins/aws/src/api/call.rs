//! One request.

use khost_sdk::cloud::{Request, Response, escape};
use khost_sdk::{Field, Value};
use serde::de::DeserializeOwned;
use serde_json::Map;

use super::error::{AwsError, AwsResult};
use super::service::{Protocol, Route, Service};
use super::xml::Element;

/// How much of an answer that is not AWS's own is quoted.
const QUOTED_CHARACTERS: usize = 200;

#[derive(Clone)]
pub struct Call {
    service: Service,
    /// The action, or a route's permission.
    name: &'static str,
    /// The outermost element of an answer in XML.
    root: String,
    request: Request,
    parameters: Map<String, Value>,
}

impl Service {
    pub fn call(self, action: &'static str) -> Call {
        let request = Request::new(self.name, "POST", "/");
        Call { service: self, name: action, root: format!("{action}Response"), request, parameters: Map::new() }
    }
}

impl Route {
    /// `values` stand for the template's placeholders, in order.
    pub fn call(self, values: &[&str]) -> Call {
        let (method, template) = self.template.split_once(' ').unwrap_or_default();
        let mut pieces = template.split(['{', '}']).step_by(2);
        let mut path = pieces.next().unwrap_or_default().to_owned();
        for (value, piece) in values.iter().zip(pieces) {
            path += &escape(value);
            path += piece;
        }
        Call { request: Request::new(self.service.name, method, path), ..self.service.call(self.permission) }
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Call {
    /// Sets a parameter: a field of the form or the JSON body, or a part of a route's query.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.parameters.insert(name.into(), value.into());
        self
    }

    /// Sets a list in a form, as `name.1`, `name.2` and so on.
    pub fn numbered(self, name: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let add = |call: Self, (value, number): (String, usize)| call.with(&format!("{name}.{number}"), value);
        values.into_iter().map(|value| value.as_ref().to_owned()).zip(1..).fold(self, add)
    }

    /// Sends a read to another region.
    pub fn abroad(mut self, region: &str) -> Self {
        self.request.service = format!("{}@{region}", self.service.name);
        self
    }

    pub fn xml_body(mut self, body: String) -> Self {
        self.request.body = body.into_bytes();
        self
    }

    /// Names the answer's outermost element, where that is not the operation's name and `Response`.
    pub fn answered_by(self, root: &str) -> Self {
        Self { root: root.into(), ..self }
    }

    /// The operation as IAM names it, such as `ec2:DeleteVpc`.
    pub(super) fn permission(&self) -> String {
        format!("{}:{}", self.service.prefix, self.name)
    }

    fn request(&self) -> Request {
        let mut request = self.request.clone();
        let pairs = self.parameters.iter().map(|(name, value)| (name, text(value)));
        match self.service.protocol {
            Protocol::Ec2 | Protocol::Query => {
                let mut form = form_urlencoded::Serializer::new(String::new());
                request.body = form.append_pair("Action", self.name).extend_pairs(pairs).finish().into_bytes();
                request
            }
            Protocol::Json(target) => {
                request.headers.push(Field::new("x-amz-target", format!("{target}.{}", self.name)));
                request.json(&Value::Object(self.parameters.clone()))
            }
            Protocol::RestJson | Protocol::RestXml => {
                pairs.fold(request, |request, (name, value)| request.query(name, &value))
            }
        }
    }

    /// Sends it, and turns a refusal into an error. What a successful answer holds is not looked at.
    pub async fn send(&self) -> AwsResult<Response> {
        let response = self.request().send().await.map_err(|error| AwsError::unsent(self.permission(), error))?;
        if (200..300).contains(&response.status) {
            return Ok(response);
        }
        let (code, message) = refusal(&response);
        Err(AwsError::refusal(self.permission(), code, message))
    }

    /// The error for an answer that is not whole.
    pub fn damaged(&self, fault: &dyn std::fmt::Display) -> AwsError {
        AwsError::damaged(self.permission(), fault.to_string())
    }

    /// The element of a successful answer in XML that holds its members.
    pub async fn element(&self) -> AwsResult<Element> {
        let text = String::from_utf8(self.send().await?.body).map_err(|fault| self.damaged(&fault))?;
        let mut root = Element::parse(&text).map_err(|fault| self.damaged(&fault))?;
        let lacking = |name: &str| self.damaged(&format!("it has no element {name}"));
        if root.name != self.root {
            return Err(lacking(&self.root));
        }
        if self.service.protocol != Protocol::Query {
            return Ok(root);
        }
        let wrapper = format!("{}Result", self.name);
        root.take(&wrapper).ok_or_else(|| lacking(&wrapper))
    }

    /// The members of a successful answer in JSON.
    pub(super) async fn object(&self) -> AwsResult<Map<String, Value>> {
        serde_json::from_slice(&self.send().await?.body).map_err(|fault| self.damaged(&fault))
    }

    /// Reads a part of this call's answer.
    pub fn read<T: DeserializeOwned>(&self, element: &Element) -> AwsResult<T> {
        element.read().map_err(|fault| self.damaged(&fault))
    }

    pub(super) fn read_json<T: DeserializeOwned>(&self, value: &Value) -> AwsResult<T> {
        T::deserialize(value).map_err(|fault| self.damaged(&fault))
    }

    pub async fn xml<T: DeserializeOwned>(&self) -> AwsResult<T> {
        self.read(&self.element().await?)
    }

    pub async fn json<T: DeserializeOwned>(&self) -> AwsResult<T> {
        self.read_json(&Value::Object(self.object().await?))
    }
}

/// The code and message of an error, in any protocol. The code is empty if the answer is not AWS's.
fn refusal(response: &Response) -> (String, String) {
    let text = String::from_utf8_lossy(&response.body);
    let header = response.headers.iter().find(|header| header.name.eq_ignore_ascii_case("x-amzn-errortype"));
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    let member = |names: &[&str]| names.iter().find_map(|name| json[name].as_str()).map(String::from);
    let xml = Element::parse(&text).unwrap_or_default();
    let element = |name| xml.find(name).map(|element| element.text.clone());
    let code = header.map(|header| header.value.clone()).or_else(|| member(&["__type", "ErrorCode", "code"]));
    let Some(code) = code.or_else(|| element("Code")) else {
        let start: String = text.chars().take(QUOTED_CHARACTERS).collect();
        return (String::new(), format!("status {}: {start}", response.status));
    };
    // A code may come as `namespace#Code:address`.
    let code = code.split(':').next().and_then(|code| code.rsplit('#').next()).unwrap_or_default();
    (code.into(), member(&["message", "Message"]).or_else(|| element("Message")).unwrap_or_default())
}
