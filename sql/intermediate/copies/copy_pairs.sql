-- One row per two runs that are the same measurement: no dimension conflicts, and they share at
-- least two figures, all of which agree at the precision of the coarser.
-- A table that restates results may lie anywhere in their source and have its own names for them, but then it takes
-- three timed figures.
-- scope: month
-- needs: copy_suspects
-- linear: a suspected pair has two runs.
{% from "setups.jinja" import is_same_rate %}
{% set untimed = counts + ["input_tokens", "output_tokens", "isl_mean", "osl_mean"] %}
with compatible as (
    select
        a.place as a, b.place as b, a.latency_scale as a_unit, b.latency_scale as b_unit,
        coalesce(a.twin = b.twin, false) as is_twin,
        (a.date is not null and b.date is not null or starts_with(a.folder, b.folder) or starts_with(b.folder, a.folder))
            and {{ stated_dimensions | select("in", own_names) | each("coalesce(a.$ = b.$, true)", " and ") }} as is_near,
        unnest([{% for figure in copy_figures %}{{ figure not in untimed }}{{ ", " if not loop.last }}{% endfor %}]) as is_timed,
        unnest([{% for figure in copy_figures %}{{ figure in latencies }}{{ ", " if not loop.last }}{% endfor %}]) as is_latency,
        unnest(a.figures) as a_value,
        unnest(b.figures) as b_value
    from copy_suspects
    join suspected_runs as a on a.run_key = copy_suspects.a
    join suspected_runs as b on b.run_key = copy_suspects.b
    where (
            a.date is not null and b.date is not null
            or a.source = b.source and (
                starts_with(a.folder, b.folder) or starts_with(b.folder, a.folder)
                or a.distance > b.distance and a.date is null or b.distance > a.distance and b.date is null
            )
        )
        -- One harness gives one run one time.
        and coalesce(a.format <> b.format or a.ended_at = b.ended_at, true)
        and {{ is_same_rate("abs(a.request_rate - b.request_rate)") }}
        and {{ (stated_dimensions + ["base_model"]) | but(own_names + ["request_rate"]) | each("coalesce(a.$ = b.$, true)", " and ") }}
        and (a.distance <> b.distance or {{ stated_dimensions | select("in", own_names) | each("coalesce(a.$ = b.$, true)", " and ") }})
),

scaled as (
    select *, {{ ["a", "b"] | each("coalesce(case when is_latency then $_unit end, 1) as $_scale") }}
    from compatible
    where is_twin or a_value + b_value is not null
),

compared as (
    select
        a, b, is_twin, is_near, is_timed and a_value > 0 as is_timed,
        abs(a_value - b_value) <= 1e-11 * a_value + 0.5000001 * greatest(
            a_scale * power(10.0, -printed_decimals(a_value / a_scale)),
            b_scale * power(10.0, -printed_decimals(b_value / b_scale))
        ) as agrees
    from scaled
)

select a, b
from compared
group by a, b, is_twin, is_near
having is_twin or count(agrees) >= 2 and bool_and(agrees) and (is_near or count(agrees) filter (where is_timed) >= 3)
