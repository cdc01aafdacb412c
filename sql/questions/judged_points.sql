-- One row per current point of the model and workload: its speed at the percentile asked for, and what keeps it out of
-- the plan, if anything does. A figure that is not measured is told apart from one that is over its limit.
-- scope: question
-- linear: a point is found by its id.
{% from "rankings.jinja" import rankings %}
{% set statistic = percentile or "p50" %}
with at_percentile as (
{% if percentile is none %}
    select * from asked_points
{% elif percentile == "p50" %}
    -- The lake may have been built at a higher one.
    select * replace (
        case when interactivity_basis = 'reported' then interactivity_tps else coalesce(1000 / tpot_p50_ms, 1000 / tpot_mean_ms, interactivity_tps) end as interactivity_tps,
        case when interactivity_basis = 'reported' then 'reported' when tpot_p50_ms > 0 then 'tpot_p50' when tpot_mean_ms > 0 then 'tpot_mean' else interactivity_basis end as interactivity_basis
    )
    from asked_points
{% else %}
    select * replace (1000 / tpot_{{ percentile }}_ms as interactivity_tps, 'tpot_{{ percentile }}' as interactivity_basis) from asked_points
{% endif %}
)

select
    at_percentile.*, attainment_pct,
    case
        when blocked then 'blocked'
        when offline and unknown_id is null and passing_id is not null and contender_id is null and hardware is not null and {{ rankings[tokens].per_gpu }} > 0 then 'offline'
        when unknown_id is not null then 'no_filter_figure'
        when passing_id is null then 'filter'
        when rounds_used = 0 and requests_failed > 0 then 'failures'
        when hardware is null or coalesce(total_tps_per_gpu, output_tps_per_gpu, 0) = 0 then 'no_frontier'
        when {{ rankings[tokens].per_gpu }} is null then 'no_{{ tokens }}'
        {% for latency, limit in most_ms | items if limit is not none %}
        when {{ latency }}_{{ statistic }}_ms is null then 'no_{{ latency }}'
        when {{ latency }}_{{ statistic }}_ms > {{ limit }} then '{{ latency }}'
        {% endfor %}
        {% if slo is not none %}
        when attainment_pct is null then 'no_attainment'
        when attainment_pct < {{ attainment }} - 1e-9 then 'attainment'
        {% endif %}
        when interactivity_tps is null then 'no_tpot'
    end as obstacle
from at_percentile
left join (select point_id as passing_id from current_points) on passing_id = point_id
left join (select point_id as unknown_id from unknown_points) on unknown_id = point_id
left join (select point_id as contender_id from contenders) on contender_id = point_id
left join (select point_id as good_id, attainment_pct from goodput where slo = {{ slo | literal }}) on good_id = point_id
