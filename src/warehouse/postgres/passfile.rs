//! libpq's password file, whose lines are `host:port:database:user:password`.

use std::path::Path;

/// The password on the first line that matches `wanted`: host, port, database and user.
pub fn password(path: &Path, wanted: [&str; 4]) -> Option<String> {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&path.metadata().ok()?) & 0o077 != 0 {
        crate::progress::say(format_args!(
            "warning: {} is ignored because others can access it. Run chmod 600 on it.",
            path.display()
        ));
        return None;
    }
    find(&std::fs::read_to_string(path).ok()?, wanted)
}

fn find(text: &str, wanted: [&str; 4]) -> Option<String> {
    let lines = text.lines().filter(|line| !line.starts_with('#')).map(fields);
    let mut matching =
        lines.filter(|line| line.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted));
    matching.find_map(|line| line.into_iter().nth(wanted.len()))
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut chars) = (Vec::new(), String::new(), line.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => field.push(chars.next().unwrap_or(c)),
            ':' => fields.push(std::mem::take(&mut field)),
            _ => field.push(c),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_whole_matching_line_wins() {
        let text = "# note\ndb:5432\nother:*:*:*:no\ndb:*:*:me:a\\:b\\\\\n*:*:*:*:later";
        assert_eq!(find(text, ["db", "5432", "x", "me"]).as_deref(), Some(r"a:b\"));
        assert_eq!(find(text, ["db", "5432", "x", "you"]).as_deref(), Some("later"));
    }
}
