//! How a run divides `--memory-limit`. Without one, it works in the same pieces at their largest.

use anyhow::{Result, ensure};
use bytesize::ByteSize;

use crate::engine;
use crate::text::counted;

/// Below this limit, pieces keep shrinking but nothing is promised or refused.
pub const SMALLEST_PROMISE: u64 = 500_000_000;
/// The program, its plans and its open files.
const FIXED: u64 = 160 << 20;
/// A sort needs room for a few wide batches.
const LEAST_BUFFERS: u64 = 80 << 20;
const ARTIFACT_BYTES: u64 = 5 << 10;
/// What deriving one run takes.
const RUN_BYTES: u64 = 7 << 10;
/// Larger pieces are no quicker.
const MOST_RUNS: u64 = 100_000;
/// A file that is held whole takes so many times its size once it is parsed.
const PARSED: u64 = 4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    limit: Option<u64>,
    /// For the manifest, which is held whole.
    taken: u64,
}

impl Budget {
    pub fn new(limit: Option<u64>) -> Self {
        Self { limit, taken: 0 }
    }

    /// What is left beside a manifest of so many artifacts.
    pub fn beside(self, artifacts: usize) -> Result<Self> {
        let taken = artifacts as u64 * ARTIFACT_BYTES;
        ensure!(
            taken <= self.promised().room(),
            "keeping track of {} takes about {}. Raise --memory-limit",
            counted(artifacts as u64, "artifact"),
            ByteSize(taken + FIXED)
        );
        Ok(Self { taken, ..self })
    }

    pub fn is_limited(self) -> bool {
        self.limit.is_some()
    }

    /// Whether the limit makes the pieces smaller than they would be without one.
    pub fn is_tight(self) -> bool {
        self.rows() < MOST_RUNS
    }

    /// How many objects are read, or pieces derived, at once.
    pub fn threads(self) -> usize {
        engine::cores().min((self.room() / (MOST_RUNS / 2 * RUN_BYTES)) as usize).max(1)
    }

    /// The runs in one piece, or the rows of another wide table.
    pub fn rows(self) -> u64 {
        (self.room() / self.threads() as u64 / RUN_BYTES).clamp(1, MOST_RUNS)
    }

    pub fn batch_rows(self) -> usize {
        if self.is_tight() { engine::BATCH_ROWS } else { engine::LONG_BATCH_ROWS }
    }

    /// The runs that may be derived together because they cannot be parted.
    pub fn most_rows(self) -> u64 {
        self.promised().room() / (RUN_BYTES / 2)
    }

    /// The largest file that may be held whole.
    pub fn most_held(self) -> u64 {
        self.promised().room() / PARSED
    }

    /// A file up to this size is small enough to be read beside the largest.
    pub fn most_beside(self) -> u64 {
        self.most_held() / 16 / self.threads() as u64
    }

    /// Whether one more piece of so many runs fits than there are threads.
    pub fn has_room_for_spare(self, rows: u64) -> bool {
        self.room() / (self.threads() as u64 + 1) >= rows * RUN_BYTES
    }

    /// What sorts, aggregations and downloads may hold before they spill or wait.
    pub fn buffers(self) -> Option<u64> {
        self.limit.map(|_| (self.promised().room() / 3).max(LEAST_BUFFERS))
    }

    fn promised(self) -> Self {
        Self { limit: self.limit.map(|limit| limit.max(SMALLEST_PROMISE)), ..self }
    }

    fn room(self) -> u64 {
        let room = self.limit.map_or(u64::MAX, |limit| limit.saturating_sub(FIXED).max(limit / 2));
        room.saturating_sub(self.taken).max(room / 8)
    }
}
