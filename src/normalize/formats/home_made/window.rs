//! When a home-made run began and ended, which is what ties it to a power log.

use super::own_fields;
use crate::normalize::bind::{Meaning, Scope};
use crate::normalize::convert::{Kind, Reader, Record};
use crate::normalize::syntax::Value;
use crate::schema::Col;

const STARTS: [&str; 3] = ["start_time", "started_at", "start_timestamp"];
const ENDS: [&str; 5] = ["end_time", "ended_at", "end_timestamp", "finished_at", "finish_time"];

pub fn take(reader: &mut Reader, record: &mut Record, object: Value, scope: &Scope) {
    // The rounds of a summary have pauses between them.
    if record.kind == Kind::Summary || record.number(Col::Rounds) > Some(1.0) {
        return;
    }
    for field in own_fields(object) {
        let col = match field.folded_key() {
            key if STARTS.contains(&key) => Col::StartedAt,
            key if ENDS.contains(&key) => Col::EndedAt,
            _ => continue,
        };
        let lacks_seconds = field.text().matches(':').count() == 1;
        if field.is_container() || lacks_seconds || scope.field(field).meaning == Meaning::Private {
            continue;
        }
        reader.take(record, col, field);
        if record.has(col) && !record.has(Col::Date) {
            reader.take(record, Col::Date, field);
        }
    }
    // Times around a whole job also hold the loading of the model, when the GPUs draw less.
    let [start, end, duration] = [Col::StartedAt, Col::EndedAt, Col::DurationS].map(|col| record.number(col));
    if let (Some(start), Some(end), Some(duration)) = (start, end, duration)
        && (end - start - duration).abs() > 2.0 + 0.05 * duration
    {
        record.clear(&[Col::StartedAt, Col::EndedAt]);
        reader.forbid_repeats();
    }
}
