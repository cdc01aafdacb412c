-- One row per run that has copies, with the most precise of them: its original.
-- scope: month
-- needs: copy_pairs
-- linear: every join finds one row, by its place.
{% from "setups.jinja" import agree_in, is_same_rate %}
with links as (
    select a, b from copy_pairs union all select b, a from copy_pairs
),

nearest as (
    select a as place, least(a, min(b)) as best from links group by a
),

-- A log may match only the summary that matches the raw file.
families as (
    select run.*, hop.best as original, run.distance > best.distance as is_restated
    from nearest
    join nearest as hop on hop.place = nearest.best
    join suspected_runs as run on run.place = nearest.place
    join suspected_runs as best on best.place = hop.best
),

-- A vague copy can match two runs that differ from each other. When in doubt, keep apart.
-- Only a table that restates a run may list it twice, and under names of its own.
consistent as (
    select original, min(run_key) filter (where place = original) as original_key
    from families
    group by original
    having count(*) > 1 and bool_or(place = original)
        and count(*) filter (where not is_restated) = count(distinct case when not is_restated then artifact_key end)
        and {{ is_same_rate("max(request_rate) - min(request_rate)") }}
        and {{ agree_in(stated_dimensions | but(own_names + ["request_rate"])) }}
        and {{ stated_dimensions | select("in", own_names) | each("coalesce(min($) filter (where not is_restated) = max($) filter (where not is_restated), true)", " and ") }}
)

select run_key, original_key, place, is_restated
from families
join consistent on consistent.original = families.original
