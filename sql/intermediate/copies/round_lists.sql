-- One row per round that has a copy, or that its artifacts alone would put in one point with a round that has.
-- Such rounds are a list.
-- scope: month
-- needs: copies
-- linear: a run has at most one original, and the windows pass over each list once.
with rounds as (
    select
        run.run_key, source, artifact, location, month, round, original_key, is_restated,
        coalesce(isl_mean, cast(input_tokens as double) / nullif(requests_completed, 0)) as real_isl,
        coalesce(osl_mean, cast(output_tokens as double) / nullif(requests_completed, 0)) as real_osl,
        hash_key(
            source, date, labels, setup, checkpoint, publisher, command, coalesce(requests_total, requests_completed),
            {{ stated_dimensions | but(["round", "first_variant"]) | each }}
        ) as stated
    from reported_runs as run
    left join copies on copies.run_key = run.run_key
    where kind = 'round'
)

select
    run_key, source, artifact, location, month, round, real_isl, real_osl, list,
    coalesce(original_key, run_key) as measurement,
    original_key is not null as is_copied,
    -- A table that restates some rounds has no better names for the rest.
    coalesce(is_restated, bool_or(is_restated) over (partition by list)) as restates
from (select *, hash_key(stated, {{ ["isl", "osl"] | each("round(log2(nullif(real_$, 0)))") }}) as list from rounds)
qualify count(original_key) over (partition by list) > 0
