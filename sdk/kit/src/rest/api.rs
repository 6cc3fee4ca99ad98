//! One service's habits: its pages, its records and its refusals.

use khost_sdk::cloud::{Request, Response};
use khost_sdk::{Error, Field, Progress, Result, Value};

use super::paging::Paging;
use super::record::{Record, damaged, field, take_list};

/// Of a refusal's body, where it has no message.
const MOST_QUOTED: usize = 400;

/// Start from [`Api::PLAIN`], and fill in what differs.
pub struct Api {
    pub service: &'static str,
    pub paging: Paging,
    /// Headers that ask for a version of the API, the best first. After a 406 the next is tried, and at last none.
    pub versions: &'static [(&'static str, &'static str)],
    /// Where a record has these.
    pub id: &'static str,
    pub name: &'static str,
    pub tags: &'static str,
    pub created: &'static str,
    /// What every record has. One without it is damaged.
    pub required: &'static [&'static str],
    /// Where a refusal has its code and its message.
    pub problem: &'static [&'static str],
    /// Sets a refusal's cause from the API's own codes. It may reword the error too.
    pub explain: fn(&mut Failure),
}

/// Why a request was refused, as far as that changes what to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The API's own code says that this very resource does not exist. A 404 alone may come from a proxy.
    Gone,
    /// It is in use or busy. The default for 409 and 423.
    Blocked,
    Protected,
    Other,
}

#[derive(Clone)]
pub struct Failure {
    pub cause: Cause,
    pub error: Error,
    /// Zero if there was no refusal, but no usable answer either.
    pub status: u16,
    pub body: Record,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { cause: Cause::Other, error, status: 0, body: Record::default() }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Failure {
    /// Where an item stands whose deletion met this.
    pub fn progress(self) -> Progress {
        match self.cause {
            Cause::Gone => Progress::Gone,
            Cause::Blocked => Progress::Blocked(self.error.message().into()),
            Cause::Protected => {
                Progress::Failed(Error::Protected(format!("deletion protection is on: {}", self.error.message())))
            }
            Cause::Other => Progress::Failed(self.error),
        }
    }
}

impl Api {
    pub const PLAIN: Self = Self {
        service: "",
        paging: Paging::None,
        versions: &[],
        id: "id",
        name: "name",
        tags: "tags",
        created: "created",
        required: &[],
        problem: &["error/code", "error/message"],
        explain: |_| {},
    };

    pub fn request(&self, method: &str, path: impl Into<String>) -> Request {
        Request::new(self.service, method, path)
    }

    /// Any status but 2xx is a failure.
    pub async fn send(&self, request: Request) -> Result<Response, Failure> {
        let what = format!("{} {}", request.method, request.path.split('?').next().unwrap_or_default());
        let response = self.negotiate(request).await?;
        if (200..300).contains(&response.status) { Ok(response) } else { Err(self.refusal(&what, &response)) }
    }

    async fn negotiate(&self, request: Request) -> Result<Response> {
        for &(name, value) in self.versions {
            let mut request = request.clone();
            request.headers.push(Field::new(name, value));
            let response = request.send().await?;
            if response.status != 406 {
                return Ok(response);
            }
        }
        Ok(request.send().await?)
    }

    fn refusal(&self, what: &str, response: &Response) -> Failure {
        let (status, body) = (response.status, Record(response.json().unwrap_or_default()));
        let mut said = self.problem.iter().flat_map(|path| body.ids(path)).collect::<Vec<_>>().join(": ");
        if said.is_empty() {
            said = String::from_utf8_lossy(&response.body).chars().take(MOST_QUOTED).collect();
        }
        let message = format!("{what} answered with status {status}: {said}");
        let error = match status {
            401 | 403 => Error::Denied(format!("{message}; check the token, its permissions and the account")),
            _ => Error::Other(message),
        };
        let cause = if matches!(status, 409 | 423) { Cause::Blocked } else { Cause::Other };
        let mut failure = Failure { cause, error, status, body };
        (self.explain)(&mut failure);
        failure
    }

    /// For a request whose answer is JSON.
    pub async fn call(&self, request: Request) -> Result<Value, Failure> {
        Ok(self.send(request).await?.json()?)
    }

    /// The record at `path` in the answer, or none if the API says that it is gone.
    pub async fn find(&self, request: Request, path: &str) -> Result<Option<Record>, Failure> {
        match self.call(request).await {
            Err(failure) if failure.cause == Cause::Gone => Ok(None),
            answer => Ok(Some(self.record(field(&answer?, path).cloned().unwrap_or_default())?)),
        }
    }

    /// What `pick` makes of the records at `path`, on every page.
    pub async fn list<T>(
        &self,
        request: Request,
        path: &str,
        pick: impl Fn(Record) -> Result<Option<T>>,
    ) -> Result<Vec<T>, Failure> {
        let send = async |request| self.call(request).await;
        self.paging.read(request, send, |page| take_list(page, path), |entry| pick(self.record(entry)?)).await
    }

    fn record(&self, entry: Value) -> Result<Record> {
        let record = Record(entry);
        record.required(self.id)?;
        match self.required.iter().find(|path| field(&record.0, path).is_none_or(Value::is_null)) {
            Some(path) => Err(damaged(&format!("an entry has no `{path}`"))),
            None => Ok(record),
        }
    }
}
