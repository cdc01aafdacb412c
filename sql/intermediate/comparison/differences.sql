-- One row per pair of points and metric: both medians, and what is known of their noise.
-- scope: month, workload, question
-- kept: view
-- linear: every join finds one row, by its point.
{% from "lengths.jinja" import lengths_differ %}
with pairs as (
    select
        matches.point_id, baseline_point_id, baseline, candidate, differs_in,
        merged(b.caveats, c.caveats) as caveats,
        coalesce(b.requests_failed > 0 or c.requests_failed > 0 or b.rounds_used = 0 or c.rounds_used = 0, false) as has_failures,
        c.blocked as is_blocked,
        b.blocked as has_blocked_baseline,
        -- Shorter replies finish sooner, and shorter prompts too. Between two workloads that is what is being compared.
        (b.workload is not distinct from c.workload)
            and ({{ lengths_differ(limits) }}) as lengths_differ,
        {{ compared_metrics | each("b.$ as b_$, c.$ as c_$") }}
    from matches
    join sides as b on b.point_id = baseline_point_id and b.is_baseline
    join sides as c on c.point_id = matches.point_id and not c.is_baseline
    where not is_ambiguous
),

figures as (
    select
        point_id, baseline_point_id, baseline, candidate, differs_in, caveats, has_failures,
        case
            when is_blocked then 'blocked'
            when has_blocked_baseline then 'blocked_baseline'
            when has_failures and {{ not allow_failures }} then 'failures'
            when lengths_differ then 'lengths'
        end as cause,
        unnest([{{ compared_metrics | each("'$'") }}]) as metric,
        unnest([{{ compared_metrics | each("b_$") }}]) as baseline_value,
        unnest([{{ compared_metrics | each("c_$") }}]) as candidate_value
    from pairs
)

select
    figures.*,
    cause is not null as is_withheld,
    (candidate_value / nullif(baseline_value, 0) - 1) * 100 as change,
    coalesce(c.mean, ln(nullif(candidate_value, 0))) - coalesce(b.mean, ln(nullif(baseline_value, 0))) as shift,
    coalesce(b.n, 1) as baseline_n, b.variance as baseline_variance,
    coalesce(c.n, 1) as candidate_n, c.variance as candidate_variance
from figures
left join round_spreads as b on b.point_id = baseline_point_id and b.metric = figures.metric
left join round_spreads as c on c.point_id = figures.point_id and c.metric = figures.metric
-- A side whose rounds all failed has no figures, and the pair must still show.
where baseline_value + candidate_value is not null
    or has_failures and (figures.metric = 'output_tps' or coalesce(baseline_value, candidate_value) is not null)
