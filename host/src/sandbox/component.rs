//! One loaded component, and a call into it.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use futures::future::BoxFuture;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use wasmtime::component::{Instance, InstancePre};
use wasmtime::{Store, Trap};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;

use super::bindings::{deleter, lister, manifest};
use super::budget::{Memory, Overrun, OwnTime};
use super::cache::{self, Code};
use super::engine::ENGINE;
use super::requests::Requests;
use super::state::State;
use crate::config::Limits;
use crate::exit::bad_input;
use crate::gateway::Port;
use crate::item::Fault;
use crate::text::clean;

/// Calls into one plugin at a time. Most of them are waiting for the cloud.
const MOST_CALLS: usize = 128;
/// Kept of a guest's standard error, to explain a crash.
const STDERR_BYTES: usize = 64 << 10;

/// A component that is ready to be called.
pub struct Component {
    pub(super) pre: InstancePre<State>,
    limits: Limits,
    instances: Semaphore,
}

/// Calls one function of an exported interface on a fresh instance.
macro_rules! call {
    ($component:expr, $port:expr, $interface:ident.$function:ident($($argument:expr),*)) => {
        $component.call($port, move |component, store, instance| {
            Box::pin(async move {
                let exports = $interface::GuestIndices::new(&component.pre)?.load(&mut *store, &instance)?;
                exports.$function(store, $($argument),*).await
            })
        })
    };
}
pub(super) use call;

impl Component {
    /// Compiles a component, or takes it from the cache. Blocks.
    pub fn load(code: &Code, limits: Limits) -> Result<Arc<Self>> {
        let engine = ENGINE.as_ref().map_err(|error| anyhow!("cannot start a sandbox for plugins: {error:#}"))?;
        let label = &code.label;
        let unfit = |error: wasmtime::Error| {
            bad_input!(
                "{label} is not a khost plugin: {}. Build it for wasm32-wasip2 against khost:plugin@0.2.0; \
                 `khost plugin new` shows how",
                clean(&format!("{error:#}"))
            )
        };
        let component = cache::load(engine, code).map_err(unfit)?;
        if component.get_export_index(None, "khost:plugin/manifest@0.1.0").is_some() {
            return Err(bad_input!(
                "{label} was built for the plugin interface 0.1.0, which khost no longer runs. Rebuild it for 0.2.0, \
                 with the SDK that `khost plugin new` writes, and grant it again. CHANGELOG.md lists what to change"
            ));
        }
        let pre = State::linker(engine)?.instantiate_pre(&component).map_err(unfit)?;
        manifest::GuestIndices::new(&pre).map_err(unfit)?;
        lister::GuestIndices::new(&pre).map_err(unfit)?;
        deleter::GuestIndices::new(&pre).map_err(unfit)?;
        Ok(Arc::new(Self { pre, limits, instances: Semaphore::new(MOST_CALLS) }))
    }

    /// The names of what it imports, and of what it exports.
    pub fn interfaces(&self) -> (Vec<String>, Vec<String>) {
        let (engine, shape) = (self.pre.engine(), self.pre.component().component_type());
        let imports = shape.imports(engine).map(|(name, _)| name.to_owned()).collect();
        (imports, shape.exports(engine).map(|(name, _)| name.to_owned()).collect())
    }

    /// Runs `work` on a fresh instance, in a task of its own. With no `port`, `cloud` is closed.
    pub(super) async fn call<T, F>(self: &Arc<Self>, port: Option<Port>, work: F) -> Result<T, Fault>
    where
        T: Send + 'static,
        F: for<'a> FnOnce(&'a Self, &'a mut Store<State>, Instance) -> BoxFuture<'a, wasmtime::Result<T>>,
        F: Send + 'static,
    {
        let this = self.clone();
        // Dropping the set ends the call.
        let mut task = JoinSet::new();
        task.spawn(async move {
            let _turn = this.instances.acquire().await;
            let (stderr, time) = (MemoryOutputPipe::new(STDERR_BYTES), Arc::new(OwnTime::start()));
            let mut store = this.store(port, stderr.clone(), time.clone());
            let run = async {
                let instance = this.pre.instantiate_async(&mut store).await?;
                work(&this, &mut store, instance).await
            };
            let result = tokio::select! {
                biased;
                result = run => result,
                () = time.reaches(this.limits.time()) => Err(Overrun::Time(this.limits.seconds.get()).into()),
            };
            store.data_mut().requests.finish().await;
            result.map_err(|error| this.fault(&error, &String::from_utf8_lossy(&stderr.contents())))
        });
        task.join_next()
            .await
            .and_then(Result::ok)
            .unwrap_or_else(|| Err(Fault::Other("the call was cut short".into())))
    }

    fn store(&self, port: Option<Port>, stderr: MemoryOutputPipe, time: Arc<OwnTime>) -> Store<State> {
        let limits = self.limits;
        let state = State::new(Memory::new(&limits), Requests::new(port, limits, time), stderr);
        let mut store = Store::new(self.pre.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(limits.result());
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        store
    }

    fn fault(&self, error: &wasmtime::Error, stderr: &str) -> Fault {
        let cause = format!("{error:#}");
        let message = if let Some(overrun) = error.downcast_ref::<Overrun>() {
            overrun.to_string()
        } else if cause.contains("fuel allocated for hostcalls") {
            // wasmtime keeps this error's type to itself.
            Overrun::Result(self.limits.result_mib.get()).to_string()
        } else {
            let cause = error.downcast_ref::<Trap>().map_or(cause, Trap::to_string);
            let said = Some(stderr.trim()).filter(|said| !said.is_empty()).map(|said| format!(". It said: {said}"));
            format!("the plugin crashed ({cause}){}", said.unwrap_or_default())
        };
        Fault::Other(clean(&message))
    }
}
