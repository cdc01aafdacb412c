-- One row per series that reaches the speed: the measured point to deploy, and how many replicas of it.
-- For a demand that is the point whose fleet has the fewest GPUs, for a budget the one whose fleet serves most,
-- and else the one with the most throughput per GPU.
-- scope: question
-- linear: the window sorts each series once.
{% from "rankings.jinja" import rankings %}
{% set by = rankings[tokens] %}
with qualified as (
    select
        *,
        coalesce(
            request_rps, output_tps / nullif(osl_mean, 0), total_tps / nullif(isl_mean + osl_mean, 0), total_tps / (isl + osl), output_tps / osl
        ){% if asked_tokens %}
        -- Lengths that were only rounded to the workload's name may be shorter than those asked for.
        * case when isl is null then least(1, isl_mean / {{ asked_lengths[0] }}, osl_mean / {{ asked_lengths[1] }}) else 1 end
        {% endif %} as rps,
        strpos(coalesce(caveats, ''), 'exceeds_load') = 0 as is_sizable
    from current_points
    where interactivity_tps >= {{ frontier.targets[0] }}
),

-- A hair of tolerance, so that a demand of exactly three replicas does not come to four.
counted as (
    select
        *,
        -- Where a longer workload stands in, the requests that are served are the shorter ones.
        {% if asked_tokens %}rps * {{ asked_tokens }}{% else %}{{ by.tps }}{% endif %} as replica_tps,
        cast(ceil(
            {% if demand_rps %}{{ demand_rps }} / nullif(rps, 0){% else %}cast({{ demand_tps | literal }} as double) / nullif({{ by.tps }}, 0){% endif %}
            / ({{ utilization }} / 100) * (1 - 1e-12)
        ) as bigint) + {{ spares }} as needed,
        cast(floor(cast({{ budget_mw | literal }} as double) * 1000 / (kw_per_gpu * num_gpus) + 1e-9) as bigint) as affordable
    from qualified
),

sized as (
    select
        *,
        case when is_sizable and num_gpus > 0 then {{ "needed" if demand_tps or demand_rps else "affordable" }} end as replicas,
        case when is_sizable and affordable is not null then
            greatest(affordable - {{ spares }}, 0) * replica_tps * {{ utilization }} / 100
        end as budget_tps
    from counted
)

select *
from sized
qualify row_number() over (
    partition by series_id
    order by {{ "replicas * num_gpus" if demand_tps or demand_rps else "budget_tps desc" }} nulls last, {{ by.per_gpu }} desc, num_gpus, point_id
) = 1
