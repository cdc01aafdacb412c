-- One row per month with a day on either side of a step. Only these partitions need to be read again.
-- scope: neighbours
-- needs: found_steps
select distinct to_char(unnest([date, date_before]), '%Y-%m') as month from found_steps
