-- One row per row of `plan`, with its series' name, for the tables on a screen.
-- scope: question
select
    *,
    concat_ws(' ', {{ "model, " if any_checkpoint }}hardware, framework, precision, spec_decoding, variant) as series,
    concat_ws(' ', hardware, framework) as part
from plan
