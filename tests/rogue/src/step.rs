//! The things that a script can ask for.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use khost_sdk::Field;
use khost_sdk::cloud::{Request, SendError};
use serde::Deserialize;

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
pub async fn perform(steps: &[Step]) -> String {
    let mut outcomes = Vec::new();
    for step in steps {
        outcomes.push(take(step).await);
    }
    outcomes.join(" | ")
}

async fn take(step: &Step) -> String {
    match step {
        Step::Send(call) => match call.request().send().await {
            Ok(answer) => format!("status {} {:?} {}", answer.status, answer.headers, answer.body.escape_ascii()),
            Err(SendError::Refused(reason)) => format!("refused: {reason}"),
            Err(SendError::Unanswered(reason)) => format!("unanswered: {reason}"),
        },
        Step::Flood(call) => {
            // Each differs, since the host sends equal reads once.
            for count in 0_u64.. {
                let _ = call.request().query("count", &count.to_string()).send().await;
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

fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { black_box(recurse(black_box(depth + 1))) + 1 }
}
