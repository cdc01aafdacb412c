-- One row per evaluation: whether it fails. A floor decides for its task. Otherwise it is set against the best score of
-- its base model with the same metric and examples, and each gets the benefit of its standard error.
-- scope: artifact
-- kept: state
-- needs: raw_evaluations
-- linear: a task is run with a few numbers of examples.
with keyed as (
    select *, hash_key(source, artifact, location) as key, hash_key(coalesce(base_model, model), task, metric) as test from raw_evaluations
),

leaders as (
    select test, shots as best_shots, score as best_score, stderr as best_stderr
    from keyed
    where model is not null
    qualify row_number() over (partition by test, shots order by score desc, stderr) = 1
),

rivalled as (
    select
        keyed.*, best_score, best_stderr,
        {% if floors %}case task {% for task, floor in floors | items %}when {{ task | literal }} then {{ floor }} {% endfor %}end{% else %}cast(null as double){% endif %} as floor
    from keyed
    left join leaders on leaders.test = keyed.test and coalesce(best_shots = shots, true)
    qualify row_number() over (partition by key order by best_score desc, best_stderr) = 1
)

select
    source, artifact, location, date, stamped_at, base_model, concurrency, task, metric, shots, samples, score, stderr, best_score,
    floor, extra, {{ evaluated | each }},
    coalesce(
        score < floor,
        score + coalesce(stderr, 0) < (best_score - coalesce(best_stderr, 0)) * (1 - {{ limits.accuracy_drop_pct }} / 100),
        false
    ) as failed
from rivalled
