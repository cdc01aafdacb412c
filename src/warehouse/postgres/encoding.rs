//! The characters that a database can hold, if its encoding is not UTF-8.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use tokio_postgres::Transaction;

/// Tries each code of one or two bytes, since only the server knows its tables of conversion.
const LIST_CHARACTERS: &str = "do $$
declare
    own name := getdatabaseencoding();
    is_wide boolean := pg_encoding_max_length(pg_char_to_encoding(own)) > 1;
    code integer;
    held text := '';
begin
    for code in select generate_series(128, 255) union all select generate_series(32768, 65535) where is_wide loop
        begin
            held := held || convert_from(convert(decode(to_hex(code), 'hex'), own, 'UTF8'), 'UTF8');
        exception when data_exception then
        end;
    end loop;
    perform set_config('inferlake.characters', held, true);
end $$";

/// The characters beyond ASCII, or `None` for all.
#[derive(Clone)]
pub struct Encoding(Option<Arc<HashSet<char>>>);

impl Encoding {
    pub async fn of_database(transaction: &Transaction<'_>) -> Result<Self> {
        let holds_all = transaction.query_one("select getdatabaseencoding() in ('UTF8', 'SQL_ASCII')", &[]).await?;
        if holds_all.try_get::<_, bool>(0)? {
            return Ok(Self(None));
        }
        transaction.batch_execute(LIST_CHARACTERS).await?;
        let held = transaction.query_one("select current_setting('inferlake.characters')", &[]).await?;
        Ok(Self(Some(Arc::new(held.try_get::<_, &str>(0)?.chars().collect()))))
    }

    /// Spells each other character as `<U+65E5>`, so that texts that differ stay apart. JSON stays valid.
    pub fn storable<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(held) = self.0.as_ref().filter(|_| !text.is_ascii()) else { return text.into() };
        let spelt =
            |c: char| if c.is_ascii() || held.contains(&c) { c.to_string() } else { format!("<U+{:04X}>", c as u32) };
        text.chars().map(spelt).collect::<String>().into()
    }
}
