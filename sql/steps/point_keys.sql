-- One row per round, and per merged measurement: the point that it belongs to.
{{ needs("identities") }}
-- Two rows of one file with the same round number differ in something that was not recognised.
with repeated as (
    select hash_key(identity, artifact_key, round) as number from identities where round is not null group by number having count(*) > 1
),

-- Lengths that were only rounded to one workload may come from different requests.
mixed as (
    select identity
    from identities
    where isl is null
    group by identity
    having max(isl_mean) > 1.1 * min(isl_mean) or max(osl_mean) > 1.25 * min(osl_mean)
)

select
    run_key,
    is_sound,
    case
        when kind <> 'round' or repeated.number is not null then hash_key(run_key)
        when mixed.identity is not null then hash_key(identities.identity, round(20 * ln(1 + isl_mean)), round(10 * ln(1 + osl_mean)))
        else identities.identity
    end as point_key
from identities
left join repeated on repeated.number = hash_key(identities.identity, artifact_key, round)
left join mixed on mixed.identity = identities.identity
