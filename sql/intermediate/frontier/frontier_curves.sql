-- One row per stretch of a curve between two neighbouring points, with the slopes at its ends
-- by Steffen's method, so that the cubic through them never overshoots. The fastest point is a stretch of its own.
-- scope: workload, question
-- linear: the windows sort each frontier once.
{% from "rankings.jinja" import rankings %}
with placed as (
    select curve, caveats, interactivity_tps as x, {{ rankings[tokens].per_gpu }} as y from knots
),

secants as (
    select
        *,
        x - lag(x) over along as width_before, (y - lag(y) over along) / (x - lag(x) over along) as secant_before,
        lead(x) over along as next_x, lead(x) over along - x as width, (lead(y) over along - y) / (lead(x) over along - x) as secant
    from placed
    window along as (partition by curve order by x)
),

-- A frontier only falls, so both secants are negative. The two end points get no slope here.
inner_slopes as (
    select
        *,
        case when secant_before is not null and secant is not null then
            greatest(2 * secant_before, 2 * secant, (secant_before * width + secant * width_before) / (width_before + width))
        end as slope
    from secants
),

stretches as (
    select *, lead(slope) over (partition by curve order by x) as next_slope from inner_slopes
)

select
    curve, caveats, x, next_x, y, width, secant,
    width_before is null as is_slowest,
    coalesce(slope, (3 * secant - next_slope) / 2, secant) as first_slope,
    coalesce(next_slope, (3 * secant - slope) / 2, secant) as last_slope
from stretches
