//! One plugin's engine. Instances come from a pool, since mapping memory afresh is a third of a call's cost.
//!
//! No plugin shares its pool, so none can use up another's slots or run in memory that another has had.
//!
//! A pool reserves 520 GiB of address space, so that no memory access needs a check. Where a process may not have that
//! much, as under `ulimit -v`, the engine is a compact one: each access is checked, and a call maps only what it uses.

use std::time::Duration;

use wasmtime::component::Component;
use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

use crate::text::MIB;

/// How often a running guest gives way to other work.
pub const TICK: Duration = Duration::from_millis(10);
/// Calls at a time. Most of them are waiting for the cloud. Each memory of a pool reserves 4 GiB.
const SLOTS: u32 = 128;
const TABLES: u32 = 4 * SLOTS;
pub const MOST_MEMORIES: u32 = 4;
pub const MOST_TABLES: u32 = 64;
/// Many times what a language runtime's function table holds.
const LONGEST_TABLE: usize = 200_000;
/// Language runtimes link a few dozen core modules into one component.
pub const MOST_CORE_INSTANCES: u32 = 256;
/// wasmtime's own records of an instance, which grow with its functions.
const MOST_RECORD_BYTES: usize = 16 * MIB;
/// Bytes that an idle slot keeps in RAM: about what one call of the AWS SDK writes.
const KEPT_MEMORY: usize = 256 << 10;
const KEPT_TABLE: usize = 64 << 10;
/// Address space for one memory of a compact engine. Only a listing outgrows it, and is then moved.
const COMPACT_MEMORY: u64 = 8 << 20;
/// The room that a moved memory gets to grow in.
const COMPACT_GROWTH: u64 = 32 << 20;
const COMPACT_GUARD: u64 = 64 << 10;

/// The settings that compiled code depends on.
pub fn config() -> Config {
    let mut config = Config::new();
    // No backtraces: they would slow each start, and name only stripped functions.
    config.epoch_interruption(true).wasm_backtrace_max_frames(None).generate_address_map(false);
    config.native_unwind_info(cfg!(windows));
    config
}

/// Makes an engine whose clock runs for as long as it lives.
pub fn start() -> wasmtime::Result<Engine> {
    let engine = pooled().or_else(|error| {
        tracing::debug!("no room for a pool of instances, so each is mapped afresh: {error:#}");
        compact()
    })?;
    let clock = engine.weak();
    std::thread::Builder::new().spawn(move || {
        while let Some(engine) = clock.upgrade() {
            engine.increment_epoch();
            std::thread::sleep(TICK);
        }
    })?;
    Ok(engine)
}

fn compact() -> wasmtime::Result<Engine> {
    let mut config = config();
    config.memory_reservation(COMPACT_MEMORY).memory_reservation_for_growth(COMPACT_GROWTH);
    Engine::new(config.memory_guard_size(COMPACT_GUARD))
}

fn pooled() -> wasmtime::Result<Engine> {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(SLOTS).total_stacks(SLOTS).total_memories(SLOTS).total_tables(TABLES);
    pool.total_core_instances(SLOTS * MOST_CORE_INSTANCES).max_core_instances_per_component(MOST_CORE_INSTANCES);
    pool.max_memories_per_component(MOST_MEMORIES).max_memories_per_module(MOST_MEMORIES);
    pool.max_tables_per_component(MOST_TABLES).max_tables_per_module(MOST_TABLES).table_elements(LONGEST_TABLE);
    pool.max_component_instance_size(MOST_RECORD_BYTES).max_core_instance_size(MOST_RECORD_BYTES);
    // Where Linux tells which pages a call wrote, they are put back as they were, which spares the next their faults.
    pool.pagemap_scan(Enabled::Auto).linear_memory_keep_resident(KEPT_MEMORY).table_keep_resident(KEPT_TABLE);
    Engine::new(config().allocation_strategy(InstanceAllocationStrategy::Pooling(pool)))
}

/// How many instances of `component` may run at once.
pub fn capacity(component: &Component) -> usize {
    let needs = component.resources_required().map(|needs| (needs.num_memories, needs.num_tables));
    let (memories, tables) = needs.unwrap_or((MOST_MEMORIES, MOST_TABLES));
    (SLOTS / memories.max(1)).min(TABLES / tables.max(1)).max(1) as usize
}

/// glibc reserves 64 MiB for each thread that allocates, which on a large machine would use up a limited address space.
/// Call this before any thread starts.
pub fn limit_arenas() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets a number, and no other thread is allocating.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 16);
    }
}
