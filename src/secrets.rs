//! Keeps credentials out of everything that inferlake stores or prints.

use std::sync::{LazyLock, Mutex, PoisonError};

use regex::Regex;

const MASK: &str = "***";

/// Values that were given as credentials, in case a server or a library echoes one.
static KNOWN: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Each pattern's first group stays, and the rest of its match is masked.
const SHAPES: [&str; 6] = [
    r"([A-Za-z][A-Za-z0-9+.-]*://)[^/\s]*@",
    r#"([A-Za-z][A-Za-z0-9+.-]*://[^\s?"']*\?)[^\s"')]+"#,
    r"((?i:(?-u:\b)(?:bearer|authorization:\s*(?:basic|token)))\s+)[A-Za-z0-9._~+/=-]{6,}",
    r#"((?i:(?:api[-_]?key|access[-_]?key|account[-_]?key|secret[-_[:word:]]*|passw(?:or)?d|(?:hf|hub|auth|api|access|session|(?-u:\b))[-_]?token)|(?-i:[A-Z]_(?:KEY|TOKEN)))["']?\s*[=:]\s*["']?)[^\s"',;]{4,}"#,
    r#"((?i:--(?:[[:word:]-]*(?:api[-_]key|secret|password)|(?:hf[-_]|auth[-_])?token))\s+["']?)[^\s"']+"#,
    r"(^|[^A-Za-z0-9])(?:sk-[[:word:]-]{8,}|hf_[A-Za-z0-9]{16,}|nvapi-[[:word:]-]{8,}|gh[pousr]_[[:word:]]{16,}|(?:gsk_|github_pat_|glpat-|xox[abp]-|xai-|pplx-)[[:word:]-]{16,}|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[[:word:]-]{30,}|eyJ[[:word:]-]{8,}\.[[:word:].-]{8,})",
];

static PATTERNS: LazyLock<[Regex; 6]> = LazyLock::new(|| SHAPES.map(crate::text::regex));

/// Remembers the value of an option or variable if its name says that it is a credential.
pub fn remember(name: &str, value: &str) {
    let name = name.to_lowercase();
    let is_secret = ["secret", "key", "token", "password", "sas"].iter().any(|word| name.contains(word));
    // A key's id is no secret, and on MinIO it is often a word that the bucket's name has too.
    if is_secret && !name.ends_with("key_id") && value.len() >= 6 {
        KNOWN.lock().unwrap_or_else(PoisonError::into_inner).push(value.to_owned());
    }
}

/// Masks whatever has the shape of a credential. The result depends on the text alone, so it may be stored.
pub fn scrub(text: &str) -> String {
    PATTERNS.iter().fold(text.to_owned(), |text, pattern| {
        let mask = |found: &regex::Captures| {
            let at = if found[0].ends_with('@') { "@" } else { "" };
            format!("{}{MASK}{at}", &found[1])
        };
        pattern.replace_all(&text, mask).into_owned()
    })
}

/// [`scrub`], and also masks the credentials that this process was given.
pub fn redact(text: &str) -> String {
    let known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.iter().fold(scrub(text), |text, secret| text.replace(secret, MASK))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked() {
        for (text, expected) in [
            ("postgres://me:p@ss@db/x", "postgres://***@db/x"),
            ("GET https://host/a.json?sig=abc&se=1 failed", "GET https://host/a.json?*** failed"),
            ("Authorization: Bearer abc.def-123", "Authorization: Bearer ***"),
            ("serve --api-key hunter22 --tp 8", "serve --api-key *** --tp 8"),
            ("HF_TOKEN=abcdef run", "HF_TOKEN=*** run"),
            ("TOGETHER_KEY=abcdef run", "TOGETHER_KEY=*** run"),
            ("key sk-abcdefgh1234", "key ***"),
        ] {
            assert_eq!(scrub(text), expected);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in ["https://host/runs/42", "first_token=1234", "task-scheduling-v2", "hf_dataset_name"] {
            assert_eq!(scrub(text), text);
        }
    }
}
