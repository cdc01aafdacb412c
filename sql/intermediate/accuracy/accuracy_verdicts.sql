-- One row per evaluated setup and task, for the models of which any fails: why it fails on its newest day, or NULL.
-- A change in these rows derives every month again.
-- scope: artifact
-- kept: state
-- needs: judged_evaluations
-- linear: the windows sort the evaluations.
with newest as (
    select *
    from judged_evaluations
    where model is not null
    qualify rank() over (partition by {{ evaluated | each }}, task order by date desc nulls last) = 1
        and rank() over (partition by {{ evaluated | each }}, task, date, concurrency order by stamped_at desc nulls last) = 1
),

verdicts as (
    select
        {{ evaluated | each }}, task,
        min(concat(
            task, ' is ', round(score, 3),
            coalesce(', under the floor of ' || cast(floor as varchar), ' against a best of ' || cast(round(best_score, 3) as varchar))
        )) filter (where failed) as failure
    from newest
    group by {{ evaluated | each }}, task
)

select * from verdicts qualify count(failure) over (partition by model) > 0 order by {{ evaluated | each }}, task
