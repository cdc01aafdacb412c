//! For formats that take their fields by path: keeps the others in `extra`, and tells of a schema that is too new.

use super::{Reader, Record};
use crate::normalize::bind::{HOME_MADE, Meaning, Scope};
use crate::normalize::syntax::Value;

impl Reader<'_> {
    /// Starts to note which values are taken, for [`keep_rest`](Self::keep_rest).
    pub fn track(&mut self) {
        self.taken.get_or_insert_default().clear();
    }

    /// Keeps each value below `object` that was not taken since [`track`](Self::track), under its dotted path.
    /// `except` are paths below `object`, with all that lies inside them. Lists of objects are never kept.
    pub fn keep_rest(&mut self, record: &mut Record, object: Value, except: &[&str]) {
        let mut taken = self.taken.take().unwrap_or_default();
        taken.extend(except.iter().map(|path| object.at(path).address()));
        let scope = self.scope(&HOME_MADE);
        self.keep_untaken(record, object, &scope, &taken);
        self.taken = Some(taken);
    }

    fn keep_untaken(&mut self, record: &mut Record, object: Value, scope: &Scope, taken: &foldhash::HashSet<usize>) {
        for value in object.fields().filter(|value| !value.is_missing() && !taken.contains(&value.address())) {
            let field = scope.field(value);
            match field.meaning {
                Meaning::Private => self.fate(value, || super::NEVER_STORED.to_owned()),
                _ if value.is_object() => self.keep_untaken(record, value, &scope.inside(&field), taken),
                _ => self.keep_as(record, &field, value, Meaning::Extra),
            }
        }
    }

    /// Notes a version such as `1.4` whose first numbers are above `newest_known`, which may be `1` or `1.3`.
    pub fn check_schema(&mut self, record: &Record, version: Value, newest_known: &str) {
        let numbers = |text: &str| -> Vec<u64> {
            text.trim_start_matches('v').split('.').map_while(|part| part.parse().ok()).collect()
        };
        let stated =
            version.number().filter(|_| version.is_number()).map_or(version.text().to_owned(), |n| n.to_string());
        let known = numbers(newest_known);
        if numbers(&stated).iter().take(known.len()).gt(&known) {
            self.warn("newer_schema", &version.name(), record, || {
                format!(
                    "{} is {stated}, and the newest that this inferlake knows is {newest_known}. It is read as that, so check \
                     its figures with `inferlake inspect FILE`, or upgrade inferlake",
                    version.name()
                )
            });
        }
    }
}
