//! Path templates such as `{hardware}/tp{tp}/*`.

use std::sync::LazyLock;

use regex::Regex;

use super::rules::Dimension;
use crate::schema::Type;

pub struct Template {
    pub text: String,
    pattern: Regex,
    captures: Vec<Dimension>,
}

pub struct Captured<'a> {
    pub values: Vec<(&'a Dimension, &'a str)>,
    /// The path without them.
    pub rest: String,
}

impl Template {
    pub fn new(text: &str) -> Result<Self, String> {
        let (mut pattern, mut captures, mut rest) =
            ("^".to_owned(), Vec::new(), text.trim_start_matches("./").trim_matches('/'));
        while let Some(next) = rest.chars().next() {
            let (piece, taken) = match next {
                '{' => {
                    let end = rest.find('}').ok_or("a `{` is never closed. Write {hardware}, for instance.")?;
                    let dimension = Dimension::named(rest[1..end].trim())?;
                    let piece = if is_number(&dimension) { r"([0-9]+(?:\.[0-9]+)?[kK]?|inf)" } else { "([^/]+?)" };
                    captures.push(dimension);
                    (piece.to_owned(), end + 1)
                }
                '*' if rest.starts_with("**/") => ("(?:.*?/)??".to_owned(), 3),
                '*' if rest.starts_with("**") => (".*?".to_owned(), 2),
                '*' => ("[^/]*?".to_owned(), 1),
                literal => (regex::escape(&literal.to_string()), literal.len_utf8()),
            };
            pattern.push_str(&piece);
            rest = &rest[taken..];
        }
        // What lies deeper matches too, as does an extension that the template leaves out.
        pattern.push_str(r"(?:/.*|(?:\.[A-Za-z]+)*)$");
        let pattern = Regex::new(&pattern).map_err(|_| "the template is too long.")?;
        Ok(Self { text: text.to_owned(), pattern, captures })
    }

    pub fn apply<'a>(&'a self, path: &'a str) -> Option<Captured<'a>> {
        let found = self.pattern.captures(path)?;
        let (mut captured, mut done) = (Captured { values: Vec::new(), rest: String::new() }, 0);
        for (dimension, value) in self.captures.iter().zip(found.iter().skip(1).flatten()) {
            captured.values.push((dimension, value.as_str()));
            // The `tp` of `tp8` goes with its number.
            let before = &path[done..value.start()];
            captured.rest.push_str(
                before.trim_end_matches(|c: char| is_number(dimension) && (c.is_ascii_alphabetic() || c == '=')),
            );
            captured.rest.push('-');
            done = value.end();
        }
        captured.rest.push_str(&path[done..]);
        Some(captured)
    }
}

fn is_number(dimension: &Dimension) -> bool {
    matches!(dimension, Dimension::Column(col) if matches!(col.kind(), Type::Integer | Type::Float))
}

/// A template that would take the GPU count from `path`, if the path seems to hold one.
pub fn suggest(path: &str) -> Option<String> {
    static COUNTS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        [
            (r"(?:^|[^a-z])(gpus?[-_]?)[1-9][0-9]{0,2}()(?:[^0-9a-z]|$)", "{num_gpus}"),
            (r"(?:^|[^a-z0-9.])()[1-9][0-9]{0,2}([-_]?gpus?)", "{num_gpus}"),
            (r"(?:^|[^a-z0-9.])()[1-9][0-9]{0,2}(x)[-_]?[a-z]{1,3}[0-9]", "{num_gpus}"),
            (r"(?:^|[^a-z])(tp[-_]?)[1-9][0-9]{0,2}()(?:[^0-9]|$)", "{tp}"),
        ]
        .map(|(pattern, capture)| (crate::text::regex(&format!("(?i){pattern}")), capture))
    });
    let segments: Vec<&str> = path.split('/').collect();
    COUNTS.iter().find_map(|(pattern, capture)| {
        let (depth, found) =
            segments.iter().enumerate().find_map(|(depth, segment)| Some((depth, pattern.captures(segment)?)))?;
        let (before, after) = (found.get(1)?, found.get(2)?);
        let star = |needed: bool| if needed { "*" } else { "" };
        let (head, tail) = (star(before.start() > 0), star(after.end() < segments[depth].len()));
        let below = if depth + 1 < segments.len() { "/*" } else { "" };
        let text = format!("{}{head}{}{capture}{}{tail}{below}", "*/".repeat(depth), before.as_str(), after.as_str());
        // In `mtp3_tp8`, `*tp{tp}` would take the 3.
        let taken = Template::new(&text).ok()?.apply(path)?.values.first()?.1.to_owned();
        (taken == segments[depth][before.end()..after.start()]).then_some(text)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_template_captures_the_count() {
        for (path, template, count) in [
            ("h100/tp8/c4.json", "*/tp{tp}/*", "8"),
            ("raw/16xH100SXM5-throughput/a.json", "*/{num_gpus}x*/*", "16"),
            ("concurrency_64_gpus_16_ctx_8.json", "*gpus_{num_gpus}*", "16"),
        ] {
            assert_eq!(suggest(path).as_deref(), Some(template));
            assert_eq!(Template::new(template).unwrap().apply(path).unwrap().values[0].1, count);
        }
        assert_eq!(suggest("mixtral-8x7b/http2/c4.json"), None);
        assert_eq!(suggest("dsr1_mtp3_tp8.json"), None);
    }
}
