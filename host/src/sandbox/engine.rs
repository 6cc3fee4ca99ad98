//! The engine that all plugins run on. It checks each memory access, so a call maps only what it uses, and khost runs
//! under a limit on address space.

use std::sync::LazyLock;
use std::time::Duration;

use wasmtime::{Config, Engine};

/// How often a running guest gives way to other work.
pub const TICK: Duration = Duration::from_millis(10);
/// Address space for one memory. Only a listing outgrows it, and is then moved.
const RESERVED: u64 = 8 << 20;
/// The room that a moved memory gets to grow in. Each move copies it, and for that moment doubles its size in RAM.
/// With this much, few listings move twice, and 8 GiB of address space still hold some fifty large ones.
const GROWTH: u64 = 128 << 20;
const GUARD: u64 = 64 << 10;

pub static ENGINE: LazyLock<wasmtime::Result<Engine>> = LazyLock::new(|| {
    let engine = Engine::new(&config())?;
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
    config.memory_reservation(RESERVED).memory_reservation_for_growth(GROWTH).memory_guard_size(GUARD);
    config.native_unwind_info(cfg!(windows));
    config
}
