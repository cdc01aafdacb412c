-- One row per measurement that shares its setup with others, since they are rounds of one list. What a copy says of one
-- holds for all, or the round that a table repeats would make a point of its own.
-- scope: month
-- needs: round_lists
-- linear: the windows pass over each list and measurement, and a measurement has a few copies.
{% from "lengths.jinja" import lengths_spread %}
{% from "setups.jinja" import agree_in, is_same_rate %}
with listed as (
    select *, count(*) over (partition by measurement) as lists from round_lists
),

-- Lists that have one round in common, as the snapshots of a sheet do, are named after it.
named as (
    select *, first_value(measurement) over (partition by list order by lists desc, measurement) as setup_key
    from listed
),

-- A list that spans two others says less than they do.
members as (
    select
        setup_key, measurement, is_copied, bool_and(restates) as restates, min(round) as number,
        max(real_isl) as real_isl, max(real_osl) as real_osl, count(*) over (partition by measurement) = 1 as is_sure
    from named
    group by setup_key, measurement, is_copied
),

possible as (
    select setup_key
    from members
    group by setup_key
    having count(*) > 1 and bool_and(is_sure) and count(number) = count(distinct number)
),

fellows as (
    select * from members where setup_key in (select setup_key from possible)
),

-- The copies may tell the rounds apart after all.
consistent as (
    select setup_key
    from reported_runs as run
    left join copies on copies.run_key = run.run_key
    join fellows on measurement = coalesce(original_key, run.run_key)
    group by setup_key
    having {{ is_same_rate("max(request_rate) - min(request_rate)") }}
        and (count(isl) = count(*) or not coalesce({{ lengths_spread("real_isl", "real_osl") }}, false))
        and {{ agree_in((stated_dimensions + ["date", "checkpoint", "publisher", "command"]) | but(own_names + ["request_rate", "round"])) }}
        and {{ stated_dimensions | select("in", own_names) | but(["first_variant"]) | each("coalesce(min($) filter (where not coalesce(is_restated, restates, false)) = max($) filter (where not coalesce(is_restated, restates, false)), min($) = max($), true)", " and ") }}
)

select setup_key, measurement, is_copied, restates from fellows where setup_key in (select setup_key from consistent)
