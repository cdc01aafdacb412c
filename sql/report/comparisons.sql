-- One row per compared point and metric: variants against their baseline, and days that stand out from earlier ones.
-- A cut keeps what got worse, then the newest.
-- linear: the count is one row.
with changes as (
    select
        point_id, date, model, hardware, workload, case_name, concurrency, request_rate, metric, baseline, candidate,
        baseline_value, candidate_value, change_pct, ci_low_pct, ci_high_pct, verdict, reason, caveats
    from comparisons
    union all
    select
        point_id, date, model, hardware, workload, case_name, concurrency, request_rate, metric,
        'earlier days' as baseline, 'the newest day' as candidate,
        baseline_value, value as candidate_value, change_pct, ci_low_pct, ci_high_pct, verdict, null as reason, null as caveats
    from regressions
    where verdict in ('better', 'worse')
),

counted as (
    select count(*) as available
    from changes
),

kept as (
    select *
    from changes
    order by verdict = 'worse' desc nulls last, date desc nulls last, point_id, metric, baseline
    limit {{ rows }} / 8
)

select kept.* except (point_id), available
from kept
cross join counted
order by date desc nulls last, model, hardware, workload, case_name, concurrency, request_rate, point_id, metric
