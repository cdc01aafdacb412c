//! What several load generators get wrong, or leave unsaid, in the same way.

use crate::normalize::convert::{Json, Kind, Reader, Record};
use crate::schema::Col;

/// Keeps a run that ended before its time out of the medians.
pub fn mark_incomplete(reader: &mut Reader, record: &mut Record, why: &str) {
    record.set_flag(Col::Valid, false);
    reader.warn("incomplete_run", "", record, || format!("{why}, so no median uses it. Run it again"));
}

/// Keeps requests that were sent under several loads, without making a point of them.
pub fn mark_pooled(reader: &mut Reader, record: &mut Record) {
    record.kind = Kind::Pooled;
    reader.note("pooled_requests", "", record, || {
        "these requests pool several loads, so they are kept and make no point".to_owned()
    });
}

/// A shared prefix comes on top of the length that was set, and is a setting because a cache can serve it.
pub fn add_prefix(record: &mut Record, tokens: f64) {
    if tokens >= 1.0 {
        record.set(Col::Isl, record.number(Col::Isl).map(|length| length + tokens.round()));
        record.labels.push(("prefix_tokens".into(), Json::number(tokens.round())));
    }
}

/// A client that has no tokenizer and hears of no usage states prompts of 0 tokens.
pub fn forget_uncounted_prompts(reader: &mut Reader, record: &mut Record) {
    if record.number(Col::IslMean) == Some(0.0) && record.number(Col::RequestsCompleted) > Some(0.0) {
        record.clear(&[Col::IslMean, Col::InputTokens, Col::InputTps, Col::TotalTps]);
        reader.note("zero_as_missing", "input_tokens", record, || {
            "the prompts' tokens were not counted, so the input and total throughput are left empty".to_owned()
        });
    }
}
