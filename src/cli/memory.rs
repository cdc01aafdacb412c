//! How much freed memory the process keeps, and the last defence of `--memory-limit`.

use std::time::Duration;

use bytesize::ByteSize;
use libmimalloc_sys::{mi_collect, mi_option_arena_purge_immediate_size, mi_option_purge_delay, mi_option_set};

use crate::budget::SMALLEST_PROMISE;

const INTERVAL: Duration = Duration::from_millis(10);
/// Of the limit. Beyond it, freed memory goes back to the system.
const CROWDED_PCT: u64 = 60;

/// Each batch of months needs the memory that the last one freed, and the system zeroes what it has taken back.
pub fn keep_freed(is_wanted: bool) {
    let (milliseconds, largest_kib) = if is_wanted { (10_000, 64 << 10) } else { (5, 32 << 10) };
    // SAFETY: the options are atomic.
    unsafe {
        mi_option_set(mi_option_purge_delay, milliseconds);
        mi_option_set(mi_option_arena_purge_immediate_size, largest_kib);
    }
}

/// At its exit, the allocator would give back bit by bit what the system takes at once.
pub fn keep_all() {
    // SAFETY: the option is atomic.
    unsafe { mi_option_set(mi_option_purge_delay, -1) };
}

/// Completes, with the reason, if the process outgrows the limit. Only Linux says how large it is.
pub async fn outgrown(limit: Option<u64>) -> String {
    keep_freed(limit.is_none());
    let mut was_crowded = false;
    while let Some((limit, size)) = limit.and_then(|limit| Some((limit, resident()?))) {
        let is_too_large = |size: u64| limit >= SMALLEST_PROMISE && size > limit.saturating_add(limit / 12);
        let is_crowded = size > limit / 100 * CROWDED_PCT;
        keep_freed(!is_crowded);
        if is_crowded && !was_crowded || is_too_large(size) {
            // SAFETY: any thread may call it.
            unsafe { mi_collect(true) };
            if resident().is_some_and(is_too_large) {
                return format!("this input needs more memory than {}. Raise --memory-limit", ByteSize(limit));
            }
        }
        was_crowded = is_crowded;
        tokio::time::sleep(INTERVAL).await;
    }
    std::future::pending().await
}

fn resident() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmRSS:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}
