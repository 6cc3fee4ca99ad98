//! Hands the SDK's requests to the host.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use aws_smithy_runtime_api::client::endpoint::{EndpointFuture, EndpointResolverParams, ResolveEndpoint};
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_runtime_api::http::StatusCode;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::endpoint::Endpoint;
use khost_sdk::Field;
use khost_sdk::cloud::{Request, SendError};

/// The SDK insists on an address. The host picks the real one.
const ORIGIN: &str = "http://gateway.invalid";
/// The headers that carry meaning. The host adds its own and refuses most others.
const FORWARDED: [&str; 1] = ["content-type"];

/// The way to one service, by the host's name for it.
#[derive(Clone, Copy, Debug)]
pub struct Gateway(pub &'static str);

/// Carries a [`SendError`] through the SDK.
#[derive(Debug)]
pub struct NotSent(pub SendError);

impl fmt::Display for NotSent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (SendError::Refused(reason) | SendError::Unanswered(reason)) = &self.0;
        formatter.write_str(reason)
    }
}

impl std::error::Error for NotSent {}

impl ResolveEndpoint for Gateway {
    fn resolve_endpoint<'a>(&'a self, _: &'a EndpointResolverParams) -> EndpointFuture<'a> {
        EndpointFuture::ready(Ok(Endpoint::builder().url(ORIGIN).build()))
    }
}

impl HttpClient for Gateway {
    fn http_connector(&self, _: &HttpConnectorSettings, _: &RuntimeComponents) -> SharedHttpConnector {
        SharedHttpConnector::new(*self)
    }
}

impl HttpConnector for Gateway {
    fn call(&self, http: HttpRequest) -> HttpConnectorFuture {
        let mut request = Request::new(self.0, http.method(), http.uri().trim_start_matches(ORIGIN));
        request.headers =
            FORWARDED.iter().filter_map(|&name| Some(Field::new(name, http.headers().get(name)?))).collect();
        request.body = http.body().bytes().unwrap_or_default().to_vec();
        HttpConnectorFuture::new(OneThread(Box::pin(exchange(request))))
    }
}

async fn exchange(request: Request) -> Result<HttpResponse, ConnectorError> {
    let unanswered = |error| ConnectorError::other(Box::new(NotSent(error)), None);
    let answer = request.send().await.map_err(unanswered)?;
    if (200..300).contains(&answer.status) {
        require_whole(&answer.body).map_err(unanswered)?;
    }
    let status = StatusCode::try_from(answer.status).map_err(|error| ConnectorError::other(error.into(), None))?;
    let mut response = HttpResponse::new(status, SdkBody::from(answer.body));
    for header in answer.headers {
        response
            .headers_mut()
            .try_append(header.name, header.value)
            .map_err(|error| ConnectorError::other(error.into(), None))?;
    }
    Ok(response)
}

/// The SDK reads XML that is cut short as a shorter list, and what is missing from a list would be made again.
fn require_whole(body: &[u8]) -> Result<(), SendError> {
    match roxmltree::Document::parse(&String::from_utf8_lossy(body)) {
        Ok(_) => Ok(()),
        Err(error) => Err(SendError::Unanswered(format!("AWS's answer is not whole: {error}"))),
    }
}

/// A future that the SDK wants to be `Send`.
struct OneThread<F>(Pin<Box<F>>);

// SAFETY: a component has one thread, and this crate works only inside one.
unsafe impl<F> Send for OneThread<F> {}

impl<F: Future> Future for OneThread<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        self.0.as_mut().poll(context)
    }
}
