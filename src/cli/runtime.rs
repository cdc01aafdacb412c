//! Starts and ends the threads that a command runs on.

use std::time::Duration;

use anyhow::Result;

/// Planning a wide query recurses deeply.
const STACK_BYTES: usize = 16 << 20;
/// A busy thread looks for signals after so many tasks, each of which may compute for long.
const TASKS_BETWEEN_SIGNALS: u32 = 8;
/// After a signal or a failure, work may still be under way that is not worth waiting for.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(1);

/// What a command asks of its threads.
#[derive(Clone, Copy)]
pub struct Needs {
    /// It may have files that its threads must still delete after it has done its work.
    pub may_spill: bool,
    /// It has requests or a watch to keep moving while queries and encoding take every core.
    pub spare_threads: bool,
}

impl Needs {
    pub const ALL: Self = Self { may_spill: true, spare_threads: true };
}

pub fn block_on<T>(command: impl Future<Output = Result<T>>, needs: Needs) -> Result<T> {
    // Each busy thread gathers memory of its own, so spare ones slow a run that has no use for them.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(crate::engine::cores() + if needs.spare_threads { 2 } else { 0 })
        .event_interval(TASKS_BETWEEN_SIGNALS)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(command);
    if outcome.is_ok() && !needs.may_spill {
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
        block_on(command, Needs::ALL).unwrap();
        assert_eq!(Arc::strong_count(&held), 1);
    }
}
