//! Generates the columns, and fingerprints the readers, so that a change to them makes lakes read their sources again.

mod fields;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// Everything that decides which rows a file gives. The lock file stands for the parsers of other crates.
const READERS: [&str; 15] = [
    "src/normalize",
    "src/evidence",
    "src/catalog",
    "src/schema",
    "src/lexicon.rs",
    "src/secrets.rs",
    "src/statistics",
    "src/text.rs",
    "data/catalog.toml",
    "data/fields.toml",
    "data/lexicon.toml",
    "data/shapes.toml",
    "data/vocabulary.toml",
    "sql/marts/requests.sql",
    "Cargo.lock",
];

fn main() -> std::io::Result<()> {
    // The SQL and the samples are built into the binary, and Cargo does not watch folders by itself.
    for path in ["sql", "data/samples"].iter().chain(&READERS) {
        println!("cargo::rerun-if-changed={path}");
    }
    let mut hasher = DefaultHasher::new();
    // As a member of a workspace, it has no lock file of its own.
    READERS
        .iter()
        .map(Path::new)
        .filter(|path| path.exists() || !path.ends_with("Cargo.lock"))
        .try_for_each(|path| add(path, &mut hasher))?;
    println!("cargo::rustc-env=INFERLAKE_READERS={:016x}", hasher.finish());
    fields::write()
}

fn add(path: &Path, hasher: &mut DefaultHasher) -> std::io::Result<()> {
    if path.is_file() {
        std::fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut inside = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    inside.sort();
    inside.iter().try_for_each(|path| add(path, hasher))
}
