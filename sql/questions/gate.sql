-- One row per pair and metric that the gate judges. A regression is a change for the worse of at least the
-- threshold that a one-sided t-test finds at 5%, after Holm's correction over all the tests.
-- Three rounds say little about a point's noise, so each metric's variance is pooled over the pairs.
-- scope: question
-- linear: every join finds one row, and the windows sort the tests once.
with judged as (
    select *, case when metric in ({{ lower_is_better | each("'$'") }}) then 1 else -1 end as worse from differences where not is_withheld and change is not null
),

over_rounds as (
    select
        metric,
        sum(baseline_n + candidate_n - 2) as degrees,
        sum((baseline_n - 1) * coalesce(baseline_variance, 0) + (candidate_n - 1) * coalesce(candidate_variance, 0)) as squares
    from judged
    group by metric
    having sum(baseline_n + candidate_n - 2) > 0
),

over_days as (
    select metric, sum(degrees) as degrees, sum(degrees * variance) as squares from day_spreads group by metric
),

tested as (
    select
        judged.*,
        case when r.metric is not null then 'rounds' when d.metric is not null then 'earlier days' else 'threshold' end as basis,
        t_cdf(
            -worse * shift / sqrt(
                (1e-24 + coalesce(r.squares / r.degrees, d.squares / d.degrees)) * (1.0 / baseline_n + 1.0 / candidate_n)
            ),
            coalesce(r.degrees, d.degrees)
        ) as p
    from judged
    left join over_rounds as r on r.metric = judged.metric
    left join over_days as d on d.metric = judged.metric
),

corrected as (
    select *, p * (count(p) over () + 1 - cast(row_number() over (order by p nulls last) as bigint)) as scaled_p from tested
),

outcomes as (
    select
        point_id, metric, change as change_pct, basis,
        worse * change > 0 and worse * change >= {{ threshold }}
            and (p is null or max(scaled_p) over (order by p nulls last) <= 0.05) as has_regressed
    from corrected

    union all

    select matches.point_id, 'requests_failed', null, 'failures', true
    from matches
    join sides as b on b.point_id = baseline_point_id and b.is_baseline
    join sides as c on c.point_id = matches.point_id and not c.is_baseline
    where not is_ambiguous and (
        1.0 * c.requests_failed / nullif(c.requests_total, 0) > coalesce(1.0 * b.requests_failed / nullif(b.requests_total, 0), 0)
        or c.requests_failed > 0 and coalesce(b.requests_failed, 0) = 0
        or c.rounds_used = 0 and coalesce(b.rounds_used, 1) > 0
    )

    union all

    -- A candidate must not pass by being beyond judging.
    select distinct point_id, cause as metric, null as change_pct, cause as basis, true from differences where cause in ('blocked', 'lengths')

    union all

    select matches.point_id, 'no_figures', null, 'no_figures', true
    from matches
    join sides as b on b.point_id = baseline_point_id and b.is_baseline
    left join (select distinct point_id as judged_id from differences) on judged_id = matches.point_id
    where not is_ambiguous and judged_id is null and coalesce({{ compared_metrics | each("b.$") }}) is not null
)

select
    metric, change_pct, basis, has_regressed,
    concat_ws(
        ' ', model, hardware, workload, 'concurrency ' || cast(concurrency as varchar), 'rate ' || cast(request_rate as varchar),
        concat('(point ', sides.point_id, ')')
    ) as point
from outcomes
join sides on sides.point_id = outcomes.point_id and not is_baseline
order by model, workload, concurrency, request_rate, sides.point_id, metric
