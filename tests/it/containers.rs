//! gzip, zstd, zip and tar, and the limits on what they may hold.

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::support::{Scratch, files, vllm};

pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd_packed(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

pub fn zipped(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive
            .start_file(*name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated))
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn tarred(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn result(model: &str) -> Vec<u8> {
    vllm(json!({ "model_id": model })).into_bytes()
}

fn nested(model: &str, archives: usize) -> Vec<u8> {
    (1..archives).fold(zipped(&[("a.json", result(model))]), |inner, _| zipped(&[("in.zip", inner)]))
}

static LAKE: LazyLock<Scratch> = LazyLock::new(|| {
    let (spaces, half) = (vec![b' '; 600_000], |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec());
    let members = [
        ("h200/a.json", result("zip")),
        ("cut.json", b"{\"cut".to_vec()),
        ("../up.json", result("up")),
        ("__MACOSX/h200/._a.json", b"\0\x05\x16\x07".to_vec()),
    ];
    let scratch = Scratch::new();
    for (name, bytes) in [
        ("a.json.gz", gzipped(&result("gzip"))),
        ("a.json.zst", zstd_packed(&result("zstd"))),
        ("unnamed.json", gzipped(&result("unnamed"))),
        ("appended.jsonl.gz", [gzipped(&result("first")), gzipped(b"\n"), gzipped(&result("second"))].concat()),
        ("ci.zip", zipped(&members)),
        ("night.tgz", gzipped(&tarred(&[("a.json.zst", zstd_packed(&result("tar")))]))),
        ("same.zip", zipped(&[("in.zip", nested("packed", 1)), ("in.zip/a.json", result("loose"))])),
        ("twice.zip", nested("twice", 3)),
        ("thrice.zip", nested("thrice", 4)),
        ("cut.json.gz", half(gzipped(&result("cut")))),
        ("cut.zip", half(nested("cut", 1))),
        ("a.json.xz", b"\xfd7zXZ\0".to_vec()),
        ("old.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".to_vec()),
        ("bomb.json", spaces.repeat(2)),
        ("bomb.json.gz", gzipped(&spaces).repeat(2)),
        ("bomb.json.zst", zstd_packed(&spaces).repeat(2)),
        ("bomb.zip", zipped(&[("a.json", spaces.clone()), ("b.json", spaces.clone())])),
        ("bomb.tar", tarred(&[("a.gz", gzipped(&spaces)), ("b.gz", gzipped(&spaces))])),
    ] {
        scratch.write(&format!("in/{name}"), bytes);
    }
    scratch.write("inferlake.toml", "max_artifact_size = '1MB'\n[[source]]\nurl = 'in'\n");
    scratch.run(&["run"]).success();
    scratch
});

/// The values of `columns` in each row, joined by spaces and sorted.
fn lines(columns: &str, from: &str) -> Vec<Value> {
    let rows = LAKE.sql(&format!("select concat_ws(' ', {columns}) as line from {from} order by 1"));
    rows.iter().map(|row| row["line"].clone()).collect()
}

#[test]
fn a_packed_result_is_read_under_its_path_in_the_archive() {
    let expected = [
        "a.json.gz gzip",
        "a.json.zst zstd",
        "appended.jsonl.gz first",
        "appended.jsonl.gz second",
        "ci.zip/h200/a.json zip h200",
        "ci.zip/up.json up",
        "night.tgz/a.json.zst tar",
        "same.zip/in.zip/a.json packed",
        "same.zip/in.zip/~a.json loose",
        "twice.zip/in.zip/in.zip/a.json twice",
        "unnamed.json unnamed",
    ];
    assert_eq!(lines("artifact, model, hardware", "runs where output_tps = 1000"), expected);
}

#[test]
fn what_is_broken_or_over_a_limit_is_refused_by_name() {
    let expected = [
        "a.json.xz unsupported",
        "bomb.json too_large",
        "bomb.json.gz too_large",
        "bomb.json.zst too_large",
        "bomb.tar too_large",
        "bomb.zip too_large",
        "ci.zip/cut.json truncated",
        "cut.json.gz truncated",
        "cut.zip unparsable",
        "old.xls unsupported",
        "thrice.zip/in.zip/in.zip/in.zip nested_archive",
    ];
    assert_eq!(lines("artifact, code", "findings where severity = 'error'"), expected);
    assert_eq!(LAKE.value("select count(*) from artifacts where status = 'rejected'"), expected.len());
}

#[test]
fn an_archive_and_its_files_each_have_a_status() {
    let expected = ["ci.zip loaded", "ci.zip/cut.json rejected", "ci.zip/h200/a.json loaded", "ci.zip/up.json loaded"];
    assert_eq!(lines("artifact, status", "artifacts where artifact like 'ci.zip%'"), expected);
}

#[test]
fn nothing_is_unpacked_to_disk() {
    let is_member = |path: &String| path.ends_with("/a.json") || path.ends_with("up.json");
    assert_eq!(files(&LAKE.path("")).into_iter().find(is_member), None);
}
