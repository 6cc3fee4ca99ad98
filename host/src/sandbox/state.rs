//! What one instance has, and what it may import.

use wasmtime::Engine;
use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::bindings::{Everything, cloud, types};
use super::budget::Memory;
use super::convert::all;
use super::requests::Requests;
use crate::gateway::{Answer, SendError};

pub struct State {
    wasi: WasiCtx,
    table: ResourceTable,
    pub memory: Memory,
    pub requests: Requests,
}

impl State {
    pub fn new(memory: Memory, requests: Requests, stderr: MemoryOutputPipe) -> Self {
        let mut wasi = WasiCtx::builder();
        wasi.stderr(stderr).allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        Self { wasi: wasi.build(), table: ResourceTable::new(), memory, requests }
    }

    pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<Self>> {
        let mut linker = Linker::new(engine);
        // Language runtimes import all of WASI. The context of each call grants none of it.
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        Everything::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
        Ok(linker)
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl types::Host for State {}

impl cloud::Host for State {
    async fn send(&mut self, request: cloud::Request) -> wasmtime::Result<Outcome> {
        Ok(outcome(self.requests.send(request.into()).await?))
    }

    async fn exchange(&mut self, requests: Vec<cloud::Request>) -> wasmtime::Result<Vec<cloud::Answer>> {
        let answers = self.requests.exchange(all(requests)).await?;
        Ok(answers.into_iter().map(|(number, answer)| cloud::Answer { number, outcome: outcome(answer) }).collect())
    }
}

type Outcome = Result<cloud::Response, cloud::SendError>;

fn outcome(answer: Answer) -> Outcome {
    match answer {
        Ok(it) => Ok(cloud::Response { status: it.status, headers: all(&it.headers), body: it.body.into() }),
        Err(SendError::Refused(reason)) => Err(cloud::SendError::Refused(reason)),
        Err(SendError::Unanswered(reason)) => Err(cloud::SendError::Unanswered(reason)),
    }
}
