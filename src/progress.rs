//! What a run says on stderr while it works: a bar on a terminal, plain lines elsewhere.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// How much a run says while it works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    /// Nothing.
    #[default]
    Quiet,
    /// Each stage.
    Normal,
    /// Each object and query too.
    Verbose,
}

#[derive(Clone)]
pub struct Progress {
    verbosity: Verbosity,
    bar: Option<ProgressBar>,
    started: Instant,
}

impl Progress {
    pub fn new(verbosity: Verbosity) -> Self {
        let bar = (verbosity == Verbosity::Normal && std::io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{spinner} {msg:34} {wide_bar} {human_pos}/{human_len} {elapsed}");
            let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        Self { verbosity, bar, started: Instant::now() }
    }

    pub fn stage(&self, name: impl Display, steps: usize) {
        match &self.bar {
            Some(bar) => {
                bar.set_message(name.to_string());
                bar.set_position(0);
                bar.set_length(steps as u64);
            }
            None if self.verbosity == Verbosity::Normal => say(name),
            None => self.detail(name),
        }
    }

    pub fn step(&self) {
        self.bar.iter().for_each(|bar| bar.inc(1));
    }

    pub fn detail(&self, line: impl Display) {
        if self.verbosity == Verbosity::Verbose {
            say(format_args!("{:7.3}s {line}", self.started.elapsed().as_secs_f64()));
        }
    }

    pub fn finish(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// Writes a line to stderr. Nobody is left to tell if that fails.
pub fn say(line: impl Display) {
    writeln!(std::io::stderr().lock(), "{line}").ok();
}
