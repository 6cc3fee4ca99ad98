//! Runs components: a fresh, limited instance for each call, with nothing but `cloud` to reach out by.

mod budget;
mod cache;
mod calls;
mod common;
mod converger;
mod engine;
mod requests;
mod v0_1;
mod v0_2;

use std::sync::Arc;

use anyhow::{Context, Result};
pub use cache::{Code, precompile, store};
pub use engine::limit_arenas;
use futures::future::BoxFuture;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use wasmtime::component::{Instance, InstancePre, Linker, ResourceTable};
use wasmtime::{Store, Trap};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use self::budget::{Memory, Overrun, OwnTime};
use self::requests::Requests;
use crate::config::Limits;
use crate::exit::bad_input;
use crate::gateway::Port;
use crate::item::Fault;
use crate::text::clean;

/// Kept of a guest's standard error, to explain a crash.
const STDERR_BYTES: usize = 64 << 10;

/// A component that is ready to be called.
pub struct Component {
    pre: InstancePre<State>,
    exports: Exports,
    limits: Limits,
    instances: Semaphore,
}

/// Where its functions are, in the version of the interface that it was built against.
enum Exports {
    V0_1(v0_1::Exports),
    V0_2(v0_2::Exports),
}

/// What one instance has.
struct State {
    wasi: WasiCtx,
    table: ResourceTable,
    memory: Memory,
    requests: Requests,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl Component {
    /// Compiles a component, or takes it from the cache. Blocks.
    pub fn load(code: &Code, limits: Limits) -> Result<Arc<Self>> {
        let engine = engine::start().map_err(anyhow::Error::from);
        let engine = engine.context("cannot start a sandbox for a plugin. Allow at least 8 GiB in `ulimit -v`")?;
        let mut linker = Linker::new(&engine);
        // Language runtimes import all of WASI. The context of each call grants none of it.
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        v0_1::link(&mut linker)?;
        v0_2::link(&mut linker)?;
        let unfit = |error: wasmtime::Error| {
            bad_input!(
                "{} is not a khost plugin: {}. Build it for wasm32-wasip2 against khost:plugin@0.2.0; \
                 `khost plugin new` shows how",
                code.label,
                clean(&format!("{error:#}"))
            )
        };
        let component = cache::load(&engine, code).map_err(unfit)?;
        let pre = linker.instantiate_pre(&component).map_err(unfit)?;
        let exports = if component.get_export_index(None, "khost:plugin/manifest@0.1.0").is_some() {
            Exports::V0_1(v0_1::Exports::new(&pre).map_err(unfit)?)
        } else {
            Exports::V0_2(v0_2::Exports::new(&pre).map_err(unfit)?)
        };
        Ok(Arc::new(Self { pre, exports, limits, instances: Semaphore::new(engine::capacity(&component)) }))
    }

    /// The names of what it imports, and of what it exports.
    pub fn interfaces(&self) -> (Vec<String>, Vec<String>) {
        let (engine, shape) = (self.pre.engine(), self.pre.component().component_type());
        let imports = shape.imports(engine).map(|(name, _)| name.to_owned()).collect();
        (imports, shape.exports(engine).map(|(name, _)| name.to_owned()).collect())
    }

    /// Runs `work` on a fresh instance, in a task of its own. With no `port`, `cloud` is closed.
    async fn call<T, F>(self: &Arc<Self>, port: Option<Port>, work: F) -> Result<T, Fault>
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
            result.map_err(|error| this.explain(&error, &String::from_utf8_lossy(&stderr.contents())))
        });
        task.join_next()
            .await
            .and_then(Result::ok)
            .unwrap_or_else(|| Err(Fault::Other("the call was cut short".into())))
    }

    fn store(&self, port: Option<Port>, stderr: MemoryOutputPipe, time: Arc<OwnTime>) -> Store<State> {
        let mut wasi = WasiCtx::builder();
        wasi.stderr(stderr).allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let (limits, table) = (self.limits, ResourceTable::new());
        let requests = Requests::new(port, limits, time);
        let state = State { wasi: wasi.build(), table, memory: Memory::new(&limits), requests };
        let mut store = Store::new(self.pre.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(limits.result());
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        store
    }

    fn explain(&self, error: &wasmtime::Error, stderr: &str) -> Fault {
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
