-- One row per series of the candidate: its throughput per GPU at the speed, against that of the baseline's series for the
-- same model and workload which has the most in common with it, and then is the best. A series without a partner has NULLs.
-- No noise is known, so the threshold alone decides.
-- scope: question
-- linear: a model and workload has a few series.
{% from "rankings.jinja" import rankings %}
{% from "lengths.jinja" import lengths_differ %}
{% set metric, others = rankings[tokens].per_gpu, series | but(["model", "workload"]) %}
with targets as (
    select frontier_targets.*, isl_mean, osl_mean, coalesce(requests_failed > 0, false) and {{ not allow_failures }} as has_failures
    from frontier_targets
    left join (select distinct point_id as id, requests_failed, isl_mean, osl_mean from current_points) on id = point_id
),

paired as (
    select
        coalesce(c.model, b.model) as model, coalesce(c.workload, b.workload) as workload,
        b.series_id as baseline_id, c.series_id as candidate_id,
        nullif(concat_ws(' ', {{ others | each("b.$") }}), '') as baseline,
        nullif(concat_ws(' ', {{ others | each("c.$") }}), '') as candidate,
        b.basis as baseline_basis, c.basis as candidate_basis,
        b.{{ metric }} as baseline_value, c.{{ metric }} as candidate_value,
        (c.{{ metric }} / b.{{ metric }} - 1) * 100 as change_pct,
        case
            when b.has_failures or c.has_failures then 'requests failed'
            when {{ lengths_differ(limits) }} then 'the real lengths differ by over {{ "%g" | format(limits.pair_length_pct) }}%'
        end as reason,
        merged(b.caveats, c.caveats) as caveats,
        cast(b.hardware <> c.hardware as int) * 10 + {{ others | each("cast(b.$ is distinct from c.$ as int)", " + ") }} as differences
    from (select * from targets where starts_with(series_id, 'b')) as b
    full join (select * from targets where starts_with(series_id, 'c')) as c
        on hash_key(b.model, b.workload) = hash_key(c.model, c.workload)
    qualify row_number() over (
        partition by coalesce(c.series_id, b.series_id) order by differences, baseline_value desc nulls last, b.series_id
    ) = 1
)

select
    model, workload, baseline, candidate, '{{ metric }}' as metric, baseline_value, candidate_value, change_pct,
    case
        when baseline is null or candidate is null then null
        when reason is not null then 'withheld'
        when baseline_value is null and candidate_value is null then 'inconclusive'
        when baseline_value is null then 'better'
        when candidate_value is null then 'worse'
        -- A side that was only measured faster would give more at this speed.
        when change_pct >= {{ threshold }} and baseline_basis <> 'slowest' then 'better'
        when change_pct <= -{{ threshold }} and candidate_basis <> 'slowest' then 'worse'
        when 'slowest' not in (baseline_basis, candidate_basis) then 'same'
        else 'inconclusive'
    end as verdict,
    baseline_basis, candidate_basis, caveats, reason
from paired
order by model, workload, candidate, baseline
