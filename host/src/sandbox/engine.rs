//! The engine that all plugins run on.
//!
//! Each memory reserves 4 GiB of address space, so that no access needs a check. Where that is scarce, as under
//! `ulimit -v`, a call maps only what it uses. Its code then takes about a quarter longer to compile and to run.

use std::sync::LazyLock;
use std::time::Duration;

use wasmtime::{Config, Engine, Memory, MemoryType, Store};

/// How often a running guest gives way to other work.
pub const TICK: Duration = Duration::from_millis(10);
/// Address space for four thousand memories, several times what can be in use at once.
const PLENTY: u64 = 16 << 40;
/// Scarce address space for one memory. Only a listing outgrows it, and is then moved.
const RESERVED: u64 = 8 << 20;
/// The room that a moved memory gets to grow in. Each move copies it, and for that moment doubles its size in RAM.
/// With this much, few listings move twice, and 8 GiB of address space still hold some fifty large ones.
const GROWTH: u64 = 128 << 20;
const GUARD: u64 = 64 << 10;

pub static ENGINE: LazyLock<wasmtime::Result<Engine>> = LazyLock::new(|| {
    let mut config = config();
    if reserve(PLENTY).is_err() {
        config.memory_reservation(RESERVED).memory_reservation_for_growth(GROWTH).memory_guard_size(GUARD);
    }
    let engine = Engine::new(&config)?;
    let clock = engine.clone();
    std::thread::Builder::new().spawn(move || {
        loop {
            clock.increment_epoch();
            std::thread::sleep(TICK);
        }
    })?;
    Ok(engine)
});

/// The settings that compiled code depends on.
pub fn config() -> Config {
    let mut config = Config::new();
    // No backtraces: they would slow each start, and name only stripped functions.
    config.epoch_interruption(true).wasm_backtrace_max_frames(None).generate_address_map(false);
    config.native_unwind_info(cfg!(windows));
    config
}

/// Takes this much address space, and gives it back.
fn reserve(bytes: u64) -> wasmtime::Result<()> {
    let engine = Engine::new(config().memory_reservation(bytes))?;
    Memory::new(Store::new(&engine, ()), MemoryType::new(0, None)).map(drop)
}
