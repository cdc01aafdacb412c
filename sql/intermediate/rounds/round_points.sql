-- One row per round, and per merged measurement: the point that it belongs to.
-- scope: month
-- needs: round_identities
-- linear: both joins find one group.
{% from "lengths.jinja" import lengths_spread %}
{% set served_by = ["checkpoint", "publisher", "command"] %}
-- Two checkpoints, or two server commands, are never rounds of one point. What a run does not say sets none apart.
with differing as (
    select
        identity,
        {{ served_by | each("min(hash_key($)) filter (where $ is not null) <> max(hash_key($)) filter (where $ is not null) as $s_differ") }},
        -- Lengths that were only rounded to one workload may come from different requests.
        count(isl) = 0 and {{ lengths_spread("isl_mean", "osl_mean") }} as lengths_differ
    from round_identities
    group by identity
),

served as (
    select
        run_key, series_key, kind, is_valid, isl_mean, osl_mean, lengths_differ,
        hash_key(rounds.identity, artifact_key, round) as round_key,
        case
            when checkpoints_differ or publishers_differ or commands_differ
            then hash_key(rounds.identity, {{ served_by | each("case when $s_differ then $ end") }})
            else rounds.identity
        end as identity
    from round_identities as rounds
    left join differing on differing.identity = rounds.identity
),

-- Two rows of one file with the same round number differ in something that was not recognised.
repeated as (
    select hash_key(identity, artifact_key, round) as number from round_identities where round is not null group by number having count(*) > 1
)

select
    run_key,
    series_key as point_series,
    is_valid,
    case
        when kind <> 'round' or repeated.number is not null then hash_key(run_key)
        when lengths_differ then hash_key(identity, round(20 * ln(1 + isl_mean)), round(10 * ln(1 + osl_mean)))
        else identity
    end as point_key
from served
left join repeated on repeated.number = round_key
