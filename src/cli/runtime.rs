//! Starts and ends the threads that a command runs on.

use std::ffi::c_long;
use std::time::Duration;

use anyhow::Result;
use libmimalloc_sys as mi;

/// Planning a wide query recurses deeply.
const STACK_BYTES: usize = 16 << 20;
/// After a signal or a failure, work may still be under way that is not worth waiting for.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(1);
/// Without a memory limit, and with one.
const KEEP_FREED_MEMORY_MS: (c_long, c_long) = (10_000, 5);
/// Without a memory limit, only a larger block goes back to the system as soon as it is freed.
const LARGEST_KEPT_KIB: c_long = 256 << 10;

/// Each batch of months needs the memory that the last one freed, and the system zeroes what it has taken back.
pub fn keep_freed_memory(is_wanted: bool) {
    let options: &[_] = match is_wanted {
        true => &[
            (mi::mi_option_purge_delay, KEEP_FREED_MEMORY_MS.0),
            (mi::mi_option_arena_purge_immediate_size, LARGEST_KEPT_KIB),
            (mi::mi_option_remap_threshold, LARGEST_KEPT_KIB),
        ],
        false => &[(mi::mi_option_purge_delay, KEEP_FREED_MEMORY_MS.1)],
    };
    // SAFETY: no other thread exists yet.
    options.iter().for_each(|&(option, value)| unsafe { mi::mi_option_set(option, value) });
}

/// Only a command that `may_spill` has files that its threads must still delete after it has done its work.
pub fn block_on<T>(command: impl Future<Output = Result<T>>, may_spill: bool) -> Result<T> {
    // Encoding and parsing keep threads busy, and two spare ones keep requests and signals moving.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(crate::engine::cores() + 2)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(command);
    if outcome.is_ok() && !may_spill {
        // Each thread would sort through its memory, which the system takes back whole.
        std::mem::forget(runtime);
        return outcome;
    }
    // Not `shutdown_background`: it detaches the threads as they exit, which can crash in glibc's `pthread_detach`.
    runtime.shutdown_timeout(LONGEST_SHUTDOWN);
    outcome
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn threads_that_are_about_to_end_are_joined() {
        let held = Arc::new(());
        let (by_thread, (started, has_started)) = (held.clone(), tokio::sync::oneshot::channel());
        let command = async {
            tokio::task::spawn_blocking(move || {
                started.send(()).unwrap();
                std::thread::sleep(Duration::from_millis(20));
                drop(by_thread);
            });
            Ok(has_started.await?)
        };
        block_on(command, true).unwrap();
        assert_eq!(Arc::strong_count(&held), 1);
    }
}
