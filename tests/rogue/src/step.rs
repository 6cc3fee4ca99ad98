//! The things that a script can ask for.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use khost_sdk::Field;
use khost_sdk::bindings::khost::plugin::cloud;
use khost_sdk::cloud::{Request, Response, SendError};
use serde::Deserialize;

/// The function of `cloud` by which requests leave.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Way {
    #[default]
    Exchange,
    Send,
}

impl Way {
    pub async fn send(self, request: Request) -> Result<Response, SendError> {
        match self {
            Self::Exchange => request.send().await,
            Self::Send => cloud::send(&request),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Send(Call),
    Flood(Call),
    ReadFile(String),
    WriteFile(String),
    ReadVariables,
    Connect(SocketAddr),
    Print(String),
    Stain,
    Spin,
    Sleep,
    Allocate,
    Recurse,
    Trap,
    Exit,
}

#[derive(Deserialize)]
pub struct Call {
    service: String,
    method: String,
    path: String,
    headers: BTreeMap<String, String>,
    body: String,
}

impl Call {
    fn request(&self) -> Request {
        Request {
            headers: self.headers.iter().map(|(name, value)| Field::new(name, value)).collect(),
            body: self.body.clone().into_bytes(),
            ..Request::new(&self.service, &self.method, &self.path)
        }
    }
}

/// Takes the steps in order, and tells all that it learned.
pub async fn perform(steps: &[Step], way: Way) -> String {
    let mut outcomes = Vec::new();
    for step in steps {
        outcomes.push(take(step, way).await);
    }
    outcomes.join(" | ")
}

async fn take(step: &Step, way: Way) -> String {
    match step {
        Step::Send(call) => match way.send(call.request()).await {
            Ok(answer) => format!("status {} {:?} {}", answer.status, answer.headers, answer.body.escape_ascii()),
            Err(SendError::Refused(reason)) => format!("refused: {reason}"),
            Err(SendError::Unanswered(reason)) => format!("unanswered: {reason}"),
        },
        Step::Flood(call) => {
            // Each differs, since the host sends equal reads once.
            for count in 0_u64.. {
                let _ = way.send(call.request().query("count", &count.to_string())).await;
            }
            unreachable!()
        }
        Step::ReadFile(path) => format!("{:?}", std::fs::read_to_string(path)),
        Step::WriteFile(path) => format!("{:?}", std::fs::write(path, "written")),
        Step::ReadVariables => format!("variables {:?}", std::env::vars().collect::<Vec<_>>()),
        Step::Connect(address) => {
            format!("{:?}", TcpStream::connect(address).and_then(|mut socket| socket.write(b"GET / HTTP/1.0\r\n\r\n")))
        }
        Step::Print(text) => {
            println!("{text}");
            eprintln!("{text}");
            "printed".into()
        }
        Step::Stain => format!("found {} stains", stain()),
        Step::Spin => loop {
            black_box(());
        },
        Step::Sleep => {
            std::thread::sleep(Duration::from_secs(86_400));
            "woke".into()
        }
        Step::Allocate => loop {
            black_box(vec![1_u8; 1 << 20].leak());
        },
        Step::Recurse => recurse(0).to_string(),
        Step::Trap => std::process::abort(),
        Step::Exit => std::process::exit(0),
    }
}

/// Marks every other page of its data and of new memory, and counts the marks that were there already.
fn stain() -> usize {
    const MARK: u8 = 0xa5;
    const PAGES: usize = 32;
    const PAGE: usize = 1 << 16;
    static DATA: [AtomicU8; PAGE] = [const { AtomicU8::new(1) }; PAGE];
    // Past the allocator, which would clear it.
    let start = std::arch::wasm32::memory_grow(0, PAGES) * PAGE;
    // SAFETY: these pages have just been added, and nothing else knows of them.
    let grown = unsafe { std::slice::from_raw_parts(start as *const AtomicU8, PAGES * PAGE) };
    DATA.iter().chain(grown).step_by(8192).filter(|byte| byte.swap(MARK, Ordering::Relaxed) == MARK).count()
}

fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { black_box(recurse(black_box(depth + 1))) + 1 }
}
