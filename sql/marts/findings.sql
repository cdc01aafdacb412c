-- One row per problem, counted once per artifact, code and field. Those about runs have `is_about_runs`.
-- scope: lake

-- A misspelt baseline would leave the source without comparisons and without a word.
with unmatched_baselines as (
    select source, min(artifact) as artifact, min(baseline) as baseline
    from baselines
    where is_named
    group by source
    having not bool_or(has_baseline)
),

found as (
    select source, artifact, severity, code, field, location, count, message, false as is_about_runs from stg_findings

    union all

    select source, artifact, severity, code, field, min(location), sum(count), message, true
    from month_findings
    group by source, artifact, severity, code, field, message

    union all

    select
        source, artifact, 'warning', 'no_baseline', 'variant', null, 1,
        'no run of the source has the variant "' || baseline || '", so nothing is compared. Check baseline in the pipeline',
        false
    from unmatched_baselines

    union all

    select
        source, artifact, 'warning', 'mixed_setups', 'framework', null, count(*),
        'no engine is named, so the setups "' || min(one) || '" and "' || max(another) || '" share a frontier. '
        || 'If they are different engines, set framework for each',
        false
    from mixed_setups
    group by source, artifact

    union all

    select
        source, artifact, 'warning', 'audit_mismatch', figure, null, mismatched,
        concat(
            mismatched, ' of ', checked, ' reported ', figure, ' differ from what the raw values and the catalog give',
            ', by up to ' || cast(round(max_difference, 6) as varchar), '. The lake holds the recomputed figures'
        ),
        false
    from audit
    where mismatched > 0
    {% for retraction in retractions %}

    union all

    select
        'pipeline', 'pipeline', 'warning', 'unused_retraction', 'retract[{{ loop.index0 }}]', null, 1,
        concat('no point fits `', {{ retraction.where | literal }}, '`, so nothing is retracted. Check it, case included'), false
    from (select 1 from points where ({{ retraction.where }}
    ) limit 1)
    having count(*) = 0
    {% endfor %}
)

select * from found order by source, artifact, code, field
