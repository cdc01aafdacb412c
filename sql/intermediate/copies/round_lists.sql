-- One row per round that has a copy, or that its artifacts alone would put in one point with a round that has.
-- Such rounds are a list.
-- scope: month
-- needs: copies
-- linear: a run has at most one original, and the window passes over each list once.
with rounds as (
    select
        run.run_key, source, artifact, location, month, round,
        coalesce(original_key, run.run_key) as measurement, original_key is not null as is_copied,
        hash_key(
            source, offline, date, labels, setup, coalesce(requests_total, requests_completed), {{ stated_dimensions | but(["round", "first_variant"]) | each }},
            round(log2(nullif(coalesce(isl_mean, cast(input_tokens as double) / nullif(requests_completed, 0)), 0))),
            round(log2(nullif(coalesce(osl_mean, cast(output_tokens as double) / nullif(requests_completed, 0)), 0)))
        ) as list
    from reported_runs as run
    left join copies on copies.run_key = run.run_key
    where kind = 'round'
)

select * from rounds qualify bool_or(is_copied) over (partition by list)
