-- One row per point of the timeline: the first later day that measured its deployment over a range of load that
-- includes it. Failed runs and blocked points replace nothing.
-- scope: history
-- linear: the window passes over each ladder's days once.
with covered as (
    select
        key, series, day, is_measured, is_prompt,
        case when is_drawn then interactivity_tps end as interactivity_tps, total_tps_per_gpu,
        next_covering_day(load, day, is_measured and is_new) over (partition by ladder) as covered_on
    from timeline
),

replaced as (
    select
        covered.key, series, day, is_measured, is_prompt, total_tps_per_gpu,
        case when same_day_reruns.key is null then interactivity_tps end as interactivity_tps,
        case when same_day_reruns.key is null then covered_on else day end as replaced_on
    from covered
    left join same_day_reruns on same_day_reruns.key = covered.key
)

select *, least(replaced_on, case when day >= 0 then day + 1 + {{ frontier.max_age_days | literal }} end) as gone_on from replaced
