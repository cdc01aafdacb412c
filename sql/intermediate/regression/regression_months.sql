-- One row per month that holds a day with which a current point is compared.
-- scope: deployment
select distinct to_char(earlier_day, '%Y-%m') as month from recent_days
