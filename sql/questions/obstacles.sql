-- One row per series and thing that keeps some of its points out of the plan, with the figure that comes closest.
-- scope: question
-- linear: the window passes over each series once.
{% set statistic = percentile or "p50" %}
with named as (
    select
        *,
        concat_ws(' ', {{ "model, " if any_checkpoint }}hardware, framework, precision, spec_decoding, variant) as series,
        interactivity_tps >= {{ frontier.targets[0] }} as is_fast,
        coalesce(obstacle, case when interactivity_tps < {{ frontier.targets[0] }} then 'speed' end) as cause
    from judged_points
),

marked as (
    select *, count(cause) over (partition by series_id) = count(*) over (partition by series_id) as is_left_out from named
)

select
    series_id, series, is_left_out, cause, count(*) as points,
    case cause
        when 'speed' then max(interactivity_tps)
        when 'attainment' then max(attainment_pct)
        when 'ttft' then coalesce(min(ttft_{{ statistic }}_ms) filter (where is_fast), min(ttft_{{ statistic }}_ms))
        when 'e2e' then coalesce(min(e2e_{{ statistic }}_ms) filter (where is_fast), min(e2e_{{ statistic }}_ms))
    end as closest,
    min(caveats) as caveats,
    which({{ latencies | each("'$', count($) > 0") }}) as measured
from marked
where cause is not null
group by series_id, series, is_left_out, cause
order by series, series_id, cause
