//! What the modules of the interface's versions have in common.

/// Converts each element.
pub(super) fn all<A, B: From<A>>(list: impl IntoIterator<Item = A>) -> Vec<B> {
    list.into_iter().map(B::from).collect()
}

/// Calls one export of a version's teardown world on a fresh instance.
macro_rules! call {
    ($version:ident, $component:expr, $port:expr, $interface:ident.$function:ident($($argument:expr),*)) => {
        $component.call($port, move |component, store, instance| {
            async move {
                let super::Exports::$version(indices) = &component.exports else {
                    wasmtime::bail!("it was built against another version of the interface");
                };
                let exports = indices.load(&mut *store, &instance)?;
                exports.$interface().$function(store, $($argument),*).await
            }
            .boxed()
        })
    };
}

/// Conversions of the types that have one form in every version, but are generated for each.
macro_rules! convert_common_types {
    () => {
        type Sent = Result<cloud::Response, cloud::SendError>;

        fn sent(answer: Result<crate::gateway::Response, SendError>) -> Sent {
            match answer {
                Ok(it) => Ok(cloud::Response { status: it.status, headers: all(&it.headers), body: it.body.into() }),
                Err(SendError::Refused(reason)) => Err(cloud::SendError::Refused(reason)),
                Err(SendError::Unanswered(reason)) => Err(cloud::SendError::Unanswered(reason)),
            }
        }

        impl From<cloud::Request> for khost_guard::Request {
            fn from(cloud::Request { service, method, path, headers, body }: cloud::Request) -> Self {
                Self { service, method, path, headers: all(headers), body }
            }
        }

        impl From<types::Field> for Field {
            fn from(types::Field { name, value }: types::Field) -> Self {
                Self { name, value }
            }
        }

        impl From<&Field> for types::Field {
            fn from(field: &Field) -> Self {
                Self { name: field.name.clone(), value: field.value.clone() }
            }
        }

        impl From<types::Key> for Key {
            fn from(types::Key { kind, id }: types::Key) -> Self {
                Self { kind, id }
            }
        }

        impl From<&Key> for types::Key {
            fn from(key: &Key) -> Self {
                Self { kind: key.kind.clone(), id: key.id.clone() }
            }
        }

        impl From<Scope> for types::Scope {
            fn from(Scope { cluster, settings }: Scope) -> Self {
                Self {
                    cluster,
                    settings: settings.into_iter().map(|(name, value)| types::Field { name, value }).collect(),
                }
            }
        }

        impl From<types::Error> for Fault {
            fn from(error: types::Error) -> Self {
                match error {
                    types::Error::Transient(message) => Self::Transient(clean(&message)),
                    types::Error::Denied(message) => Self::Denied(clean(&message)),
                    types::Error::Protected(message) => Self::Protected(clean(&message)),
                    types::Error::Invalid(message) => Self::Invalid(clean(&message)),
                    types::Error::Other(message) => Self::Other(clean(&message)),
                }
            }
        }

        impl From<Watch> for deleter::Watch {
            fn from(watch: Watch) -> Self {
                Self { item: watch.item.as_ref().into(), ticket: watch.ticket }
            }
        }
    };
}

pub(super) use {call, convert_common_types};
